"""Removing a DC offset, which would pass for a loud noise and sway every figure."""

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing

_MEMORY_SECONDS = 10.0
# A mean is an offset once it exceeds this share of the signal, and what rumble could explain.
_LEAST_SHARE, _RUMBLE_SECONDS = 0.05, 0.03


class OffsetRemover:
    """Works on whole hops. Leaves digital silence, and channels with no offset, exactly alone."""

    def __init__(self, framing: Framing, n_channels: int) -> None:
        self._framing = framing
        self._held = np.zeros((0, n_channels), np.float32)
        # For each channel: seconds heard, mean, variance, and the offset being removed.
        self._state = np.zeros((n_channels, 4))

    def push(self, chunk: np.ndarray) -> np.ndarray:
        """`(n_samples, n_channels)` in, the hops that it completes out."""
        samples = np.ascontiguousarray(np.concatenate([self._held, chunk], dtype=np.float32))
        n_whole = len(samples) - len(samples) % self._framing.hop
        self._held = samples[n_whole:].copy()
        _remove(samples[:n_whole], self._state, self._framing.hop, self._framing.frame_seconds)
        return samples[:n_whole]

    def flush(self) -> np.ndarray:
        """What there is of the last hop."""
        rest, self._held = self._held, self._held[:0]
        return rest - (self._state[:, 3] * rest.any(axis=0)).astype(np.float32)


@kernel
def _remove(samples: np.ndarray, state: np.ndarray, hop: int, hop_seconds: float) -> None:
    for start in range(0, len(samples), hop):
        piece = samples[start : start + hop]
        for k in range(samples.shape[1]):
            total = squares = 0.0
            for t in range(hop):
                total += piece[t, k]
                squares += np.float64(piece[t, k]) ** 2
            if squares == 0:
                continue
            seconds = min(state[k, 0] + hop_seconds, _MEMORY_SECONDS)
            step = hop_seconds / seconds
            mean = state[k, 1] + step * (total / hop - state[k, 1])
            deviation = squares / hop - 2 * mean * total / hop + mean**2
            variance = state[k, 2] + step * (deviation - state[k, 2])
            state[k, 0], state[k, 1], state[k, 2] = seconds, mean, variance
            share = _LEAST_SHARE + _RUMBLE_SECONDS / seconds
            if state[k, 3] != 0 or mean**2 > share**2 * variance:
                state[k, 3] = mean
                for t in range(hop):
                    piece[t, k] -= mean
