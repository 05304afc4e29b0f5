"""Random cocktail parties, with every part known."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from scipy import fft
from scipy.ndimage import uniform_filter
from scipy.signal import fftconvolve, istft, stft

from training import RATE
from training.corpus import VOICE_LIKE, without_hiss
from training.noises import clatter, log_uniform
from training.rooms import Room
from training.split import MUSIC, is_held_out

_BOARD = 0.032 * np.array([[-1, 0, 0], [0, -1, 0], [1, 0, 0], [0, 1, 0]])
_LEAST_APART_DEGREES = 22
_N_VOICES, _N_NOISES, _WALK_STOPS = 200, 250, 8


@dataclass(frozen=True, eq=False)
class Gathering:
    mixture: np.ndarray
    """`(n_samples, n_channels)`."""
    images: np.ndarray
    """Each talker's part of it, `(n_talkers, n_samples, n_channels)`."""
    noise: np.ndarray
    about: dict[str, float | str]

    @property
    def talkers(self) -> np.ndarray:
        """At microphone 1, `(n_samples, n_talkers)`."""
        return self.images[:, :, 0].T


@cache
def _sounds(corpus: Path, kind: str) -> list[np.ndarray]:
    paths = [each for each in (corpus / kind).glob("*.opus") if not is_held_out(each)]
    paths.sort(key=lambda path: zlib.crc32(path.name.encode()))
    if kind == "noise":
        paths = [x for x in paths if not (MUSIC.search(x.stem) or VOICE_LIKE.search(x.stem))]
    chosen = paths[: _N_VOICES if kind == "speech" else _N_NOISES]
    clips = [soundfile.read(each, 20 * RATE, dtype="float32")[0] for each in chosen]
    return [without_hiss(clip)[0] for clip in clips] if kind == "speech" else clips


def _excerpt(rng: np.random.Generator, clip: np.ndarray, n_samples: int) -> np.ndarray:
    return np.resize(np.roll(clip, rng.integers(len(clip))), n_samples)


def _places(rng: np.random.Generator, room: Room, count: int) -> list[np.ndarray]:
    """Far enough apart as the array hears them: a line cannot tell front from back."""
    centre = room.microphones.mean(axis=0)
    _, extents, axes = np.linalg.svd(room.microphones - centre)
    seen = axes[: len(extents)][extents > 0.2 * extents[0]]
    for attempt in range(2000):
        places = [room.place(rng, log_uniform(rng, 0.5, 2.5)) for _ in range(count)]
        ways = np.array([seen @ (each - centre) / np.linalg.norm(each - centre) for each in places])
        gaps = np.linalg.norm(ways[:, None] - ways, axis=-1) + np.eye(count)
        if gaps.min() > np.radians(_LEAST_APART_DEGREES) * (1 - attempt / 4000):
            break
    return places


def _background(
    rng: np.random.Generator, corpus: Path, room: Room, kind: str, n_samples: int
) -> np.ndarray:
    shape = len(room.microphones), n_samples
    hiss = rng.standard_normal(shape, np.float32)
    if kind == "hiss":
        return hiss
    clips = _sounds(corpus, "noise")
    if kind == "diffuse":
        clip = clips[rng.integers(len(clips))]
        # Many copies at once from all sides: their envelope, with a new phase at each microphone.
        heard = stft(sum(_excerpt(rng, clip, n_samples) for _ in range(4)), nperseg=512)[2]
        envelope = np.sqrt(uniform_filter(abs(heard) ** 2, (3, 7)).clip(0))
        sounds = istft(envelope * stft(hiss, nperseg=512)[2])[1][:, :n_samples]
        sound = fft.irfft(room.diffuse(fft.rfft(sounds)), n_samples)
    else:
        slope = (fft.rfftfreq(n_samples, 1 / RATE) + 150) ** -rng.uniform(0, 1.2)
        fan = fft.irfft(fft.rfft(hiss[0]) * slope, n_samples)
        if kind == "clatter":
            clip = clips[rng.integers(len(clips))] if rng.random() < 0.6 else clatter(rng, 12)
            fan = _excerpt(rng, clip, n_samples) + 1e-6 * hiss[0]
        response = room.response(room.place(rng, 2), rng.integers(1 << 30), 1)
        sound = fftconvolve(fan[None], response, axes=1)[:, :n_samples]
    return sound / sound.std() + log_uniform(rng, 0.02, 0.3) * rng.standard_normal(shape)


