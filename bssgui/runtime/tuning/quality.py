"""The figures of settings on an excerpt. Undefined ones are NaN."""

from collections.abc import Collection, Sequence

import numpy as np

from bssgui.audio.resampling import resample
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Paths
from bssgui.core.enhance.subtraction import Subtracted
from bssgui.core.spectra import power
from bssgui.core.tuning.alignment import delayed
from bssgui.runtime.enhance.rendering import own_samples, subtract
from bssgui.runtime.enhance.segments import Excerpt
from bssgui.runtime.tuning.judge import Judge, MusicalNoise, mean_of_known
from bssgui.runtime.tuning.measures import AGAINST_CLEAN, Figures

_LOWEST_SDR_DB = -18.0
_CLEARLY_SPEECH = 3.0  # Times the mean noise power, which noise alone passes in 5 % of bins.
_EDGE_SECONDS = 0.4
"""How much of a pause may still hold the turn before or after it."""


class Examiner:
    """Against clean speech it measures at the recording's own rate, so that methods compare."""

    def __init__(self, excerpt: Excerpt) -> None:
        self.excerpt = excerpt
        speech = excerpt.speech
        self._judge = speech and Judge(speech.heard, speech.rate, speech.clean)
        # A stretch may hold only a turn's echo, or a headset's hiss.
        judge = self._judge
        self._has_speech = bool(
            judge and judge.figures(judge.heard, ["sdr"])["sdr"] > _LOWEST_SDR_DB
        )
        self._before = self._in_span([segment.paths.microphone for segment in excerpt.segments])
        self._musical_noise: MusicalNoise | None = None

    def figures(self, settings: Settings | None, names: Collection[str]) -> Figures:
        """The measures in `names`, and any that come free. Settings of None mean the input."""
        if settings is None:
            figures = dict.fromkeys(names, np.nan) | {"kurtosis_ratio": 1.0}
            return figures | (self._judged(self._judge.heard, names) if self._judge else {})
        run, (start, end) = self.excerpt.run, self.excerpt.span
        blocks: list[Block] = []
        cleaned, errors = [], np.zeros(2)
        for segment in self.excerpt.segments:
            output, own_blocks = subtract(run, segment, settings)
            inside = [block for block in own_blocks if block.end > start and block.start < end]
            blocks += inside
            cleaned.append(output.audio)
            for block in inside if "sdr_estimate" in names else ():
                edges = (round(at / run.framing.frame_seconds) for at in (block.start, block.end))
                frames = slice(*(edge - segment.paths.first_frame for edge in edges))
                error = _estimated_error(segment.paths, output, frames, block.voiced)
                errors += np.nan_to_num(error)
        after = self._in_span(cleaned)
        figures = {
            name: mean_of_known(getattr(block, name) for block in blocks)
            for name in ("nrr", "nrr_estimate", "speech_distortion")
        }
        if self._judge and not {*names}.isdisjoint(AGAINST_CLEAN):
            at_own_rate = resample(after[:, 0], run.framing.rate, self._judge.rate)
            figures |= self._judged(delayed(at_own_rate, 0, len(self._judge.heard)), names)
        if "sdr_estimate" in names:
            is_known = errors.all()
            figures["sdr_estimate"] = 10 * np.log10(errors[0] / errors[1]) if is_known else np.nan
        if "kurtosis_ratio" in names:
            figures["kurtosis_ratio"] = self._noise_judge(blocks).of(after[:, -1])
        return figures

    def _judged(self, audio: np.ndarray, names: Collection[str]) -> Figures:
        wanted = [name for name in names if name in AGAINST_CLEAN]
        if not (self._judge and self._has_speech):
            return dict.fromkeys(wanted, np.nan)
        return self._judge.figures(audio, wanted)

    def _in_span(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        """A piece for each segment, joined and cut to the excerpt."""
        run, segments = self.excerpt.run, self.excerpt.segments
        own = [piece[own_samples(run, each)] for piece, each in zip(pieces, segments, strict=True)]
        origin = segments[0].paths.first_frame * run.framing.hop
        edges = (max(round(time * run.framing.rate) - origin, 0) for time in self.excerpt.span)
        return np.concatenate(own)[slice(*edges)]

    def _noise_judge(self, blocks: Sequence[Block]) -> MusicalNoise:
        """α and β do not move the pauses."""
        if self._musical_noise is None:
            run, start = self.excerpt.run, self.excerpt.span[0]
            if self._judge:
                spoken = [(start + a, start + b) for a, b in self._judge.marks or ()]
                spoken *= self._has_speech
            else:
                spoken = [(block.start, block.end) for block in blocks if block.voiced]
            times = start + np.arange(len(self._before)) / run.framing.rate
            pauses = np.ones(len(times), bool)
            for begin, end in spoken:
                edges = begin - _EDGE_SECONDS, end + _EDGE_SECONDS
                pauses[slice(*np.searchsorted(times, edges))] = False
            self._musical_noise = MusicalNoise(self._before[:, -1], pauses, run.framing.rate)
        return self._musical_noise


def _estimated_error(
    paths: Paths, output: Subtracted, frames: slice, voiced: bool
) -> tuple[float, float]:
    """The primary path's speech energy, and that of speech removed plus noise left."""
    if paths.shares is None:
        return 0, 0
    heard, expected = power(paths.primary[frames, 0]), paths.shares.primary[frames]
    speech = (voiced & (heard > _CLEARLY_SPEECH * expected)) * (heard - expected)
    noise, gain = heard - speech, output.gain[frames]
    return speech.sum(), ((1 - gain) ** 2 * speech + gain**2 * noise).sum()
