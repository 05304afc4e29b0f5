"""Arithmetic on float32 curves over frequency, written so that the loops around it vectorise.

A Python float in such a loop would widen it to float64, so constants are float32 throughout.
"""

from typing import NamedTuple

import numpy as np

from bssgui.core.kernel import kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
TINY = np.float32(1e-30)
"""Added to whatever decays, because denormal numbers are slow."""
_MANTISSA, _BIAS = np.float32(2**23), np.float32(127)
_WIDEST = np.float32(40)


class Cue(NamedTuple):
    """One factor `(value + offset) ** weight` of an estimate."""

    weight: np.float32
    offset: np.float32


def cue(weight: float, offset: float = 0) -> Cue:
    return Cue(np.float32(weight), np.float32(offset))


@kernel
def weigh(cue: Cue, value: np.float32) -> np.float32:
    """The base-2 logarithm of a cue's factor."""
    return cue.weight * rough_log2(value + cue.offset)


@kernel
def rough_log2(value: np.float32) -> np.float32:
    """Exact at powers of two and straight between them: at most 0.26 dB low."""
    return np.float32(np.float32(value).view(np.int32)) / _MANTISSA - _BIAS


@kernel
def rough_exp2(value: np.float32) -> np.float32:
    """The inverse of `rough_log2`, within ±120 dB."""
    return np.int32((min(max(value, -_WIDEST), _WIDEST) + _BIAS) * _MANTISSA).view(np.float32)


@kernel
def step_size(frame_seconds: float, memory_seconds: float) -> np.float32:
    """How far a running mean with this memory moves towards each new frame."""
    return np.float32(1 - np.exp(-frame_seconds / memory_seconds))


@kernel
def ramp(value: float | np.float32, start: float, end: float) -> np.float32:
    """0 up to `start`, 1 from `end` on, and straight between them."""
    return np.float32(min(max((value - start) / (end - start), 0.0), 1.0))


@kernel
def blur(first: np.ndarray, second: np.ndarray, width: float, growth: float) -> None:
    """Smooth two curves in place, over `width + growth · f` bins to each side of bin f.

    Each step waits for the one before, so the second curve comes free.
    """
    n_bins = len(first)
    a, b = first[0], second[0]
    for index in range(2 * n_bins):
        f = np.uint64(min(index, 2 * n_bins - 1 - index))
        step = ONE / (ONE + np.float32(width) + np.float32(growth) * np.float32(f))
        keep = ONE - step
        first[f] = a = keep * a + step * first[f]
        second[f] = b = keep * b + step * second[f]
