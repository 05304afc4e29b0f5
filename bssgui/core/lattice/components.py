"""Principal components: fewer sources than channels, and the first half of whitening."""

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.lattice.cloud import require_samples
from bssgui.core.lattice.survey import NOT_FINITE, FlatCloudError

_BLOCK = 16384
_FAINTEST = 1e-6  # of the strongest component, which is the precision of float32 audio


def principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit columns, longest first and with their largest entry positive, and the spread on each."""
    variances, axes = np.linalg.eigh(covariance)
    axes = axes * np.sign(axes[abs(axes).argmax(axis=0), range(len(axes))])
    return axes[:, ::-1], np.sqrt(variances[::-1].clip(0))


def whitening(covariance: np.ndarray, share: float = 1.0) -> np.ndarray:
    """Squeezes a cloud along its principal axes, `share` of the way to round. −1 undoes it."""
    axes, levels = principal_axes(covariance)
    return axes * levels.clip(1e-9 * levels[0]) ** -share @ axes.T


def strongest_components(samples: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of `samples`, and the `count` directions in which they vary most, as columns."""
    require_samples(len(samples), count)
    with np.errstate(all="ignore"):
        mean, covariance = samples.mean(axis=0, dtype=float), np.zeros(samples.shape[1:] * 2)
        for start in range(0, len(samples), _BLOCK):
            block = samples[start : start + _BLOCK] - mean
            covariance += block.T @ block
    if not np.isfinite(covariance).all():
        raise InputError(NOT_FINITE)
    axes, levels = principal_axes(covariance)
    if (rank := int((levels > _FAINTEST * levels[0]).sum())) < count:
        raise FlatCloudError(
            f"The {len(axes)} channels hold {rank} independent signal{'s' * (rank != 1)}, "
            f"so {count} components cannot be found."
        )
    return mean, axes[:, :count]


def mapped(
    points: np.ndarray, before: np.ndarray, matrix: np.ndarray, after: np.ndarray | None = None
) -> np.ndarray:
    """`(points - before) @ matrix.T + after` in double precision, a cacheful at a time."""
    result = np.empty((len(points), len(matrix)), points.dtype)
    for start in range(0, len(points), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = matrix @ np.subtract(points[rows].T, before[:, None], order="C")
        for column, values in enumerate(block):
            result[rows, column] = values if after is None else values + after[column]
    return result
