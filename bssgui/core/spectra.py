"""Small operations on `(n_frames, n_channels, n_bins)` spectra."""

from math import prod

import numpy as np

from bssgui.core.kernel import kernel


def power(spectra: np.ndarray) -> np.ndarray:
    return spectra.real**2 + spectra.imag**2


def apply_weights(weights: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """The complex64 sum of the weighted channels, the last axis but one.

    Frames come first, and may share one row of weights. Streams, if any, come next and always do.
    """
    sizes = spectra.shape[-2:]
    total = np.zeros((len(spectra), prod(spectra.shape[1:-2]), sizes[1]), np.complex64)
    _add_weighted(
        np.ascontiguousarray(weights, np.complex64).reshape(-1, *sizes),
        np.ascontiguousarray(spectra, np.complex64).reshape(*total.shape[:2], *sizes),
        total,
    )
    return total.reshape(*spectra.shape[:-2], sizes[1])


@kernel
def _add_weighted(weights: np.ndarray, spectra: np.ndarray, total: np.ndarray) -> None:
    n_frames, n_streams, n_channels, n_bins = spectra.shape
    for t in range(n_frames):
        row = weights[t % len(weights)]
        for stream in range(n_streams):
            for k in range(n_channels):
                for f in range(n_bins):
                    total[t, stream, f] += row[k, f] * spectra[t, stream, k, f]
