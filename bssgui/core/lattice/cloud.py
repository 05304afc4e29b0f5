"""The scatter plot as numbers: centred, made round, and measured without its outliers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.kernel import kernel
from bssgui.core.lattice.survey import NOT_FINITE, FlatCloudError, survey

MIN_SAMPLES = 10
SURVEY_SIZE = 2048
_BLOCK = 256


@dataclass(frozen=True)
class Cloud:
    """Sample i is `origin + colouring @ points[:, i]`. The statistics leave out the outliers."""

    points: np.ndarray  # float32 (n_channels, n), roughly uncorrelated and of unit spread
    origin: np.ndarray
    colouring: np.ndarray
    reach: float  # the length in `points` beyond which a point is an outlier
    n_outliers: int
    round_mean: np.ndarray  # of `points`
    round_covariance: np.ndarray
    mean: np.ndarray
    covariance: np.ndarray
    kurtosis: tuple[float, ...]  # excess, per channel
    mean_radius: float
    low: np.ndarray  # corners of the bounding box
    high: np.ndarray

    def __len__(self) -> int:
        return self.points.shape[1]

    @property
    def n_channels(self) -> int:
        return len(self.points)

    @property
    def correlation(self) -> float:
        """Of the two channels that are most alike."""
        levels = np.sqrt(self.covariance.diagonal())
        pairs = self.covariance / levels / levels[:, None]
        pairs.flat[:: len(levels) + 1] = 0
        return pairs.item(abs(pairs).argmax())

    def without_outliers(self, points: np.ndarray) -> np.ndarray:
        """Those of `points`, or of a part of them, that are within reach."""
        if not self.n_outliers:
            return points
        return points[:, np.einsum("ij,ij->j", points, points) <= self.reach**2]

    def thinned(self, size: int) -> np.ndarray:
        """At most `size` of the points, chosen at random."""
        return self.points if size >= len(self) else self.points.take(picks(len(self), size), 1)


@lru_cache(maxsize=8)
def picks(n_samples: int, size: int) -> np.ndarray:
    """One seeded choice from each of `size` runs: a fixed stride would lock on to a tone."""
    size = min(size, n_samples)
    edges = np.arange(size + 1) * n_samples // size
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def require_samples(n_samples: int, n_sources: int) -> None:
    if n_samples < (least := max(MIN_SAMPLES, n_sources + 1)):
        raise InputError(f"LatticeICA needs at least {least} samples, but n_samples = {n_samples}.")


def measure_cloud(samples: np.ndarray, trim: bool = True) -> Cloud:
    """`samples` is float32 or float64 `(n_samples, n_channels)`."""
    n_samples, n_channels = samples.shape
    require_samples(n_samples, n_channels)
    few = picks(n_samples, SURVEY_SIZE if trim else 64 * SURVEY_SIZE)
    try:
        origin, colouring, reach = survey(
            samples.take(few, 0) if samples.flags.c_contiguous else samples[few], trim
        )
    except FlatCloudError:
        # The survey can miss a short sound in a long silence.
        origin, colouring, reach = survey(samples, trim)
    points = np.empty((n_channels, n_samples), np.float32)
    by_channel = samples.flags.f_contiguous
    flat = samples.ravel("F" if by_channel else "C").view()
    flat.flags.writeable = False  # one compiled signature, whoever owns the array
    sums = np.zeros((n_channels + 1, n_channels + 1))
    if _whiten(flat, by_channel, origin, colouring, reach, points, sums):
        raise InputError(NOT_FINITE)
    count = sums.item(-1)
    middle = sums[-1, :-1] / count
    round_covariance = sums[:-1, :-1] / count - middle * middle[:, None]
    covariance = colouring @ round_covariance @ colouring.T
    fourths, box = np.zeros(n_channels), np.zeros((2, n_channels))
    radius = _measure_shape(points, reach, middle, colouring, fourths, box)
    mean = origin + colouring @ middle
    return Cloud(
        points,
        origin,
        colouring,
        reach,
        n_outliers=n_samples - int(count),
        round_mean=middle,
        round_covariance=round_covariance,
        mean=mean,
        covariance=covariance,
        kurtosis=tuple((fourths / count / covariance.diagonal() ** 2 - 3).tolist()),
        mean_radius=radius / count,
        low=mean + box[0],
        high=mean + box[1],
    )


@kernel
def _whiten(
    flat: np.ndarray,
    by_channel: bool,
    origin: np.ndarray,
    colouring: np.ndarray,
    reach: float,
    points: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Fills `points`, and counts the samples that are not finite.

    `sums` collects the products of each two coordinates within `reach`, with 1 as a last one.
    """
    n_channels, n = points.shape
    bad, block = 0, np.empty((n_channels + 1, _BLOCK))
    inside, stride = block[n_channels], np.uint64(n_channels)
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        inside[:] = 0.0
        for k in range(n_channels):
            own, out, middle = block[k], points[k, start:], origin[k]
            if by_channel:
                samples = flat[k * n + start :]
                for i in range(size):
                    own[i] = samples[i] - middle
            else:
                samples = flat[start * n_channels + k :]
                for i in range(size):
                    own[i] = samples[np.uint64(i) * stride] - middle
            for j in range(k):
                other, shear = block[j], colouring[k, j]
                for i in range(size):
                    own[i] -= shear * other[i]
            scale = 1 / colouring[k, k]
            for i in range(size):
                bad += not abs(own[i]) < np.inf
                own[i] = value = min(max(own[i] * scale, -1e15), 1e15)
                out[i] = value
                inside[i] += value * value
        for i in range(size):
            inside[i] = 1.0 if inside[i] <= reach * reach else 0.0
        for k in range(n_channels + 1):
            for j in range(k + 1):
                own, other, total = block[k], block[j], 0.0
                for i in range(size):
                    total += inside[i] * own[i] * other[i]
                sums[j, k] = sums[k, j] = sums[k, j] + total
    return bad


@kernel
def _measure_shape(
    points: np.ndarray,
    reach: float,
    middle: np.ndarray,
    colouring: np.ndarray,
    fourths: np.ndarray,
    box: np.ndarray,
) -> float:
    """Sums each channel's fourth powers and finds its extremes, from the mean.

    Gives the sum of the distances from the mean.
    """
    n_channels, n = points.shape
    inside, squares, channel = np.empty(_BLOCK), np.empty(_BLOCK), np.empty(_BLOCK)
    # Running extremes side by side vectorise; a single one does not.
    lows, highs = np.zeros((n_channels, _BLOCK)), np.zeros((n_channels, _BLOCK))
    radius = 0.0
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        inside[:] = 0.0
        squares[:] = 0.0
        for k in range(n_channels):
            own = points[k, start:]
            for i in range(size):
                inside[i] += np.float64(own[i]) * own[i]
        for k in range(n_channels):
            channel[:] = 0.0
            for j in range(k + 1):
                own, gain, mean = points[j, start:], colouring[k, j], middle[j]
                for i in range(size):
                    channel[i] += gain * (own[i] - mean)
            low, high, total = lows[k], highs[k], 0.0
            for i in range(size):
                x = channel[i] if inside[i] <= reach * reach else 0.0
                low[i], high[i] = min(low[i], x), max(high[i], x)
                squares[i] += x * x
                total += (x * x) * (x * x)
            fourths[k] += total
        for i in range(size):
            radius += np.sqrt(squares[i])
    for k in range(n_channels):
        for i in range(_BLOCK):
            box[0, k], box[1, k] = min(box[0, k], lows[k, i]), max(box[1, k], highs[k, i])
    return radius
