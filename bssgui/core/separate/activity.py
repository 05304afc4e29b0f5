"""Source models: from the outputs so far, weights that are large where a talker is quiet."""

import numpy as np

from bssgui.core.kernel import kernel

# The least variance, as a share of its bin's mean.
FLOOR = 0.01
# Of AuxIVA's generalised Gaussian. Speech is sparser than Laplace's 1.
_SHAPE = 0.3


def broadband_weights(power: np.ndarray) -> np.ndarray:
    """AuxIVA's spherical model, from `frame_power`: one envelope a talker."""
    relative = power / (power.mean(axis=2, keepdims=True) + np.float32(1e-30))
    return (relative + np.float32(1e-6)) ** np.float32(_SHAPE / 2 - 1)


def relative_power(planes: np.ndarray, n_sources: int) -> np.ndarray:
    """The first outputs' power over their bin's mean, `(n_bins, n_sources, n_columns)`."""
    power = np.empty((len(planes), n_sources, planes.shape[3]), np.float32)
    _relative_power(planes, power)
    return power


def local_weights(power: np.ndarray, reach: float) -> np.ndarray:
    """A Gaussian model whose variance is the power within about `reach` bins. Works in place."""
    smooth_bins(power, reach)
    return np.reciprocal(power, out=power)


def sparse_weights(power: np.ndarray, reach: float) -> np.ndarray:
    """The Laplace twin of `local_weights`: less exact, but surer from a poor start."""
    return np.sqrt(local_weights(power, reach), out=power)


def smooth_bins(values: np.ndarray, reach: float) -> None:
    """Average contiguous `values` in place along axis 0, with weights that fall as e^(−d/reach)."""
    _smooth(values.reshape(len(values), -1), np.float32(np.exp(-1 / reach)))


@kernel
def _smooth(values: np.ndarray, keep: np.float32) -> None:
    n_bins, n_values = values.shape
    state = values[0].copy()
    for step in range(2 * n_bins):
        row = values[min(step, 2 * n_bins - 1 - step)]
        for i in range(n_values):
            state[i] = row[i] + keep * (state[i] - row[i])
            row[i] = state[i]


@kernel
def frame_power(y: np.ndarray, n_sources: int) -> np.ndarray:
    """The first outputs' power summed over the bins, `(1, n_sources, n_columns)`."""
    n_bins, _, _, n_columns = y.shape
    power = np.zeros((1, n_sources, n_columns), np.float32)
    for f in range(n_bins):
        for n in range(n_sources):
            for t in range(n_columns):
                power[0, n, t] += y[f, n, 0, t] ** 2 + y[f, n, 1, t] ** 2
    return power


@kernel
def _relative_power(y: np.ndarray, power: np.ndarray) -> None:
    n_bins, n_sources, n_columns = power.shape
    floor = np.float32(FLOOR)
    for f in range(n_bins):
        for n in range(n_sources):
            total = np.float32(1e-30)
            for t in range(n_columns):
                total += y[f, n, 0, t] ** 2 + y[f, n, 1, t] ** 2
            scale = np.float32(n_columns) / total
            for t in range(n_columns):
                power[f, n, t] = scale * (y[f, n, 0, t] ** 2 + y[f, n, 1, t] ** 2) + floor
