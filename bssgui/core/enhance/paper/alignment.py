"""ICA's permutation: which output of each bin is the speech."""

import numpy as np

from bssgui.core.enhance.paper.block import magnitudes, mean_in_time


def speech_first(demixing: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reorder each bin's rows so that output 0 is its sparsest. Also gives that sparsity.

    BSSA adds all the noise outputs together, so their order does not matter, and choosing the
    speech in every bin solves the permutation. Sparsity is the ratio of the arithmetic to the
    geometric mean magnitude, which a few clicks sway far less than they do a kurtosis.
    """
    levels = magnitudes(outputs)
    sparsity = np.log(mean_in_time(levels)) - mean_in_time(np.log(levels))
    order = np.argsort(-sparsity, axis=1)
    return np.take_along_axis(demixing, order[:, :, None], axis=1), sparsity.max(axis=1)
