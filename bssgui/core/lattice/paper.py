"""LatticeICA as published.

Rodríguez-Álvarez, Rojas, Lang, Rojas, Puntonet and Salmerón, "Lattice ICA for the Separation of
Speech Signals". Equation numbers are theirs.
"""

import math
from dataclasses import dataclass

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.options import KNOBS, LatticeOptions

AUTOMATIC_POINTS = 100_000
_BLOCK = 1024
# Each column combines P1 to P4 into one axis.
_DIAGONALS = np.array([[1.0, -1, 0, 0], [0, 0, 1, -1]]).T
_EDGES = np.array([[1.0, 0, -1, 0], [1, 0, 0, -1]]).T
# The experiment of section 3, as printed.
PRINTED_MIXING = ((1.0, 0.70), (-0.30, 1.0))
PRINTED_ESTIMATE = ((1.0, 0.72), (-0.27, 1.0))
PRINTED_SAMPLES, PRINTED_SIDE, PRINTED_THRESHOLD = 33_684, 13, 149
PRINTED_ERROR, PRINTED_CROSSTALK = 0.104, (-35, -32)


@dataclass(frozen=True)
class Lattice:
    """Every stage of the method. Cell arrays are `(rows, columns)`, with row 0 at the bottom."""

    super_gaussian: bool
    n_used: int  # points after thinning
    radius: float  # in mean distances from the centre
    threshold: int
    counts: np.ndarray  # points outside the radius
    excluded: np.ndarray  # points inside it
    prototypes: np.ndarray  # (rows, columns, 2)
    kept: np.ndarray
    border: np.ndarray
    points: np.ndarray  # P1 to P4, or as many of them as exist: (4, 2), (2, 2) or (0, 2)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.kept.shape

    @property
    def n_kept(self) -> int:
        return int(self.kept.sum())

    @property
    def axes(self) -> np.ndarray | None:
        """The two ICA axes as columns: the diagonals, or the edges of eq. 9."""
        if len(self.points) < 4:
            return None
        return self.points.T @ (_DIAGONALS if self.super_gaussian else _EDGES)


def automatic_radius(super_gaussian: bool, correlation: float, spread: float, n: int) -> float:
    """Eq. 13 or 11, in mean distances. `spread` is the root mean square distance in that unit."""
    return 1.5 if super_gaussian else 7.5 / (correlation**2 + 0.1) * spread / math.sqrt(n)


def fit_lattice(cloud: Cloud, options: LatticeOptions) -> Lattice:
    points = cloud.thinned(options.max_points or AUTOMATIC_POINTS)
    n_used = points.shape[1]
    side = min(math.isqrt(math.isqrt(n_used)), int(KNOBS["rows"].high))
    rows, columns = int(options.rows or side), int(options.columns or side)
    threshold = options.threshold
    if threshold is None:
        threshold = 3 * n_used // (4 * rows * columns)
    super_gaussian = sum(cloud.kurtosis) > 0
    radius = options.radius
    if radius is None:
        spread = math.sqrt(cloud.covariance.trace()) / cloud.mean_radius
        radius = automatic_radius(super_gaussian, cloud.correlation, spread, n_used)
    radius *= cloud.mean_radius

    cell = (cloud.high - cloud.low) / (columns, rows)
    corner = cloud.low - cloud.mean
    frame = cloud.colouring, cloud.low - cloud.origin, corner, cell
    sums, prototypes = np.empty((2, rows, columns, 3)), np.empty((rows, columns, 2))
    kept, border = np.empty((rows, columns), bool), np.empty((rows, columns), bool)

    def find_cells(with_circle: bool) -> list[tuple[int, int]]:
        """Fills `prototypes`, `kept` and `border`, and gives the cells of P1 to P4."""
        _select_cells(sums, with_circle, int(threshold), cloud.low, cell, prototypes, kept, border)
        return [divmod(each, columns) for each in _corners(prototypes, border).tolist()]

    _count_cells(points[0], points[1], *frame, radius, cloud.reach, sums)
    if options.radius is None:
        # The automatic circle stops short of the cells that hold P1 to P4 when nothing is left out.
        (left, bottom), (width, height) = corner.tolist(), cell.tolist()
        lows = [(left + width * at[1], bottom + height * at[0]) for at in find_cells(False)]
        gaps = (math.hypot(max(x, -x - width, 0), max(y, -y - height, 0)) for x, y in lows)
        if (clear := min(gaps, default=0.0)) < radius:
            radius = clear
            _count_cells(points[0], points[1], *frame, radius, cloud.reach, sums)
    found = np.array([prototypes[at] for at in find_cells(True)]).reshape(-1, 2)
    counts = sums[..., 0].astype(int)
    return Lattice(
        super_gaussian, n_used, radius / cloud.mean_radius, threshold, counts[0], counts[1],
        prototypes, kept, border, found,
    )  # fmt: skip


