"""Running levels in each bin: the steady noise, and what has sounded lately."""

import numpy as np

from bssgui.core.kernel import kernel

# For frames of 16 ms.
_SMOOTHING, _LATELY_FADE = np.float32(0.25), np.float32(0.2)
_RISE, _HASTE = np.float32(0.004), np.float32(2e-6)
_BIAS = np.float32(1.8)  # A minimum lies below the mean.
_FIRST_FRAMES = 5


class Levels:
    def __init__(self, n_bins: int) -> None:
        # Smoothed power, its minimum, frames since that, recent power, its last value, and a count.
        self._state = np.zeros((6, n_bins), np.float32)

    def push(self, power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From float32 `(n_frames, n_bins)`: the noise, and the power until two frames ago."""
        noise, lately = np.empty_like(power), np.empty_like(power)
        _follow(power, self._state, noise, lately)
        return noise, lately


@kernel
def _follow(power: np.ndarray, state: np.ndarray, noise: np.ndarray, lately: np.ndarray) -> None:
    n_frames, n_bins = power.shape
    one, tiny = np.float32(1), np.float32(1e-30)
    for t in range(n_frames):
        for f in range(n_bins):
            near = power[t, max(f - 1, 0)] + power[t, f] + power[t, min(f + 1, n_bins - 1)]
            if near > tiny:  # Digital silence says nothing of the noise.
                state[5, f] += one
                state[0, f] += _SMOOTHING * (near * np.float32(1 / 3) - state[0, f])
                # A minimum that has stood for seconds is out of date, and rises ever faster.
                risen = state[1, f] * (one + _RISE + _HASTE * state[2, f] * state[2, f])
                is_new = state[0, f] < risen or state[5, f] <= _FIRST_FRAMES
                state[1, f] = state[0, f] if is_new else risen
                state[2, f] = 0 if is_new else state[2, f] + one
            noise[t, f], lately[t, f] = _BIAS * state[1, f] + tiny, state[4, f]
            state[4, f] = state[3, f]
            state[3, f] += _LATELY_FADE * (power[t, f] + tiny - state[3, f])
