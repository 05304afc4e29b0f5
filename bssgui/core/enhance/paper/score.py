"""The kurtosis score K_s (eq. 12-13)."""

import numpy as np

from bssgui.core.enhance.paper.block import mean_in_time

TOP_BINS = 25


def kurtosis(outputs: np.ndarray) -> np.ndarray:
    """`(n_bins, n_outputs)`: the excess kurtosis of the real plane."""
    squares = np.square(outputs[:, :, 0])
    return mean_in_time(squares * squares) / mean_in_time(squares) ** 2 - 3


def kurtosis_score(kurtoses: np.ndarray) -> float:
    """The mean of the widest gaps between outputs, from `(n_bins, n_outputs)` kurtoses."""
    return float(np.sort(np.ptp(kurtoses, axis=1))[-TOP_BINS:].mean())
