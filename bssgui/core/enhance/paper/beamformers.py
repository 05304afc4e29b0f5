"""The initial filter, and BSSA's two paths (the paper's Fig. 1).

In every demixing matrix here, output 0 is the speech.
"""

from dataclasses import dataclass

import numpy as np

from bssgui.core.direction import (
    candidate_angles,
    estimate_delays,
    plane_wave_delays,
    steering_vectors,
)
from bssgui.core.stft import Framing

# Unloaded, a small array's nulls would boost low frequencies without bound.
_NULL_LOADING = 0.1


@dataclass(frozen=True)
class Separation:
    """A demixing matrix and the BSSA paths that follow from it."""

    demixing: np.ndarray
    """`(n_bins, n_channels, n_channels)`."""
    steering: np.ndarray
    """`(n_channels, n_bins)`: the speech's phases after microphone 1, or 0 in doubtful bins."""
    primary: np.ndarray
    reference: np.ndarray
    """`(1, n_channels, n_bins)` weights, as in `Filters`."""


def _speech_mixing(demixing: np.ndarray) -> np.ndarray:
    """`(n_channels, n_bins)`: how the speech output reaches each microphone."""
    return np.linalg.solve(demixing, np.eye(demixing.shape[1])[0]).T


def steer(
    demixing: np.ndarray, sparsity: np.ndarray, framing: Framing, positions: np.ndarray | None
) -> Separation:
    """Aim delay-and-sum where the ICA finds the talker."""
    speech_mixing = _speech_mixing(demixing)
    # Where even the sparsest output is close to Gaussian, it is noise and points anywhere.
    steering = np.sign(speech_mixing * speech_mixing[0].conj()) * (sparsity >= np.median(sparsity))
    delays = estimate_delays(steering, framing, positions)
    primary = steering_vectors(-delays, framing.frequencies) / len(delays)
    return _with_reference(demixing, speech_mixing, steering, primary)


def _with_reference(
    demixing: np.ndarray, speech_mixing: np.ndarray, steering: np.ndarray, primary: np.ndarray
) -> Separation:
    # The other outputs, projected back, are the microphones minus the projected speech output.
    # Projecting back also settles ICA's unknown scale.
    reference = primary - (primary * speech_mixing).sum(axis=0) * demixing[:, 0].T
    return Separation(
        demixing,
        steering.astype(np.complex64),
        primary[None].astype(np.complex64),
        reference[None].astype(np.complex64, order="C"),
    )


def initial_separation(
    framing: Framing, n_channels: int, positions: np.ndarray | None
) -> Separation:
    """A null beamformer for a talker in front or, with no geometry, microphone 1 as it is."""
    demixing = np.tile(np.eye(n_channels, dtype=complex), (framing.n_bins, 1, 1))
    if positions is None:
        first = demixing[:, 0].T
        return _with_reference(demixing, first, first, first)
    angles = candidate_angles(positions)
    front = angles[len(angles) // 2]
    sides = np.linspace(30, angles[-1] - front, n_channels // 2 + 1)[1:]
    looks = front + np.concatenate([[0], np.c_[sides, -sides].ravel()[: n_channels - 1]])
    waves = steering_vectors(plane_wave_delays(positions, looks), framing.frequencies)
    talker, nulls = waves[0], waves[1:].transpose(2, 1, 0)
    # The speech output has its nulls to the sides; every other output has one on the talker.
    unwanted = nulls @ nulls.conj().swapaxes(1, 2) + _NULL_LOADING * np.eye(n_channels)
    speech = np.linalg.solve(unwanted, talker.T[..., None])[..., 0].conj()
    demixing[:, :, 0] -= talker.T
    demixing[:, 0] = speech / (speech * talker.T).sum(axis=1, keepdims=True)
    return _with_reference(demixing, talker, talker, talker.conj() / n_channels)


def split_at_first(demixing: np.ndarray) -> np.ndarray:
    """`(2, n_channels, n_bins)` weights: the speech output and the rest, at microphone 1."""
    speech = _speech_mixing(demixing)[0] * demixing[:, 0].T
    return np.stack([speech, np.eye(len(speech), 1) - speech]).astype(np.complex64, order="C")
