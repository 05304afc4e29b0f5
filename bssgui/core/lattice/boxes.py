"""The paper's cells in three or more dimensions, which it leaves as future work.

The lattice is laid on the round cloud, and only the cells that hold points are stored.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.paper import AUTOMATIC_POINTS, automatic_radius

_MOST_PROTOTYPES = 2000
_ANGLES = np.radians(np.arange(-45, 45, 0.5))
_N_SWEEPS = 6


@dataclass(frozen=True)
class Boxes:
    """What the lattice found. Prototypes, points and axes are in the samples' coordinates."""

    super_gaussian: bool
    n_used: int
    shape: tuple[int, int]  # rows and columns; each further dimension is divided like the rows
    radius: float  # in mean distances from the round cloud's centre
    threshold: int
    n_kept: int
    points: np.ndarray  # P1, P2, …: two for each source, or none
    axes: np.ndarray | None


def fit_boxes(cloud: Cloud, options: LatticeOptions) -> Boxes:
    used = cloud.thinned(options.max_points or AUTOMATIC_POINTS)
    n_sources, n_used = used.shape
    colouring = np.linalg.cholesky(cloud.round_covariance)
    inside = cloud.without_outliers(used)
    points = np.linalg.solve(colouring, inside - cloud.round_mean[:, None]).T
    super_gaussian = sum(cloud.kurtosis) > 0
    side = min(max(int(n_used ** (1 / (n_sources + 0.5))), 3), 100)
    rows, columns = int(options.rows or side), int(options.columns or side)
    sides = np.array([columns, *[rows] * (n_sources - 1)])
    places = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1e-30) * sides
    distances = np.linalg.norm(points, axis=1)
    radius = options.radius
    if radius is None:
        radius = automatic_radius(super_gaussian, 0.0, 1.0, n_used)
    outside = distances >= radius * distances.mean()
    cells = np.minimum(places[outside], sides - 1).astype(np.uint8, order="C")
    _, members, counts = np.unique(
        cells.view(f"V{n_sources}").ravel(), return_inverse=True, return_counts=True
    )
    threshold = options.threshold
    if threshold is None:
        threshold = int((2 if super_gaussian else 0.75) * len(members) / max(len(counts), 1))
    kept = counts > threshold
    sums = np.array([np.bincount(members, each, len(counts)) for each in points[outside].T])
    prototypes = (sums[:, kept] / counts[kept]).T
    # The outermost prototypes stand in for the border: in many dimensions every cell is on it.
    prototypes = prototypes[np.argsort(-np.linalg.norm(prototypes, axis=1))[:_MOST_PROTOTYPES]]
    tips = _farthest_pairs(prototypes)
    back, axes = cloud.colouring @ colouring, None
    if len(tips):
        axes = back @ ((tips[::2] - tips[1::2]).T if super_gaussian else _tightest_box(prototypes))
    return Boxes(
        super_gaussian, n_used, (rows, columns), radius, threshold, int(kept.sum()),
        cloud.mean + tips @ back.T, axes,
    )  # fmt: skip


def _farthest_pairs(prototypes: np.ndarray) -> np.ndarray:
    """Eq. 6 again and again, each time seen along the diagonals that are already found."""
    n_sources = prototypes.shape[1]
    if len(prototypes) < 2 * n_sources:
        return prototypes[:0]
    rest, found = prototypes, []
    for _ in range(n_sources):
        squares = (rest * rest).sum(axis=1, keepdims=True)
        first, second = divmod((squares + squares.T - 2 * rest @ rest.T).argmax(), len(rest))
        if (length := math.dist(rest[first], rest[second])) < 1e-6:
            return prototypes[:0]
        along = (rest[first] - rest[second]) / length
        rest = rest - np.outer(rest @ along, along)
        found += [first, second]
    return prototypes[found]


def _tightest_box(prototypes: np.ndarray) -> np.ndarray:
    """The edges, as columns, of the smallest box round the prototypes, turned plane by plane."""
    edges = np.eye(prototypes.shape[1])
    cos, sin = np.cos(_ANGLES), np.sin(_ANGLES)
    for pair in [*combinations(range(len(edges)), 2)] * _N_SWEEPS:
        plane = prototypes @ edges[:, pair]
        areas = np.ptp(plane @ [cos, sin], axis=0) * np.ptp(plane @ [-sin, cos], axis=0)
        best = areas.argmin()
        edges[:, pair] = edges[:, pair] @ [[cos[best], -sin[best]], [sin[best], cos[best]]]
    return edges
