"""The measures of a waveform, whoever made it."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from bssgui.core.metrics import si_sdr
from bssgui.core.separate.scoring import sdr_table
from bssgui.core.tuning.activity import (
    STEP_SECONDS,
    Span,
    share_marked,
    spoken_spans,
    step_powers,
    step_times,
)
from bssgui.core.tuning.intelligibility import Listener
from bssgui.runtime.tuning.measures import Figures

_MOST_DB = 100.0  # A perfect copy would make every mean infinite.
_ECHO_SECONDS = 0.1
_GUESSING_STEPS = 13
_FRAME_SECONDS = 0.064
_LEAST_PAUSE_SECONDS, _MOST_PAUSE_SECONDS = 0.5, 60
_BAND_HZ = 100, 3700  # Every method and rate has it.


def mean_of_known(values: Iterable[float | None]) -> float:
    known = [value for value in values if value is not None and np.isfinite(value)]
    return float(np.mean(known)) if known else np.nan


class Judge:
    """Measures what was made of the mono input `heard`, as far as its `clean` speech goes.

    `marks` say when somebody talks. They are otherwise taken from the clean speech.
    """

    def __init__(
        self,
        heard: np.ndarray,
        rate: int,
        clean: np.ndarray | None = None,
        marks: Sequence[Span] | None = None,
    ) -> None:
        self.heard = heard if clean is None else heard[: len(clean)]
        self.rate, self.clean, self._marks = rate, clean, marks

    @cached_property
    def marks(self) -> Sequence[Span] | None:
        if self._marks is None and self.clean is not None:
            return spoken_spans(self.clean, self.rate)
        return self._marks

    def figures(self, output: np.ndarray, names: Collection[str]) -> Figures:
        """Those of `names` that a waveform can be given, and any that come free with them."""
        output, figures = output[: len(self.heard)], {}
        if (clean := self.clean) is not None:
            if "si_sdr" in names:
                figures["si_sdr"] = float(np.clip(si_sdr(output, clean), -_MOST_DB, _MOST_DB))
            if "sdr" in names:
                is_defined = output.any() and clean.any()
                table = sdr_table(clean[:, None], output[:, None])
                figures["sdr"] = table.item() if is_defined else np.nan
            if "estoi" in names:
                figures["stoi"], figures["estoi"] = self._listener.judge(output)
            elif "stoi" in names:
                figures["stoi"] = self._listener.judge(output, extended=False)[0]
        if "pause_depth" in names:
            figures["pause_depth"] = self._pause_depth(output)
        if "kurtosis_ratio" in names:
            figures["kurtosis_ratio"] = self._musical_noise.of(output)
        return figures

    @cached_property
    def _listener(self) -> Listener:
        assert self.clean is not None
        return Listener(self.clean, self.rate)

    @cached_property
    def _speech_and_pauses(self) -> tuple[np.ndarray, np.ndarray]:
        """For each step. With nothing to go by, the input's loudest and quietest quarters."""
        if self.marks is None:
            powers = step_powers(self.heard, self.rate)
            around = np.pad(powers, _GUESSING_STEPS // 2, "reflect")
            powers = sliding_window_view(around, _GUESSING_STEPS).mean(axis=1)
            low, high = np.percentile(powers[powers > 0] if powers.any() else 0, (25, 75))
            return powers > high, (powers > 0) & (powers <= low)
        times = step_times(len(self.heard), self.rate)
        inside, near = (
            share_marked(self.marks, times - reach, times + reach)
            for reach in (STEP_SECONDS / 2, _ECHO_SECONDS)
        )
        return inside > 0.5, near < 1e-9

    def _pause_depth(self, output: np.ndarray) -> float:
        powers = step_powers(output, self.rate)
        speech, pauses = (powers[each] for each in self._speech_and_pauses)
        if not (speech.any() and pauses.size):
            return np.nan
        return float(-10 * np.log10(max(pauses.mean() / speech.mean(), 10 ** (-_MOST_DB / 10))))

    @cached_property
    def _musical_noise(self) -> "MusicalNoise":
        pauses = np.repeat(self._speech_and_pauses[1], round(STEP_SECONDS * self.rate))
        return MusicalNoise(self.heard, pauses, self.rate)


class MusicalNoise:
    """The kurtosis of each bin's power in pauses, against that of `before`: a geometric mean."""

    def __init__(self, before: np.ndarray, pauses: np.ndarray, rate: int) -> None:
        """`pauses` says for each sample whether nobody talks."""
        size = fft.next_fast_len(round(_FRAME_SECONDS * rate), real=True)
        hop = size // 4
        quiet_hops = pauses[: len(pauses) // hop * hop].reshape(-1, hop).all(axis=1)
        frames = np.flatnonzero(np.convolve(np.append(quiet_hops, False), np.ones(4)) == 4) - 3
        self._starts = hop * frames[: round(_MOST_PAUSE_SECONDS * rate / hop)]
        self._window = np.hanning(size).astype(np.float32)
        self._bins = slice(*(round(hertz * size / rate) for hertz in _BAND_HZ))
        is_enough = (len(self._starts) + 3) * hop >= _LEAST_PAUSE_SECONDS * rate
        self._before = self._log_kurtosis(before) if is_enough else None

    def of(self, after: np.ndarray) -> float:
        if self._before is None:
            return np.nan
        changes = self._log_kurtosis(after) - self._before
        known = changes[np.isfinite(changes)]
        return float(np.exp(known.mean())) if known.size else np.nan

    def _log_kurtosis(self, audio: np.ndarray) -> np.ndarray:
        frames = sliding_window_view(audio, len(self._window))[self._starts] * self._window
        squares = np.square(np.square(np.abs(fft.rfft(frames)[:, self._bins]), dtype=float))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(np.square(squares).sum(axis=0) / squares.sum(axis=0) ** 2)
