"""Iterative source steering, the demixing update that every separation method here shares.

After Scheibler and Ono, "Fast and stable blind source separation with rank-1 updates". The
methods differ only in the weights: how strongly an output should be silent in each bin and frame.
"""

import numpy as np

from bssgui.core.kernel import kernel

# Rows of this many floats leave the vectorised loops no slow remainder.
_ROW = 32
# The probes' energy as a share of their bin's, and of the average bin's.
_LOADING, _LEAST_LOADING = 1e-9, 1e-13


class Outputs:
    """Spectra that are demixed in place.

    `planes` is float32 `(n_bins, n_channels, 2, n_columns)`, real and imaginary parts apart. The
    first columns are frames. The last `n_channels` are probes: a faint impulse at each microphone
    in turn. Whatever demixes the frames demixes them too, so they spell out the demixing matrix,
    and they load the diagonal of every covariance, so no input is singular.
    """

    def __init__(self, n_bins: int, n_channels: int, n_frames: int) -> None:
        n_columns = -(-(n_frames + 2 * n_channels) // _ROW) * _ROW
        self.n_frames = n_frames
        self.planes = np.zeros((n_bins, n_channels, 2, n_columns), np.float32)
        self.planes[:, :, 0, -n_channels:] = np.eye(n_channels)
        self._probe = np.ones((n_bins, 1, 1), np.float32)

    @classmethod
    def of(cls, spectra: np.ndarray) -> "Outputs":
        """Start from the microphones' `(n_frames, n_channels, n_bins)` themselves."""
        n_frames, n_channels, n_bins = spectra.shape
        outputs = cls(n_bins, n_channels, n_frames)
        outputs.set_probes(_transpose(np.ascontiguousarray(spectra), outputs.planes))
        return outputs

    def set_probes(self, energy: np.ndarray) -> None:
        """Size the probes for frames that hold `energy`, `(n_bins,)`, at the microphones."""
        loading = _LOADING * energy + _LEAST_LOADING * (energy.mean() or 1)
        probe = np.sqrt(loading).astype(np.float32)[:, None, None]
        self.planes[..., -self.planes.shape[1] :] *= (probe / self._probe)[..., None]
        self._probe = probe

    def demixing(self) -> np.ndarray:
        """Complex128 `(n_bins, n_outputs, n_channels)`."""
        probes = self.planes[..., -self.planes.shape[1] :].astype(float)
        return (probes[:, :, 0] + 1j * probes[:, :, 1]) / self._probe

    def filters(self, n_sources: int) -> np.ndarray:
        """Complex64 `(n_sources, n_channels, n_bins)`: the first outputs as microphone 1 hears them."""
        demixing = self.demixing()
        heard = np.linalg.inv(demixing)[:, 0, :n_sources, None] * demixing[:, :n_sources]
        return heard.transpose(1, 2, 0).astype(np.complex64, order="C")

    def reorder(self, order: np.ndarray) -> None:
        """Give output n of bin f what output `order[f, n]` holds."""
        moved = np.flatnonzero((order != np.arange(order.shape[1])).any(axis=1))
        self.planes[moved, : order.shape[1]] = self.planes[moved[:, None], order[moved]]

    def steer(self, weights: np.ndarray, sweeps: int = 1) -> None:
        """Lower each output's weighted power. `weights` is `(n_bins or 1, n_sources, n_columns)`.

        Outputs past `n_sources` are steady background, with equal weights.
        """
        steer(self.planes, weights, sweeps)


def apply_filters(filters: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """`(n_frames, n_channels, n_bins)` to `(n_frames, n_sources, n_bins)`."""
    talkers = np.zeros((len(spectra), len(filters), spectra.shape[2]), np.complex64)
    _filter(filters, np.ascontiguousarray(spectra), talkers)
    return talkers


@kernel
def _filter(filters: np.ndarray, spectra: np.ndarray, talkers: np.ndarray) -> None:
    n_sources, n_channels, n_bins = filters.shape
    for t in range(len(spectra)):
        for n in range(n_sources):
            for m in range(n_channels):
                for f in range(n_bins):
                    talkers[t, n, f] += filters[n, m, f] * spectra[t, m, f]


@kernel
def _transpose(spectra: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Fill the frames of `planes`, in tiles that stay in cache. Returns each bin's energy."""
    n_frames, n_channels, n_bins = spectra.shape
    energy = np.zeros(n_bins)
    for first in range(0, n_bins, 8):
        for m in range(n_channels):
            for start in range(0, n_frames, 256):
                for f in range(first, min(first + 8, n_bins)):
                    total = 0.0
                    for t in range(start, min(start + 256, n_frames)):
                        value = spectra[t, m, f]
                        planes[f, m, 0, t] = value.real
                        planes[f, m, 1, t] = value.imag
                        total += value.real * value.real + value.imag * value.imag
                    energy[f] += total
    return energy


@kernel
def steer(y: np.ndarray, weights: np.ndarray, sweeps: int) -> None:
    """For each output k in turn, take from every other output what k explains of it."""
    n_bins, n_outputs, _, n_columns = y.shape
    n_sources = weights.shape[1]
    zero, tiny = np.float32(0), np.float32(1e-30)
    # LLVM vectorises a loop that writes to `y` only if it reads no other row of it.
    pivot = np.empty((2, n_columns), np.float32)
    w = np.ones((n_outputs, n_columns), np.float32)
    for f in range(n_bins):
        if f < len(weights):
            for n in range(n_sources):
                for t in range(n_columns):
                    w[n, t] = weights[f, n, t]
        for _ in range(sweeps):
            for k in range(n_outputs):
                power = tiny
                for t in range(n_columns):
                    a, b = y[f, k, 0, t], y[f, k, 1, t]
                    pivot[0, t], pivot[1, t] = a, b
                    power += w[k, t] * (a * a + b * b)
                scale = np.sqrt(np.float32(n_columns) / power)
                for part in range(2):
                    for t in range(n_columns):
                        y[f, k, part, t] *= scale
                for n in range(n_outputs):
                    if n == k:
                        continue
                    real, imag, power = zero, zero, tiny
                    for t in range(n_columns):
                        a, b = w[n, t] * pivot[0, t], w[n, t] * pivot[1, t]
                        real += y[f, n, 0, t] * a + y[f, n, 1, t] * b
                        imag += y[f, n, 1, t] * a - y[f, n, 0, t] * b
                        power += pivot[0, t] * a + pivot[1, t] * b
                    real /= power
                    imag /= power
                    for t in range(n_columns):
                        y[f, n, 0, t] -= real * pivot[0, t] - imag * pivot[1, t]
                    for t in range(n_columns):
                        y[f, n, 1, t] -= real * pivot[1, t] + imag * pivot[0, t]
