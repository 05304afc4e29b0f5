"""Whether somebody talks: the kurtosis of the talker's component over the last second."""

from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.curves import ONE, ZERO, ramp
from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing

WINDOW_SECONDS = 1.0
VOICE_BAND_HZ = (90, 1500)
# Clatter is as peaky as speech, so peaks count in full only in frames that fit a pitch.
_UNVOICED_FIT, _VOICED_FIT = 0.18, 0.35
_UNVOICED_PEAK = np.float32(8)
# A surge may be the talker, so only this much of it is divided out.
_LARGEST_SURGE = np.float32(2)
# Of the first window. Until then too little has been heard for the powers to mean anything.
_SETTLING_SHARE = 0.35
# Brings the score to the range of the paper's, so that one K_th control serves every method.
_SCALE = 10.0
_GAUSSIAN_KURTOSIS = 2.0

_FIRST_NOISE_SCORE, _HEADROOM, _MARGIN, _HIGHEST_THRESHOLD = 5.0, 2.0, 2.5, 16.0
_MEMORY_BLOCKS = 7


class Presence(NamedTuple):
    history: np.ndarray
    """`(n_frames, n_voice_bins)`: a ring of the component's latest powers."""
    moments: np.ndarray
    first_bin: int


def new_presence(framing: Framing) -> Presence:
    low, high = np.searchsorted(framing.frequencies, VOICE_BAND_HZ).tolist()
    history = np.ones((int(WINDOW_SECONDS / framing.frame_seconds), high - low), np.float32)
    return Presence(history, np.zeros((2, high - low), np.float32), low)


@kernel
def kurtosis_score(
    presence: Presence, index: int, power: np.ndarray, surge: np.ndarray, fit: np.float32
) -> float:
    """Take in frame `index`. Returns K_s: the excess kurtosis, with loud bins counting more."""
    history, moments, first_bin = presence
    n_frames, n_bins = history.shape
    unvoiced, newest = ONE - ramp(fit, _UNVOICED_FIT, _VOICED_FIT), history[index % n_frames]
    power, surge = power[first_bin:], surge[first_bin:]
    settled = index >= _SETTLING_SHARE * n_frames
    for f in range(n_bins):
        level = power[f] / min(surge[f], _LARGEST_SURGE) if settled else ONE
        newest[f] = (ONE - unvoiced) * level + unvoiced * min(level, _UNVOICED_PEAK)
        moments[0, f] = moments[1, f] = ZERO
    for t in range(n_frames):
        for f in range(n_bins):
            moments[0, f] += history[t, f]
            moments[1, f] += history[t, f] * history[t, f]
    total = weights = 1e-30
    for f in range(n_bins):
        second = moments[0, f] + 1e-9
        weight = np.sqrt(second * np.sqrt(second))
        total += weight * n_frames * moments[1, f] / (second * second)
        weights += weight
    return max(_SCALE * (total / weights - _GAUSSIAN_KURTOSIS), 0.0)


class AutoThreshold:
    """Keeps K_th a little above the scores of the latest blocks that fell short of it."""

    def __init__(self) -> None:
        self._noise_scores = deque([_FIRST_NOISE_SCORE], maxlen=_MEMORY_BLOCKS)

    @property
    def value(self) -> float:
        return min(_HEADROOM * median(self._noise_scores) + _MARGIN, _HIGHEST_THRESHOLD)

    def update(self, score: float) -> None:
        if score < self.value:
            self._noise_scores.append(score)
