"""The scatter plot as numbers: centred, made round, and measured without its outliers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.kernel import kernel

MIN_SAMPLES = 16
SURVEY_SIZE = 2048
_LANES = 256
# A cloud thinner than this share of its length is a line, to the precision of float32 audio.
_THINNEST = 1e-6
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
    kurtosis: np.ndarray  # excess, per channel
    mean_radius: float
    low: np.ndarray  # corners of the bounding box
    high: np.ndarray

    def __len__(self) -> int:
        return self.points.shape[1]

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.colouring @ self.round_mean

    @property
    def covariance(self) -> np.ndarray:
        return self.colouring @ self.round_covariance @ self.colouring.T

    @property
    def correlation(self) -> float:
        (first, both), (_, second) = self.covariance
        return float(both / np.sqrt(first) / np.sqrt(second))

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
    if _whiten(flat, by_channel, origin, colouring, points[0], points[1]):
        raise _not_finite()
    count, *sums = _first_moments(points[0], points[1], reach)
    middle = np.array(sums[:2]) / count
    squares = np.array([[sums[2], sums[3]], [sums[3], sums[4]]])
    covariance = squares / count - middle * middle[:, None]
    *fourth, radius = _shape_moments(points[0], points[1], reach, middle, colouring)
    variances = (colouring @ covariance * colouring).sum(axis=1)
    box = _bounds(points[0], points[1], reach, colouring)
    return Cloud(
        points,
        origin,
        colouring,
        reach,
        n_outliers=len(samples) - int(count),
        round_mean=middle,
        round_covariance=covariance,
        kurtosis=np.array(fourth) / count / variances**2 - 3,
        mean_radius=radius / count,
        low=origin + box[:2],
        high=origin + box[2:],
    )


def _not_finite() -> InputError:
    return InputError("The samples include NaN or infinite values.")


def _survey(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The centre, the shape and the reach of the cloud, found while trimming its far points."""
    first, second = np.array(samples.T, np.float64, order="C")
    if not np.isfinite(samples).all():
        raise _not_finite()
    lengths = np.zeros(len(samples))
    limit = 0.0
    frame = None
    for _ in range(4):
        *found, n_trimmed = _trimmed_frame(first, second, lengths, limit)
        _, _, spread, shear, thickness = found
        if not (spread > 0 and thickness > _THINNEST * abs(shear)):
            if frame is None:
                raise FlatCloudError(_why_flat(first, second))
            # The trimmed points were all that one source has, so they are no outliers.
            reach = np.inf
            break
        frame = found
        ranked = np.sort(lengths)
        limit = 2.0 * ranked[int(0.95 * len(ranked))]
        reach = OUTLIER_FACTOR * ranked[int(OUTLIER_QUANTILE * (len(ranked) - 1))]
        if len(ranked) - ranked.searchsorted(limit, "right") == n_trimmed:
            break
    assert frame is not None
    return np.array(frame[:2]), np.array([[frame[2], 0.0], frame[3:]]), float(reach)


def _why_flat(first: np.ndarray, second: np.ndarray) -> str:
    still = [number for number, each in enumerate((first, second), 1) if np.ptp(each) == 0]
    if len(still) == 2:
        return "Both channels are silent or constant, so there is nothing to separate."
    cause = (
        f"Channel {still[0]} is silent or constant"
        if still
        else "The two channels are identical apart from their level"
    )
    return f"{cause}, so the points lie on one line and there is no second axis to find."


@kernel
def _trimmed_frame(
    first: np.ndarray, second: np.ndarray, lengths: np.ndarray, limit: float
) -> tuple[float, float, float, float, float, int]:
    """Mean and Cholesky factor of the points with `lengths <= limit`. Updates `lengths`."""
    count = 0
    anchor = lengths.argmin()  # sums of differences from it are exactly 0 for a constant channel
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
