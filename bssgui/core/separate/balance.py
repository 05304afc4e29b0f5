"""Bringing microphones whose gains are far apart to the level of the first.

A talker close to one microphone is no reason to: only a difference that nearly every moment shares
is one of gain. Tracks are as the first microphone heard them, so they do not change in level.
"""

import numpy as np

from bssgui.core.separate.streaming import Link

_DECIBELS = np.arange(-60, 61)
_SHARE = 0.2  # Of the moments, at either end, that may disagree.
_TOLERANCE_DB = 5  # A change of gain spoils what has been learnt, so small ones are not made.
_MOMENTS_PER_SECOND, _FIRST_STEPS, _STRIDE = 16, 16, 8


class _Balance:
    def __init__(self, n_channels: int) -> None:
        self._counts = np.zeros((n_channels, len(_DECIBELS)), int)
        self._decibels = np.zeros(n_channels)

    def gains(self, moments: np.ndarray) -> np.ndarray:
        """After these `(n_moments, n_samples, n_channels)` too."""
        energy = np.einsum("nsc,nsc->nc", moments, moments, dtype=float)
        energy = energy[energy.all(axis=1)]
        ratios = np.rint(10 * np.log10(energy[:, :1] / energy)).clip(_DECIBELS[0], _DECIBELS[-1])
        np.add.at(
            self._counts, (np.arange(len(self._counts)), ratios.astype(int) - _DECIBELS[0]), 1
        )
        if len(energy):
            below = self._counts.cumsum(axis=1)
            low, high = ((below >= x * below[:, -1:]).argmax(axis=1) for x in (_SHARE, 1 - _SHARE))
            wanted = np.clip(0, _DECIBELS[low], _DECIBELS[high])
            np.copyto(self._decibels, wanted, where=abs(wanted - self._decibels) > _TOLERANCE_DB)
        return np.float32(10) ** (self._decibels / 20).astype(np.float32)


def balanced(audio: np.ndarray, rate: int) -> np.ndarray:
    """A whole `(n_samples, n_channels)` recording, and itself if it needs no change."""
    size, n_channels = rate // _MOMENTS_PER_SECOND, audio.shape[1]
    moments = audio[: len(audio) // size * size].reshape(-1, size, n_channels)
    moments = moments[:: len(moments) // 500 + 1]
    gains = _Balance(n_channels).gains(moments - moments.mean(axis=1, keepdims=True))
    return audio if (gains == 1).all() else audio * gains


class Balanced:
    """A `Link` that does so before another."""

    def __init__(self, link: Link, n_channels: int) -> None:
        self.step, self.delay, self.n_outputs = link.step, link.delay, link.n_outputs
        self._link, self._balance = link, _Balance(n_channels)
        self._gains, self._n_steps = np.ones(n_channels, np.float32), 0

    def push(self, samples: np.ndarray) -> np.ndarray:
        if self._n_steps < _FIRST_STEPS or self._n_steps % _STRIDE == 0:
            self._gains = self._balance.gains(samples[None])
        self._n_steps += bool(samples.any())
        return self._link.push(samples * self._gains)
