"""STOI (Taal, Hendriks, Heusdens and Jensen, 2011) and extended STOI (Jensen and Taal, 2016).

The resampling filter and the frames' edges are those of the authors' code, so the figures compare
with published ones.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil, gcd

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

_RATE, _HOP, _N_FFT = 10000, 128, 512
_WINDOW = np.hanning(2 * _HOP + 2)[1:-1].astype(np.float32)
_BAND_EDGES = np.round(150 * 2 ** ((np.arange(16) - 0.5) / 3) * _N_FFT / _RATE).astype(int)
_SEGMENT_FRAMES = 30
_QUIETEST_SHARE = 1e-4
_CEILING = 1 + 10 ** (15 / 20)
_REJECTION_DB = 60
_PHASES, _BATCH = 64, 256
_TINY = np.float32(1e-30)


class Listener:
    """Predicts how well versions of this mono `speech` are understood, from 0 to 1.

    Both measures are NaN if it holds less than 0.4 s of sound.
    """

    def __init__(self, speech: np.ndarray, rate: int) -> None:
        self._rate = rate
        hops = self._hops(speech)
        rising, falling = np.square(_WINDOW).reshape(2, _HOP)
        squares = np.square(hops)
        energies = squares[:-1] @ rising + squares[1:] @ falling
        self._kept = np.flatnonzero(energies > _QUIETEST_SHARE * energies.max(initial=0))
        self._is_defined = len(self._kept) > _SEGMENT_FRAMES
        if self._is_defined:
            self._speech = self._envelopes(hops)

    def judge(self, heard: np.ndarray, extended: bool = True) -> tuple[float, float]:
        """STOI of audio that is aligned with the speech, and extended STOI if that is wanted."""
        if not self._is_defined:
            return np.nan, np.nan
        plain = spectral = 0.0
        envelopes = self._envelopes(self._hops(heard))
        for x, y in zip(_segments(self._speech), _segments(envelopes), strict=True):
            clipped = y * np.sqrt(_energy(x, 0) / (_energy(y, 0) + _TINY))
            np.minimum(clipped, _CEILING * x, out=clipped)
            x = _standardised(x, 0)
            plain += float(np.vdot(x, _standardised(clipped, 0)))
            if extended:
                y = _standardised(y, 0)
                spectral += float(np.vdot(_standardised(x, 1), _standardised(y, 1)))
        n_bands, n_frames = envelopes.shape
        count = n_frames - _SEGMENT_FRAMES + 1
        return plain / count / n_bands, spectral / count / _SEGMENT_FRAMES if extended else np.nan

    def _hops(self, audio: np.ndarray) -> np.ndarray:
        """Neighbouring rows make a frame. The level does not matter, so it is made safe."""
        audio = _resampled(audio, self._rate)
        audio /= max(audio.max(initial=0), -audio.min(initial=0), _TINY)
        return audio[: max(len(audio) - 1, 0) // _HOP * _HOP].reshape(-1, _HOP)

    def _envelopes(self, hops: np.ndarray) -> np.ndarray:
        """`(n_bands, n_frames)`: third octaves of the sound, with the speech's pauses cut out."""
        joined = hops[self._kept] * _WINDOW[:_HOP]
        joined[1:] += hops[self._kept[:-1] + 1] * _WINDOW[_HOP:]
        frames = sliding_window_view(joined.ravel(), 2 * _HOP)[::_HOP]
        bands = []
        for start in range(0, len(frames), _BATCH):
            spectra = fft.rfft(frames[start : start + _BATCH] * _WINDOW, _N_FFT)
            squares = np.square(spectra.view(np.float32))
            bands.append(np.add.reduceat(squares, 2 * _BAND_EDGES, axis=1)[:, :-1])
        return np.sqrt(np.concatenate(bands).T, order="C")


def _segments(envelopes: np.ndarray) -> Iterator[np.ndarray]:
    """`(_SEGMENT_FRAMES, n_bands, n_segments)` in batches that stay in the cache."""
    segments = sliding_window_view(envelopes, _SEGMENT_FRAMES, axis=1).transpose(2, 0, 1)
    for start in range(0, segments.shape[2], _BATCH):
        yield np.ascontiguousarray(segments[..., start : start + _BATCH])


def _energy(values: np.ndarray, axis: int) -> np.ndarray:
    return np.expand_dims(np.einsum(f"tbs,tbs->{'tb'[1 - axis]}s", values, values), axis)


def _standardised(values: np.ndarray, axis: int) -> np.ndarray:
    centred = values - values.mean(axis, keepdims=True)
    centred *= 1 / np.sqrt(_energy(centred, axis) + _TINY)
    return centred


def _resampled(audio: np.ndarray, rate: int) -> np.ndarray:
    """A polyphase filter as matrix products, which is many times as fast as a convolution."""
    if rate == _RATE:
        return audio.astype(np.float32)
    n_in, n_out, margin, groups = _polyphase(rate)
    n_rounds = -(-len(audio) // n_in)
    padded = np.zeros((n_rounds + 1) * n_in + 2 * margin, np.float32)
    padded[margin : margin + len(audio)] = audio
    result = np.empty((n_rounds, n_out), np.float32)
    for phases, first, weights in groups:
        windows = sliding_window_view(padded[first:], len(weights))[::n_in][:n_rounds]
        for start in range(0, n_rounds, _BATCH):
            rounds = slice(start, start + _BATCH)
            result[rounds, phases] = np.ascontiguousarray(windows[rounds]) @ weights
    return result.ravel()[: -(-len(audio) * _RATE // rate)]


@lru_cache(maxsize=8)
def _polyphase(rate: int) -> tuple[int, int, int, list[tuple[slice, int, np.ndarray]]]:
    """The samples that a round takes and gives, the padding, and the weights of its outputs."""
    up, down = _RATE // gcd(rate, _RATE), rate // gcd(rate, _RATE)
    cutoff = 0.5 / max(up, down)
    half = ceil((_REJECTION_DB - 8) / (2.8714 * cutoff))
    taps = np.sinc(2 * cutoff * np.arange(-half, half + 1))
    taps *= np.kaiser(len(taps), 0.1102 * (_REJECTION_DB - 8.7))
    taps = np.pad(taps * up / taps.sum(), 1).astype(np.float32)
    repeats, margin = max(_PHASES // up, 1), half // up + 1
    groups = []
    for start in range(0, up * repeats, _PHASES):
        outputs = np.arange(start, min(start + _PHASES, up * repeats))
        inputs = np.arange(start * down // up - margin, outputs[-1] * down // up + margin + 1)
        weights = taps.take(outputs * down - inputs[:, None] * up + half + 1, mode="clip")
        groups.append((slice(start, outputs[-1] + 1), inputs[0] + margin, weights))
    return down * repeats, up * repeats, margin, groups
