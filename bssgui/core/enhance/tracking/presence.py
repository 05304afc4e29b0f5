"""Whether somebody talks: the kurtosis of the talker's component over the last second.

Kurtosis ignores level, so a faint remnant of music would score as high as a voice. What is scored
is therefore the masked component plus Gaussian noise, 5 dB below what the mask took away.
"""

from typing import Any

import numpy as np

from bssgui.core.enhance.tracking.bands import N_BINS, bins
from bssgui.core.kernel import kernel

WINDOW_SECONDS = 1.0
AUTO_THRESHOLD = 10.0
_NOISE_SHARE = 0.3
VOICE_BAND_HZ = (90, 4000)
_LOW, _HIGH = bins(*VOICE_BAND_HZ).start, bins(*VOICE_BAND_HZ).stop


def _excess(total: Any, second: Any, fourth: Any) -> Any:
    """The excess kurtosis of the real part, as in the paper, given the mean power and squared power
    that a mask has kept of a complex signal whose power was `total`."""
    # Cumulants of independent signals add, and a Gaussian's fourth is zero.
    return (1.5 * fourth - 3 * second**2) / (
        (second + _NOISE_SHARE * (total - second)) ** 2 + 1e-200
    )


class Presence:
    def __init__(self, frame_seconds: float) -> None:
        self._n_frames = self._n_in_block = 0
        self._by_frame = np.zeros((round(WINDOW_SECONDS / frame_seconds), 3))
        self._by_bin = np.zeros((5, N_BINS))

    def push(self, power: np.ndarray, mask: np.ndarray) -> None:
        """The component's power and its mask, both `(n_frames, N_BINS)`."""
        _add_moments(power, mask, self._n_frames, self._by_frame, self._by_bin)
        self._n_frames += len(power)
        self._n_in_block += len(power)

    def score(self, n_frames: int | None = None) -> float:
        """K_s, of all the values in the voice band together: in the window, or its last frames."""
        frames = self._by_frame
        if n_frames:
            frames = frames.take(range(self._n_frames - n_frames, self._n_frames), 0, mode="wrap")
        return max(_excess(*(each / len(frames) for each in frames.sum(axis=0).tolist())), 0.0)

    def close_block(self) -> tuple[np.ndarray, np.ndarray]:
        """For each bin since the last call: the kurtoses of what is scored and of what the mask
        took away, and the share of the power that it kept."""
        total, kept, kept_squares, lost, lost_squares = self._by_bin / max(self._n_in_block, 1)
        self._by_bin[:] = self._n_in_block = 0
        kurtoses = _excess(total, kept, kept_squares), _excess(lost, lost, lost_squares)
        return np.stack(kurtoses), kept / (total + 1e-100)


@kernel
def _add_moments(
    power: np.ndarray, mask: np.ndarray, first: int, by_frame: np.ndarray, by_bin: np.ndarray
) -> None:
    for t in range(len(power)):
        for f in range(N_BINS):
            whole = np.float64(power[t, f])
            kept, lost = whole * mask[t, f] ** 2, whole * (1 - mask[t, f]) ** 2
            by_bin[0, f] += whole
            by_bin[1, f] += kept
            by_bin[2, f] += kept * kept
            by_bin[3, f] += lost
            by_bin[4, f] += lost * lost
        total = second = fourth = 0.0
        for f in range(_LOW, _HIGH):
            kept = np.float64(power[t, f]) * mask[t, f] ** 2
            total, second, fourth = total + power[t, f], second + kept, fourth + kept * kept
        row, count = by_frame[(first + t) % len(by_frame)], _HIGH - _LOW
        row[0], row[1], row[2] = total / count, second / count, fourth / count
