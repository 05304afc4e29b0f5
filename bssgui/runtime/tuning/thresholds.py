"""How well a K_th divides the blocks' scores."""

import numpy as np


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
