"""How much of each path is noise, judged from the noise heard between turns.

This is what makes an NRR estimate possible when speech and noise are not known apart.
"""

from dataclasses import dataclass

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.records import Filters
from bssgui.core.spectra import power
from bssgui.core.stft import Framing

_MEMORY_SECONDS = 6.0
# A bin counts as noise up to this many times the mean noise power, and as speech beyond.
_NOISE_CREST = 2.0


@dataclass(frozen=True)
class NoiseShares:
    """Estimated noise powers for some frames."""

    primary: np.ndarray
    """`(n_frames, n_bins)`."""
    totals: np.ndarray
    """`(n_frames, 4)`: power and noise power at microphone 1, then in the reference path."""


class NoiseMemory:
    """The spatial covariance of the latest blocks without speech."""

    def __init__(self, framing: Framing) -> None:
        self._framing = framing
        self._frames: list[np.ndarray] = []
        self._covariance: np.ndarray | None = None
        self._seconds = 0.0

    def shares(
        self, spectra: np.ndarray, filters: Filters, primary: np.ndarray, reference: np.ndarray
    ) -> NoiseShares | None:
        """Take in frames of the current block, with the paths that `filters` made of them."""
        self._frames.append(spectra)
        if self._covariance is None:
            return None
        at_microphone = self._covariance[0, 0].real[None].copy()
        totals = []
        for observed, expected in (
            (power(spectra[:, 0]), at_microphone),
            (power(reference), _passed_power(filters.reference, self._covariance)),
        ):
            totals += [observed.sum(axis=1), _noise_in(observed, expected).sum(axis=1)]
        expected = _passed_power(filters.primary, self._covariance)
        return NoiseShares(_noise_in(power(primary), expected), np.stack(totals, axis=1))

    def close_block(self, voiced: bool) -> None:
        frames, self._frames = self._frames, []
        if voiced:
            return
        spectra = np.concatenate(frames)
        seconds = len(spectra) * self._framing.frame_seconds
        self._seconds = min(self._seconds + seconds, _MEMORY_SECONDS)
        heard = _covariance(spectra)
        before = heard if self._covariance is None else self._covariance
        self._covariance = before + np.float32(seconds / self._seconds) * (heard - before)


def _noise_in(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.minimum(observed, _NOISE_CREST * expected)


@kernel
def _covariance(spectra: np.ndarray) -> np.ndarray:
    """`(n_channels, n_channels, n_bins)`, lower triangle only."""
    n_frames, n_channels, n_bins = spectra.shape
    total = np.zeros((n_channels, n_channels, n_bins), np.complex64)
    for t in range(n_frames):
        for j in range(n_channels):
            for k in range(j + 1):
                for f in range(n_bins):
                    total[j, k, f] += spectra[t, j, f] * np.conj(spectra[t, k, f])
    return total * np.float32(1 / n_frames)


@kernel
def _passed_power(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The mean power, `(n_frames, n_bins)`, that each frame's weights leave of that noise."""
    n_frames, n_channels, n_bins = weights.shape
    total = np.zeros((n_frames, n_bins), np.float32)
    for t in range(n_frames):
        for j in range(n_channels):
            for k in range(j + 1):
                count = np.float32(1 if j == k else 2)
                for f in range(n_bins):
                    pair = weights[t, j, f] * np.conj(weights[t, k, f])
                    total[t, f] += count * (pair * covariance[j, k, f]).real
        for f in range(n_bins):
            total[t, f] = max(total[t, f], np.float32(0))
    return total
