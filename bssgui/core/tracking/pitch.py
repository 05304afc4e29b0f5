"""The comb of harmonics that best fits a spectrum."""

from typing import NamedTuple

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing
from bssgui.core.tracking.curves import ZERO

_PITCHES_HZ = np.geomspace(70, 400, 160)
_HIGHEST_HZ = 2000


class Pitch(NamedTuple):
    combs: np.ndarray
    """`(n_pitches, n_low_bins)`: 1 on each harmonic and −1 between them."""
    fits: np.ndarray
    """How well each comb has fitted the last few frames."""


def new_pitch(framing: Framing) -> Pitch:
    harmonic = framing.frequencies[framing.frequencies < _HIGHEST_HZ] / _PITCHES_HZ[:, None]
    combs = np.cos(2 * np.pi * harmonic.clip(0.5)) * (harmonic > 0.25)
    return Pitch(combs.astype(np.float32), np.zeros(len(combs), np.float32))


@kernel
def best_comb(pitch: Pitch, ripple: np.ndarray, step: np.float32) -> int:
    """Take in a spectrum without its envelope, and return the index of the likeliest pitch."""
    combs, fits = pitch
    best = 0
    for index in range(len(combs)):
        total = ZERO
        for f in range(combs.shape[1]):
            total += combs[index, f] * ripple[f]
        fits[index] += step * (total / np.float32(combs.shape[1]) - fits[index])
        if fits[index] > fits[best]:
            best = index
    return best
