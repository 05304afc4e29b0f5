"""Small operations on `(n_frames, n_channels, n_bins)` spectra."""

import numpy as np


def power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2


def apply_weights(weights: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """Sum the weighted channels, the last axis but one."""
    total = weights[..., 0, :] * spectra[..., 0, :]
    for channel in range(1, spectra.shape[-2]):
        total += weights[..., channel, :] * spectra[..., channel, :]
    return total
