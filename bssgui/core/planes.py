"""A block of spectra in the layout that vectorises: float32 `(n_bins, n_channels, 2, n_frames)`.

The third axis holds the real and the imaginary part.
"""

import numpy as np

from bssgui.core.kernel import kernel


def fill(planes: np.ndarray, first: int, spectra: np.ndarray) -> np.ndarray:
    """Store `(n, n_channels, n_bins or more)` from frame `first` on. Returns each bin's energy."""
    energy = np.zeros(len(planes))
    _fill(planes, first, np.ascontiguousarray(spectra, np.complex64), energy)
    return energy


def demix(matrices: np.ndarray, planes: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Each bin times its one of `(n_bins, n_channels, n_channels)`. `out` may be `planes`."""
    out = np.empty_like(planes) if out is None else out
    _demix(np.ascontiguousarray(matrices, np.complex64), planes, out)
    return out


@kernel
def _fill(planes: np.ndarray, first: int, spectra: np.ndarray, energy: np.ndarray) -> None:
    n_frames, n_channels, _ = spectra.shape
    for f in range(len(planes)):
        for m in range(n_channels):
            real, imag, total = planes[f, m, 0, first:], planes[f, m, 1, first:], 0.0
            for t in range(n_frames):
                real[t], imag[t] = spectra[t, m, f].real, spectra[t, m, f].imag
            for t in range(n_frames):
                total += np.float64(real[t]) ** 2 + np.float64(imag[t]) ** 2
            energy[f] += total


@kernel
def _demix(matrices: np.ndarray, planes: np.ndarray, out: np.ndarray) -> None:
    n_bins, n_channels, _, n_frames = planes.shape
    x = np.empty((n_channels, 2, n_frames), np.float32)
    for f in range(n_bins):
        for m in range(n_channels):
            for part in range(2):
                for t in range(n_frames):
                    x[m, part, t] = planes[f, m, part, t]
                for t in range(n_frames):
                    out[f, m, part, t] = 0
        for n in range(n_channels):
            for m in range(n_channels):
                real, imag = matrices[f, n, m].real, matrices[f, n, m].imag
                for t in range(n_frames):
                    out[f, n, 0, t] += real * x[m, 0, t] - imag * x[m, 1, t]
                for t in range(n_frames):
                    out[f, n, 1, t] += real * x[m, 1, t] + imag * x[m, 0, t]
