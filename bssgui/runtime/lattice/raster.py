"""Reduces any number of samples to what a plot has pixels for."""

from dataclasses import dataclass

import numpy as np

from bssgui.core.kernel import kernel

_BLOCK = 1024
_MAX_COUNT = 4095
DOT = 2  # the side of a point, in pixels


@dataclass(frozen=True)
class View:
    """A window of `size` pixels on the plane, with one scale for both axes."""

    centre: tuple[float, float]
    scale: float  # pixels per unit
    size: tuple[int, int]

    @classmethod
    def around(cls, low: np.ndarray, high: np.ndarray, size: tuple[int, int]) -> "View":
        span = high - low
        scale = 0.88 / (span / size).max() if span.any() else min(size) / 2
        return cls(tuple(((low + high) / 2).tolist()), float(scale), size)

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """`(..., 2)` points to pixels from the top left corner."""
        return (points - self.centre) * (self.scale, -self.scale) + np.divide(self.size, 2)

    def to_plane(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - np.divide(self.size, 2)) / (self.scale, -self.scale) + self.centre

    def suits(self, low: np.ndarray, high: np.ndarray) -> bool:
        """Whether the box is inside the window and fills enough of it to be seen well."""
        corners = self.to_pixels(np.array([low, high])) / self.size
        return bool(
            corners.min() >= 0 and corners.max() <= 1 and np.ptp(corners, axis=0).max() > 0.6
        )


@dataclass(frozen=True)
class Picture:
    """How many points fall on each `DOT` of a view.

    `image` is uint8: 0 if empty, 1 for one point, and logarithmic from there, so that a lone
    point stays visible beside a core of thousands.
    """

    view: View
    image: np.ndarray
    counts: np.ndarray

    @property
    def shadows(self) -> tuple[np.ndarray, np.ndarray]:
        """The histograms from left to right and from top to bottom."""
        return self.counts.sum(axis=0), self.counts.sum(axis=1)


def density(points: np.ndarray, matrix: np.ndarray, offset: np.ndarray, view: View) -> Picture:
    """A picture of `offset + matrix @ points`."""
    width, height = (-(-side // DOT) for side in view.size)
    affine = np.empty((2, 3), np.float32)
    affine[:, :2] = matrix * [[view.scale / DOT], [-view.scale / DOT]]
    affine[:, 2] = view.to_pixels(offset) / DOT
    counts = np.zeros(width * height + 1, np.uint32)
    _count_pixels(points[0], points[1], affine, width, height, counts)
    inside = counts[:-1].reshape(height, width)
    top = min(max(int(inside.max()), 8), _MAX_COUNT)
    levels = np.zeros(top + 1, np.uint8)
    levels[1:] = 1 + 254 * np.log(np.arange(1, top + 1)) / np.log(top)
    return Picture(view, levels.take(inside, mode="clip"), inside)


def envelope(signal: np.ndarray, n_columns: int) -> np.ndarray:
    """The lowest and highest value under each column, `(2, n_columns)`, within ±1."""
    n_columns = min(n_columns, len(signal))
    starts = np.arange(n_columns) * len(signal) // n_columns
    lows, highs = np.minimum.reduceat(signal, starts), np.maximum.reduceat(signal, starts)
    # Each column reaches the start of the next, so that a steep wave stays one line.
    ends = signal[np.append(starts[1:], -1)]
    extremes = np.array([np.minimum(lows, ends), np.maximum(highs, ends)], float)
    extremes -= extremes.mean()
    return extremes / (abs(extremes).max() or 1.0)


@kernel
def _count_pixels(
    first: np.ndarray,
    second: np.ndarray,
    affine: np.ndarray,
    width: int,
    height: int,
    counts: np.ndarray,
) -> None:
    """The last count collects the points outside the window."""
    a, b, left = affine[0, 0], affine[0, 1], affine[0, 2]
    c, d, top = affine[1, 0], affine[1, 1], affine[1, 2]
    across, down, zero = np.float32(width), np.float32(height), np.float32(0)
    places = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(first), _BLOCK):
        us, vs = first[start : start + _BLOCK], second[start : start + _BLOCK]
        for i in range(len(us)):
            x, y = a * us[i] + b * vs[i] + left, c * us[i] + d * vs[i] + top
            inside = (x >= zero) & (x < across) & (y >= zero) & (y < down)
            places[i] = np.int32(np.floor(y) * across + np.floor(x) if inside else across * down)
        for i in range(len(us)):
            counts[places[i]] += np.uint32(1)
