"""Random scenes: talkers and noises in a room, heard by an imperfect array.

Sounds go round in a circle as long as the scene, so that each room is one product of spectra.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from training import RATE
from training.corpus import Shelf
from training.noises import log_uniform
from training.rooms import RESPONSE_SAMPLES, Room
from training.voices import excerpt, wander

_MICROPHONES = {1: 0.22, 2: 0.38, 3: 0.05, 4: 0.29, 6: 0.04, 8: 0.02}
_SAMPLES = {81920: 0.35, 163840: 0.5, 327680: 0.15}
_VOICES = {"speech": 0.96, "whisper": 0.015, "drawl": 0.017, "chant": 0.008}
_CLEAN_VOICES = {"speech": 0.55, "whisper": 0.15, "drawl": 0.15, "chant": 0.15}
_AMBIENT = {
    "everyday": 0.3, "other": 0.17, "babble": 0.22, "clatter": 0.1, "rush": 0.1, "machine": 0.04,
    "music": 0.03, "band": 0.04,
}  # fmt: skip
_LOCAL = {
    "everyday": 0.09, "other": 0.12, "babble": 0.02, "clatter": 0.06, "rush": 0.07, "machine": 0.06,
    "music": 0.09, "band": 0.31, "tones": 0.18,
}  # fmt: skip
_NO_TALKER_SHARE = 0.17
_TONE_HZ = np.geomspace(40, 8000, 12)


@dataclass(frozen=True)
class Scene:
    """At a level where the talker, or one who might have been there, has unit power."""

    mixture: np.ndarray
    """`(n_samples, n_channels)`."""
    target: np.ndarray
    """The talkers at microphone 1, with a long echo shortened."""


def _draw(rng: np.random.Generator, chances: dict):
    return list(chances)[rng.choice(len(chances), p=list(chances.values()))]


def _gain(decibels: float | np.ndarray) -> np.ndarray:
    return np.float32(10) ** np.asarray(decibels / 20, np.float32)


class _Stage:
    """One scene being made."""

    def __init__(self, rng: np.random.Generator, shelves: dict[str, Shelf], n: int) -> None:
        self.rng, self.shelves, self.n = rng, shelves, n
        self.frequencies = fft.rfftfreq(n, 1 / RATE).astype(np.float32)
        self.time = np.arange(n, dtype=np.float32) / RATE
        self.clean, self.ambient_share = rng.random() < 0.09, 0.54
        dry = rng.random() < (0.7 if self.clean else 0.04)
        rt60 = rng.uniform(0.12, 0.38) if rng.random() < 0.52 else rng.triangular(0.38, 0.55, 0.95)
        self.room = Room.random(rng, _draw(rng, _MICROPHONES), 0 if dry else rt60)
        self.n_channels = len(self.room.microphones)

    def tone(self, spread_db: float, tilt_db: float = 0) -> np.ndarray:
        """A random equaliser."""
        levels = self.rng.normal(0, spread_db, len(_TONE_HZ)) + tilt_db * np.linspace(1, -1, 12)
        return np.interp(self.frequencies, _TONE_HZ, _gain(levels)).astype(np.float32)

    def high_pass(self, hertz: float) -> np.ndarray:
        squares = self.frequencies**2
        return squares / np.hypot(squares, np.float32(hertz**2))

    def sound(self, kind: str, clip: np.ndarray | None, speed: float) -> np.ndarray:
        """The spectrum of an excerpt, played faster or slower."""
        if kind == "rush":
            return fft.rfft(self.rng.standard_normal(self.n, np.float32))
        spectrum = fft.rfft(excerpt(self.rng, clip, fft.next_fast_len(int(self.n * speed), True)))
        n_bins = len(self.frequencies)
        return np.pad(spectrum[:n_bins], (0, max(n_bins - len(spectrum), 0)))

    def through(self, spectrum: np.ndarray, response: np.ndarray) -> np.ndarray:
        return fft.irfft(spectrum * fft.rfft(response, self.n))

    def between(self, start: float, end: float) -> np.ndarray:
        return (np.minimum(self.time - start, end - self.time) / 0.02).clip(0, 1).astype(np.float32)

    def walk(self, voice: np.ndarray, place: np.ndarray, directivity: float) -> np.ndarray:
        """The microphones' signals and the target, from places along a way round the array."""
        rng, room, step = self.rng, self.room, RESPONSE_SAMPLES // 2
        signals = np.zeros((self.n_channels + 1, self.n + 5 * step), np.float32)
        centre, fade = room.microphones[0], np.hanning(2 * step).astype(np.float32)
        voice = np.pad(voice, (step, 2 * step))
        angle = rng.normal(0, 0.15)
        turn = np.eye(3)
        turn[:2, :2] = [np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]
        for start in range(0, self.n + step, step):
            place = (centre + (place - centre) @ turn).clip(0.2, room.size - 0.2)
            if (words := voice[start : start + 2 * step] * fade).any():
                response = room.response(place, rng.integers(2**31), directivity)
                spectra = fft.rfft(np.vstack([response, room.shortened(response[0])]), 4 * step)
                signals[:, start : start + 4 * step] += fft.irfft(
                    spectra * fft.rfft(words, 4 * step)
                )
        return signals[:, step : step + self.n]

    def talker(self, turn: np.ndarray) -> np.ndarray:
        """The microphones' signals and then the target, with unit power while the turn lasts."""
        rng, room = self.rng, self.room
        kind = _draw(rng, _CLEAN_VOICES if self.clean else _VOICES)
        speed = log_uniform(rng, 0.86, 1.16) if rng.random() < 0.6 else 1
        speed *= 1.25 if rng.random() < 0.03 else 1
        voice = fft.irfft(self.sound(kind, self.shelves[kind].pick(rng), speed))
        if rng.random() < (0.15 if self.clean else 0.03):  # Shouted: brighter, flatter and rough.
            voice -= np.float32(rng.uniform(0.3, 0.95)) * np.roll(voice, 1)
            voice = np.tanh(voice * np.float32(rng.uniform(0.2, 0.8) / (voice.std() + 1e-9)))
        voice *= turn * _gain(rng.uniform(0, 3) * wander(rng, self.n, 1.5))
        spectrum = fft.rfft(voice) * self.tone(rng.uniform(0, 4), rng.normal(1.5, 4))
        spectrum *= self.high_pass(log_uniform(rng, 30, 120))
        place = room.place(rng, rng.triangular(0.25, 1, 3.2 if room.rt60 > 0.38 else 2))
        seed, directivity = rng.integers(2**31), log_uniform(rng, 0.6, 3.5)

        def heard(place: np.ndarray, seed: int) -> np.ndarray:
            response = room.response(place, seed, directivity)
            return self.through(spectrum, np.vstack([response, room.shortened(response[0])]))

        manner = _draw(rng, {"still": 0.66, "sways": 0.24, "walks": 0.1})
        if manner == "walks":
            signals = self.walk(fft.irfft(spectrum), place, directivity)
        else:
            signals = heard(place, seed)
        if manner == "sways":
            there = place + rng.normal(0, log_uniform(rng, 0.02, 0.15), 3).clip(-0.19, 0.19)
            angle = (0.8 + 0.6 * wander(rng, self.n, rng.uniform(1, 4))).clip(0, np.pi / 2)
            share = np.sin(angle, dtype=np.float32) ** 2
            signals += share * (heard(there, seed + (rng.random() < 0.5)) - signals)
        return signals / np.sqrt(np.square(signals[0]).sum() / turn.sum() + 1e-12)

    def talkers(self) -> np.ndarray:
        rng, seconds = self.rng, self.n / RATE
        start = -1 if rng.random() < 0.35 else rng.uniform(0, 0.4 * seconds)
        end = 99 if rng.random() < 0.6 else rng.uniform(0.7, 1) * seconds
        if rng.random() > (0.2 if seconds < 6 else 0.45):
            pause = rng.uniform(0.5, 0.7) * seconds
            gap = self.between(pause, pause + rng.exponential(0.8))
            return self.talker(self.between(start, end) * (1 - gap))
        change = rng.uniform(0.45, 0.6) * seconds
        first = self.talker(self.between(start, change if rng.random() < 0.75 else end))
        second = self.between(change + rng.uniform(-0.2, 0.08) * seconds, 99)
        return first + _gain(rng.normal(0, 3)) * self.talker(second)

    def noise(self, ambient: bool) -> np.ndarray:
        """Of unit power at microphone 1: from all round, or from one or a few places."""
        rng, room = self.rng, self.room
        kind = _draw(rng, _AMBIENT if ambient else _LOCAL)
        clip = None if kind == "rush" else self.shelves[kind].pick(rng)
        speed = log_uniform(rng, *((0.9, 1.1) if kind == "babble" else (0.7, 1.3)))
        tilt = rng.uniform(-3, 25) if kind == "rush" else rng.normal(1.5 if ambient else 0, 6)
        tone = self.tone(rng.uniform(0, 5), tilt)
        tone *= self.high_pass(log_uniform(rng, 15, 150 if ambient else 400))
        if ambient and rng.random() < 0.65:
            count = self.n_channels if kind == "rush" else max(self.n_channels, rng.integers(1, 9))
            copies = np.stack([self.sound(kind, clip, speed) for _ in range(count)])
            blend = np.linalg.qr(rng.normal(size=(count, count)))[0][: self.n_channels]
            signals = fft.irfft(room.diffuse(blend.astype(np.float32) @ copies * tone))
        else:
            signals = sum(
                self.through(
                    tone * self.sound(kind, clip, speed),
                    room.response(
                        room.place(rng, rng.uniform(1.5, 5) if ambient else rng.uniform(0.5, 3.2)),
                        rng.integers(2**31),
                        log_uniform(rng, 0.3, 1) if ambient else log_uniform(rng, 0.8, 4),
                    ),
                )
                for _ in range(rng.integers(1, 4) if ambient else 1)
            )
        signals /= signals[0].std() + 1e-9
        if rng.random() < 0.2:
            edge = rng.uniform(0.1, 0.9) * self.n / RATE
            quiet = self.between(*((-1, edge) if rng.random() < 0.6 else (edge, 99)))
            signals *= _gain(-rng.uniform(5, 50) * quiet)
        elif rng.random() < 0.3:
            signals *= _gain(rng.uniform(1, 4) * wander(rng, self.n, rng.uniform(0.5, 3)))
        return signals

    def background(self) -> np.ndarray:
        rng = self.rng
        hiss = rng.standard_normal((self.n_channels, self.n), np.float32)
        if self.clean:
            hiss = fft.irfft(fft.rfft(hiss) * self.tone(2, rng.uniform(0, 20)))
            return hiss / hiss.std() * _gain(-rng.uniform(35, 100))
        snr = rng.triangular(-9, 0, 18) if rng.random() < 0.85 else rng.uniform(12, 35)
        choice = rng.random()
        if choice < 0.08:
            return hiss * _gain(-snr - 4) + self.noise(True) * _gain(-snr - rng.uniform(6, 30))
        noise = self.noise(ambient=choice < self.ambient_share)
        if rng.random() < 0.4:
            noise += self.noise(rng.random() < 0.6) * _gain(-rng.uniform(0, 25))
        return (noise + hiss * _gain(-rng.uniform(15, 85))) * _gain(-snr)

    def record(self, signals: np.ndarray) -> np.ndarray:
        """What cheap microphones do. The last row, the target, fares as microphone 1 does."""
        rng, count = self.rng, self.n_channels
        like = [*range(count), 0]
        tones = np.ones((count, 1), np.complex64)
        if rng.random() < 0.6:
            spread = rng.uniform(0, 2 if rng.random() < 0.85 else 5)
            tones = np.stack([self.tone(spread) * _gain(rng.normal(0, spread)) for _ in tones])
            tones /= tones[0].mean()
        if rng.random() < 0.2:
            edge = rng.choice([3400, 3800, 3800, 5200, 6500, 7500, 7500])
            tones = tones * ((edge + 150 - self.frequencies) / 300).clip(0, 1).astype(np.float32)
        signals = fft.irfft(fft.rfft(signals) * tones[like])
        if rng.random() < 0.12:
            steps = rng.normal(0, 3, count) * (rng.random(count) < 0.5)
            steps += rng.uniform(-25, 12) * (rng.random() < 0.6)
            later = self.between(rng.uniform(0.2, 0.8) * self.n / RATE, 99)
            signals *= 1 + (_gain(steps)[like, None] - 1) * later
        if rng.random() < 0.04:
            limit = np.quantile(abs(signals[0, ::7]), rng.uniform(0.97, 0.9995))
            signals[:-1] = signals[:-1].clip(-limit, limit)
        if count > 1 and rng.random() < (0.3 if self.clean else 0.015):
            signals[1:-1] = signals[0]
        elif count > 1 and rng.random() < 0.04:  # A faulty microphone is left out, or stood in for.
            start = rng.uniform(-1, 1) * self.n / RATE
            bad = self.between(start, start + rng.uniform(0.5, 2) * self.n / RATE)
            signals[rng.integers(1, count)] *= 1 - bad
            signals[1] += (rng.random() < 0.4) * bad * (signals[0] - signals[1])
        return signals


def make_scene(rng: np.random.Generator, shelves: dict[str, Shelf], short: bool) -> Scene:
    alone = rng.random() < _NO_TALKER_SHARE
    stage = _Stage(rng, shelves, (min(_SAMPLES) if alone else _draw(rng, _SAMPLES)) // (1 + short))
    if alone:
        stage.clean, stage.ambient_share = False, 0.15
    signals = np.zeros((stage.n_channels + 1, stage.n)) if alone else stage.talkers()
    signals[:-1] += stage.background()
    signals = stage.record(signals.astype(np.float32))
    return Scene(signals[:-1].T, signals[-1])
