"""A last turn for three or more sounds, on a lattice of time and frequency.

The strips read an axis from the instants at which its source is near zero. With many talkers few
such instants are real pauses. But in most tiles of time and frequency a talker is silent while
another speaks, and whatever its result holds there has leaked in.

This is a Newton step on the likelihood of Gaussian sources whose power changes from tile to tile.
"""

import numpy as np

from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.refinement import Refinement

_FRAME, _TILE = 512, 16  # samples in a frame, and neighbouring frequencies in a tile
_MIN_FRAMES, _MAX_FRAMES = 8, 512
_N_TURNS = 2
_SILENCE = 1e-7
# A source shows its leak in tiles with this share of its mean power. Others hold mostly noise.
_AUDIBLE = 0.1
# Sources whose levels part by less than this, as those of steady noises do, keep the strips' axes.
_LEAST_CONTRAST = 10.0


def heed_pauses(cloud: Cloud, refinement: Refinement) -> np.ndarray:
    """A better `refinement.unmixing`, with rows of no set scale."""
    from scipy import fft

    n_sources, n_frames = cloud.n_channels, len(cloud) // _FRAME
    ridged = np.array([strips.has_ridge for strips in refinement.strips])
    unmixing = refinement.unmixing
    if n_frames < _MIN_FRAMES or not ridged.any():
        return unmixing
    centre = cloud.round_mean.astype(np.float32)[:, None, None]
    frames = cloud.points[:, : n_frames * _FRAME].reshape(n_sources, n_frames, _FRAME)
    frames = frames[:, :: -(-n_frames // _MAX_FRAMES)] - centre
    spectra = fft.dct(frames.clip(-1e6, 1e6), norm="ortho", overwrite_x=True).reshape(n_sources, -1)
    for _ in range(_N_TURNS):
        tiles = (unmixing.astype(np.float32) @ spectra).reshape(n_sources, -1, _TILE)
        powers = np.einsum("ijk,ijk->ij", tiles, tiles) / _TILE + _SILENCE
        audible = powers / (powers + _AUDIBLE)
        contrast = ((1 / powers) @ (powers * audible).T).astype(float) / powers.shape[1]
        if not (telling := (contrast > _LEAST_CONTRAST) & ridged[:, None]).any():
            break
        quiet, loud = tiles / powers[..., None], tiles * audible[..., None]
        leaks = quiet.reshape(n_sources, -1) @ loud.reshape(n_sources, -1).T / spectra.shape[1]
        shares = audible.mean(axis=1)
        determinants = np.maximum(contrast * contrast.T - shares * shares[:, None], 1e-3)
        tilts = telling * (leaks * contrast.T - leaks.T * shares) / determinants
        unmixing = unmixing - tilts.clip(-0.1, 0.1) @ unmixing
    return unmixing
