"""A block as `planes`, and what the paper's methods read of one."""

from functools import lru_cache

import numpy as np

from bssgui.core.planes import fill

_DITHER = 1e-5


@lru_cache(maxsize=8)
def _dither(n_channels: int, n_frames: int) -> np.ndarray:
    return _DITHER * np.random.default_rng(0).standard_normal((n_channels, 2, n_frames), np.float32)


def to_planes(spectra: np.ndarray) -> np.ndarray:
    """`(n_frames, n_channels, n_bins)` spectra, with each bin at unit power.

    A trace of noise is added, so that silent or identical channels stay solvable.
    """
    n_frames, n_channels, n_bins = spectra.shape
    block = np.empty((n_bins, n_channels, 2, n_frames), np.float32)
    scale = np.sqrt(n_channels * n_frames / (fill(block, 0, spectra) + 1e-60))
    block *= scale.astype(np.float32)[:, None, None, None]
    block += _dither(n_channels, n_frames)
    return block


def magnitudes(block: np.ndarray) -> np.ndarray:
    """`(n_bins, n_channels, n_frames)`, never zero."""
    powers = np.einsum("fkpt,fkpt->fkt", block, block)
    powers += np.float32(1e-30)
    return np.sqrt(powers, out=powers)


def mean_in_time(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is too short for `np.mean` to be quick."""
    return np.einsum("...t->...", values) / np.float32(values.shape[-1])
