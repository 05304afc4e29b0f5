"""Reduces any number of samples to what a plot has pixels for."""

from dataclasses import dataclass

import numpy as np

from bssgui.core.kernel import kernel

_BLOCK = 1024
_MAX_COUNT = 4095
DOT = 2  # the side of a point, in pixels


@dataclass(frozen=True)
class Viewport:
    """A window of `size` pixels on the plane, with one scale for both axes."""

    centre: tuple[float, float]
    scale: float  # pixels per unit
    size: tuple[int, int]

    @classmethod
    def around(
        cls, low: np.ndarray, high: np.ndarray, size: tuple[int, int], fill: float = 0.88
    ) -> "Viewport":
        span = high - low
        scale = fill / (span / size).max() if span.any() else min(size) / 2
        return cls(tuple(((low + high) / 2).tolist()), float(scale), size)

    @property
    def corners(self) -> np.ndarray:
        """The bottom left one and the top right one."""
        half = np.divide(self.size, 2 * self.scale)
        return np.array([self.centre - half, self.centre + half])

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """`(..., 2)` points to pixels from the bottom left corner."""
        return (points - self.centre) * self.scale + np.divide(self.size, 2)

    def suits(self, low: np.ndarray, high: np.ndarray) -> bool:
        """Whether the box is inside the window and fills enough of it to be seen well."""
        corners = self.to_pixels(np.array([low, high])) / self.size
        return bool(
            corners.min() >= 0 and corners.max() <= 1 and np.ptp(corners, axis=0).max() > 0.6
        )


def count_dots(
    points: np.ndarray, matrix: np.ndarray, offset: np.ndarray, view: Viewport
) -> np.ndarray:
    """How many of `offset + matrix @ points` fall on each `DOT` of the view, bottom row first."""
    width, height = (-(-side // DOT) for side in view.size)
    affine = np.empty((2, len(points) + 1), np.float32)
    affine[:, :-1], affine[:, -1] = matrix * (view.scale / DOT), view.to_pixels(offset) / DOT
    counts = np.zeros(width * height + 1, np.uint32)
    _count_pixels(points, affine, width, height, counts)
    return counts[:-1].reshape(height, width)


def shaded(counts: np.ndarray) -> np.ndarray:
    """0 if empty, 1 for one point, and logarithmic up to 255, so that a lone point stays seen."""
    top = min(max(int(counts.max()), 8), _MAX_COUNT)
    levels = np.zeros(top + 1, np.uint8)
    levels[1:] = 1 + 254 * np.log(np.arange(1, top + 1)) / np.log(top)
    return levels.take(counts, mode="clip")


def envelope(signals: np.ndarray, n_columns: int) -> np.ndarray:
    """The lowest and highest value under each column, `(n_signals, 2, n_columns)`, within ±1."""
    n_columns = min(n_columns, signals.shape[1])
    starts = np.arange(n_columns) * signals.shape[1] // n_columns
    lows, highs = np.minimum.reduceat(signals, starts, 1), np.maximum.reduceat(signals, starts, 1)
    # Each column reaches the start of the next, so that a steep wave stays one line.
    ends = signals[:, np.append(starts[1:], -1)]
    extremes = np.stack([np.minimum(lows, ends), np.maximum(highs, ends)], 1, dtype=float)
    extremes -= extremes.mean(axis=(1, 2), keepdims=True)
    return extremes / abs(extremes).max(axis=(1, 2), keepdims=True).clip(1e-300)


@kernel
def _count_pixels(
    points: np.ndarray, affine: np.ndarray, width: int, height: int, counts: np.ndarray
) -> None:
    """The last count collects the points outside the window."""
    n_channels, n = points.shape
    across, up, zero = np.float32(width), np.float32(height), np.float32(0)
    xs, ys = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    places = np.empty(_BLOCK, np.uint32)
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        xs[:] = affine[0, n_channels]
        ys[:] = affine[1, n_channels]
        for k in range(n_channels):
            channel, right, rise = points[k, start:], affine[0, k], affine[1, k]
            for i in range(size):
                xs[i] += right * channel[i]
                ys[i] += rise * channel[i]
        for i in range(size):
            x, y = xs[i], ys[i]
            inside = (x >= zero) & (x < across) & (y >= zero) & (y < up)
            places[i] = np.int32(np.floor(y) * across + np.floor(x) if inside else across * up)
        for i in range(size):
            counts[places[i]] += np.uint32(1)