@kernel
def _count_cells(
    first: np.ndarray,
    second: np.ndarray,
    colouring: np.ndarray,
    from_origin: np.ndarray,
    from_mean: np.ndarray,
    cell: np.ndarray,
    radius: float,
    reach: float,
    sums: np.ndarray,
) -> None:
    """Adds up the points and their places in cell widths: outside the circle, then inside it.

    `from_origin` and `from_mean` locate the lattice's bottom left corner.
    """
    _, rows, columns, _ = sums.shape
    single = np.float32
    a = single(colouring[0, 0] / cell[0])
    b, c = single(colouring[1, 0] / cell[1]), single(colouring[1, 1] / cell[1])
    left, bottom = single(from_origin[0] / cell[0]), single(from_origin[1] / cell[1])
    x0, y0 = single(from_mean[0] / cell[0]), single(from_mean[1] / cell[1])
    width, height = single(cell[0] / radius), single(cell[1] / radius)
    last_row, last_column, across = single(rows - 1), single(columns - 1), single(columns)
    n_cells, farthest = single(rows * columns), single(reach * reach)
    size = (2 * rows * columns + 1) * 3
    totals = np.zeros(2 * size)  # two sets, or neighbouring samples would wait for each other
    xs, ys, places = np.empty(_BLOCK, single), np.empty(_BLOCK, single), np.empty(_BLOCK, np.uint32)
    for start in range(0, len(first), _BLOCK):
        us, vs = first[start : start + _BLOCK], second[start : start + _BLOCK]
        for i in range(len(us)):
            u, v = us[i], vs[i]
            x, y = a * u - left, b * u + c * v - bottom
            place = np.floor(min(max(y, single(0)), last_row)) * across
            place += np.floor(min(max(x, single(0)), last_column))
            dx, dy = (x + x0) * width, (y + y0) * height
            place += n_cells if dx * dx + dy * dy < single(1) else single(0)
            place = place if u * u + v * v <= farthest else n_cells + n_cells
            xs[i], ys[i], places[i] = x, y, np.int32(place) * 3
        for i in range(len(us)):
            at = np.uint64(places[i]) + np.uint64(i & 1) * np.uint64(size)
            totals[at] += 1.0
            totals[at + np.uint64(1)] += xs[i]
            totals[at + np.uint64(2)] += ys[i]
    flat = sums.reshape(-1)
    for i in range(len(flat)):
        flat[i] = totals[i] + totals[size + i]


@kernel
def _select_cells(
    sums: np.ndarray,
    with_circle: bool,
    threshold: int,
    low: np.ndarray,
    cell: np.ndarray,
    prototypes: np.ndarray,
    kept: np.ndarray,
    border: np.ndarray,
) -> None:
    rows, columns = kept.shape
    inner = 0.0 if with_circle else 1.0
    for row in range(rows):
        for column in range(columns):
            count = sums[0, row, column, 0] + inner * sums[1, row, column, 0]
            for k in range(2):
                total = sums[0, row, column, k + 1] + inner * sums[1, row, column, k + 1]
                prototypes[row, column, k] = low[k] + cell[k] * total / count
            kept[row, column], border[row, column] = count > threshold, False
            if count <= threshold:
                continue
            for r, c in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                # The hole that the circle leaves is not the outside.
                inside = 0 <= r < rows and 0 <= c < columns
                if not inside or sums[0, r, c, 0] + sums[1, r, c, 0] <= threshold:
                    border[row, column] = True


@kernel
def _corners(prototypes: np.ndarray, border: np.ndarray) -> np.ndarray:
    """The cell numbers of P1 and P2 (eq. 6), and of P3 and P4 if R1 has cells on both sides."""
    rows, columns = border.shape
    cells, found = np.empty(rows * columns, np.int64), np.empty(4, np.int64)
    xs, ys = np.empty(rows * columns), np.empty(rows * columns)
    n = 0
    for row in range(rows):
        for column in range(columns):
            if border[row, column]:
                cells[n] = row * columns + column
                xs[n], ys[n] = prototypes[row, column, 0], prototypes[row, column, 1]
                n += 1
    longest, right, left = 0.0, 0, 0
    for i in range(n):
        for j in range(i):
            length = (xs[i] - xs[j]) ** 2 + (ys[i] - ys[j]) ** 2
            if length > longest:
                longest = length
                right, left = (i, j) if xs[i] > xs[j] else (j, i)
    if longest == 0:
        return found[:0]
    found[0], found[1] = cells[right], cells[left]
    dx, dy = xs[right] - xs[left], ys[right] - ys[left]
    above = below = 0.0
    for i in range(n):
        side = dx * (ys[i] - ys[right]) - dy * (xs[i] - xs[right])  # eq. 7, with up positive
        if side > above:
            above, found[2] = side, cells[i]
        if side < below:
            below, found[3] = side, cells[i]
    return found if min(above, -below) > 1e-12 * longest else found[:2]
