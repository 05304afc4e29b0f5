"""Choosing the minute of a long recording that its filters are learnt from."""

from collections.abc import Callable

import numpy as np
from scipy import fft

# Learning gains little from more than this many stretches of this many seconds.
_STRETCHES, _STRETCH_SECONDS = 12, 5
_GLIMPSES, _GLIMPSE_SECONDS = 50, 0.016  # A stretch is judged by these.
_VOICE_BINS = slice(3, 64)  # About 200 Hz to 4 kHz.
_FAINT = 0.03  # Of the chosen stretches' amplitude.


def choose_excerpt(audio: np.ndarray, rate: int, progress: Callable[[float], None]) -> np.ndarray:
    """All of short `audio`. Of a longer one, loud stretches and those least like them.

    The second kind finds a talker who is quiet or seldom speaks.
    """
    size = _STRETCH_SECONDS * rate
    if len(audio) < (_STRETCHES + 1) * size:
        return audio
    starts = np.linspace(0, len(audio) - size, -(-len(audio) // size)).astype(int)
    judged = []
    for start in starts:
        judged.append(_judge(audio[start : start + size], rate))
        progress(len(judged) / len(starts))
    loudness, directions = (np.array(column) for column in zip(*judged, strict=True))
    groups = np.array_split(np.arange(len(starts)), _STRETCHES // 2)
    chosen = [group[loudness[group].argmax()] for group in groups]
    novelty = np.where(loudness > _FAINT * np.median(loudness[chosen]), np.inf, -1)
    for turn in range(_STRETCHES):
        if turn == len(chosen):
            chosen.append(novelty.argmax())
        novelty = np.minimum(novelty, abs(directions - directions[chosen[turn]]).sum(axis=1))
        novelty[chosen[turn]] = -2
    return np.concatenate([audio[start : start + size] for start in np.sort(starts[chosen])])


def _judge(stretch: np.ndarray, rate: int) -> tuple[float, np.ndarray]:
    """Its mean amplitude, and the coherence of the first microphone with the others."""
    length = round(_GLIMPSE_SECONDS * rate)
    starts = np.arange(_GLIMPSES) * (len(stretch) // _GLIMPSES)
    glimpses = stretch[starts[:, None] + np.arange(length)]
    spectra = fft.rfft(glimpses.swapaxes(1, 2) * np.hanning(length))[..., _VOICE_BINS]
    cross = spectra[:, 1:] * spectra[:, :1].conj()
    return abs(spectra).mean(), (cross.sum(axis=0) / (abs(cross).sum(axis=0) + 1e-300)).ravel()
