"""Scenes for judging enhancement: recorded ones, random rooms and stress cases, all at 16 kHz."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pystoi import stoi
from scipy.signal import fftconvolve, lfilter

from bssgui.audio.files import read_audio
from bssgui.core.enhance.records import Block
from bssgui.core.metrics import si_sdr
from bssgui.runtime.enhance.api import Enhanced, enhance
from bssgui.scenes import samples
from bssgui.scenes.layout import Layout, Talker, around, circular_array, line_array
from bssgui.scenes.room import compute_responses, simulate

RATE = 16000
CHECK_SEEDS = range(100, 124)
# Microphone spacing in metres, and where the two talkers stand in degrees.
RECORDED = {
    "street2": (0.04, (-40, 30)),
    "restaurant2": (0.058, (15, -50)),
    "crowd4": (0.04, (-30, 45)),
    "dishes4": (0.03, (55, -5)),
}
CENTRE = (3.0, 2.4, 1.3)


@dataclass(frozen=True, eq=False)
class Case:
    """Speech and noise, each `(n_samples, n_channels)`, and the turns in seconds."""

    name: str
    speech: np.ndarray
    noise: np.ndarray
    turns: tuple[tuple[float, float], ...]

    @cached_property
    def mixture(self) -> np.ndarray:
        return self.speech + self.noise

    def joined_turns(self, audio: np.ndarray) -> np.ndarray:
        return np.concatenate([audio[round(a * RATE) : round(b * RATE)] for a, b in self.turns])

    def at_snr(self, snr_db: float) -> "Case":
        speech, noise = (self.joined_turns(part[:, 0]).std() for part in (self.speech, self.noise))
        return replace(self, noise=self.noise * np.float32(speech / noise * 10 ** (-snr_db / 20)))

    def enhance(self, **options) -> Enhanced:
        """With the speech and noise known apart, so that the blocks carry true NRR."""
        return enhance(self.mixture, RATE, speech=self.speech, noise=self.noise, **options)

    def si_sdr_gain(self, output: np.ndarray) -> float:
        """In dB over microphone 1, on the turns joined."""
        speech, before, after = map(
            self.joined_turns, (self.speech[:, 0], self.mixture[:, 0], output)
        )
        return si_sdr(after, speech) - si_sdr(before, speech)

    def gains(self, output: np.ndarray) -> tuple[float, float]:
        """The gain in SI-SDR and in STOI."""
        return self.si_sdr_gain(output), self._stoi(output) - self._input_stoi

    def _stoi(self, audio: np.ndarray) -> float:
        return stoi(self.joined_turns(self.speech[:, 0]), self.joined_turns(audio), RATE)

    @cached_property
    def _input_stoi(self) -> float:
        return self._stoi(self.mixture[:, 0])

    def turn_at(self, seconds: float) -> int | None:
        return next((i for i, (a, b) in enumerate(self.turns) if a <= seconds < b), None)

    def first_second_nrr(self, blocks: list[Block]) -> list[float | None]:
        """The NRR of the one-second block with which each turn starts."""
        return [blocks[round(start)].nrr for start, _ in self.turns]

    def labels_right(self, blocks: list[Block]) -> list[bool]:
        """For each block but the one after a turn, which holds its echo."""
        return [
            block.voiced == (self.turn_at(second) is not None)
            for second, block in enumerate(blocks)
            if all(second != end for _, end in self.turns)
        ]

    def direction_errors(self, blocks: list[Block], angles: tuple[float, ...]) -> list[float]:
        """In degrees, given where the talker of each turn stands."""
        return [
            abs(block.direction - angles[turn])
            for second, block in enumerate(blocks)
            if block.direction is not None and (turn := self.turn_at(second)) is not None
        ]


def estimate_errors(blocks: list[Block]) -> list[float]:
    """How far the estimated NRR lies from the true one, in dB."""
    return [
        abs(block.nrr_estimate - block.nrr)
        for block in blocks
        if block.nrr is not None and block.nrr_estimate is not None
    ]


@dataclass(frozen=True)
class Material:
    """Dry mono signals by name."""

    voices: dict[str, np.ndarray]
    noises: dict[str, np.ndarray]


def clatter(seconds: int = 60) -> np.ndarray:
    """Knocks of every loudness, which ring at a few high pitches, over a faint hiss."""
    rng = np.random.default_rng(1)
    time = np.arange(RATE // 4) / RATE
    signal = lfilter([0.1], [1, -0.9], rng.normal(size=seconds * RATE))
    for start in rng.integers(len(signal) - len(time), size=seconds):
        click = rng.normal(size=len(time)) * np.exp(-time / 0.008)
        ringing = np.sin(2 * np.pi * rng.uniform(1000, 7500, (3, 1)) * time).sum(axis=0)
        knock = click + 0.4 * ringing * np.exp(-time / rng.uniform(0.01, 0.08))
        signal[start : start + len(time)] += rng.lognormal(0.3, 0.8) * knock
    return signal


def synthetic_material() -> Material:
    """The sample voices and station noise, with pink noise, clatter and those voices babbling."""
    voices = {name: samples.load_voice(name) for name in samples.VOICES}
    white = np.fft.rfft(np.random.default_rng(0).normal(size=60 * RATE))
    pink = np.fft.irfft(white / np.sqrt(np.fft.rfftfreq(60 * RATE, 1 / RATE).clip(30)))
    babble = sum(np.resize(voice, 40 * RATE) / voice.std() for voice in voices.values())
    noises = {"station": samples.load_noise(), "pink": pink, "babble": babble, "clatter": clatter()}
    return Material(voices, noises)


def recorded_material(recordings: Path) -> Material:
    """The real voices and noises."""

    def read_all(folder: str) -> dict[str, np.ndarray]:
        paths = sorted((recordings / folder).glob("*.flac"))
        return {path.stem: read_audio([path])[0][:, 0] for path in paths}

    return Material(read_all("speech"), read_all("noise"))


def all_material(recordings: Path | None) -> Material:
    synthetic = synthetic_material()
    real = recorded_material(recordings) if recordings else Material({}, {})
    return Material(real.voices | synthetic.voices, real.noises | synthetic.noises)


def recorded_scene(recordings: Path, name: str) -> Case:
    speech, noise = (
        read_audio([recordings / "scenes" / f"{name}-{part}.flac"])[0]
        for part in ("speech", "noise")
    )
    return Case(name, speech, noise, ((9, 21), (30, 42)))


def random_scene(material: Material, seed: int) -> Case:
    """Two talkers in turn. The seed draws the room, array, places, voices and kind of noise."""
    rng = np.random.default_rng(seed)
    noise_name = list(material.noises)[seed % len(material.noises)]
    count = (2, 4, 2, 3, 2, 4, 2, 6, 2, 4, 8)[seed % 11]
    snr = (0, 5, -5, 10, 3, 20)[seed % 6]
    size = rng.uniform((5, 4.6, 2.6), (9, 7, 3.4))
    centre = (size[0] / 2, size[1] / 2, 1.3)
    circle = count > 2 and rng.random() < 0.5
    spacing = rng.uniform(0.025, 0.12 if count == 2 else 0.06)
    first = rng.uniform(-60, 60)
    angles = first, (first + rng.uniform(95, 145)) % 120 - 60
    turns = (4, 13), (17, 26)
    names = rng.choice(list(material.voices), 2, replace=False)
    ring = int(rng.choice([36, 24, 12, 12 if noise_name == "babble" else 3]))
    layout = Layout(
        microphones=(circular_array if circle else line_array)(centre, count, spacing),
        talkers=tuple(
            Talker(around(centre, angle, rng.uniform(0.6, 1.4)), name, (turn,), rng.uniform(-2, 2))
            for angle, name, turn in zip(angles, names, turns, strict=True)
        ),
        duration=26,
        size=tuple(size),
        rt60=rng.uniform(0.15, 0.6),
        ring=ring,
        snr_db=snr,
        seed=seed,
    )
    voices = {name: np.roll(material.voices[name], -rng.integers(25 * RATE)) for name in names}
    scene = simulate(layout, voices, material.noises[noise_name])
    shape = "circle" if circle else "line"
    name = f"{noise_name} from {ring}, {shape} of {count}, RT60 {layout.rt60:.2f} s, {snr} dB"
    return Case(name, scene.speech, scene.noise, turns)


def plain_scene(
    voice: np.ndarray,
    noise: np.ndarray,
    n_channels: int = 2,
    turns: tuple[tuple[float, float], ...] = ((4, 16),),
    angles: tuple[float, ...] = (-35, 40),
) -> Case:
    """A 4 cm line array at 5 dB SNR, with each turn spoken 1 m away from the next of `angles`."""
    layout = Layout(
        microphones=line_array(CENTRE, n_channels, 0.04),
        talkers=tuple(
            Talker(around(CENTRE, angle, 1), str(index), (turn,))
            for index, (turn, angle) in enumerate(zip(turns, angles, strict=False))
        ),
        duration=turns[-1][1],
        rt60=0.3,
        ring=24,
        snr_db=5,
    )
    voices = {str(index): np.roll(voice, -index * len(voice) // 2) for index in range(len(turns))}
    scene = simulate(layout, voices, noise)
    return Case("plain", scene.speech, scene.noise, turns)


def without_pauses(voice: np.ndarray) -> np.ndarray:
    """Drops every 20 ms that is 20 dB or more below the voice's level."""
    pieces = voice[: len(voice) // 320 * 320].reshape(-1, 320)
    return pieces[pieces.std(axis=1) > voice.std() / 10].ravel()


def walking(case: Case, voice: np.ndarray, n_steps: int = 48) -> Case:
    """Replaces a plain scene's talker with one who goes from −60° to 60° and back."""
    ((start, end),) = case.turns
    dry = np.zeros(len(case.speech))
    dry[round(start * RATE) :] = voice[: round((end - start) * RATE)]
    step = np.interp(np.arange(len(dry)) / RATE, [start, (start + end) / 2, end], [0, n_steps, 0])
    speech = np.zeros_like(case.speech)
    for index, angle in enumerate(np.linspace(-60, 60, n_steps + 1)):
        layout = Layout(
            microphones=line_array(CENTRE, case.speech.shape[1], 0.04),
            talkers=(),
            duration=end,
            rt60=0.3,
            noise_sources=(around(CENTRE, angle, 1),),
        )
        (response,) = compute_responses(layout).loudspeakers
        here = dry * (1 - abs(step - index)).clip(0)
        speech += fftconvolve(here[:, None], response.T, axes=0)[: len(dry)]
    return replace(case, speech=speech * (case.speech.std() / speech.std())).at_snr(5)


def stress_cases(voice: np.ndarray, noise: np.ndarray, n_channels: int = 2) -> Iterator[Case]:
    """One plain scene, then the ways in which real use departs from it."""
    plain = plain_scene(voice, noise, n_channels)
    yield plain
    first_word = np.argmax(abs(voice) > 2 * voice.std())
    at_once = plain_scene(voice[first_word:], noise, n_channels, ((0, 12),))
    breathless = plain_scene(without_pauses(voice), noise, n_channels, ((0, 16),))
    walk = walking(plain, voice)
    for name, case in {
        "speech from the first sample": at_once,
        "no pause, from the first sample": breathless,
        "walking": walk,
    }.items():
        yield replace(case, name=name)
        for snr in 20, 40:
            yield replace(case.at_snr(snr), name=f"{name}, {snr} dB SNR")
    for snr in 20, 30, 40:
        yield replace(plain.at_snr(snr), name=f"{snr} dB SNR")

    time = np.arange(len(plain.noise))[:, None] / RATE
    for when, at in ("before", 3), ("in", 7):
        for way, quiet in ("up", time < at), ("down", time >= at):
            stepped = plain.noise * np.where(quiet, 10 ** (-15 / 20), 1).astype(np.float32)
            yield replace(plain, name=f"noise steps {way} 15 dB {when} the turn", noise=stepped)

    speech, background = (
        np.insert(part, [8 * RATE] * (120 * RATE), 0, axis=0)
        for part in (plain.speech, plain.noise)
    )
    yield Case("2 min of digital silence in the turn", speech, background, ((4, 8), (128, 136)))
    for level in -70, 0:
        gain = np.float32(10 ** (level / 20) / abs(plain.mixture).max())
        yield Case(f"peaks at {level} dBFS", gain * plain.speech, gain * plain.noise, plain.turns)
