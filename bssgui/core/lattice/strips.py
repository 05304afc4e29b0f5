"""One turn of the refinement: cut the cloud into strips, weigh them, and turn towards balance."""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice.cloud import OUTLIER_FACTOR, OUTLIER_QUANTILE

_LOWER_SHARES = [0.001, 0.005, 0.02, 0.07, 0.16, 0.27, 0.37, 0.45]
# The share of the points that lies below each cut.
SHARES = np.array([*_LOWER_SHARES, 0.5, *(1 - share for share in reversed(_LOWER_SHARES))])
N_CUTS = len(SHARES)
# The columns of `state`, which carries each source from turn to turn.
SHARPNESS, BLUR, GAIN, TILT = range(4)
# Detail finer than this many standard errors of the tilt is sampling noise.
_BLUR_IN_ERRORS = 12.0
_FINEST_BLUR = 1e-5
_LEVERAGE_INSET = 0.35
_BLOCK = 1024
_SET = 8 * (N_CUTS + 2)  # one set of running sums


@kernel
def cut(
    points: np.ndarray,
    ranked: np.ndarray,
    unmixing: np.ndarray,
    shares: np.ndarray,
    cuts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Places both sets of cuts by the sorted sources `ranked`, and sums the strips."""
    bounds = _place_cuts(ranked[0], shares, cuts[0]), _place_cuts(ranked[1], shares, cuts[1])
    for own in range(2):
        rows = unmixing[own], unmixing[1 - own]
        _sum_strips(
            points[0], points[1], rows, (bounds[own], bounds[1 - own]), cuts[own], sums[own]
        )


@kernel
def _place_cuts(ranked: np.ndarray, shares: np.ndarray, cuts: np.ndarray) -> tuple[float, float]:
    """Fills `cuts` from sorted values. Gives the range beyond which a value is an outlier."""
    n = len(ranked)
    tail = int((1 - OUTLIER_QUANTILE) / 2 * n)
    middle = np.float64(ranked[n // 2])
    limit = OUTLIER_FACTOR * max(ranked[n - 1 - tail] - middle, middle - ranked[tail], 1.0)
    start, stop = 0, n - 1
    while ranked[start] < middle - limit:
        start += 1
    while ranked[stop] > middle + limit:
        stop -= 1
    for k in range(len(cuts)):
        cuts[k] = ranked[start + int(shares[k] * (stop - start) + 0.5)]
        if k:
            cuts[k] = max(cuts[k], cuts[k - 1] + _FINEST_BLUR / 4)
    return middle - limit, middle + limit


@kernel
def _sum_strips(
    first: np.ndarray,
    second: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray],
    bounds: tuple[tuple[float, float], tuple[float, float]],
    cuts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Per strip, the sums of 1, y, y², z, yz and z². y is this source and z the other.

    The last row of `sums` collects the outliers.
    """
    a, b = np.float32(rows[0][0]), np.float32(rows[0][1])
    c, d = np.float32(rows[1][0]), np.float32(rows[1][1])
    low, high = np.float32(bounds[0][0]), np.float32(bounds[0][1])
    # An outlier of the other source keeps its sign but loses its leverage.
    inset = _LEVERAGE_INSET * (bounds[1][1] - bounds[1][0])
    other_low, other_high = np.float32(bounds[1][0] + inset), np.float32(bounds[1][1] - inset)
    ys, zs = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    strips = np.empty(_BLOCK, np.uint32)
    short_cuts = np.empty(N_CUTS, np.float32)
    for k in range(N_CUTS):
        short_cuts[k] = cuts[k]
    totals = np.zeros(2 * _SET)
    for start in range(0, len(first), _BLOCK):
        us, vs = first[start : start + _BLOCK], second[start : start + _BLOCK]
        for i in range(len(us)):
            y = a * us[i] + b * vs[i]
            strip = np.float32(0)
            for k in range(N_CUTS):
                strip = np.float32(k + 1) if y > short_cuts[k] else strip
            strips[i] = np.int32(strip if (y >= low) & (y <= high) else np.float32(N_CUTS + 1)) * 8
            ys[i], zs[i] = y, min(max(c * us[i] + d * vs[i], other_low), other_high)
        for i in range(len(us)):
            # Neighbouring samples of a sound fall in one strip, and would wait for each other.
            at = np.uint64(strips[i]) + np.uint64(i & 1) * np.uint64(_SET)
            own, other = np.float64(ys[i]), np.float64(zs[i])
            totals[at] += 1.0
            totals[at + np.uint64(1)] += own
            totals[at + np.uint64(2)] += own * own
            totals[at + np.uint64(3)] += other
            totals[at + np.uint64(4)] += own * other
            totals[at + np.uint64(5)] += other * other
    for k in range(N_CUTS + 2):
        for moment in range(6):
            sums[k, moment] = totals[8 * k + moment] + totals[_SET + 8 * k + moment]


@kernel
def _weigh(
    sums: np.ndarray, cuts: np.ndarray, blur: float
) -> tuple[float, float, float, float, float, float]:
    """Fits the score ψ, linear between the cuts, by minimising E[ψ² + (blur ψ')² − 2ψ'].

    Gives the number of points, E[ψ'], cov(ψ, z), E[ψ' z²], cov(ψ, y) and var(z).
    """
    diagonal, beside, weights = np.zeros(N_CUTS), np.zeros(N_CUTS), np.zeros(N_CUTS)
    n = mean_y = mean_z = variance = 0.0
    for k in range(N_CUTS + 1):
        n += sums[k, 0]
        mean_y += sums[k, 1]
        mean_z += sums[k, 3]
        variance += sums[k, 5]
    mean_y, mean_z = mean_y / n, mean_z / n
    diagonal[0], diagonal[-1] = sums[0, 0], sums[N_CUTS, 0]
    for k in range(N_CUTS - 1):
        count, y, yy = sums[k + 1, 0], sums[k + 1, 1], sums[k + 1, 2]
        width = cuts[k + 1] - cuts[k]
        # Sums of t and t², where t runs from 0 to 1 across the strip.
        t = min(max((y - count * cuts[k]) / width, 0.0), count)
        tt = (yy - cuts[k] * (2 * y - count * cuts[k])) / width**2
        tt = min(max(tt, t * t / max(count, 1.0)), t)
        stiffness = (count + 1e-3) * (blur / width) ** 2 + 1e-6
        diagonal[k] += count - 2 * t + tt + stiffness
        diagonal[k + 1] += tt + stiffness
        beside[k] = t - tt - stiffness
        weights[k] -= count / width
        weights[k + 1] = count / width
    # The system is tridiagonal.
    for k in range(1, N_CUTS):
        ratio = beside[k - 1] / diagonal[k - 1]
        diagonal[k] -= ratio * beside[k - 1]
        weights[k] -= ratio * weights[k - 1]
    weights[-1] /= diagonal[-1]
    for k in range(N_CUTS - 2, -1, -1):
        weights[k] = (weights[k] - beside[k] * weights[k + 1]) / diagonal[k]
    sharpness = imbalance = leverage = coupling = 0.0
    for k in range(N_CUTS + 1):
        count, y, yy, z, yz, zz = (
            sums[k, 0],
            sums[k, 1],
            sums[k, 2],
            sums[k, 3],
            sums[k, 4],
            sums[k, 5],
        )
        left = max(k - 1, 0)
        slope = (weights[k] - weights[left]) / (cuts[k] - cuts[left]) if 0 < k < N_CUTS else 0.0
        level = weights[left] - slope * cuts[left]
        sharpness += slope * count
        imbalance += level * (z - count * mean_z) + slope * (yz - y * mean_z)
        leverage += slope * (zz - mean_z * (2 * z - count * mean_z))
        coupling += level * (y - count * mean_y) + slope * (yy - y * mean_y)
    return n, sharpness / n, imbalance / n, leverage / n, coupling / n, variance / n - mean_z**2


def restart(state: np.ndarray, blur_factor: float) -> None:
    """Readies `state` for turns on another number of points."""
    for source in range(2):
        state[source, BLUR] *= blur_factor
        state[source, GAIN], state[source, TILT] = 1.0, 0.0


@kernel
def turn(sums: np.ndarray, cuts: np.ndarray, unmixing: np.ndarray, state: np.ndarray) -> float:
    """Turns `unmixing` towards balance. Gives the size of the turn, in standard errors."""
    n, sharp0, off0, lever0, couple0, variance1 = _weigh(sums[0], cuts[0], state[0, BLUR])
    n, sharp1, off1, lever1, couple1, variance0 = _weigh(sums[1], cuts[1], state[1, BLUR])
    lever0 = max(lever0, 0.5 * sharp0 * variance1, 1e-9)
    lever1 = max(lever1, 0.5 * sharp1 * variance0, 1e-9)
    # Two Gaussians balance at any angle, which makes the system singular.
    damping = max(1.0, np.sqrt(1.1 * abs(couple0 * couple1) / (lever0 * lever1)))
    lever0, lever1 = lever0 * damping, lever1 * damping
    determinant = lever0 * lever1 - couple0 * couple1
    tilts = off0 * lever1 - off1 * couple0, off1 * lever0 - off0 * couple1
    size = 0.0
    for source in range(2):
        own = state[source]
        own[SHARPNESS] = sharp1 if source else sharp0
        tilt = own[GAIN] * tilts[source] / determinant
        if tilt * own[TILT] < 0:
            # The last turn went too far; the balance lies between the two.
            share = own[TILT] / (own[TILT] - tilt)
            own[GAIN] *= share
            tilt *= share
        own[TILT] = min(max(tilt, -0.15), 0.15)
        error = 1 / np.sqrt(n * max(own[SHARPNESS], 0.1))
        move = abs(own[TILT]) * np.sqrt(variance0 if source else variance1)
        blur = max(min(_BLUR_IN_ERRORS * error, 0.5), _FINEST_BLUR, move, own[BLUR] / 5)
        size = max(size, move / max(error, _FINEST_BLUR / 10), own[BLUR] / blur / 2)
        own[BLUR] = blur
    for column in range(2):
        upper, lower = unmixing[0, column], unmixing[1, column]
        unmixing[0, column] = upper - state[0, TILT] * lower
        unmixing[1, column] = lower - state[1, TILT] * upper
    return size
