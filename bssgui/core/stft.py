"""Streaming short-time Fourier transform.

Spectra are `(n_frames, n_channels, n_bins)`. Frame t ends at sample `(t + 1) * hop`, so it never
looks ahead; zeros stand in before the first sample.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft


def _hann(length: int) -> np.ndarray:
    return np.hanning(length + 1)[:-1]


@dataclass(frozen=True)
class Framing:
    """Frame sizes in samples.

    Only the last `span` samples of a frame, a multiple of `hop`, are synthesised, so `span` is the
    algorithmic delay. Below `n_fft` the window leans towards the newest samples, which keeps the
    frequency resolution of a long frame at the delay of a short one.
    """

    rate: int
    n_fft: int
    hop: int
    span: int

    @property
    def n_bins(self) -> int:
        return self.n_fft // 2 + 1

    @property
    def frame_seconds(self) -> float:
        return self.hop / self.rate

    @property
    def lag_frames(self) -> int:
        """How many later frames overlap the newest hop of a frame."""
        return self.span // self.hop - 1

    @cached_property
    def frequencies(self) -> np.ndarray:
        return np.fft.rfftfreq(self.n_fft, 1 / self.rate)

    @cached_property
    def analysis_window(self) -> np.ndarray:
        if self.span == self.n_fft:
            return _hann(self.n_fft).astype(np.float32)
        fall = self.span // 2
        rise = self.n_fft - fall
        halves = _hann(2 * rise)[:rise], _hann(2 * fall)[fall:]
        return np.sqrt(np.concatenate(halves)).astype(np.float32)

    @cached_property
    def synthesis_window(self) -> np.ndarray:
        """The `span` weights that make analysis followed by overlap-add exact."""
        analysis = self.analysis_window[-self.span :]
        taper = analysis if self.span == self.n_fft else _hann(self.span) / analysis.clip(1e-9)
        overlap = (analysis * taper).reshape(-1, self.hop).sum(axis=0)
        return (taper / np.tile(overlap, self.span // self.hop)).astype(np.float32)


class Analyser:
    """Turns chunks of any size into the frames that they complete."""

    def __init__(self, framing: Framing, n_channels: int) -> None:
        self.framing = framing
        self._tail = np.zeros((n_channels, framing.n_fft - framing.hop), np.float32)

    def push(self, chunk: np.ndarray) -> np.ndarray:
        """`(n_samples, n_channels)` to complex64 `(n_frames, n_channels, n_bins)`."""
        framing = self.framing
        samples = np.concatenate([self._tail, chunk.T], axis=1, dtype=np.float32)
        n_frames = (samples.shape[1] - framing.n_fft) // framing.hop + 1
        self._tail = samples[:, n_frames * framing.hop :].copy()
        if n_frames == 0:
            return np.zeros((0, len(samples), framing.n_bins), np.complex64)
        # As `sliding_window_view` would, which takes longer than a frame's transform.
        row, sample = samples.strides
        shape, strides = (
            (n_frames, len(samples), framing.n_fft),
            (framing.hop * sample, row, sample),
        )
        frames = np.ndarray(shape, np.float32, samples, strides=strides)
        return fft.rfft(np.multiply(frames, framing.analysis_window, order="C"))
