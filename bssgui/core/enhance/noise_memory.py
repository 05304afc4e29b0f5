"""How much of each path is noise, judged from the noise heard between turns.

This is what makes an NRR estimate possible when speech and noise are not known apart.
"""

from dataclasses import dataclass

import numpy as np

from bssgui.core.enhance.records import Filters
from bssgui.core.kernel import kernel
from bssgui.core.spectra import power
from bssgui.core.stft import Framing

_MEMORY_SECONDS = 6.0
# A bin is all noise up to this many times the mean noise power. Beyond, it is speech over noise of
# the mean power. Subtraction favours the bins in which speech is present, hence the lower limit.
_NOISE_CREST, _OUTPUT_NOISE_CREST = 4.0, 2.0
# Steady noise has this share of its power beyond the crest. Clatter has more, so more of a loud bin
# is put down to it. The weight was fitted on recorded and simulated rooms.
_STEADY_EXCESS, _BURST_WEIGHT = 0.07, 6.0


@dataclass(frozen=True)
class NoiseShares:
    """Estimated noise powers for some frames."""

    primary: np.ndarray
    """`(n_frames, n_bins)`."""
    totals: np.ndarray
    """`(n_frames, 4)`: power and noise power at microphone 1, then in the reference path."""


class NoiseMemory:
    """The spatial covariance of the latest blocks without speech."""

    def __init__(self, framing: Framing, removes_bursts: bool) -> None:
        self._framing, self._removes_bursts = framing, removes_bursts
        self._frames: list[np.ndarray] = []
        self._covariance: np.ndarray | None = None
        self._seconds = 0.0
        self._excess = np.zeros(framing.n_bins, np.float32)
        self._burstiness = np.ones(framing.n_bins, np.float32)

    def shares(
        self, spectra: np.ndarray, filters: Filters, primary: np.ndarray, reference: np.ndarray
    ) -> NoiseShares | None:
        """Take in frames of the current block, with the paths that `filters` made of them."""
        self._frames.append(spectra)
        if self._covariance is None:
            return None
        totals = np.empty((len(spectra), 4))
        at_microphone = self._covariance[0, :1].real.copy()
        _, totals[:, :2] = _noise_in(spectra[:, 0], at_microphone, _NOISE_CREST, self._burstiness)
        in_reference = self._passed(filters.reference)
        _, totals[:, 2:] = _noise_in(reference, in_reference, _NOISE_CREST, self._burstiness)
        in_primary = self._passed(filters.primary)
        bursts = np.ones_like(self._burstiness) if self._removes_bursts else self._burstiness
        noise, _ = _noise_in(primary, in_primary, _OUTPUT_NOISE_CREST, bursts)
        return NoiseShares(noise, totals)

    def _passed(self, weights: np.ndarray) -> np.ndarray:
        assert self._covariance is not None
        total = np.zeros((len(weights), weights.shape[-1]), np.float32)
        _add_passed_power(np.ascontiguousarray(weights, np.complex64), self._covariance, total)
        return total

    def close_block(self, voiced: bool) -> None:
        frames, self._frames = self._frames, []
        if voiced:
            return
        spectra = np.concatenate(frames)
        seconds = len(spectra) * self._framing.frame_seconds
        self._seconds = min(self._seconds + seconds, _MEMORY_SECONDS)
        heard = np.zeros((spectra.shape[1], *spectra.shape[1:]), np.complex64)
        _add_products(spectra, heard)
        heard /= np.float32(len(spectra))
        before = heard if self._covariance is None else self._covariance
        step = np.float32(seconds / self._seconds)
        self._covariance = before + step * (heard - before)
        mean, powers = self._covariance[0, 0].real, power(spectra[:, 0])
        excess = ((powers - mean) * (powers > _NOISE_CREST * mean)).mean(axis=0)
        self._excess += step * (excess - self._excess)
        share = np.minimum(self._excess, mean) / (mean + np.float32(1e-36))
        self._burstiness = 1 + _BURST_WEIGHT * np.maximum(share - _STEADY_EXCESS, 0)


def _noise_in(
    path: np.ndarray, mean: np.ndarray, crest: float, burstiness: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each bin's noise power, and each frame's power and noise power."""
    path = np.ascontiguousarray(path, np.complex64)
    noise, totals = np.empty(path.shape, np.float32), np.empty((len(path), 2))
    _split(path, mean, np.float32(crest), burstiness, noise, totals)
    return noise, totals


@kernel
def _split(
    path: np.ndarray,
    expected: np.ndarray,
    crest: np.float32,
    burstiness: np.ndarray,
    noise: np.ndarray,
    totals: np.ndarray,
) -> None:
    n_frames, n_bins = path.shape
    for t in range(n_frames):
        mean = expected[t % len(expected)]
        total = total_noise = 0.0
        for f in range(n_bins):
            observed = path[t, f].real ** 2 + path[t, f].imag ** 2
            under_speech = min(observed, burstiness[f] * mean[f])
            noise[t, f] = observed if observed < crest * mean[f] else under_speech
            total += observed
            total_noise += noise[t, f]
        totals[t, 0], totals[t, 1] = total, total_noise


@kernel
def _add_products(spectra: np.ndarray, total: np.ndarray) -> None:
    """`(n_channels, n_channels, n_bins)`, lower triangle only."""
    n_frames, n_channels, n_bins = spectra.shape
    for t in range(n_frames):
        for j in range(n_channels):
            for k in range(j + 1):
                for f in range(n_bins):
                    total[j, k, f] += spectra[t, j, f] * spectra[t, k, f].conjugate()


@kernel
def _add_passed_power(weights: np.ndarray, covariance: np.ndarray, total: np.ndarray) -> None:
    """The mean power, `(n_frames, n_bins)`, that each frame's weights leave of that noise."""
    n_frames, n_channels, n_bins = weights.shape
    for t in range(n_frames):
        for j in range(n_channels):
            for k in range(j + 1):
                count = np.float32(1 if j == k else 2)
                for f in range(n_bins):
                    pair = weights[t, j, f] * weights[t, k, f].conjugate()
                    total[t, f] += count * (pair * covariance[j, k, f]).real
        for f in range(n_bins):
            total[t, f] = max(total[t, f], np.float32(0))
