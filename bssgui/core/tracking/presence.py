"""Whether somebody talks: the kurtosis of the talker's component over the last second."""

from typing import NamedTuple

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing
from bssgui.core.tracking.curves import TINY, ZERO

WINDOW_SECONDS = 1.0
AUTOMATIC_THRESHOLD = 8.0
_VOICE_BAND_HZ = (90, 1000)
_SCALE = 10.0


class Presence(NamedTuple):
    history: np.ndarray
    """`(n_frames, n_voice_bins)`: a ring of the component's latest powers."""
    moments: np.ndarray
    first_bin: int


def new_presence(framing: Framing) -> Presence:
    low, high = np.searchsorted(framing.frequencies, _VOICE_BAND_HZ).tolist()
    n_frames = int(WINDOW_SECONDS / framing.frame_seconds)
    history = np.ones((n_frames, high - low), np.float32)
    return Presence(history, np.zeros((2, high - low), np.float32), low)


@kernel
def remember(presence: Presence, index: int, power: np.ndarray, surge: np.ndarray) -> None:
    history, _, first_bin = presence
    for f in range(history.shape[1]):
        history[index % len(history), f] = power[first_bin + f] / surge[first_bin + f]


@kernel
def kurtosis_score(presence: Presence) -> float:
    history, moments, _ = presence
    n_frames, n_bins = history.shape
    for f in range(n_bins):
        moments[0, f] = moments[1, f] = ZERO
    for t in range(n_frames):
        for f in range(n_bins):
            moments[0, f] += history[t, f]
            moments[1, f] += history[t, f] * history[t, f]
    total = weights = 1e-30
    for f in range(n_bins):
        weight = np.sqrt(moments[0, f])
        total += weight * n_frames * moments[1, f] / (moments[0, f] * moments[0, f] + TINY)
        weights += weight
    return max(_SCALE * (total / weights - 2), 0.0)
