"""What the level at the microphones says about the noise, without knowing who talks when."""

from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.curves import ZERO, ramp, rough_log2, step_size
from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing

_LEVEL_SECONDS, _TREND_SECONDS, _SWING_SECONDS = 0.06, 0.25, 0.3
_FLOOR_PARTS, _PART_SECONDS = 4, 0.4
_SWING_BAND_HZ = (200, 3400)
# In dB. Steady noise swings by about 1, and a voice with no noise behind it by 4 or more.
_CALM_SWING, _LIVELY_SWING, _FIRST_SWING = 2.2, 3.0, 6.0
_DB_PER_DOUBLING = 3.0
# The low-delay window leaks into the gaps between harmonics, so the same voice swings less.
_LEAKY_WINDOW_SCALE = 1.2


class Background(NamedTuple):
    """Curves are `(n_bins,)` powers, summed over the microphones."""

    level: np.ndarray
    trend: np.ndarray
    """The running mean of the level's logarithm."""
    lows: np.ndarray
    """The lowest level in each of the last few stretches of time."""
    floor: np.ndarray
    """The lowest of those."""
    swing: np.ndarray
    """One number: how far the level strays from its trend."""
    band: tuple[int, int]
    swing_scale: float


def new_background(framing: Framing) -> Background:
    level, trend, floor = np.zeros((3, framing.n_bins), np.float32)
    lows = np.full((_FLOOR_PARTS, framing.n_bins), np.inf, np.float32)
    low, high = np.searchsorted(framing.frequencies, _SWING_BAND_HZ).tolist()
    scale = _DB_PER_DOUBLING * (1 if framing.span == framing.n_fft else _LEAKY_WINDOW_SCALE)
    return Background(level, trend, lows, floor, np.array([_FIRST_SWING]), (low, high), scale)


@kernel
def follow_background(
    background: Background, power: np.ndarray, index: int, seconds: float
) -> np.float32:
    """Take in the power of frame `index`.

    Returns the calm, from 0 to 1: how sure it is that the floor is noise, and not the quietest
    part of a voice.
    """
    level, trend, lows, floor, swing, (low, high), swing_scale = background
    n_bins, first_step = len(level), np.float32(1 / (index + 1))
    step = max(step_size(seconds, _LEVEL_SECONDS), first_step)
    for f in range(n_bins - 2):
        around = (power[f] + power[f + 1] + power[f + 2]) / np.float32(3)
        level[f + 1] += step * (around - level[f + 1])
    level[0], level[n_bins - 1] = level[1], level[n_bins - 2]

    part_frames = int(_PART_SECONDS / seconds)
    newest = lows[index // part_frames % _FLOOR_PARTS]
    restart = index % part_frames == 0 or (index + 1) * seconds < 2 * _LEVEL_SECONDS
    for f in range(n_bins):
        floor[f] = newest[f] = level[f] if restart else min(newest[f], level[f])
    for part in range(_FLOOR_PARTS):
        for f in range(n_bins):
            floor[f] = min(floor[f], lows[part, f])

    step, total = max(step_size(seconds, _TREND_SECONDS), first_step), ZERO
    for f in range(np.uint64(low), np.uint64(high)):
        change = rough_log2(level[f]) - trend[f]
        trend[f] += step * change
        total += abs(change)
    if index > 0:
        now = swing_scale * total / max(high - low, 1)
        swing[0] += step_size(seconds, _SWING_SECONDS) * (now - swing[0])
    return ramp(swing[0], _LIVELY_SWING, _CALM_SWING)