def _scattered(rng: np.random.Generator, response: np.ndarray, depth: float) -> np.ndarray:
    """A board, a case or a head bends sound, the more the higher it is, and by direction."""
    spectra = fft.rfft(response)
    knots = np.linspace(0, 1, rng.integers(4, 12))
    bends = depth * np.sqrt(knots) * (rng.normal(size=(len(response), len(knots), 2)) @ [1, 1j])
    places = np.linspace(0, 1, spectra.shape[1])
    return fft.irfft(spectra * np.exp([np.interp(places, knots, bend) for bend in bends]))


def _heard_from(
    rng: np.random.Generator,
    room: Room,
    place: np.ndarray,
    voice: np.ndarray,
    about: dict,
    may_walk: bool,
) -> np.ndarray:
    seed, directivity, walk = rng.integers(1 << 30), rng.uniform(1, 2.5), about["walk"] * may_walk
    way = (rng.normal(size=3) * [1, 1, 0] + 1e-9) if walk else np.ones(3)
    stops = np.linspace(0, 1, _WALK_STOPS if walk else 1)
    image = np.zeros((len(room.microphones), len(voice)), np.float32)
    for stop, share in zip(stops, np.eye(len(stops)), strict=True):
        there = (place + stop * walk * way / np.linalg.norm(way)).clip(0.2, room.size - 0.2)
        response = room.response(there, seed, directivity)
        response = _scattered(np.random.default_rng(seed), response, about["scatter"])
        part = np.float32(voice * np.interp(np.linspace(0, 1, len(voice)), stops, share))
        image += fftconvolve(part[None], np.float32(response), axes=1)[:, : len(voice)]
    return image


def gathering(corpus: Path, seed: tuple[int, ...], **fixed) -> Gathering:
    """`fixed` overrides what is drawn: the keys are those of `Gathering.about`."""
    rng = np.random.default_rng(seed)
    about = {
        "microphones": int(rng.choice([2, 2, 2, 3, 4, 4, 4, 4, 6, 8])),
        "seconds": rng.choice([4, 5, 6, 8, 12]),
        "rt60": log_uniform(rng, 0.12, 0.65),
        "noise": rng.choice(
            ["hiss", "hiss", "hiss", "diffuse", "diffuse", "fan", "clatter", "clatter"]
        ),
        "snr_db": rng.uniform(0, 20) if rng.random() < 0.5 else rng.uniform(15, 50),
        "scatter": rng.choice([0, 1]) * rng.uniform(0, 0.4),
        "walk": 0,  # Metres, for the first talker.
        "overlap": 1 if rng.random() < 0.6 else rng.uniform(0.35, 0.9),
    } | fixed
    about.setdefault("talkers", int(rng.integers(min(about["microphones"], 4))) + 1)
    room = Room.random(rng, about["microphones"], about["rt60"])
    if about["microphones"] == 4 and rng.random() < 0.5:
        room = replace(room, microphones=room.microphones.mean(axis=0) + _BOARD)
    n_samples, voices = int(about["seconds"] * RATE), _sounds(corpus, "speech")
    brightness = rng.choice([0, 0, 0, 0.5, 0.95])
    starts = rng.permutation(np.linspace(0, 1 - about["overlap"], about["talkers"]))
    images = []
    for place, start in zip(_places(rng, room, about["talkers"]), starts, strict=True):
        voice = _excerpt(rng, voices[rng.integers(len(voices))], int(about["overlap"] * n_samples))
        voice = np.pad(voice[1:] - brightness * voice[:-1], (int(start * n_samples), n_samples))
        image = _heard_from(rng, room, place, np.float32(voice[:n_samples]), about, not images)
        images.append(image / image[0].std() * 10 ** (rng.uniform(-4, 4) / 20))
    noise = _background(rng, corpus, room, about["noise"], n_samples)
    noise *= sum(images)[0].std() / noise[0].std() * 10 ** (-about["snr_db"] / 20)
    # No two microphones are quite alike.
    gains = 10 ** (rng.normal(0, rng.choice([0.1, 0.5, 1.5]), (len(noise), 1)) / 20)
    parts = np.float32(gains) * np.array([*images, noise], np.float32)
    parts *= 0.5 / abs(parts.sum(axis=0)).max()
    return Gathering(parts.sum(axis=0).T.copy(), parts[:-1].swapaxes(1, 2), parts[-1].T, about)
