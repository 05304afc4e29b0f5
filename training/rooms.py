"""Random rooms and arrays: image sources for the first reflections, then a diffuse tail."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import fft
from scipy.special import j0

from bssgui.core.direction import SPEED_OF_SOUND
from training import RATE
from training.noises import log_uniform

RESPONSE_SAMPLES = 16384
_LEAD = 40  # Samples before the direct sound reaches microphone 1.
_IMAGES = np.array([n for n in product(range(-4, 5), repeat=3) if sum(map(abs, n)) <= 5])
_TAPS = np.arange(-11, 13)
_TIME = (np.arange(RESPONSE_SAMPLES, dtype=np.float32) - _LEAD).clip(0) / RATE
_COHERENCE_HZ = np.linspace(0, RATE / 2, 257)
_DECAY_HZ = (0, 1200, 4000, 8000)


def random_array(rng: np.random.Generator, count: int) -> np.ndarray:
    """`(count, 3)` metres about the origin: a line, a circle or a cluster."""
    width = log_uniform(rng, 0.025, 0.25) if rng.random() < 0.93 else log_uniform(rng, 0.25, 1)
    turn = 2 * np.pi * np.arange(count) / count
    shapes = (
        np.linspace(-0.5, 0.5, count)[:, None] * [count**0.5 * 0.7, 0, 0],
        0.5 * np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=1),
        rng.uniform(-0.5, 0.5, (count, 3)),
    )
    angle = rng.uniform(0, 2 * np.pi)
    cos, sin = np.cos(angle), np.sin(angle)
    return width * shapes[rng.integers(3)] @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]


@dataclass(frozen=True)
class Room:
    size: np.ndarray
    microphones: np.ndarray
    rt60: float
    """Zero for no echo at all."""
    damping: np.ndarray
    """The reverberation time at `_DECAY_HZ`, against `rt60`."""
    flat_field: bool
    """Diffuse sound comes from around the array, and not from above and below."""

    @classmethod
    def random(cls, rng: np.random.Generator, n_microphones: int, rt60: float) -> "Room":
        size = rng.uniform((3, 3, 2.4), (7 + 6 * rt60, 6 + 4 * rt60, 3.2 + rt60))
        centre = rng.uniform((0.8, 0.8, 0.7), (*size[:2] - 0.8, 1.7))
        damping = np.exp(rng.uniform(0, 1) * rng.normal([0.15, 0, -0.3, -0.8], 0.15))
        return cls(
            size, centre + random_array(rng, n_microphones), rt60, damping, rng.random() < 0.3
        )

    def place(self, rng: np.random.Generator, distance: float) -> np.ndarray:
        angle, rise = rng.uniform(0, 2 * np.pi), rng.uniform(-0.2, 0.7) * rng.random()
        way = np.array([np.cos(angle) * np.cos(rise), np.sin(angle) * np.cos(rise), np.sin(rise)])
        return (self.microphones.mean(axis=0) + distance * way).clip(0.2, self.size - 0.2)

    @cached_property
    def _coherence_root(self) -> np.ndarray:
        gaps = np.linalg.norm(self.microphones[:, None] - self.microphones, axis=-1)
        cycles = 2 * _COHERENCE_HZ[:, None, None] * gaps / SPEED_OF_SOUND
        values, vectors = np.linalg.eigh(j0(np.pi * cycles) if self.flat_field else np.sinc(cycles))
        root = vectors * np.sqrt(values.clip(0))[:, None] @ vectors.swapaxes(1, 2)
        return root.transpose(1, 2, 0).astype(np.float32)

    def diffuse(self, spectra: np.ndarray) -> np.ndarray:
        """Give independent `(n_microphones, n_bins)` spectra the coherence of a diffuse field."""
        nearest = np.linspace(0.5, len(_COHERENCE_HZ) - 0.5, spectra.shape[1]).astype(int)
        root = self._coherence_root.take(nearest, axis=2)
        return sum(root[:, k] * spectrum for k, spectrum in enumerate(spectra))

    def response(self, source: np.ndarray, seed: int, directivity: float) -> np.ndarray:
        """`(n_microphones, RESPONSE_SAMPLES)`. Nearby sources with one seed have like echoes."""
        rng = np.random.default_rng(seed)
        volume, sides = self.size.prod(), self.size.prod() / self.size
        order = abs(_IMAGES).sum(axis=1)
        absorption = 0.161 * volume / (2 * sides.sum() * max(self.rt60, 1e-3))
        strength = np.exp(-absorption / 2 * order) * rng.lognormal(0, 0.25, len(order))
        strength *= np.where(rng.random(len(order)) < 0.25, -1, 1) / np.sqrt(directivity)
        strength[order == 0] = 1
        images = _IMAGES * self.size + np.where(_IMAGES % 2, self.size - source, source)
        paths = np.linalg.norm(images - self.microphones[:, None], axis=-1).clip(0.1)
        direct = paths[0, order == 0][0]
        delays = ((paths - direct) / SPEED_OF_SOUND * RATE + _LEAD).clip(12, RESPONSE_SAMPLES - 14)
        handover = rng.uniform(0.01, 0.05)
        early = np.exp(-(((delays - _LEAD) / RATE / handover) ** 2) / 2)
        places = delays.astype(int)[..., None] + _TAPS
        offsets = places - delays[..., None]
        taps = np.sinc(offsets) * np.cos(np.pi * offsets / 25) ** 2
        taps *= (strength * early * direct / paths)[..., None]
        response = np.stack(
            [
                np.bincount(where.ravel(), what.ravel(), RESPONSE_SAMPLES)
                for where, what in zip(places, taps, strict=True)
            ]
        ).astype(np.float32)
        if self.rt60:
            # The power that image sources bring in one sample, against the direct sound's.
            density = 4 * np.pi * SPEED_OF_SOUND * direct**2 / (volume * RATE * directivity)
            onset = np.sqrt(density * (1 - np.exp(-((_TIME / handover) ** 2))), dtype=np.float32)
            response += onset * self._tail(rng, _TIME + np.float32(direct / SPEED_OF_SOUND))
        return response

    def _tail(self, rng: np.random.Generator, time: np.ndarray) -> np.ndarray:
        white = rng.standard_normal((len(self.microphones), RESPONSE_SAMPLES), np.float32)
        spectra = self.diffuse(fft.rfft(white))
        frequencies = fft.rfftfreq(RESPONSE_SAMPLES, 1 / RATE)
        return sum(
            fft.irfft(spectra * np.interp(frequencies, _DECAY_HZ, band).astype(np.float32))
            * np.exp(np.float32(-6.9 / (self.rt60 * damping)) * time)
            for band, damping in zip(np.eye(len(_DECAY_HZ)), self.damping, strict=True)
        )

    def shortened(self, response: np.ndarray) -> np.ndarray:
        """What the output should keep of a response: a short echo whole, and a long one's start."""
        wanted = np.interp(self.rt60, [0.26, 0.48], [0.26, 0.1])
        faster = 6.9 * max(1 / wanted - 1 / max(self.rt60, 0.1), 0)
        return response * np.exp(np.float32(-faster) * (_TIME - np.float32(0.033)).clip(0))
