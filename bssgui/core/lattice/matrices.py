"""2 × 2 matrices in plain floats. NumPy's general routines would take a tenth of a whole fit."""

import math

import numpy as np


def inverse(matrix: np.ndarray) -> np.ndarray:
    (a, b), (c, d) = matrix.tolist()
    determinant = a * d - b * c
    return np.array([[d / determinant, -b / determinant], [-c / determinant, a / determinant]])


def spreads(matrix: np.ndarray, covariance: np.ndarray) -> tuple[float, float]:
    """The standard deviations of `matrix @ x`, given the covariance of x."""
    (xx, xy), (_, yy) = covariance.tolist()
    first, second = (
        math.sqrt(max(a * a * xx + 2 * a * b * xy + b * b * yy, 1e-300)) for a, b in matrix.tolist()
    )
    return first, second


def is_crossed(gains: np.ndarray) -> bool:
    """Whether the diagonal would be larger with the columns swapped."""
    (a, b), (c, d) = gains.tolist()
    return abs(a * d) < abs(b * c)
