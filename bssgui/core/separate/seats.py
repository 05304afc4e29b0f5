"""A model of how each talker's sound lies across the microphones, in short frames.

It is a mixture of angular central Gaussians (Ito, Araki and Nakatani, 2016) that starts from the
talkers' places and learns their echo. It gives masks and beams, which are rougher than demixing
but need only a moment of speech, and are not misled by noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bssgui.core.enhance.tracking.vectors import accumulate, mean_power
from bssgui.core.kernel import kernel
from bssgui.core.separate.framing import speech_bins
from bssgui.core.separate.levels import Levels
from bssgui.core.separate.places import steering
from bssgui.core.stft import Framing

# A place counts as this many points, blurred by this much of the sound from everywhere.
_PLACE_POINTS, _BLUR = 5, 0.3
_MISMATCH, _BEAM_LOADING = 0.03, 1e-4
_GROUP_BINS, _TRACE = 16, 0.05
_OVER_NOISE = np.float32(2)
_SILENCE = np.float32(1e-13)  # Far above what `accumulate` adds, which is no covariance.


@dataclass(frozen=True)
class Heard:
    """Some frames, as far as they are separated. The last axis is the bins."""

    vectors: np.ndarray
    """Float32 `(n_frames, n_channels, 2, n_bins)`, the real and imaginary parts apart."""
    power: np.ndarray
    noise: np.ndarray
    lately: np.ndarray

    def __getitem__(self, frames: slice) -> "Heard":
        return Heard(*(np.ascontiguousarray(each[frames]) for each in self._columns()))

    @staticmethod
    def joined(parts: "list[Heard]") -> "Heard":
        return Heard(*map(np.concatenate, zip(*map(Heard._columns, parts), strict=True)))

    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.vectors, self.power, self.noise, self.lately

    @property
    def first(self) -> np.ndarray:
        """The first microphone's spectra."""
        return self.vectors[:, 0, 0] + 1j * self.vectors[:, 0, 1]

    @cached_property
    def speech(self) -> np.ndarray:
        """How sure it is that a point holds more than the steady noise."""
        near = self.power + np.float32(1e-30)
        near[:, 1:-1] = (near[:, :-2] + near[:, 1:-1] + near[:, 2:]) * np.float32(1 / 3)
        least = _OVER_NOISE * self.noise
        return (1 - least / np.maximum(near, least)).clip(0.02, 0.98)


class Seats:
    """The first `len(places)` of `most` seats are taken."""

    def __init__(self, framing: Framing, n_channels: int, most: int) -> None:
        self.n_bins = speech_bins(framing)
        self._hertz = framing.frequencies[: self.n_bins].astype(np.float32)
        self._levels = Levels(self.n_bins)
        shape = most + 1, n_channels, n_channels, 2, self.n_bins
        # Lower triangles: of unit vectors and of the sound itself. The last of `_shapes` is that of
        # all points, and the last of `_sounds` is the noise's.
        self._shapes, self._sounds = np.zeros((2, *shape), np.float32)
        self._roots = np.zeros((0, *shape[1:]), np.float32)
        self.beams = np.zeros((0, *shape[2:]), np.float32)
        """`(n_seats, n_channels, 2, n_bins)` Wiener filters for each talker at microphone 1."""

    def hear(self, spectra: np.ndarray) -> Heard:
        """`(n_frames, n_channels, n_bins or more)`."""
        low = spectra[..., : self.n_bins]
        vectors = np.stack([low.real, low.imag], axis=2)
        power = mean_power(vectors)
        return Heard(vectors, power, *self._levels.push(power))

    def masks(self, heard: Heard) -> tuple[np.ndarray, np.ndarray]:
        """Each seat's share of each point, `(n_frames, n_seats, n_bins)`, and its distance."""
        n_channels = heard.vectors.shape[1]
        distances = distances_after(self._roots, heard.vectors)
        logs = self._log_scales - n_channels * np.log(distances)
        likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
        speech, masks = heard.speech[:, None], _shares(likelihoods)
        starts = np.arange(0, self.n_bins, _GROUP_BINS)
        # Whoever has a frame, and the bins around a point, is likely to have the point.
        for _ in range(2 * (len(self._roots) > 1)):
            groups = np.add.reduceat(masks * speech, starts, axis=2)
            priors = _shares(groups) + _shares(groups.sum(axis=2, keepdims=True)) + 0.002
            masks = _shares(likelihoods * priors.repeat(_GROUP_BINS, axis=2)[..., : self.n_bins])
        return masks, distances

    def learn(
        self, heard: Heard, masks: np.ndarray, distances: np.ndarray, memory: float = np.inf
    ) -> None:
        """Each seat remembers `memory` frames in which its talker spoke."""
        speech, n_channels = heard.speech, heard.vectors.shape[1]
        for seat in range(masks.shape[1]):
            own, distance = masks[:, seat] * speech, distances[:, seat]
            spoken = (own * heard.power).sum(axis=1) / (heard.power.sum(axis=1) + 1e-30)
            keep = float(np.exp(-np.square(spoken).sum() / memory))
            accumulate(self._shapes[seat], keep, own * n_channels / distance, heard.vectors)
            accumulate(self._sounds[seat], keep, own, heard.vectors)

    def learn_field(self, heard: Heard, keep: float = 1.0) -> None:
        accumulate(self._shapes[-1], keep, 1 / (heard.power + np.float32(1e-30)), heard.vectors)
        accumulate(self._sounds[-1], keep, 1 - heard.speech, heard.vectors)

    def forget(self) -> None:
        """Go back to the places. A trace of the sound stays, for the beam of a silent talker."""
        self._shapes[:-1] = 0
        self._sounds[:-1] *= _TRACE

    def update(self, places: np.ndarray) -> None:
        """Make the masks and beams from what has been learnt."""
        n_seats, n_channels = len(places), places.shape[2]
        ways = np.ascontiguousarray(steering(places, self._hertz).swapaxes(1, 2))
        outer = ways[:, :, None] * ways[:, None].conj()
        prior = np.stack([outer.real, outer.imag], axis=3) + _BLUR * _unit(self._shapes[-1:])
        shapes = _unit(self._shapes[:n_seats] + _PLACE_POINTS * prior)
        diagonal = np.arange(n_channels)
        share = _PLACE_POINTS / (_PLACE_POINTS + _trace(self._shapes[:n_seats]))
        self._roots = inverse_roots(shapes, (_BLUR * _MISMATCH * share + 1e-4) / n_channels)
        self._log_scales = 2 * np.log(self._roots[:, diagonal, diagonal, 0]).sum(axis=1)
        total = (self._sounds[:n_seats].sum(axis=0) + self._sounds[-1])[None]
        scale = 1 / (_trace(total) + _SILENCE)
        root = inverse_roots(total * scale, np.full_like(scale, _BEAM_LOADING / n_channels))
        root = root[0, :, :, 0] + 1j * root[0, :, :, 1]
        cross = (self._sounds[:n_seats, :, 0, 0] + 1j * self._sounds[:n_seats, :, 0, 1]) * scale
        beams = ((root * cross[:, None]).sum(axis=2).conj()[:, :, None] * root).sum(axis=1)
        self.beams = np.stack([beams.real, beams.imag], axis=2)


