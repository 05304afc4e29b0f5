"""Closed-form second-order ICA (eq. 4-10)."""

import numpy as np


def _adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.conj().swapaxes(-1, -2)


def second_order_ica(block: np.ndarray, n_parts: int) -> np.ndarray:
    """The demixing matrices, `(n_bins, n_channels, n_channels)`, of a block of full rank.

    In theory every sub-block shares the eigenvectors. In practice they show only where the
    eigenvalues differ, so each bin uses the sub-block whose eigenvalues are spread widest.
    """
    parts = np.array_split(block, n_parts, axis=2)
    covariances = np.stack([part @ _adjoint(part) / part.shape[2] for part in parts])
    powers, axes = np.linalg.eigh(covariances.sum(axis=0))
    whitening = axes / np.sqrt(np.maximum(powers, 1e-14 * powers[:, -1:]))[:, None, :]
    whitened = _adjoint(whitening) @ covariances @ whitening
    sum_of_eigenvalues = np.einsum("pfkk->pf", whitened).real
    sum_of_squares = np.einsum("pfjk,pfkj->pf", whitened, whitened).real
    widest = np.argmax(sum_of_squares - sum_of_eigenvalues**2 / block.shape[1], axis=0)
    _, rotation = np.linalg.eigh(whitened[widest, np.arange(len(block))])
    return _adjoint(whitening @ rotation)
