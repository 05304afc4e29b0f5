"""Voices and noises that training never heard, through the measured responses of a real room."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pystoi import stoi
from scipy.signal import fftconvolve

from benchmarks.wide_scenes import CENTRE, RATE, recorded_material
from bssgui.audio.files import read_audio
from bssgui.audio.resampling import resample
from bssgui.core.metrics import si_sdr
from bssgui.scenes.layout import Layout, around, line_array
from bssgui.scenes.room import compute_responses
from training.split import MUSIC, is_held_out

SECONDS, LEAD_SECONDS = 12, 2
EARLY_SAMPLES = RATE // 20
_MACHINES = "machine", "engine", "vacuum", "chainsaw", "helicopter"


@dataclass(frozen=True, eq=False)
class Trial:
    """A mixture, and the talker's direct sound and first 50 ms at microphone 1."""

    kind: str
    mixture: np.ndarray
    noise: np.ndarray
    early: np.ndarray

    def scores(self, output: np.ndarray) -> tuple[float, float]:
        """SI-SDR and STOI."""
        return si_sdr(output, self.early), stoi(self.early, output, RATE)


def ringtone(rng: np.random.Generator, n_samples: int) -> np.ndarray:
    """A short tune on a marimba-like sound, played again and again."""
    time = np.arange(RATE // 6) / RATE
    notes = [
        sum(np.sin(2 * np.pi * n * pitch * time) * np.exp(-9 * n * time) / n for n in (1, 2, 4))
        for pitch in 523 * 2 ** (rng.choice([0, 2, 4, 7, 9, 12, 16], 9) / 12)
    ]
    return np.resize(np.concatenate([*notes, np.zeros(RATE // 2)]), n_samples)


def mix(
    kind: str,
    voice: np.ndarray,
    noise: np.ndarray,
    responses: list[np.ndarray],
    snr_db: float,
    lead_seconds: float = LEAD_SECONDS,
) -> Trial:
    """`responses` are the talker's and then each loudspeaker's, `(n_samples, n_channels)`."""
    n_samples, lead = SECONDS * RATE, round(lead_seconds * RATE)
    voice = np.pad(np.resize(voice, n_samples - lead), (lead, 0))
    own, *others = responses
    speech = fftconvolve(voice[:, None], own, axes=0)[:n_samples]
    early = fftconvolve(voice, own[: np.argmax(abs(own[:, 0])) + EARLY_SAMPLES, 0])[:n_samples]
    heard = sum(
        fftconvolve(np.resize(np.roll(noise, -3 * RATE * k), n_samples + RATE)[:, None], h, axes=0)
        for k, h in enumerate(others)
    )[RATE : RATE + n_samples]
    heard *= speech[lead:, 0].std() / heard[:, 0].std() * 10 ** (-snr_db / 20)
    scale = 0.5 / abs(speech + heard).max()
    return Trial(kind, *((scale * x).astype(np.float32) for x in (speech + heard, heard, early)))


class HeldOut:
    """The test recordings' voices and noises, and the corpus's held-out files and responses."""

    def __init__(self, recordings: Path, corpus: Path) -> None:
        def read(paths: list[Path]) -> list[np.ndarray]:
            return [resample(*read_audio([path]), RATE)[:, 0] for path in paths]

        material = recorded_material(recordings)
        speakers, noises = (
            [path for path in sorted((corpus / folder).glob("*.opus")) if is_held_out(path)]
            for folder in ("speech", "noise")
        )
        self.voices = [*material.voices.values(), *read(speakers[:: len(speakers) // 7][:7])]
        self.noises = list(material.noises.values())
        self.music = read([path for path in noises if MUSIC.search(path.stem)])
        self.machines = read([x for x in noises if any(word in x.stem for word in _MACHINES)][::2])
        self._responses = corpus / "responses"

    def measured(self, rng: np.random.Generator, count: int, n_channels: int) -> list[np.ndarray]:
        """From different directions in one state of the room."""
        state = rng.choice(["000", "050", "100", "RB"])
        paths = sorted(self._responses.glob(f"r3vival-abs{state}-???-[12]*.flac"))
        return [read_audio([x])[0][:, :n_channels] for x in rng.choice(paths, count, replace=False)]

    def loudspeaker(self, n_channels: int, n_trials: int = 12) -> Iterator[Trial]:
        """Music, a ringtone or hiss from one loudspeaker at 0 dB, in the measured room."""
        for index in range(n_trials):
            rng, kind = (
                np.random.default_rng(index),
                ("music", "ringtone", "music", "hiss")[index % 4],
            )
            noise = {
                "music": self.music[index // 2 % len(self.music)],
                "ringtone": ringtone(rng, 16 * RATE),
                "hiss": rng.normal(size=16 * RATE),
            }[kind]
            voice = self.voices[index % len(self.voices)]
            yield mix(kind, voice, noise, self.measured(rng, 2, n_channels), 0)

    def ambient(self, n_channels: int, n_trials: int = 8) -> Iterator[Trial]:
        """Recorded noise from six loudspeakers at 0 to 15 dB, in the measured room."""
        for index in range(n_trials):
            responses = self.measured(np.random.default_rng(100 + index), 7, n_channels)
            voice, noise = self.voices[-index], self.noises[index % len(self.noises)]
            yield mix("ambient", voice, noise, responses, (5, 10, 0, 15, 5)[index % 5])

    def drowned(self, n_trials: int = 8) -> Iterator[Trial]:
        """A machine or music at −7.5 dB, two microphones 8 cm apart, simulated RT60 0.3 s."""
        for index in range(n_trials):
            rng = np.random.default_rng(200 + index)
            angles = rng.choice([-1, 1]) * np.array([rng.uniform(-50, 0), rng.uniform(30, 70)])
            layout = Layout(
                microphones=line_array(CENTRE, 2, 0.08),
                talkers=(),
                duration=SECONDS,
                rt60=0.3,
                noise_sources=tuple(around(CENTRE, angle, 1.2) for angle in angles),
            )
            responses = [each.T for each in compute_responses(layout).loudspeakers]
            kind, sounds = ("machine", self.machines) if index % 2 else ("music", self.music)
            voice = self.voices[index % len(self.voices)]
            yield mix(kind, voice, sounds[index // 2 % len(sounds)], responses, -7.5)
