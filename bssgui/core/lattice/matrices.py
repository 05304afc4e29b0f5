"""What the method and its scores do with small square matrices."""

import numpy as np


def spreads(matrix: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The standard deviations of `matrix @ x`, given the covariance of x."""
    return np.sqrt(np.maximum((matrix @ covariance * matrix).sum(axis=1), 1e-300))


def best_order(gains: np.ndarray) -> np.ndarray:
    """The order of the columns that gives the largest product of one entry from each."""
    if gains.shape == (2, 2):  # which spares the usual case the import
        (a, b), (c, d) = gains.tolist()
        return np.array([1, 0] if abs(a * d) < abs(b * c) else [0, 1])
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(np.log(abs(gains) + 1e-300), maximize=True)[1]


def in_order(mixing: np.ndarray) -> np.ndarray:
    """With the order and the signs of columns that make the diagonal large and positive."""
    mixing = mixing[:, best_order(mixing)]
    return mixing * np.copysign(1, mixing.diagonal())
