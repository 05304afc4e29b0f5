"""One turn of the refinement: cut the cloud into strips, weigh them, and turn towards balance."""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice.survey import OUTLIER_FACTOR, OUTLIER_QUANTILE

_LOWER_SHARES = [0.001, 0.005, 0.02, 0.07, 0.16, 0.27, 0.37, 0.45]
# The share of the points that lies below each cut.
SHARES = np.array([*_LOWER_SHARES, 0.5, *(1 - share for share in reversed(_LOWER_SHARES))])
N_CUTS = len(SHARES)
N_STRIPS = N_CUTS + 2  # with the two open-ended ones, and a last one for the outliers
# The rows of `state`, which carries each source from turn to turn.
SHARPNESS, BLUR, COUPLING, COUNT = range(4)
# The planes of `pairs`, where [i, j] is about how source j lies in the strips of source i.
IMBALANCE, LEVERAGE, GAIN, TILT = range(4)
# Detail finer than this many standard errors of the tilt is sampling noise.
_BLUR_IN_ERRORS = 12.0
_FINEST_BLUR = 1e-5
_LEVERAGE_INSET = 0.35
_BLOCK = 512
_SET = 4 * N_STRIPS  # one set of running sums


@kernel
def project(points: np.ndarray, start: int, row: np.ndarray, source: np.ndarray) -> None:
    """Fills `source` with `row @ points`, from the point `start` on."""
    gain, channel = np.float32(row[0]), points[0, start:]
    for i in range(len(source)):
        source[i] = gain * channel[i]
    for k in range(1, len(row)):
        gain, channel = np.float32(row[k]), points[k, start:]
        for i in range(len(source)):
            source[i] += gain * channel[i]


@kernel
def weigh_strips(
    points: np.ndarray,
    ranked: np.ndarray,
    unmixing: np.ndarray,
    cuts: np.ndarray,
    sums: np.ndarray,
    state: np.ndarray,
    pairs: np.ndarray,
) -> np.ndarray:
    """Places the cuts by the sorted sources `ranked`, and measures how lopsided the strips are.

    Gives the sources' mean squares.
    """
    n_sources, n = points.shape
    strips, bounds = np.empty((n_sources, n), np.uint8), np.empty((n_sources, 2))
    scores = np.zeros((n_sources, N_STRIPS, 4), np.float32)
    for k in range(n_sources):
        bounds[k, 0], bounds[k, 1] = _place_cuts(ranked[k], cuts[k])
        _sum_strips(points, unmixing[k], bounds[k], cuts[k], strips[k], sums[k])
        state[COUNT, k], state[SHARPNESS, k], state[COUPLING, k] = _fit_score(
            sums[k], cuts[k], state[BLUR, k], scores[k]
        )
    return _sum_pairs(points, unmixing, bounds, strips, scores, pairs)


@kernel
def _place_cuts(ranked: np.ndarray, cuts: np.ndarray) -> tuple[float, float]:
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
    for k in range(N_CUTS):
        cuts[k] = ranked[start + int(SHARES[k] * (stop - start) + 0.5)]
        if k:
            cuts[k] = max(cuts[k], cuts[k - 1] + _FINEST_BLUR / 4)
    return middle - limit, middle + limit


@kernel
def _sum_strips(
    points: np.ndarray,
    row: np.ndarray,
    bounds: np.ndarray,
    cuts: np.ndarray,
    strips: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Notes each point's strip, and per strip the sums of 1, y and y², where y is this source."""
    low, high = np.float32(bounds[0]), np.float32(bounds[1])
    block, places = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.uint32)
    short_cuts = np.empty(N_CUTS, np.float32)
    for k in range(N_CUTS):
        short_cuts[k] = cuts[k]
    totals = np.zeros(4 * _SET)
    for start in range(0, len(strips), _BLOCK):
        noted = strips[start : start + _BLOCK]
        ys = block[: len(noted)]
        project(points, start, row, ys)
        for i in range(len(ys)):
            y, strip = ys[i], np.float32(0)
            for k in range(N_CUTS):
                strip = np.float32(k + 1) if y > short_cuts[k] else strip
            places[i] = np.int32(strip if (y >= low) & (y <= high) else np.float32(N_CUTS + 1))
        for i in range(len(ys)):
            noted[i] = places[i]
        for i in range(len(ys)):
            # Neighbouring samples of a sound fall in one strip, and would wait for each other.
            at = np.uint64(places[i]) * np.uint64(4) + np.uint64(i & 3) * np.uint64(_SET)
            own = np.float64(ys[i])
            totals[at] += 1.0
            totals[at + np.uint64(1)] += own
            totals[at + np.uint64(2)] += own * own
    for k in range(N_STRIPS):
        for moment in range(3):
            sums[k, moment] = 0.0
            for each in range(4):
                sums[k, moment] += totals[each * _SET + 4 * k + moment]


