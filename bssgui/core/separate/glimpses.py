"""The few points of a spectrogram that tell where a talker is: onsets, well above the noise.

The echo of a sound comes after it, so an onset holds the direct sound nearly alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bssgui.core.separate.framing import framing_of
from bssgui.core.separate.levels import Levels
from bssgui.core.spectra import power
from bssgui.core.stft import Analyser, Framing

PER_FRAME = 32
_FRAME_SECONDS, _BAND_HERTZ = 0.032, (150, 7800)
_OVER_NOISE, _OVER_ECHO = np.float32(3), np.float32(2.5)
_TREBLE_TILT = 0.25  # High points tell a delay more exactly.
_RIPPLE_HERTZ, _PITCHES = 2000, np.geomspace(80, 400, 80)
_FIELD_FRAMES = 600
_LOADING = 0.1  # Keeps a real board's small errors from being magnified.


@dataclass(frozen=True)
class Glimpses:
    """`(n_frames, PER_FRAME)` points, in frames of 16 ms."""

    vectors: np.ndarray
    """The microphones' values, of unit length in a last axis."""
    bins: np.ndarray
    weights: np.ndarray
    """From 0, for a point of no use, to 1."""
    voicing: np.ndarray
    """For each frame, how deeply a pitch ripples its spectrum."""

    def __getitem__(self, frames: slice | np.ndarray) -> "Glimpses":
        return Glimpses(*(each[frames] for each in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Glimpses"]) -> "Glimpses":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Glimpses(*map(np.concatenate, columns))


class Glimpser:
    def __init__(self, rate: int, n_channels: int) -> None:
        hop = 2 * framing_of(rate, seconds=_FRAME_SECONDS).hop
        self.framing = Framing(rate, 2 * hop, hop, 2 * hop)
        self.band = slice(*np.searchsorted(self.framing.frequencies, _BAND_HERTZ))
        self.hertz = self.framing.frequencies[self.band].astype(np.float32)
        self._field = np.zeros((len(self.hertz), n_channels, n_channels), np.complex64)
        self._analyser, self._levels = Analyser(self.framing, n_channels), Levels(len(self.hertz))
        self._n_frames = 0
        harmonics = self.hertz[self.hertz < _RIPPLE_HERTZ, None] / _PITCHES
        self._combs = np.cos(2 * np.pi * harmonics).astype(np.float32)

    def push(self, samples: np.ndarray) -> Glimpses:
        spectra = self._analyser.push(samples)[..., self.band]
        total = power(spectra).sum(axis=1) + np.float32(1e-30)
        noise, lately = self._levels.push(total)
        least = np.maximum(_OVER_NOISE * noise, noise + _OVER_ECHO * lately)
        weights = 1 - least / np.maximum(total, least)
        bins = np.argpartition(weights * self.hertz**_TREBLE_TILT, -PER_FRAME)[:, -PER_FRAME:]
        unit = spectra * (1 / np.sqrt(total))[:, None]
        if len(unit):
            self._n_frames = min(self._n_frames, _FIELD_FRAMES) + len(unit)
            some = np.ascontiguousarray(unit[::4].transpose(2, 1, 0))
            mean = some @ some.conj().swapaxes(1, 2) / some.shape[2]
            self._field += len(unit) / self._n_frames * (mean - self._field)
        frames = np.arange(len(bins))[:, None]
        vectors = np.ascontiguousarray(unit[frames, :, bins])
        low = np.sqrt(total[:, : len(self._combs)])
        voicing = np.einsum("tf,fp->tp", low, self._combs).max(axis=1) / low.sum(axis=1)
        return Glimpses(vectors, np.ascontiguousarray(bins), weights[frames, bins], voicing)

    def whitening(self) -> np.ndarray:
        """For each bin, the matrix after which the points so far come from all sides alike."""
        n_channels = self._field.shape[1]
        loaded = self._field + np.eye(n_channels, dtype=np.float32) * (_LOADING / n_channels)
        return np.linalg.inv(np.linalg.cholesky(loaded))
