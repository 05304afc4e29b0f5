"""An estimate of the mixing matrix, set against the truth where that is known."""

from dataclasses import dataclass

import numpy as np

from bssgui.core.lattice.analysis import Estimate
from bssgui.core.lattice.scores import aligned, amari_error, crosstalk, matched
from bssgui.scenes.teaching import Mixture


@dataclass(frozen=True)
class Answer:
    """`mixing` has the order and the signs of the true axes. `printed` has their scale too.

    Without a truth, each column of `printed` has 1 as its larger entry. `error` needs true axes,
    and `crosstalk` needs an invertible matrix to be the whole truth.
    """

    mixing: np.ndarray | None = None
    doubt: str | None = None
    printed: np.ndarray | None = None
    error: float | None = None
    crosstalk: np.ndarray | None = None


def judge(estimate: Estimate, mixture: Mixture) -> Answer:
    mixing, doubt, truth = estimate.mixing, estimate.doubt, mixture.mixing
    if mixing is None:
        return Answer(doubt=doubt)
    if truth is None or abs(truth[0, 0] * truth[1, 1] - truth[0, 1] * truth[1, 0]) < 1e-9:
        return Answer(mixing, doubt, mixing / abs(mixing).max(axis=0))
    mixing = aligned(mixing, truth)
    printed = matched(mixing, truth)
    if mixture.delayed:
        return Answer(mixing, doubt, printed)
    levels = None if mixture.aligned else crosstalk(mixing, truth)
    return Answer(mixing, doubt, printed, amari_error(mixing, truth), levels)
