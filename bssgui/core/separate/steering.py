"""Iterative source steering, the demixing update that every separation method here shares.

After Scheibler and Ono, "Fast and stable blind source separation with rank-1 updates" (2020).
The methods differ only in the weights: how silent an output should be in each bin and frame.
"""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.planes import demix, fill
from bssgui.core.settings import MAX_MICROPHONES

# Rows of this many floats leave the vectorised loops no slow remainder.
_ROW = 32
# After the frames: room for the probes, or for two figures a microphone.
SPARE_COLUMNS = 2 * MAX_MICROPHONES
# The probes' energy as a share of their bin's, and of the average bin's.
_LOADING, _LEAST_LOADING = 1e-9, 1e-13
_SILENCE = 1e-26
_MOST_GAIN = 1e5
# Spare microphones can fit the very frames at hand. This many frames' worth of the background, as
# if it were each microphone's own noise, holds them back.
_BACKGROUND_FRAMES = 2.5


class Outputs:
    """Spectra that are demixed in place.

    `planes` is float32 `(n_bins, n_channels, 2, n_columns)`, real and imaginary parts apart. The
    first columns are frames. The last `n_channels` are probes: a faint impulse at each microphone
    in turn. Whatever demixes the frames demixes them too, so they spell out the demixing matrix,
    and they load the diagonal of every covariance, so no input is singular.
    """

    def __init__(self, n_bins: int, n_channels: int, n_frames: int) -> None:
        n_columns = -(-(n_frames + SPARE_COLUMNS) // _ROW) * _ROW
        self.n_frames = n_frames
        self.planes = np.zeros((n_bins, n_channels, 2, n_columns), np.float32)
        self.probe = np.ones((n_bins, 1, 1), np.float32)

    def put(self, first: int, spectra: np.ndarray) -> np.ndarray:
        """Store `(n, n_channels, n_bins or more)` from frame `first`. Returns each bin's energy."""
        return fill(self.planes, first, spectra)

    def set_probes(self, energy: np.ndarray, n_sources: int) -> None:
        """Start from the microphones themselves, whose frames hold `energy`, `(n_bins,)`."""
        n_channels = self.planes.shape[1]
        loading = _LOADING * energy + _LEAST_LOADING * energy.mean() + _SILENCE
        if n_sources < n_channels:
            background = _left_over(_covariance(self.planes), n_sources)
            loading += _BACKGROUND_FRAMES / self.n_frames * background
        self.probe = np.sqrt(loading).astype(np.float32)[:, None, None]
        self.planes[:, :, 0, -n_channels:] = self.probe * np.eye(n_channels)

    def demix(self, matrices: np.ndarray) -> None:
        """Multiply each bin by its one of `(n_bins, n_channels, n_channels)` complex matrices."""
        demix(matrices, self.planes, out=self.planes)

    def start_from_strongest(self) -> None:
        """Turn to the principal components, so that the first outputs hold the most sound."""
        vectors = np.linalg.eigh(_covariance(self.planes))[1]
        self.demix(vectors[:, :, ::-1].conj().swapaxes(1, 2))

    def demixing(self) -> np.ndarray:
        """Complex128 `(n_bins, n_outputs, n_channels)`."""
        probes = self.planes[..., -self.planes.shape[1] :].astype(float)
        return (probes[:, :, 0] + 1j * probes[:, :, 1]) / self.probe

    def mixing(self) -> np.ndarray:
        """Complex128 `(n_bins, n_channels, n_outputs)`: each output at each microphone."""
        return _invert(self.demixing())

    def filters(self, n_sources: int) -> np.ndarray:
        """Complex64 `(n_sources, n_channels, n_bins)`: the first outputs at microphone 1."""
        heard = self.mixing()[:, 0, :n_sources, None] * self.demixing()[:, :n_sources]
        # A bin whose matrix rounding has made singular is left to no one.
        heard[~(abs(heard).sum(axis=(1, 2)) < _MOST_GAIN)] = 0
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


@kernel
def to_spectra(planes: np.ndarray, gains: np.ndarray, first: int, end: int) -> np.ndarray:
    """Frames of the first outputs times `(n_bins, n)` gains, as `(n_frames, n, n_bins)`."""
    n_bins, n_sources = gains.shape
    spectra = np.empty((end - first, n_sources, n_bins), np.complex64)
    for n in range(n_sources):
        for f in range(n_bins):
            real, imag, gain = planes[f, n, 0, first:], planes[f, n, 1, first:], gains[f, n]
            for t in range(end - first):
                spectra[t, n, f] = gain * complex(real[t], imag[t])
    return spectra


@kernel
def _covariance(y: np.ndarray) -> np.ndarray:
    n_bins, n_channels, _, n_columns = y.shape
    covariance = np.empty((n_bins, n_channels, n_channels), np.complex128)
    for f in range(n_bins):
        for n in range(n_channels):
            for m in range(n + 1):
                real = imag = 0.0
                for t in range(n_columns):
                    a, b = np.float64(y[f, n, 0, t]), np.float64(y[f, n, 1, t])
                    real += a * y[f, m, 0, t] + b * y[f, m, 1, t]
                    imag += b * y[f, m, 0, t] - a * y[f, m, 1, t]
                covariance[f, n, m], covariance[f, m, n] = complex(real, imag), complex(real, -imag)
    return covariance


@kernel
def _left_over(covariance: np.ndarray, n_sources: int) -> np.ndarray:
    """Each bin's energy that its `n_sources` most telling channels cannot explain."""
    n_bins, size, _ = covariance.shape
    energy, pivot = np.zeros(n_bins), np.empty(size, np.complex128)
    for f in range(n_bins):
        rest = covariance[f]
        least = 0.0
        for _ in range(n_sources):
            k = 0
            for n in range(size):
                if rest[n, n].real > rest[k, k].real:
                    k = n
            if rest[k, k].real > least:
                least = max(least, 1e-12 * rest[k, k].real)  # Below it lies rounding.
                for m in range(size):
                    pivot[m] = rest[k, m] * (1 / rest[k, k].real)
                for n in range(size):
                    part = rest[n, k]
                    for m in range(size):
                        rest[n, m] -= part * pivot[m]
        for n in range(size):
            energy[f] += max(rest[n, n].real, 0)
    return energy


@kernel
def _invert(matrices: np.ndarray) -> np.ndarray:
    """Gauss-Jordan, which unlike LAPACK is quick on small matrices and never raises."""
    size = matrices.shape[1]
    inverses = np.zeros_like(matrices)
    for f in range(len(matrices)):
        left, right = matrices[f], inverses[f]
        for k in range(size):
            right[k, k] = 1
        for k in range(size):
            best, largest = k, 0.0
            for n in range(k, size):
                power = left[n, k].real ** 2 + left[n, k].imag ** 2
                if power > largest:
                    best, largest = n, power
            scale = left[best, k].conjugate() * (1 / (largest + 1e-300))
            for m in range(size):
                left[best, m], left[k, m] = left[k, m], left[best, m] * scale
                right[best, m], right[k, m] = right[k, m], right[best, m] * scale
            for n in range(size):
                if n != k:
                    part = left[n, k]
                    for m in range(size):
                        left[n, m] -= part * left[k, m]
                        right[n, m] -= part * right[k, m]
    return inverses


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
