"""The comb of harmonics that best fits a spectrum."""

from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.curves import ZERO, step_size
from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing

PITCHES_HZ = np.geomspace(70, 400, 160)
_HIGHEST_HZ = 2000
_MEMORY_SECONDS = 0.006


class Pitch(NamedTuple):
    combs: np.ndarray
    """`(n_pitches, n_low_bins)`: 1 on each harmonic and −1 between them."""
    fits: np.ndarray
    """How well each comb fits: about 0.15 at best for noise, and 0.3 or more for a vowel."""


def new_pitch(framing: Framing) -> Pitch:
    harmonic = framing.frequencies[framing.frequencies < _HIGHEST_HZ] / PITCHES_HZ[:, None]
    combs = np.cos(2 * np.pi * harmonic.clip(0.5)) * (harmonic > 0.25)
    return Pitch(combs.astype(np.float32), np.zeros(len(combs), np.float32))


@kernel
def best_comb(pitch: Pitch, ripple: np.ndarray, seconds: float) -> int:
    """Take in a log spectrum without its envelope, and return the index of the likeliest pitch."""
    combs, fits = pitch
    n_pitches, n_bins = combs.shape
    best, step = 0, step_size(seconds, _MEMORY_SECONDS)
    for index in range(n_pitches):
        total = ZERO
        for f in range(n_bins):
            total += combs[index, f] * ripple[f]
        fits[index] += step * (total / np.float32(n_bins) - fits[index])
        if fits[index] > fits[best]:
            best = index
    return best
