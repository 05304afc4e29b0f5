"""Second-order ICA that follows two changing covariances, starting from its last solution."""

from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.tracking.vectors import add_multiple, inner, rotate, row_times, scale
from bssgui.core.kernel import kernel


class Pencil(NamedTuple):
    """Two covariances and the components that are uncorrelated in both, laid out as `vectors`."""

    noise: np.ndarray
    talker: np.ndarray
    demixing: np.ndarray
    """Gives components in which the noise has unit power, the talker's strongest first."""
    mixing: np.ndarray
    """`mixing[i]` is how component i is heard at the microphones."""
    eigenvalues: np.ndarray
    """`(n_channels, n_bins)`: each component's power in `talker`."""
    scratch: np.ndarray
    """Room for a matrix and two more rows."""


def new_pencil(n_channels: int, n_bins: int) -> Pencil:
    noise, talker, demixing, mixing = np.zeros((4, n_channels, n_channels, 2, n_bins))
    demixing[:, :, 0] = mixing[:, :, 0] = np.eye(n_channels)[..., None]
    scratch = np.zeros((n_channels + 2, n_channels, 2, n_bins))
    return Pencil(noise, talker, demixing, mixing, np.zeros((n_channels, n_bins)), scratch)


def refine(pencil: Pencil, loading: np.ndarray) -> None:
    """Whiten the noise (plus `loading` · I) exactly, then make one Jacobi sweep on the talker.

    One sweep solves two channels exactly. With more it converges over a few calls, and
    `mixing` is the exact inverse of `demixing` all the while.
    """
    _refine(*pencil, loading)


@kernel
def _refine(
    noise: np.ndarray,
    talker: np.ndarray,
    demixing: np.ndarray,
    mixing: np.ndarray,
    eigenvalues: np.ndarray,
    scratch: np.ndarray,
    loading: np.ndarray,
) -> None:
    n_channels, n_bins = eigenvalues.shape
    through_talker, product = scratch[:n_channels], scratch[n_channels, 0]
    cosine, no_loading = scratch[n_channels + 1, 0, 0], scratch[n_channels + 1, 0, 1]

    # Gram-Schmidt in the noise's inner product. Until the end, `mixing` holds its conjugate.
    for i in range(n_channels):
        for j in range(i):
            inner(demixing[i], mixing[j], product)
            for f in range(n_bins):
                product[0, f], product[1, f] = -product[0, f], -product[1, f]
            add_multiple(demixing[i], product, demixing[j])
        row_times(demixing[i], noise, loading, mixing[i])
        inner(demixing[i], mixing[i], product)
        for f in range(n_bins):
            product[0, f] = 1 / np.sqrt(product[0, f])
        scale(demixing[i], product[0])
        scale(mixing[i], product[0])
        row_times(demixing[i], talker, no_loading, through_talker[i])
        inner(demixing[i], through_talker[i], product)
        for f in range(n_bins):
            eigenvalues[i, f] = product[0, f]

    for i in range(n_channels):
        for j in range(i + 1, n_channels):
            inner(through_talker[i], demixing[j], product)
            _sorting_rotation(eigenvalues[i], eigenvalues[j], cosine, product)
            rotate(demixing[i], demixing[j], cosine, product)
            rotate(mixing[i], mixing[j], cosine, product)
            rotate(through_talker[i], through_talker[j], cosine, product)
        for j in range(n_channels):
            for f in range(n_bins):
                mixing[i, j, 1, f] = -mixing[i, j, 1, f]


@kernel
def _sorting_rotation(
    upper: np.ndarray, lower: np.ndarray, cosine: np.ndarray, sine: np.ndarray
) -> None:
    """Diagonalise [[upper, sine], [sine*, lower]] in place, with the larger value on top."""
    for f in range(len(upper)):
        middle, half_gap = (upper[f] + lower[f]) / 2, (upper[f] - lower[f]) / 2
        # The offset gives a zero entry a phase, which a plain swap needs.
        real, imag = sine[0, f] + 1e-100, sine[1, f]
        size = np.sqrt(real * real + imag * imag) + 1e-150
        radius = np.sqrt(half_gap * half_gap + size * size)
        long_side = radius + abs(half_gap)
        norm = 1 / np.sqrt(long_side * long_side + size * size)
        cosine[f] = norm * (long_side if half_gap >= 0 else size)
        stretch = norm * (1.0 if half_gap >= 0 else long_side / size)
        sine[0, f], sine[1, f] = stretch * real, stretch * imag
        upper[f], lower[f] = middle + radius, middle - radius
