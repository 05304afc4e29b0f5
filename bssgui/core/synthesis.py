"""From spectra back to sound: the inverse of `stft`."""

import numpy as np
from scipy import fft

from bssgui.core.kernel import kernel
from bssgui.core.stft import Framing


class Synthesiser:
    """Overlap-add. Gives `hop` samples per frame, `lag_frames` hops behind the analyser."""

    def __init__(self, framing: Framing, n_channels: int) -> None:
        self.framing = framing
        self._tail = np.zeros((n_channels, framing.lag_frames * framing.hop), np.float32)

    def push(self, spectra: np.ndarray) -> np.ndarray:
        """`(n_frames, n_channels, n_bins)` to float32 `(n_frames * hop, n_channels)`."""
        framing = self.framing
        frames = np.ascontiguousarray(fft.irfft(spectra, framing.n_fft), np.float32)
        n_samples = len(frames) * framing.hop
        samples = np.zeros((len(self._tail), n_samples + self._tail.shape[1]), np.float32)
        samples[:, : self._tail.shape[1]] = self._tail
        _overlap_add(frames, framing.synthesis_window, framing.hop, samples)
        self._tail = samples[:, n_samples:].copy()
        return samples[:, :n_samples].T


@kernel
def _overlap_add(frames: np.ndarray, window: np.ndarray, hop: int, samples: np.ndarray) -> None:
    n_frames, n_channels, n_fft = frames.shape
    for t in range(n_frames):
        for k in range(n_channels):
            source, target = frames[t, k, n_fft - len(window) :], samples[k, t * hop :]
            for i in range(len(window)):
                target[i] += window[i] * source[i]
