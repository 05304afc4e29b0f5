"""Playing two settings equally loud, since the louder of two always sounds better."""

from math import sqrt

import numpy as np
from scipy import fft

from bssgui.core.spectra import power

STRETCH_SECONDS = 0.064
_BASS_HZ = 300
_HIGHEST_GAIN = 10.0


def loudness(audio: np.ndarray, rate: int) -> np.ndarray:
    """The energy in each stretch, with the bass turned down as the ear does."""
    size = round(STRETCH_SECONDS * rate)
    stretches = np.pad(audio, (0, -len(audio) % size)).reshape(-1, size)
    squares = fft.rfftfreq(size, 1 / rate).astype(np.float32) ** 2
    return power(fft.rfft(stretches)) @ (squares / (squares + _BASS_HZ**2)) / (size * rate)


def matching_gain(wanted: float, own: float) -> float:
    return min(sqrt(wanted / own), _HIGHEST_GAIN) if min(wanted, own) > 0 else 1.0
