"""Small complex vectors and matrices, one for each bin, with the bins innermost for SIMD.

A vector is `(n_channels, 2, n_bins)`, with the real and imaginary planes apart, and a
matrix is a stack of row vectors. Only the lower triangle of a covariance is kept.
"""

import numpy as np

from bssgui.core.kernel import kernel


@kernel
def multiply(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """out = matrix · vector."""
    n_channels, _, n_bins = vector.shape
    for i in range(len(matrix)):
        for f in range(n_bins):
            out[i, 0, f] = out[i, 1, f] = 0.0
        for j in range(n_channels):
            for f in range(n_bins):
                a, b = matrix[i, j, 0, f], matrix[i, j, 1, f]
                c, d = vector[j, 0, f], vector[j, 1, f]
                out[i, 0, f] += a * c - b * d
                out[i, 1, f] += a * d + b * c


@kernel
def accumulate(
    covariance: np.ndarray, keep: float, weights: np.ndarray, vectors: np.ndarray
) -> None:
    """covariance = keep · covariance + Σ weight · vector · vectorᴴ, over some float32 frames."""
    n_frames, n_channels, _, n_bins = vectors.shape
    total, kept = np.empty((2, n_bins), np.float32), np.float32(keep)
    for i in range(n_channels):
        for j in range(i + 1):
            for f in range(n_bins):
                total[0, f] = total[1, f] = 1e-25  # Not zero, since denormal numbers are slow.
            for t in range(n_frames):
                for f in range(n_bins):
                    a, b = weights[t, f] * vectors[t, i, 0, f], weights[t, f] * vectors[t, i, 1, f]
                    c, d = vectors[t, j, 0, f], vectors[t, j, 1, f]
                    total[0, f] += a * c + b * d
                    total[1, f] += b * c - a * d
            for part in range(2):
                for f in range(n_bins):
                    covariance[i, j, part, f] = kept * covariance[i, j, part, f] + total[part, f]


def mean_power(vectors: np.ndarray) -> np.ndarray:
    """Float32 `(n_frames, n_bins)`, over the channels."""
    power = np.zeros((len(vectors), vectors.shape[-1]), np.float32)
    _add_power(vectors, power)
    return power


@kernel
def _add_power(vectors: np.ndarray, power: np.ndarray) -> None:
    n_frames, n_channels, _, n_bins = vectors.shape
    share = np.float32(1 / n_channels)
    for t in range(n_frames):
        for i in range(n_channels):
            for f in range(n_bins):
                power[t, f] += share * (vectors[t, i, 0, f] ** 2 + vectors[t, i, 1, f] ** 2)


@kernel
def row_times(
    row: np.ndarray, covariance: np.ndarray, loading: np.ndarray, out: np.ndarray
) -> None:
    """out = row · (covariance + loading · I)."""
    n_channels, _, n_bins = row.shape
    for j in range(n_channels):
        for f in range(n_bins):
            out[j, 0, f] = loading[f] * row[j, 0, f]
            out[j, 1, f] = loading[f] * row[j, 1, f]
        for i in range(n_channels):
            entry, sign = (covariance[i, j], 1.0) if i >= j else (covariance[j, i], -1.0)
            for f in range(n_bins):
                a, b, c, d = row[i, 0, f], row[i, 1, f], entry[0, f], sign * entry[1, f]
                out[j, 0, f] += a * c - b * d
                out[j, 1, f] += a * d + b * c


@kernel
def inner(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """out = left · rightᴴ for two rows, as `(2, n_bins)`."""
    n_channels, _, n_bins = left.shape
    for f in range(n_bins):
        out[0, f] = out[1, f] = 0.0
    for i in range(n_channels):
        for f in range(n_bins):
            a, b, c, d = left[i, 0, f], left[i, 1, f], right[i, 0, f], right[i, 1, f]
            out[0, f] += a * c + b * d
            out[1, f] += b * c - a * d


@kernel
def add_multiple(total: np.ndarray, factor: np.ndarray, vector: np.ndarray) -> None:
    """total += factor · vector, for a complex factor `(2, n_bins)`."""
    n_channels, _, n_bins = vector.shape
    for i in range(n_channels):
        for f in range(n_bins):
            a, b, c, d = factor[0, f], factor[1, f], vector[i, 0, f], vector[i, 1, f]
            total[i, 0, f] += a * c - b * d
            total[i, 1, f] += a * d + b * c


@kernel
def scale(vector: np.ndarray, factor: np.ndarray) -> None:
    """vector *= factor, for a real factor `(n_bins,)`."""
    n_channels, _, n_bins = vector.shape
    for i in range(n_channels):
        for part in range(2):
            for f in range(n_bins):
                vector[i, part, f] *= factor[f]


@kernel
def rotate(upper: np.ndarray, lower: np.ndarray, cosine: np.ndarray, sine: np.ndarray) -> None:
    """Turn two rows by the unitary matrix [[cosine, sine], [−sine*, cosine]]."""
    n_channels, _, n_bins = upper.shape
    for i in range(n_channels):
        for f in range(n_bins):
            a, b, c, d = upper[i, 0, f], upper[i, 1, f], lower[i, 0, f], lower[i, 1, f]
            cos, real, imag = cosine[f], sine[0, f], sine[1, f]
            upper[i, 0, f] = cos * a + real * c - imag * d
            upper[i, 1, f] = cos * b + real * d + imag * c
            lower[i, 0, f] = cos * c - real * a - imag * b
            lower[i, 1, f] = cos * d - real * b + imag * a
