"""Cocktail parties in random rooms: wider than the recorded pairs, and the same on every run."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bssgui.audio.files import read_audio
from bssgui.scenes.layout import Layout, Talker, around, line_array
from bssgui.scenes.room import simulate

RATE = 16000


@dataclass(frozen=True, eq=False)
class Party:
    name: str
    mixture: np.ndarray
    """`(n_samples, n_channels)`."""
    talkers: np.ndarray
    """Each talker at microphone 1, `(n_samples, n_sources)`."""


@dataclass(frozen=True)
class Kind:
    n_scenes: int
    microphones: int = 2
    talkers: int = 2
    seconds: float = 12
    snr_db: tuple[float, float] = (35, 60)
    overlap: float = 1
    """The share of the time for which each talker speaks."""
    sway: float = 0
    """How far each talker drifts to and fro, in metres."""


KINDS = {
    "2 talkers, 2 microphones": Kind(12),
    "in noise, 10-20 dB SNR": Kind(8, snr_db=(10, 20)),
    "4 s long": Kind(6, seconds=4),
    "taking turns": Kind(6, overlap=0.6),
    "swaying by 5 cm": Kind(6, sway=0.05),
    "2 talkers, 4 microphones": Kind(4, microphones=4, snr_db=(15, 50)),
    "2 talkers, 8 microphones": Kind(2, microphones=8, snr_db=(15, 50)),
    "3 talkers, 3 microphones": Kind(4, microphones=3, talkers=3),
    "3 talkers, 4 microphones": Kind(3, microphones=4, talkers=3),
    "4 talkers, 4 microphones": Kind(2, microphones=4, talkers=4),
}
# The methods' constants were chosen on the first seed, and the tables use the second.
TUNING, HELD_OUT = 0, 1


def recorded_pairs(recordings: Path) -> Iterator[Party]:
    for path in sorted((recordings / "pairs").glob("*-mix.flac")):
        name = path.name.removesuffix("-mix.flac")
        talkers = [read_audio(path.with_name(f"{name}-talker{n}.flac"))[0][:, 0] for n in (1, 2)]
        yield Party(name, read_audio(path)[0], np.column_stack(talkers))


def simulated_parties(recordings: Path, label: str, seed: int = HELD_OUT) -> Iterator[Party]:
    """The scenes of `KINDS[label]`, with recorded voices and noises."""
    voices = [read_audio(path)[0][:, 0] for path in sorted((recordings / "speech").glob("*.flac"))]
    noises = [read_audio(path)[0][:, 0] for path in sorted((recordings / "noise").glob("*.flac"))]
    for index in range(KINDS[label].n_scenes):
        rng = np.random.default_rng([seed, list(KINDS).index(label), index])
        yield _party(f"{label} {seed}.{index}", KINDS[label], voices, noises, rng)


def _party(
    name: str,
    kind: Kind,
    voices: list[np.ndarray],
    noises: list[np.ndarray],
    rng: np.random.Generator,
) -> Party:
    size = tuple(rng.uniform([4.5, 4.5, 2.5], [8, 7, 3.2]))
    centre = size[0] / 2 + rng.uniform(-0.3, 0.3), size[1] / 2 + rng.uniform(-0.3, 0.3), 1.3
    spacing = rng.choice([0.03, 0.05, 0.08, 0.15, 0.2] if kind.microphones == 2 else [0.03, 0.05])
    angles = np.zeros(kind.talkers)
    while np.diff(np.sort(angles)).min() < 30:
        angles = rng.uniform(-70, 70, kind.talkers)
    distances, gains = rng.uniform(0.8, 1.5, kind.talkers), rng.uniform(-3, 3, kind.talkers)
    starts = np.linspace(0, 1 - kind.overlap, kind.talkers) * kind.seconds
    turns = [(start, min(start + kind.overlap * kind.seconds, kind.seconds)) for start in starts]
    spoken = {
        str(n): np.roll(voices[voice], rng.integers(len(voices[voice])))
        for n, voice in enumerate(rng.permutation(len(voices))[: kind.talkers])
    }
    room = {
        "microphones": line_array(centre, kind.microphones, spacing),
        "duration": kind.seconds,
        "size": size,
        "rt60": rng.uniform(0.15, 0.5),
        "snr_db": rng.uniform(*kind.snr_db),
        "ring": 12,
        "ring_radius": 1.8,
    }
    noise = noises[rng.integers(len(noises))]

    def heard(shift: float) -> tuple[np.ndarray, np.ndarray]:
        places = [
            around(centre, angle + np.degrees(shift / distance), distance)
            for angle, distance in zip(angles, distances, strict=True)
        ]
        talkers = [Talker(places[n], str(n), (turns[n],), gains[n]) for n in range(kind.talkers)]
        scene = simulate(Layout(talkers=tuple(talkers), **room), spoken, noise, RATE)
        return np.array(scene.talkers), scene.noise

    images, background = heard(0)
    if kind.sway:  # A cross-fade between two places, whose late echoes are unrelated.
        time = np.arange(images.shape[1])[:, None] / RATE
        there = np.sin(np.pi * time / rng.uniform(4, 9, (kind.talkers, 1, 1))) ** 2
        images = ((1 - there) * images + there * heard(kind.sway)[0]).astype(np.float32)
    return Party(name, images.sum(axis=0) + background, images[:, :, 0].T)
