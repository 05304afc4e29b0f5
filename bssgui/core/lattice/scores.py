"""How close an estimated mixing matrix is to the true one."""

import numpy as np

from bssgui.core.lattice.matrices import best_order


def aligned(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`estimate` with its columns in the order and with the signs of `truth`'s."""
    gains = np.linalg.solve(estimate, truth).T
    order = best_order(gains)
    return estimate[:, order] * np.copysign(1, gains[:, order].diagonal())


def matched(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`estimate` with its columns in the order and at the scale of `truth`'s.

    ICA can know neither (eq. 4). The largest entry of each true column is matched exactly, which
    gives the paper's unit diagonal for the paper's matrix.
    """
    estimate = aligned(estimate, truth)
    anchors = abs(truth).argmax(axis=0), np.arange(len(truth))
    if not estimate[anchors].all():
        return estimate
    return estimate * (truth[anchors] / estimate[anchors])


def crosstalk(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Per output, the level of all other sources together in dB, for sources of equal power."""
    powers = np.linalg.solve(aligned(estimate, truth), truth) ** 2
    own = powers.diagonal()
    leaks = (powers - np.diag(own)).sum(axis=1) / own.clip(1e-60)
    return 10 * np.log10(leaks.clip(1e-20, 1e20))


def amari_error(estimate: np.ndarray, truth: np.ndarray) -> float:
    """The paper's E(W, A), from Amari, Cichocki and Yang. For p sources, 0 to 2p(p − 1)."""
    gains = abs(np.linalg.solve(matched(estimate, truth), truth))
    return float(sum((gains.sum(axis) / gains.max(axis) - 1).sum() for axis in (0, 1)))
