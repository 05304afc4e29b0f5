"""How close an estimated mixing matrix is to the true one."""

import numpy as np

from bssgui.core.lattice.matrices import inverse, is_crossed


def matched(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`estimate` with its columns in the order and at the scale of `truth`'s.

    ICA can know neither (eq. 4). The larger entry of each true column is matched exactly, which
    gives the paper's unit diagonal for the paper's matrix.
    """
    if is_crossed(inverse(estimate) @ truth):
        estimate = estimate[:, ::-1]
    anchors = abs(truth).argmax(axis=0), (0, 1)
    if not estimate[anchors].all():
        return estimate
    return estimate * (truth[anchors] / estimate[anchors])


def crosstalk(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Per output, the other source's level in dB, for sources of equal power."""
    gains = abs(inverse(matched(estimate, truth)) @ truth).clip(1e-30)
    leaks = np.array([gains[0, 1] / gains[0, 0], gains[1, 0] / gains[1, 1]])
    return 20 * np.log10(leaks.clip(1e-10, 1e10))


def amari_error(estimate: np.ndarray, truth: np.ndarray) -> float:
    """The paper's E(W, A), from Amari, Cichocki and Yang: 0 is perfect and 4 is the worst."""
    gains = abs(inverse(matched(estimate, truth)) @ truth)
    return float(sum((gains.sum(axis) / gains.max(axis) - 1).sum() for axis in (0, 1)))