def _shares(values: np.ndarray) -> np.ndarray:
    return values / (values.sum(axis=1, keepdims=True) + np.float32(1e-30))


def _trace(matrices: np.ndarray) -> np.ndarray:
    return np.einsum("kmmf->kf", matrices[:, :, :, 0])


def _unit(matrices: np.ndarray) -> np.ndarray:
    return matrices / (_trace(matrices) + np.float32(1e-10))[:, None, None, None]


def inverse_roots(matrices: np.ndarray, loading: np.ndarray) -> np.ndarray:
    """The inverse Cholesky factor of each loaded matrix, given as a lower triangle."""
    roots = np.zeros_like(matrices)
    _invert(matrices, loading, roots)
    return roots


def distances_after(roots: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each vector's squared length after each root, `(n_frames, n_roots, n_bins)`."""
    distances = np.empty((len(vectors), len(roots), vectors.shape[-1]), np.float32)
    _measure(roots, vectors, distances)
    return distances


@kernel
def _invert(matrices: np.ndarray, loading: np.ndarray, roots: np.ndarray) -> None:
    n_matrices, size, _, _, n_bins = matrices.shape
    row, rest = np.empty((2, n_bins), np.float32), np.empty(n_bins, np.float32)
    for k in range(n_matrices):
        root = roots[k]
        for i in range(size):
            for f in range(n_bins):
                rest[f], root[i, i, 0, f] = matrices[k, i, i, 0, f], 1
            for j in range(i):
                # The factor's entry (i, j), from the rows that are done.
                for f in range(n_bins):
                    row[0, f] = row[1, f] = 0
                for m in range(j + 1):
                    for f in range(n_bins):
                        a, b = matrices[k, i, m, 0, f], matrices[k, i, m, 1, f]
                        row[0, f] += a * root[j, m, 0, f] + b * root[j, m, 1, f]
                        row[1, f] += b * root[j, m, 0, f] - a * root[j, m, 1, f]
                for m in range(j + 1):
                    for f in range(n_bins):
                        a, b = root[j, m, 0, f], root[j, m, 1, f]
                        root[i, m, 0, f] -= row[0, f] * a - row[1, f] * b
                        root[i, m, 1, f] -= row[0, f] * b + row[1, f] * a
                for f in range(n_bins):
                    rest[f] -= row[0, f] * row[0, f] + row[1, f] * row[1, f]
            for f in range(n_bins):
                rest[f] = np.float32(1) / np.sqrt(max(rest[f], np.float32(0)) + loading[k, f])
            for m in range(i + 1):
                for part in range(2):
                    for f in range(n_bins):
                        root[i, m, part, f] *= rest[f]


@kernel
def _measure(roots: np.ndarray, vectors: np.ndarray, distances: np.ndarray) -> None:
    n_frames, size, _, n_bins = vectors.shape
    row = np.empty((2, n_bins), np.float32)
    for t in range(n_frames):
        for k in range(len(roots)):
            for f in range(n_bins):
                distances[t, k, f] = 1e-30
            for i in range(size):
                for f in range(n_bins):
                    row[0, f] = row[1, f] = 0
                for m in range(i + 1):
                    for f in range(n_bins):
                        a, b = roots[k, i, m, 0, f], roots[k, i, m, 1, f]
                        row[0, f] += a * vectors[t, m, 0, f] - b * vectors[t, m, 1, f]
                        row[1, f] += a * vectors[t, m, 1, f] + b * vectors[t, m, 0, f]
                for f in range(n_bins):
                    distances[t, k, f] += row[0, f] * row[0, f] + row[1, f] * row[1, f]
