"""The scatter plot as numbers: centred, made round, and measured without its outliers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.kernel import kernel
from bssgui.core.lattice.matrices import spreads

MIN_SAMPLES = 16
SURVEY_SIZE = 2048
_LANES = 256
# A cloud thinner than this share of its length is a line, to the precision of float32 audio.
_THINNEST = 1e-6
_LARGEST = 1e60  # fourth powers must fit a float
# A point is an outlier beyond this many times the distance that holds 98% of the points.
OUTLIER_FACTOR, OUTLIER_QUANTILE = 6.0, 0.98


class FlatCloudError(InputError):
    """The points lie on one line, so there is no second axis to find."""


@dataclass(frozen=True)
class Cloud:
    """Sample i is `origin + colouring @ points[:, i]`. The statistics leave out the outliers."""

    points: np.ndarray  # float32 (2, n), roughly uncorrelated and of unit spread
    origin: np.ndarray
    colouring: np.ndarray
    reach: float  # the length in `points` beyond which a point is an outlier
    n_outliers: int
    round_mean: np.ndarray  # of `points`
    round_covariance: np.ndarray
    mean: np.ndarray
    variances: tuple[float, float]
    correlation: float
    kurtosis: tuple[float, float]  # excess, per channel
    mean_radius: float
    low: np.ndarray  # corners of the bounding box
    high: np.ndarray

    def __len__(self) -> int:
        return self.points.shape[1]

    def thinned(self, size: int) -> np.ndarray:
        """At most `size` of the points, chosen at random."""
        return self.points if size >= len(self) else self.points.take(_picks(len(self), size), 1)


@lru_cache(maxsize=8)
def _picks(n_samples: int, size: int) -> np.ndarray:
    """One seeded choice from each of `size` runs: a fixed stride would lock on to a tone."""
    edges = np.arange(size + 1) * n_samples // size
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def measure_cloud(samples: np.ndarray) -> Cloud:
    """`samples` is float32 or float64 `(n_samples, 2)`."""
    if len(samples) < MIN_SAMPLES:
        raise InputError(
            f"LatticeICA needs at least {MIN_SAMPLES} samples, but n_samples = {len(samples)}."
        )
    try:
        picks = _picks(len(samples), min(len(samples), SURVEY_SIZE))
        origin, colouring, reach = _survey(
            samples.take(picks, 0) if samples.flags.c_contiguous else samples[picks]
        )
    except FlatCloudError:
        # The survey can miss a short sound in a long silence.
        origin, colouring, reach = _survey(samples)
    points = np.empty((2, len(samples)), np.float32)
    by_channel = samples.flags.f_contiguous
    flat = samples.ravel("F" if by_channel else "C").view()
    flat.flags.writeable = False  # one compiled signature, whoever owns the array
    first, second = points[0], points[1]
    if _whiten(flat, by_channel, origin, colouring, first, second):
        raise _not_finite()
    count, *sums = _first_moments(first, second, reach)
    u, v, uu, uv, vv = (each / count for each in sums)
    uu, uv, vv = uu - u * u, uv - u * v, vv - v * v
    middle, covariance = np.array([u, v]), np.array([[uu, uv], [uv, vv]])
    x4, y4, radius = _shape_moments(first, second, reach, middle, colouring)
    (a, _), (b, c) = colouring.tolist()
    across, up = spreads(colouring, covariance)
    box = _bounds(first, second, reach, colouring)
    return Cloud(
        points,
        origin,
        colouring,
        reach,
        n_outliers=len(samples) - int(count),
        round_mean=middle,
        round_covariance=covariance,
        mean=origin + colouring @ middle,
        variances=(across**2, up**2),
        correlation=a * (b * uu + c * uv) / across / up,
        kurtosis=(x4 / count / across**4 - 3, y4 / count / up**4 - 3),
        mean_radius=radius / count,
        low=origin + box[:2],
        high=origin + box[2:],
    )


def _not_finite() -> InputError:
    return InputError("The samples include NaN or infinite values.")


def _survey(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The centre, the shape and the reach of the cloud, found while trimming its far points."""
    channels = np.array(samples.T, np.float64, order="C")
    first, second = channels[0], channels[1]
    lengths = np.zeros(len(samples), np.float32)
    limit = 0.0
    frame = None
    for _ in range(4):
        *found, n_trimmed = _trimmed_frame(first, second, lengths, limit)
        _, _, spread, shear, thickness = found
        if not (
            1 / _LARGEST < spread < _LARGEST
            and max(_THINNEST * abs(shear), 1 / _LARGEST) < thickness < _LARGEST
        ):
            if frame is None:
                raise _why_no_frame(channels)
            # The trimmed points were all that one source has, so they are no outliers.
            reach = np.inf
            break
        frame = found
        ranked = np.sort(lengths)
        limit = 2.0 * ranked.item(int(0.95 * len(ranked)))
        reach = OUTLIER_FACTOR * ranked.item(int(OUTLIER_QUANTILE * (len(ranked) - 1)))
        # Trimming is done when the same number of points is beyond the new limit.
        n_inside = len(ranked) - n_trimmed
        if ranked.item(n_inside - 1) <= limit and (not n_trimmed or ranked.item(n_inside) > limit):
            break
    assert frame is not None
    if frame[4] < 0.05 * abs(frame[3]) and _is_only_rounding(channels, *frame[2:]):
        raise _why_no_frame(channels)
    return np.array(frame[:2]), np.array([[frame[2], 0.0], frame[3:]]), float(reach)


def _is_only_rounding(channels: np.ndarray, spread: float, shear: float, thickness: float) -> bool:
    """Whether a line owes its thickness to rounding, as one sound panned in a 16-bit file does."""
    first, second = (np.diff(np.unique(each)) for each in channels)
    if min(len(first), len(second)) < 5:  # the few levels of square waves are no grid
        return False
    return bool(thickness < 0.6 * np.hypot(first.min() * shear / spread, second.min()))


