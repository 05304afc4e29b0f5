"""A block in the layout that vectorises: float32 `(n_bins, n_channels, 2, n_frames)`.

The third axis holds the real and the imaginary part.
"""

from functools import lru_cache

import numpy as np

from bssgui.core.kernel import kernel

_DITHER = 1e-5


@lru_cache(maxsize=8)
def _dither(n_channels: int, n_frames: int) -> np.ndarray:
    return _DITHER * np.random.default_rng(0).standard_normal((n_channels, 2, n_frames), np.float32)


def to_planes(spectra: np.ndarray) -> np.ndarray:
    """`(n_frames, n_channels, n_bins)` spectra, with each bin at unit power.

    A trace of noise is added, so that silent or identical channels stay solvable.
    """
    n_frames, n_channels, _ = spectra.shape
    return _to_planes(np.ascontiguousarray(spectra, np.complex64), _dither(n_channels, n_frames))


@kernel
def _to_planes(spectra: np.ndarray, dither: np.ndarray) -> np.ndarray:
    n_frames, n_channels, n_bins = spectra.shape
    block = np.empty((n_bins, n_channels, 2, n_frames), np.float32)
    for f in range(n_bins):
        energy = 1e-60
        for k in range(n_channels):
            for t in range(n_frames):
                block[f, k, 0, t], block[f, k, 1, t] = spectra[t, k, f].real, spectra[t, k, f].imag
            for t in range(n_frames):
                energy += np.float64(block[f, k, 0, t]) ** 2 + np.float64(block[f, k, 1, t]) ** 2
        scale = np.float32(np.sqrt(n_channels * n_frames / energy))
        for k in range(n_channels):
            for part in range(2):
                for t in range(n_frames):
                    block[f, k, part, t] = scale * block[f, k, part, t] + dither[k, part, t]
    return block


def separate(demixing: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Eq. 2: the planes of `demixing @ block`."""
    return _separate(np.ascontiguousarray(demixing, np.complex64), block)


@kernel
def _separate(demixing: np.ndarray, block: np.ndarray) -> np.ndarray:
    n_bins, n_channels, _, n_frames = block.shape
    outputs = np.zeros(block.shape, np.float32)
    for f in range(n_bins):
        for k in range(n_channels):
            for j in range(n_channels):
                w_re, w_im = demixing[f, k, j].real, demixing[f, k, j].imag
                for t in range(n_frames):
                    x_re, x_im = block[f, j, 0, t], block[f, j, 1, t]
                    outputs[f, k, 0, t] += w_re * x_re - w_im * x_im
                    outputs[f, k, 1, t] += w_re * x_im + w_im * x_re
    return outputs


def magnitudes(block: np.ndarray) -> np.ndarray:
    """`(n_bins, n_channels, n_frames)`, never zero."""
    powers = np.einsum("fkpt,fkpt->fkt", block, block)
    powers += np.float32(1e-30)
    return np.sqrt(powers, out=powers)


def mean_in_time(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is too short for `np.mean` to be quick."""
    return np.einsum("...t->...", values) / np.float32(values.shape[-1])
