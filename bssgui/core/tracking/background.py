"""What the level at the microphones says about the noise, without knowing who talks when."""

from typing import NamedTuple

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing
from bssgui.core.tracking.curves import ZERO, rough_log2, step_size

_LEVEL_SECONDS, _TREND_SECONDS, _SWING_SECONDS = 0.06, 0.25, 0.3
_FLOOR_PARTS, _PART_SECONDS = 4, 0.4
_SWING_BAND_HZ = (200, 3400)
# In dB. Steady noise swings by about 1, and a voice with no noise behind it by 4 or more.
_CALM_SWING, _LIVELY_SWING, _FIRST_SWING = 2.2, 3.0, 6.0
_TRUST_SECONDS = 0.25

_STATUS = np.dtype([("n_frames", "i8"), ("swing", "f4"), ("calm", "f4"), ("trust", "f4")], True)


class Background(NamedTuple):
    """Curves are `(n_bins,)` powers, summed over the microphones."""

    level: np.ndarray
    trend: np.ndarray
    """The running mean of the level's logarithm."""
    lows: np.ndarray
    """The lowest level in each of the last few stretches of time."""
    floor: np.ndarray
    """The lowest of those."""
    band: tuple[int, int]
    status: np.ndarray
    """One record. `calm`, from 0 to 1, says that the floor is noise now, and not the quietest
    part of a voice; `trust` says that it has been so."""


def new_background(framing: Framing) -> Background:
    level, trend, floor = np.zeros((3, framing.n_bins), np.float32)
    lows = np.full((_FLOOR_PARTS, framing.n_bins), np.inf, np.float32)
    low, high = np.searchsorted(framing.frequencies, _SWING_BAND_HZ).tolist()
    status = np.array([(0, _FIRST_SWING, 0, 0)], _STATUS)
    return Background(level, trend, lows, floor, (low, high), status)


@kernel
def follow_background(background: Background, power: np.ndarray, frame_seconds: float) -> None:
    """Take in one frame's power."""
    level, trend, lows, floor, (low, high), statuses = background
    status, n_bins = statuses[0], len(level)
    part, position = divmod(status.n_frames, int(_PART_SECONDS / frame_seconds))
    status.n_frames += 1
    first_step = np.float32(1 / status.n_frames)
    step = max(step_size(frame_seconds, _LEVEL_SECONDS), first_step)
    for f in range(n_bins - 2):
        level[f + 1] += step * (
            (power[f] + power[f + 1] + power[f + 2]) / np.float32(3) - level[f + 1]
        )
    level[0], level[-1] = level[1], level[-2]

    newest = lows[part % _FLOOR_PARTS]
    restart = position == 0 or status.n_frames * frame_seconds < 2 * _LEVEL_SECONDS
    for f in range(n_bins):
        floor[f] = newest[f] = level[f] if restart else min(newest[f], level[f])
    for each in range(_FLOOR_PARTS):
        for f in range(n_bins):
            floor[f] = min(floor[f], lows[each, f])

    step, total = max(step_size(frame_seconds, _TREND_SECONDS), first_step), ZERO
    for f in range(np.uint64(low), np.uint64(high)):
        change = rough_log2(level[f]) - trend[f]
        trend[f] += step * change
        total += abs(change)
    if status.n_frames > 1:
        swing = 3 * total / max(high - low, 1)
        status.swing += step_size(frame_seconds, _SWING_SECONDS) * (swing - status.swing)
    status.calm = min(max((_LIVELY_SWING - status.swing) / (_LIVELY_SWING - _CALM_SWING), 0), 1)
    status.trust = min(status.trust + status.calm * frame_seconds / _TRUST_SECONDS, 1)
