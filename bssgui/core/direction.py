"""Where a talker is, and what an array hears from each direction.

Angles are in degrees from the y axis, a line array's broadside, towards the x axis. Sound is taken
to arrive as a plane wave. Delays are in seconds after microphone 1.
"""

from functools import lru_cache

import numpy as np

from bssgui.core.stft import Framing

SPEED_OF_SOUND = 343.0
ANGLES = np.arange(-180.0, 180.0)
_LONGEST_DELAY = 1.0 / SPEED_OF_SOUND
_OVERSAMPLING = 16
_SPEECH_BAND_HZ = (200, 7000)


def plane_wave_delays(positions: np.ndarray, degrees: np.ndarray | float) -> np.ndarray:
    """`(..., n_channels)` delays of sound from `degrees`."""
    radians = np.radians(degrees)
    towards = np.stack([np.sin(radians), np.cos(radians)], axis=-1)
    return towards @ (positions[0] - positions).T / SPEED_OF_SOUND


def steering_vectors(delays: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """`(..., n_channels, n_bins)` transfer functions of pure delays."""
    return np.exp(-2j * np.pi * delays[..., None] * frequencies)


def line_axis(positions: np.ndarray) -> np.ndarray | None:
    """The unit vector along the microphones, if they stand in a line."""
    _, extents, axes = np.linalg.svd(positions - positions.mean(axis=0))
    return axes[0] if extents[1] <= 0.02 * extents[0] else None


def candidate_angles(positions: np.ndarray) -> np.ndarray:
    """All round, or the front half for a line array, which cannot tell front from back."""
    axis = line_axis(positions)
    if axis is None:
        return ANGLES
    broadside = np.round(np.degrees(np.arctan(-axis[1] / (axis[0] or 1e-12))))
    return broadside + np.arange(-90.0, 91.0)


@lru_cache(maxsize=4)
def _search_grid(flat_positions: tuple[float, ...], framing: Framing) -> tuple[np.ndarray, ...]:
    positions = np.reshape(flat_positions, (-1, 2))
    angles = candidate_angles(positions)
    grid = steering_vectors(plane_wave_delays(positions, angles), framing.frequencies)
    return angles, grid.reshape(len(angles), -1).astype(np.complex64).view(np.float32)


def _speech_phases(steering: np.ndarray, framing: Framing) -> np.ndarray:
    low, high = _SPEECH_BAND_HZ
    in_band = (framing.frequencies >= low) & (framing.frequencies <= high)
    return (in_band * steering / (np.abs(steering) + 1e-20)).astype(np.complex64)


def estimate_direction(steering: np.ndarray, framing: Framing, positions: np.ndarray) -> float:
    """The angle whose plane wave best fits the phases of `steering`, `(n_channels, n_bins)`."""
    angles, grid = _search_grid(tuple(positions.ravel()), framing)
    phases = _speech_phases(steering, framing).ravel().view(np.float32)
    # Not `@`: BLAS would wake threads that then spin and compete with the audio.
    return float(angles[np.argmax(np.einsum("ai,i->a", grid, phases))])


def estimate_delays(
    steering: np.ndarray, framing: Framing, positions: np.ndarray | None
) -> np.ndarray:
    """The talker's delays: those of one direction, or with no geometry each channel's best."""
    if positions is not None:
        return plane_wave_delays(positions, estimate_direction(steering, framing, positions))
    rate = framing.rate * _OVERSAMPLING
    correlation = np.fft.irfft(_speech_phases(steering, framing), framing.n_fft * _OVERSAMPLING)
    lags = np.arange(-int(_LONGEST_DELAY * rate), int(_LONGEST_DELAY * rate) + 1)
    return lags[np.argmax(correlation[:, lags], axis=1)] / rate