def _why_no_frame(channels: np.ndarray) -> InputError:
    if not np.isfinite(channels).all():
        return _not_finite()
    if abs(channels).max() > _LARGEST or 0 < np.ptp(channels, axis=1).min() < 1e9 / _LARGEST:
        return InputError("The numbers are too large or too small: scale them nearer to 1.")
    still = [number for number, each in enumerate(channels, 1) if np.ptp(each) == 0]
    if len(still) == 2:
        return FlatCloudError("Both channels are silent or constant: there is nothing to separate.")
    cause = (
        f"Channel {still[0]} is silent or constant"
        if still
        else "The two channels are identical apart from their level"
    )
    return FlatCloudError(
        f"{cause}, so the points lie on one line and there is no second axis to find."
    )


@kernel
def _trimmed_frame(
    first: np.ndarray, second: np.ndarray, lengths: np.ndarray, limit: float
) -> tuple[float, float, float, float, float, int]:
    """Mean and Cholesky factor of the points with `lengths <= limit`. Updates `lengths`."""
    count = 0
    anchor = 0  # sums of differences from a point inside are exactly 0 for a constant channel
    while lengths[anchor] > limit:
        anchor += 1
    x0, y0 = first[anchor], second[anchor]
    sum_x = sum_y = xx = xy = yy = 0.0
    for i in range(len(first)):
        inside = lengths[i] <= limit
        count += inside
        x, y = inside * (first[i] - x0), inside * (second[i] - y0)
        sum_x += x
        sum_y += y
        xx += x * x
        xy += x * y
        yy += y * y
    mean_x, mean_y = sum_x / count, sum_y / count
    spread = np.sqrt(xx / count - mean_x * mean_x)
    shear = (xy / count - mean_x * mean_y) / spread
    thickness = np.sqrt(yy / count - mean_y * mean_y - shear * shear)
    for i in range(len(first)):
        x = (first[i] - x0 - mean_x) / spread
        y = (second[i] - y0 - mean_y - shear * x) / thickness
        lengths[i] = np.sqrt(x * x + y * y)
    return x0 + mean_x, y0 + mean_y, spread, shear, thickness, len(first) - count


@kernel
def _whiten(
    flat: np.ndarray,
    by_channel: bool,
    origin: np.ndarray,
    colouring: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> int:
    """Fills `first` and `second`, and counts the samples that are not finite."""
    bad, n = 0, len(first)
    x0, y0 = origin[0], origin[1]
    narrow, shear, thicken = 1 / colouring[0, 0], colouring[1, 0], 1 / colouring[1, 1]
    rest = flat[n:]
    for i in range(n):
        x, y = (flat[i], rest[i]) if by_channel else (flat[2 * i], flat[2 * i + 1])
        u = (x - x0) * narrow
        v = (y - y0 - shear * u) * thicken
        bad += not abs(v) < np.inf
        first[i], second[i] = min(max(u, -1e15), 1e15), min(max(v, -1e15), 1e15)
    return bad


@kernel
def _first_moments(first: np.ndarray, second: np.ndarray, reach: float) -> tuple[float, ...]:
    count = sum_u = sum_v = uu = uv = vv = 0.0
    for i in range(len(first)):
        u, v = np.float64(first[i]), np.float64(second[i])
        inside = 1.0 if u * u + v * v <= reach * reach else 0.0
        count += inside
        sum_u += inside * u
        sum_v += inside * v
        uu += inside * u * u
        uv += inside * u * v
        vv += inside * v * v
    return count, sum_u, sum_v, uu, uv, vv


@kernel
def _shape_moments(
    first: np.ndarray, second: np.ndarray, reach: float, middle: np.ndarray, colouring: np.ndarray
) -> tuple[float, float, float]:
    """Sums of each channel's fourth power and of the distance from the mean."""
    x4 = y4 = radius = 0.0
    a, b, c, u0, v0 = colouring[0, 0], colouring[1, 0], colouring[1, 1], middle[0], middle[1]
    for i in range(len(first)):
        u, v = np.float64(first[i]), np.float64(second[i])
        inside = 1.0 if u * u + v * v <= reach * reach else 0.0
        xx = inside * (a * (u - u0)) ** 2
        yy = inside * (b * (u - u0) + c * (v - v0)) ** 2
        x4 += xx * xx
        y4 += yy * yy
        radius += np.sqrt(xx + yy)
    return x4, y4, radius


@kernel
def _bounds(
    first: np.ndarray, second: np.ndarray, reach: float, colouring: np.ndarray
) -> tuple[float, float, float, float]:
    """Left, bottom, right and top, from the origin."""
    a, b, c = colouring[0, 0], colouring[1, 0], colouring[1, 1]
    # Running extremes side by side vectorise; a single one does not.
    box = np.zeros((4, _LANES))
    for start in range(0, len(first), _LANES):
        us, vs = first[start : start + _LANES], second[start : start + _LANES]
        for i in range(len(us)):
            u, v = np.float64(us[i]), np.float64(vs[i])
            inside = 1.0 if u * u + v * v <= reach * reach else 0.0
            x, y = inside * a * u, inside * (b * u + c * v)
            box[0, i], box[1, i] = min(box[0, i], x), min(box[1, i], y)
            box[2, i], box[3, i] = max(box[2, i], x), max(box[3, i], y)
    left = bottom = right = top = 0.0
    for i in range(_LANES):
        left, bottom = min(left, box[0, i]), min(bottom, box[1, i])
        right, top = max(right, box[2, i]), max(top, box[3, i])
    return left, bottom, right, top
