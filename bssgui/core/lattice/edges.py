"""Pictures as samples, and results as pictures.

The pixels of two pictures are seldom independent: both may be bright at the top. The differences
between nearby pixels are, and they mix by the same matrix. Like speech, they are mostly
near zero, so they draw arms.
"""

from functools import lru_cache

import numpy as np

from bssgui.core.lattice.cloud import picks

_N_POINTS = 32_768
# Neighbours are this share of a side apart. Between nearer ones, rounding and JPEG's noise win.
_GAP = 1 / 24


def pixel_points(pictures: np.ndarray, edges: bool = True, step: float = 0.0) -> np.ndarray:
    """Some of the pixels, or of their differences, of `(n_pictures, height, width[, 3])` as rows.

    `step` is what the pixels were rounded to. They are shaken by as much, or the rows of the
    rounding grid would pass for arms.
    """
    here, there, shake = _places(pictures.shape)
    flat = pictures.reshape(len(pictures), -1)
    points = flat.take(here, 1).astype(np.float32, copy=False)
    if edges:
        points -= flat.take(there, 1)
    return (points + np.float32(step) * shake if step else points).T


@lru_cache(maxsize=2)
def _places(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Flat indices of pixels and of neighbours to the right or below, in no order, and dither."""
    random, sides = np.random.default_rng(0), shape[1:]
    gap = max(round(_GAP * min(sides[:2])), 1)
    inner = (sides[0] - gap, sides[1] - gap, *sides[2:])
    chosen = random.permutation(picks(2 * int(np.prod(inner)), _N_POINTS))
    (rows, columns, *colours), down = np.unravel_index(chosen // 2, inner), chosen % 2
    here = np.ravel_multi_index((rows, columns, *colours), sides)
    there = np.ravel_multi_index((rows + gap * down, columns + gap * (1 - down), *colours), sides)
    return here, there, random.normal(0, 0.5, (shape[0], len(here))).astype(np.float32)


def as_positives(mixing: np.ndarray) -> np.ndarray:
    """`mixing` with the signs at which each source adds light to the mixtures on the whole."""
    return mixing * np.copysign(1, mixing.sum(axis=0))


def stretched(picture: np.ndarray) -> np.ndarray:
    """From black to white as uint8, but for the darkest and lightest thousandth."""
    glimpse = np.sort(picture.take(picks(picture.size, 8192)))
    tail = len(glimpse) // 1000
    low, high = glimpse[tail], glimpse[-1 - tail]
    if low == high:
        low, high = picture.min(), picture.max()
    levels = picture - low
    levels *= 255.99 / (float(high - low) or 1)
    return levels.clip(0, 255, out=levels).astype(np.uint8)
