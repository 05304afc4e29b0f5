"""The kurtosis score K_s (eq. 12-13)."""

import numpy as np

TOP_BINS = 25


def kurtosis(outputs: np.ndarray) -> np.ndarray:
    """Excess kurtosis of the real part along the last axis."""
    squares = outputs.real**2
    fourth_moment = np.einsum("...t,...t->...", squares, squares) / squares.shape[-1]
    return fourth_moment / squares.mean(axis=-1) ** 2 - 3


def kurtosis_score(kurtoses: np.ndarray) -> float:
    """The mean of the widest gaps between outputs, from `(n_bins, n_outputs)` kurtoses."""
    return float(np.sort(np.ptp(kurtoses, axis=1))[-TOP_BINS:].mean())
