"""How well a K_th divides the blocks' scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.records import Block
from bssgui.core.tuning.activity import Span, share_marked

_LEAST_SHARE_OF_SPEECH, _MOST_SHARE_OF_PAUSE = 0.25, 0.02


class Verdicts(NamedTuple):
    """For each block: its K_s, whether it counted as speech, and if known whether it is."""

    scores: np.ndarray
    voiced: np.ndarray
    truth: np.ndarray | None

    @classmethod
    def of(
        cls, blocks: Sequence[Block], marks: Sequence[Span] | None, until: float = np.inf
    ) -> "Verdicts":
        """With `marks`, which go `until` then, blocks that a mark only grazes are left out."""
        table = np.reshape([(b.start, b.end, b.score, b.voiced) for b in blocks], (-1, 4))
        starts, ends, scores, voiced = table.T
        if marks is None:
            return cls(scores, voiced > 0, None)
        is_speech = share_marked(marks, starts, ends) >= _LEAST_SHARE_OF_SPEECH
        # A recording's last block is short, and may have been scored on what came before it.
        reach = np.minimum(starts, ends - (ends - starts).max(initial=0))
        is_pause = (share_marked(marks, reach, ends) <= _MOST_SHARE_OF_PAUSE) & (ends <= until)
        clear = is_speech | is_pause
        return cls(scores[clear], voiced[clear] > 0, is_speech[clear])

    def under(self, threshold: float | None) -> "Verdicts":
        """With another K_th. An automatic one has decided already."""
        return self if threshold is None else self._replace(voiced=self.scores >= threshold)


def error_rates(
    scores: np.ndarray, truth: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shares of speech blocks that are missed, and of other blocks that pass for speech."""
    speech, others = np.sort(scores[truth]), np.sort(scores[~truth])
    misses = np.searchsorted(speech, thresholds) / max(len(speech), 1)
    alarms = (len(others) - np.searchsorted(others, thresholds)) / max(len(others), 1)
    return misses, alarms


def suggest_threshold(scores: np.ndarray, truth: np.ndarray | None) -> tuple[float, str] | None:
    """A K_th in a gap between the scores, and the measure that chose it."""
    distinct = np.unique(scores)
    if len(distinct) < 2 or (truth is not None and (truth.all() or not truth.any())):
        return None
    gaps = (distinct[1:] + distinct[:-1]) / 2
    if truth is not None:
        errors = np.add(*error_rates(scores, truth, gaps))
        best = np.lexsort((-np.diff(distinct), errors.round(9)))[0]
        return float(gaps[best]), "the fewest misses plus false alarms"
    # Otsu's rule, on a log scale because speech scores spread far more than noise scores.
    levels = np.log1p(np.sort(scores).clip(0))
    below = np.searchsorted(np.sort(scores), gaps)
    sums = np.cumsum(levels - levels.mean())[below - 1]
    best = np.argmax(sums**2 / (below * (len(levels) - below)))
    return float(gaps[best]), "the clearest split of the scores into two groups"
