"""Taking out late echo by weighted prediction error (Nakatani et al., 2010).

Each microphone's echo is predicted from earlier frames of all of them, by the filter that leaves
least where the voices pause. The nearest of those frames is a whole frame old, so the echo is known
before it arrives, and taking it out delays nothing.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from bssgui.core.planes import fill
from bssgui.core.separate.excerpt import choose_excerpt
from bssgui.core.separate.framing import short_framing
from bssgui.core.separate.streaming import Link
from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser

_NEAREST, _FARTHEST = 4, 36  # In frames of 16 ms. The first reflections belong to the voice.
_LAGS = np.r_[_NEAREST:14, 14:_FARTHEST:2]
# Up to each frequency, how many earlier frames of two microphones are used. Treble dies sooner.
_TIERS = (1250, 21), (3500, 11), (8000, 4)
_GROUP_VALUES = 1 << 20  # Bins are taken in groups, to bound the memory.
_SPARSENESS, _FLOOR, _LOADING = 0.75, 1e-3, 1e-6
_ROUGH_PASSES, _ROUGH_LAGS = 2, 0.5
_BLOCK_FRAMES, _SOLVE_BLOCKS, _MEMORY_BLOCKS, _PRIOR_FRAMES = 16, 3, 80, 0.5


def _tiers(framing: Framing, n_channels: int) -> list[tuple[slice, np.ndarray]]:
    """Each tier's bins and lags. More microphones need fewer frames."""
    edges = [0, *np.searchsorted(framing.frequencies, [hertz for hertz, _ in _TIERS], "right")]
    return [
        (slice(low, high), _LAGS[: max(round(count * (2 / max(n_channels, 2)) ** 0.6), 2)])
        for (low, high), (_, count) in zip(pairwise(edges), _TIERS, strict=True)
        if high > low
    ]


