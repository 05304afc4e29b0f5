"""What is known of the separated components. Powers are in units of the usual noise."""

from typing import NamedTuple

import numpy as np

N_SCRATCH_CURVES = 3


class Components(NamedTuple):
    """Float32 curves over frequency. Component 0 is the talker's; the others are minor."""

    power: np.ndarray
    """`(n_channels, n_bins)`, in this frame."""
    share: np.ndarray
    """`(n_channels, n_bins)`: the talker's usual power in each minor one against component 0."""
    gains: np.ndarray
    """`(n_channels, n_bins)`: the Wiener gains."""
    kept: np.ndarray
    """`(n_channels, n_bins)`: the power that those have just kept."""
    lead: np.ndarray
    """Component 0's power. Between turns a minor one may lead, as the next talker can be in any."""
    snr: np.ndarray
    """Of component 0, in this frame."""
    nearby: np.ndarray
    """Its power around each bin, against the noise of this moment."""
    echo: np.ndarray
    """What it kept in the last few frames."""
    usual: np.ndarray
    """What it kept in the last few seconds."""
    unit: np.ndarray
    """The usual noise's power at microphone 1."""
    loudness: np.ndarray
    """One number: the talker's recent power there, in the voice band."""
    scratch: np.ndarray


def new_components(n_channels: int, n_bins: int) -> Components:
    power, share, gains, kept = np.zeros((4, n_channels, n_bins), np.float32)
    lead, snr, nearby, echo, usual, unit = np.zeros((6, n_bins), np.float32)
    loudness, scratch = np.zeros(1), np.zeros((N_SCRATCH_CURVES, n_bins), np.float32)
    return Components(
        power, share, gains, kept, lead, snr, nearby, echo, usual, unit, loudness, scratch
    )
