"""The automatic K_th."""

from collections import deque
from statistics import median

import numpy as np

from bssgui.core.enhance.paper.block import magnitudes, mean_in_time

# Below the lowest, steady noise would pass; above the highest, speech would be missed.
_LOWEST, _HIGHEST = 8.0, 20.0
_MARGIN = 1.1
_MEMORY_BLOCKS = 8
_VOICE_BAND_HZ = (100, 1000)
_USUAL_NOISE_SWING, _SWING_MARGIN = 0.1, 0.12


def voice_band_swing(block: np.ndarray, frequencies: np.ndarray) -> float:
    """How far the level between 100 and 1000 Hz rises and falls, in nepers.

    It is 0 for steady Gaussian noise, under 0.2 for clatter and 0.25 to 2 for a talker at 0 dB SNR
    or more. Syllables move it; rare clicks, which dominate a kurtosis, hardly do.
    """
    powers = magnitudes(block[slice(*np.searchsorted(frequencies, _VOICE_BAND_HZ))]) ** 2
    level = mean_in_time(powers)
    swing = np.log(level) - mean_in_time(np.log(powers)) - np.euler_gamma
    return float(np.average(swing, weights=level))


class AutoThreshold:
    """Keeps K_th just above the scores of the noise blocks.

    The score cannot say which blocks those are: clatter reaches what speech does, and a run may
    start with either. So a block whose voice band is calm is taken as noise, whatever it scores.
    """

    def __init__(self) -> None:
        self.value = _LOWEST
        self._noise_scores: deque[float] = deque(maxlen=_MEMORY_BLOCKS)
        self._noise_swings = deque([_USUAL_NOISE_SWING], maxlen=_MEMORY_BLOCKS)

    def update(self, score: float, swing: float) -> None:
        """Take in a block and set `value` to the K_th that applies to it."""
        threshold = min(max(_MARGIN * median(self._noise_scores or [0]), _LOWEST), _HIGHEST)
        if swing < median(self._noise_swings) + _SWING_MARGIN:
            threshold = max(threshold, _MARGIN * score)
        if score < threshold:
            self._noise_scores.append(score)
            self._noise_swings.append(min(swing, 2 * _USUAL_NOISE_SWING))
        self.value = threshold