def _stack(planes: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """For each frame after the first `_FARTHEST`, those `lags` before it, as real rows."""
    n_bins, n_channels, _, end = planes.shape
    shifted = [planes[..., _FARTHEST - lag : end - lag] for lag in lags]
    return np.concatenate(shifted, axis=1).reshape(n_bins, 2 * n_channels * len(lags), -1)


def _weights(dry: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """For amplitudes, from `(n_bins, 2 * n_channels, n_frames)`."""
    return (np.square(dry).mean(axis=1, keepdims=True) + floor) ** np.float32(-_SPARSENESS / 2)


def _solve(products: np.ndarray, n_channels: int, loading: float) -> np.ndarray:
    """From the products of stacked rows, the present last, to the matrix that predicts it."""
    covariance = np.empty((len(products), *np.array(products.shape[1:]) // 2), np.complex64)
    covariance.real = products[:, ::2, ::2] + products[:, 1::2, 1::2]
    covariance.imag = products[:, 1::2, ::2] - products[:, ::2, 1::2]
    past, cross = np.split(covariance[:, :-n_channels], [-n_channels], axis=2)
    diagonal = np.einsum("fii->fi", past)
    diagonal += loading * diagonal.real.mean(axis=1, keepdims=True) + 1e-20
    taps = np.linalg.solve(past, cross).swapaxes(1, 2)
    matrix = np.empty((len(taps), 2 * n_channels, 2 * taps.shape[2]), np.float32)
    matrix[:, ::2, ::2] = matrix[:, 1::2, 1::2] = taps.real
    matrix[:, ::2, 1::2], matrix[:, 1::2, ::2] = taps.imag, -taps.imag
    return matrix


class _Predictor:
    """Subtracts the echo that its `filters`, one for each tier, predict."""

    def __init__(self, rate: int, n_channels: int) -> None:
        self.framing = framing = short_framing(rate)
        self.tiers = _tiers(framing, n_channels)
        self.filters = [
            np.zeros((bins.stop - bins.start, 2 * n_channels, 2 * n_channels * len(lags)), "f")
            for bins, lags in self.tiers
        ]
        self.planes = np.zeros((self.tiers[-1][0].stop, n_channels, 2, _FARTHEST), np.float32)
        """The newest frames, after the `_FARTHEST` before them."""
        self._analyser = Analyser(framing, n_channels)
        self._synthesiser = Synthesiser(framing, n_channels)
        self._echo = np.zeros((framing.hop, n_channels), np.float32)

    def listen(self, samples: np.ndarray, keep: int = _FARTHEST) -> int:
        """Returns how many frames that has added."""
        spectra, past = self._analyser.push(samples), self.planes[..., -keep:]
        self.planes = np.empty((*past.shape[:3], past.shape[3] + len(spectra)), np.float32)
        self.planes[..., : past.shape[3]] = past
        fill(self.planes, past.shape[3], spectra)
        return len(spectra)

    def push(self, samples: np.ndarray, keep: int = _FARTHEST) -> np.ndarray:
        if n_frames := self.listen(samples, keep):
            shape = n_frames, samples.shape[1], self.framing.n_bins
            echo, newest = np.zeros(shape, np.complex64), self.planes[..., -_FARTHEST - n_frames :]
            for (bins, lags), matrix in zip(self.tiers, self.filters, strict=True):
                rows = (matrix @ _stack(newest[bins], lags - _NEAREST)).T
                echo.real[..., bins], echo.imag[..., bins] = rows[:, ::2], rows[:, 1::2]
            self._echo = np.concatenate([self._echo, self._synthesiser.push(echo)])
        due, self._echo = np.split(self._echo, [len(samples)])
        return samples - due


def without_echo(audio: np.ndarray, rate: int, progress: Callable[[float], None]) -> np.ndarray:
    """A whole `(n_samples, n_channels)` recording, with filters from its most telling minute."""
    n_channels, excerpt = audio.shape[1], choose_excerpt(audio, rate, lambda _: progress(0))
    source, predictor = _Predictor(rate, n_channels), _Predictor(rate, n_channels)
    n_frames, learning = source.listen(excerpt), len(excerpt) / (len(excerpt) + len(audio) / 4 + 1)
    for (bins, lags), matrix in zip(source.tiers, predictor.filters, strict=True):
        # A filter with more taps than a share of the frames would predict the voice too.
        lags = lags[: n_frames // (5 * n_channels)]
        size = max(_GROUP_VALUES // (matrix.shape[2] * max(n_frames, 1)), 1)
        for first in range(0, len(matrix) * bool(len(lags)), size):
            learnt = _learn(source.planes[bins][first : first + size], lags)
            matrix[first : first + size, :, : learnt.shape[2]] = learnt
            progress(learning * (bins.start + first) / len(source.planes))
    dry, size = np.empty_like(audio), 64 * predictor.framing.hop
    for start in range(0, len(audio), size):
        dry[start : start + size] = predictor.push(audio[start : start + size])
        progress(learning + (1 - learning) * start / len(audio))
    return dry


def _learn(planes: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Short filters first, only to find where the voices pause."""
    n_bins, n_channels = planes.shape[:2]
    heard = planes[..., _FARTHEST:].reshape(n_bins, 2 * n_channels, -1)
    floor = _FLOOR * np.square(heard).mean(axis=(1, 2), keepdims=True) + np.float32(1e-30)
    rough = lags[: round(_ROUGH_LAGS * len(lags))]
    rows, dry = _stack(planes, np.r_[rough, 0]), heard
    for _ in range(_ROUGH_PASSES if len(rough) > 5 else len(rough) > 2):
        weighted = rows * _weights(dry, floor)
        matrix = _solve(weighted @ weighted.swapaxes(1, 2), n_channels, _LOADING)
        dry = heard - matrix @ rows[:, : -2 * n_channels]
    weighted = _stack(planes, np.r_[lags, 0])
    weighted *= _weights(dry, floor)
    return _solve(weighted @ weighted.swapaxes(1, 2), n_channels, _LOADING)


class Dried:
    """A `Link` that takes out echo before another, with filters that learn as they listen."""

    def __init__(self, link: Link, rate: int, n_channels: int) -> None:
        self.step, self.delay, self.n_outputs = link.step, link.delay, link.n_outputs
        self._link, self._predictor = link, _Predictor(rate, n_channels)
        self._products = [
            np.zeros((len(each), *[sum(each.shape[1:])] * 2), np.float32)
            for each in self._predictor.filters
        ]
        self._level = np.zeros((len(self._predictor.planes), 1, 1), np.float32)
        self._n_new = self._n_blocks = 0

    def push(self, samples: np.ndarray) -> np.ndarray:
        predictor = self._predictor
        dry = predictor.push(samples, keep=_FARTHEST + self._n_new)
        self._n_new = predictor.planes.shape[3] - _FARTHEST
        if self._n_new >= _BLOCK_FRAMES:
            self._n_new = 0
            if predictor.planes[..., -1].any():  # Digital silence is no pause in a room.
                self._learn()
        return self._link.push(dry)

    def _learn(self) -> None:
        predictor, self._n_blocks = self._predictor, self._n_blocks + 1
        n_blocks, n_channels = min(self._n_blocks, _MEMORY_BLOCKS), predictor.planes.shape[1]
        power = np.square(predictor.planes[..., _FARTHEST:]).mean(axis=(1, 2, 3))
        self._level += (power[:, None, None] - self._level) / n_blocks
        for (bins, lags), matrix, products in zip(
            predictor.tiers, predictor.filters, self._products, strict=True
        ):
            rows = _stack(predictor.planes[bins], np.r_[lags, 0])
            past, heard = np.split(rows, [-2 * n_channels], axis=1)
            rows *= _weights(heard - matrix @ past, _FLOOR * self._level[bins] + np.float32(1e-30))
            products *= 1 - 1 / _MEMORY_BLOCKS
            products += rows @ rows.swapaxes(1, 2)
            turn = slice(self._n_blocks % _SOLVE_BLOCKS, None, _SOLVE_BLOCKS)
            loading = _LOADING + _PRIOR_FRAMES / (n_blocks * _BLOCK_FRAMES)
            matrix[turn] = _solve(products[turn], n_channels, loading)
