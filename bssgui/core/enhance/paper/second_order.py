"""Closed-form second-order ICA (eq. 4-10)."""

import numpy as np

from bssgui.core.kernel import kernel


def second_order_ica(block: np.ndarray, n_parts: int) -> np.ndarray:
    """The demixing matrices, `(n_bins, n_channels, n_channels)`, of planes of full rank.

    In theory every sub-block shares the eigenvectors. In practice they show only where the
    eigenvalues differ, so each bin uses the sub-block whose eigenvalues are spread widest.
    Each output is in phase with its image at microphone 1, which settles what its real part is.
    """
    whitening, widest = _whiten(_covariances(block, n_parts))
    _, rotation = np.linalg.eigh(widest)
    # The whitening is lower triangular, so its first output is microphone 1 itself.
    rotation *= np.exp(-1j * np.angle(rotation[:, :1]))
    return rotation.conj().swapaxes(1, 2) @ whitening


@kernel
def _covariances(block: np.ndarray, n_parts: int) -> np.ndarray:
    """Eq. 4, as `(n_bins, n_parts, n, n)`. Small arrays are too near singular for float32."""
    n_bins, n, _, n_frames = block.shape
    covariances = np.empty((n_bins, n_parts, n, n), np.complex128)
    x = np.empty((n, 2, n_frames))
    for f in range(n_bins):
        for part in range(n_parts):
            first = part * n_frames // n_parts
            count = (part + 1) * n_frames // n_parts - first
            for k in range(n):
                for t in range(count):
                    x[k, 0, t], x[k, 1, t] = block[f, k, 0, first + t], block[f, k, 1, first + t]
                for j in range(k + 1):
                    real = imaginary = 0.0
                    for t in range(count):
                        real += x[k, 0, t] * x[j, 0, t] + x[k, 1, t] * x[j, 1, t]
                        imaginary += x[k, 1, t] * x[j, 0, t] - x[k, 0, t] * x[j, 1, t]
                    covariances[f, part, k, j] = complex(real / count, imaginary / count)
                    covariances[f, part, j, k] = complex(real / count, -imaginary / count)
    return covariances


@kernel
def _whiten(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """L^H of eq. 6, and the left side of eq. 8 for the sub-block with the widest spread.

    Any L that meets eq. 6 leads to the same filter, and Gram-Schmidt is cheaper than eq. 7.
    """
    n_bins, n_parts, n, _ = covariances.shape
    whitening = np.zeros((n_bins, n, n), np.complex128)
    widest = np.zeros((n_bins, n, n), np.complex128)
    total, half = np.empty((n, n), np.complex128), np.empty((n, n), np.complex128)
    whitened = np.empty((n, n), np.complex128)
    for f in range(n_bins):
        for k in range(n):
            for j in range(n):
                total[k, j] = 0
                for part in range(n_parts):
                    total[k, j] += covariances[f, part, k, j]
        for k in range(n):
            whitening[f, k, k] = 1
            left = total[k, k].real
            for j in range(k):
                shared = 0j
                for i in range(j + 1):
                    shared += total[k, i] * whitening[f, j, i].conjugate()
                left -= shared.real**2 + shared.imag**2
                for i in range(j + 1):
                    whitening[f, k, i] -= shared * whitening[f, j, i]
            for i in range(k + 1):
                whitening[f, k, i] *= 1 / np.sqrt(max(left, 1e-14 * total[k, k].real))
        best = -np.inf
        for part in range(n_parts):
            trace = squares = 0.0
            for k in range(n):
                for j in range(n):
                    half[k, j] = 0
                    for i in range(k + 1):
                        half[k, j] += whitening[f, k, i] * covariances[f, part, i, j]
                for j in range(k + 1):
                    entry = 0j
                    for i in range(j + 1):
                        entry += half[k, i] * whitening[f, j, i].conjugate()
                    whitened[k, j], whitened[j, k] = entry, entry.conjugate()
                    squares += (1 if j == k else 2) * (entry.real**2 + entry.imag**2)
                trace += whitened[k, k].real
            if squares - trace**2 / n > best:
                best = squares - trace**2 / n
                for k in range(n):
                    for j in range(n):
                        widest[f, k, j] = whitened[k, j]
    return whitening, widest
