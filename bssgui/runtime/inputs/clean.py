"""Clean speech, or another tool's output, brought to a recording's rate and time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bssgui.audio.files import AudioReader
from bssgui.audio.resampling import Resampler
from bssgui.core.errors import InputError

MOST_SAMPLES = 3600 * 48000
"""Measures hold a few mono signals whole."""
_NEGLIGIBLE_SECONDS = 0.25
_SAME_LEVEL = 0.05  # Noise sways the estimate of a gain by less.
_FILTER_TAPS = 512
# What a filter may explain beyond a plain gain: a share of the speech or noise, and some by chance.
_FILTERED_SHARE, _CHANCE = 0.02, 3


@dataclass(frozen=True, eq=False)
class Aligned:
    """A file on a recording's time axis."""

    audio: np.ndarray
    """Mono. It is shorter than the recording if the file ends well before that."""
    delay: float
    """The seconds by which the recording lagged the file."""
    messages: list[str]
    channels: np.ndarray | None = None
    """`(n_samples, n_channels)`, if they were asked for and are as many as the recording's."""

    @property
    def account(self) -> list[str]:
        """Of clean speech: what was done to it, if anything."""
        shift = f"{1000 * abs(self.delay):.2f} ms {'later' if self.delay > 0 else 'earlier'}"
        return [f"The clean speech was moved {shift} to fit."] if self.delay else []


def check_length(name: object, n_samples: int | None, rate: int) -> None:
    if n_samples and n_samples > MOST_SAMPLES:
        raise InputError(
            f"{name} is too long to be measured: the limit at {rate} Hz is "
            f"{MOST_SAMPLES // rate // 60} minutes."
        )


def gathered(name: object, chunks: Iterable[np.ndarray], rate: int) -> np.ndarray:
    """Chunks in one piece. A header may have understated their length."""
    pieces, count = [], 0
    for chunk in chunks:
        pieces.append(np.ascontiguousarray(chunk))
        check_length(name, count := count + len(chunk), rate)
    return np.concatenate(pieces)


def read_aligned(
    path: Path,
    heard: np.ndarray,
    rate: int,
    n_channels: int,
    channel: int,
    *,
    is_clean: bool = True,
    every_channel: bool = False,
) -> Aligned:
    """Lay a file on `heard`, which is that `channel` of a recording.

    Clean speech must be found in it. An output need not, since some tools make a new waveform.
    """
    # SciPy loads after the window shows.
    from bssgui.core.tuning.alignment import MOST_DELAY_SECONDS, delayed, find_delay

    reach = len(heard) + round(2 * MOST_DELAY_SECONDS * rate)
    audio, own_rate, messages = _read(path, rate, n_channels, channel, reach, every_channel)
    channels = audio if every_channel and audio.shape[1] == n_channels else None
    mono = audio[:, 0 if channels is None else channel]
    if is_clean and not mono.any():
        raise InputError(f"{path} is silent, so it is no clean speech.")
    if (delay := find_delay(heard, mono, rate)) is None and is_clean:
        raise InputError(
            f"The speech in {path} is not found in the recording, within {MOST_DELAY_SECONDS:g} s."
        )
    if delay is None:
        trouble = "does not follow the input's waveform, so it is not aligned"
        messages.append(f"{path} {trouble if mono.any() else 'is silent'}.")
    delay, length = delay or 0.0, len(heard)
    if (missing := length - len(mono) - round(delay)) > _NEGLIGIBLE_SECONDS * rate:
        outcome = "the rest is not measured" if is_clean else "the rest counts as silence"
        messages.append(f"{path} ends {missing / rate:.1f} s early: {outcome}.")
        length -= missing * is_clean
    if is_clean and own_rate < rate:
        messages.append(f"{path} holds nothing above {own_rate / 2000:g} kHz, unlike the input.")
    if channels is not None:
        channels = delayed(channels, delay, length)
    return Aligned(delayed(mono, delay, length), delay / rate, messages, channels)


def _read(
    path: Path, rate: int, n_channels: int, channel: int, length: int, every_channel: bool
) -> tuple[np.ndarray, int, list[str]]:
    """About `length` samples at most; the file's own rate; what was wrong with it."""
    with AudioReader(path) as reader:
        is_alike = reader.n_channels == n_channels
        keeps_all = is_alike and every_channel
        resampler = Resampler(reader.rate, rate, n_channels if keeps_all else 1, whole_band=True)
        pieces, room = [], length
        for chunk in reader.chunks():
            if not keeps_all:
                chunk = chunk[:, [channel]] if is_alike else chunk.mean(axis=1, keepdims=True)
            pieces.append(resampler.push(chunk))
            if (room := room - len(pieces[-1])) < 0:
                break
        return np.concatenate([*pieces, resampler.flush()]), reader.rate, reader.messages


def _gain_in(heard: np.ndarray, speech: np.ndarray) -> float | None:
    """The gain at which mono `speech` is part of `heard`, if the rest is noise alone.

    It is not if a room or another microphone has coloured the speech on its way.
    """
    from bssgui.core.separate.scoring import sdr_table

    if len(speech) < len(heard) or not (heard.any() and speech.any()):
        return None
    cross, own, total = (
        np.einsum("i,i", *pair, dtype=float)
        for pair in ((heard, speech), (speech, speech), (heard, heard))
    )
    by_gain = cross**2 / (own * total)
    by_filter = 1 / (1 + 10 ** (-sdr_table(speech[:, None], heard[:, None]).item() / 10))
    slack = _FILTERED_SHARE * min(by_gain, 1 - by_gain)
    slack += _CHANCE * (1 - by_filter) * _FILTER_TAPS / len(heard)
    return float(cross / own) if by_filter - by_gain <= slack + 1e-9 else None


def speech_part(speech: np.ndarray, mixture: np.ndarray, used: Sequence[int]) -> np.ndarray | None:
    """All channels of `speech` as `mixture` holds it, if the `used` ones differ by just a gain."""
    found = (_gain_in(mixture[:, channel], speech[:, channel]) for channel in used)
    gains = [gain for gain in found if gain is not None]
    if len(gains) < len(used) or not np.allclose(gains, gains[0], rtol=0.1, atol=0):
        return None
    gain = sum(gains) / len(gains)
    return speech if abs(gain - 1) < _SAME_LEVEL else gain * speech