@kernel
def _fit_score(
    sums: np.ndarray, cuts: np.ndarray, blur: float, score: np.ndarray
) -> tuple[float, float, float]:
    """Fits the score ψ, linear between the cuts, by minimising E[ψ² + (blur ψ')² − 2ψ'].

    Fills `score` with each strip's start, ψ there, and ψ'. Gives the number of points, E[ψ'] and
    E[ψy]. The fit makes E[ψ] zero.
    """
    diagonal, beside, weights = np.zeros(N_CUTS), np.zeros(N_CUTS), np.zeros(N_CUTS)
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
    n = sharpness = coupling = 0.0
    for k in range(N_CUTS + 1):
        count, y, yy = sums[k, 0], sums[k, 1], sums[k, 2]
        left = max(k - 1, 0)
        slope = (weights[k] - weights[left]) / (cuts[k] - cuts[left]) if 0 < k < N_CUTS else 0.0
        score[k, 0], score[k, 1], score[k, 2] = cuts[left], weights[left], slope
        n += count
        sharpness += slope * count
        coupling += weights[left] * y + slope * (yy - cuts[left] * y)
    return n, sharpness / n, coupling / n


@kernel
def _sum_pairs(
    points: np.ndarray,
    unmixing: np.ndarray,
    bounds: np.ndarray,
    strips: np.ndarray,
    scores: np.ndarray,
    pairs: np.ndarray,
) -> np.ndarray:
    """Averages ψ(y) z and ψ'(y) z² for every source y and every other one z. Gives each E[z²]."""
    n_sources, n = points.shape
    single = np.float32
    others = np.empty((n_sources, _BLOCK), single)
    weights, slopes = np.empty((n_sources, _BLOCK), single), np.empty((n_sources, _BLOCK), single)
    powers = np.zeros(n_sources)
    pairs[IMBALANCE] = 0.0
    pairs[LEVERAGE] = 0.0
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        for k in range(n_sources):
            ys, weight, slope = others[k, :size], weights[k], slopes[k]
            noted, score = strips[k, start:], scores[k].reshape(-1)
            project(points, start, unmixing[k], ys)
            for i in range(size):
                at = np.uint64(noted[i]) * np.uint64(4)
                slope[i] = steepness = score[at + np.uint64(2)]
                weight[i] = score[at + np.uint64(1)] + steepness * (ys[i] - score[at])
            # An outlier of the other source keeps its sign but loses its leverage.
            inset = _LEVERAGE_INSET * (bounds[k, 1] - bounds[k, 0])
            low, high, power = single(bounds[k, 0] + inset), single(bounds[k, 1] - inset), single(0)
            for i in range(size):
                ys[i] = z = min(max(ys[i], low), high)
                power += z * z
            powers[k] += power / n
        for k in range(n_sources):
            for j in range(n_sources):
                if j != k:
                    zs, weight, slope = others[j], weights[k], slopes[k]
                    imbalance = leverage = single(0)
                    for i in range(size):
                        imbalance += weight[i] * zs[i]
                        leverage += slope[i] * zs[i] * zs[i]
                    pairs[IMBALANCE, k, j] += imbalance / n
                    pairs[LEVERAGE, k, j] += leverage / n
    return powers


@kernel
def _newton_tilt(k: int, j: int, powers: np.ndarray, state: np.ndarray, pairs: np.ndarray) -> float:
    """How much of source `j` is left in source `k`, as the strips of both tell it."""
    own = max(pairs[LEVERAGE, k, j], 0.5 * state[SHARPNESS, k] * powers[j], 1e-9)
    other = max(pairs[LEVERAGE, j, k], 0.5 * state[SHARPNESS, j] * powers[k], 1e-9)
    coupling = state[COUPLING, k] * state[COUPLING, j]
    # Two Gaussians balance at any angle, which makes the system singular.
    damping = max(1.0, np.sqrt(1.1 * abs(coupling) / (own * other)))
    tilt = pairs[IMBALANCE, k, j] * other * damping - pairs[IMBALANCE, j, k] * state[COUPLING, k]
    return tilt / (own * other * damping**2 - coupling)


@kernel
def turn(unmixing: np.ndarray, powers: np.ndarray, state: np.ndarray, pairs: np.ndarray) -> float:
    """Turns `unmixing` towards balance. Gives the size of the turn, in standard errors."""
    n_sources, size = len(unmixing), 0.0
    before = unmixing.copy()
    for k in range(n_sources):
        moved, gains, tilts = 0.0, pairs[GAIN, k], pairs[TILT, k]
        for j in range(n_sources):
            tilt = 0.0 if j == k else gains[j] * _newton_tilt(k, j, powers, state, pairs)
            if tilt * tilts[j] < 0:
                # The last turn went too far; the balance lies between the two.
                share = tilts[j] / (tilts[j] - tilt)
                gains[j] *= share
                tilt *= share
            tilts[j] = min(max(tilt, -0.15), 0.15)
            moved += tilts[j] ** 2 * powers[j]
            for column in range(n_sources):
                unmixing[k, column] -= tilts[j] * before[j, column]
        error = 1 / np.sqrt(state[COUNT, k] * max(state[SHARPNESS, k], 0.1))
        move = np.sqrt(moved / (n_sources - 1))
        blur = max(min(_BLUR_IN_ERRORS * error, 0.5), _FINEST_BLUR, move, state[BLUR, k] / 5)
        size = max(size, move / max(error, _FINEST_BLUR / 10), state[BLUR, k] / blur / 2)
        state[BLUR, k] = blur
    return size
