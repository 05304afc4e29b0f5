"""What the primary and reference paths hear from each direction."""

import numpy as np

from bssgui.core.direction import plane_wave_delays, steering_vectors
from bssgui.core.stft import Framing

ANGLES = np.arange(-180.0, 180.0, 3)
_BAND_HZ = (500, 3800)
_N_BINS = 40


def pattern_db(weights: np.ndarray, framing: Framing, positions: np.ndarray) -> np.ndarray:
    """The response of `(n_channels, n_bins)` weights at `ANGLES`, over the speech band.

    Every bin counts equally, and the strongest direction reads 0 dB.
    """
    bins = np.searchsorted(framing.frequencies, np.linspace(*_BAND_HZ, _N_BINS))
    waves = steering_vectors(plane_wave_delays(positions, ANGLES), framing.frequencies[bins])
    response = np.abs(np.einsum("acf,cf->af", waves, weights[:, bins])) ** 2
    mean = (response / (response.max(axis=0) + 1e-30)).mean(axis=1) + 1e-6
    return 10 * np.log10(mean / mean.max())
