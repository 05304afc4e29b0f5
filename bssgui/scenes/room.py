"""Turns a layout into what its microphones hear, with each part known apart."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy import fft

from bssgui.core.errors import InputError
from bssgui.scenes import samples
from bssgui.scenes.layout import Layout, Point, Talker

SPEED_OF_SOUND = 343.0
EARLY_SECONDS = 0.05  # of single reflections after the direct sound; the rest is diffuse
FADE_SECONDS = 0.01
HISS_DB = -35  # the microphones' own noise, against the room's
LEVEL = 0.05  # RMS of microphone 1 in the turns, unless that could exceed PEAK
PEAK = 0.9


class Responses(NamedTuple):
    """Impulse responses, float32 `(n_sources, n_channels, n_taps)`."""

    talkers: np.ndarray
    """One for each place of each talker's route."""
    loudspeakers: np.ndarray


@dataclass(frozen=True, eq=False)
class Scene:
    """Every signal is float32 `(n_samples, n_channels)`, as the microphones hear it."""

    layout: Layout
    rate: int
    talkers: tuple[np.ndarray, ...]
    noise: np.ndarray

    @cached_property
    def speech(self) -> np.ndarray:
        return reduce(np.add, self.talkers) if self.talkers else np.zeros_like(self.noise)

    @cached_property
    def mixture(self) -> np.ndarray:
        return self.speech + self.noise

    @property
    def positions(self) -> np.ndarray:
        """The microphones' `(x, y)` in metres from the middle of the array."""
        return np.subtract(self.layout.microphones, self.layout.centre)[:, :2]


def simulate(
    layout: Layout,
    voices: Mapping[str, np.ndarray] | None = None,
    noise: np.ndarray | None = None,
    rate: int = samples.SAMPLE_RATE,
    responses: Responses | None = None,
) -> Scene:
    """Plays dry signals in the room. The same arguments always give the same scene.

    `voices` (by `Talker.voice`) and `noise` are mono, at `rate`, and of any level and length;
    the sample data stand in for those not given. `responses` from `compute_responses` can be
    reused for as long as the room, the positions and the rate stay the same.
    """
    layout.check_size(rate)
    responses = responses or compute_responses(layout, rate)
    n_places = [len(layout.route(talker)) for talker in layout.talkers]
    needed = sum(n_places), len(layout.loudspeakers), len(layout.microphones)
    if (len(responses.talkers), *responses.loudspeakers.shape[:2]) != needed:
        raise InputError("These room responses belong to another layout.")
    n_samples = round(layout.duration * rate)
    voices = voices or {}
    names = [talker.voice for talker in layout.talkers]
    talkers: list[np.ndarray] = []
    in_turn = np.full(n_samples, not layout.talkers)
    routes = np.split(responses.talkers, np.cumsum(n_places, dtype=int))[:-1]
    for talker, route in zip(layout.talkers, routes, strict=True):
        name = talker.voice
        voice = voices[name] if name in voices else samples.load_voice(name, rate)
        voice = _dry(voice, f"The voice {name!r}")
        # Talkers who share a voice start at different places in it, or they would be one source.
        earlier = names[: len(talkers)].count(name)
        voice = np.roll(voice, -(len(voice) * earlier // names.count(name)))
        talkers.append(_talk(talker, voice, route, n_samples, rate))
        for turn in talker.turns:
            in_turn[_span(turn, rate)] = True

    rng = np.random.default_rng(layout.seed)
    background = rng.random((n_samples, len(layout.microphones)), np.float32)
    background -= 0.5
    if layout.loudspeakers:
        noise = _dry(
            samples.load_noise(rate, layout.sound) if noise is None else noise, "The noise"
        )
        played = _play_noise(noise, responses.loudspeakers, n_samples, rate, rng)
        background *= 10 ** (HISS_DB / 20) * _rms(played[:, 0]) / _rms(background[:, 0])
        background += played
    if talkers:
        speech_level = _rms(reduce(np.add, (image[:, 0] for image in talkers))[in_turn])
        background *= 10 ** (-layout.snr_db / 20) * speech_level / _rms(background[in_turn, 0])

    parts = [*talkers, background]
    # The parts' summed peaks bound the mixture, and any choice of them that is played alone.
    peak = float(sum(max(part.max(), -part.min()) for part in parts))
    level = _rms(reduce(np.add, (part[:, 0] for part in parts))[in_turn])
    gain = min(LEVEL / level, PEAK / peak)
    for part in parts:
        part *= gain
    return Scene(layout, rate, tuple(talkers), background)


def compute_responses(layout: Layout, rate: int = samples.SAMPLE_RATE) -> Responses:
    """Image sources from pyroomacoustics for the early sound, then a diffuse, decaying tail.

    Image sources alone decay more slowly than asked for, and their number grows with RT60³.
    """
    import pyroomacoustics as pra

    places = [place for talker in layout.talkers for place in layout.route(talker)]
    sources = places + list(layout.loudspeakers)
    microphones, size = np.array(layout.microphones), np.array(layout.size)
    if not sources:
        return Responses(*np.zeros((2, 0, len(microphones), 1), np.float32))
    flights = np.linalg.norm(np.array(sources)[:, None] - microphones, axis=2) / SPEED_OF_SOUND
    early = min(EARLY_SECONDS, layout.rt60 / 4)
    decay = np.log(1e6) / max(layout.rt60, 1e-3)  # of the energy, per second
    free_path = 2 / np.sum(1 / size)
    reach = SPEED_OF_SOUND * (flights.max() + early + FADE_SECONDS)
    room = pra.ShoeBox(
        size,
        fs=rate,
        materials=pra.Material(float(-np.expm1(-decay * free_path / SPEED_OF_SOUND))),  # Eyring
        max_order=int(reach * np.linalg.norm(1 / size)) + 2 if layout.rt60 else 0,
    )
    room.add_microphone_array(microphones.T)
    for source in sources:
        room.add_source(source)
    room.compute_rir()

    latency = pra.constants.get("frac_delay_length") // 2
    n_taps = round((flights.max() + layout.rt60 + FADE_SECONDS) * rate) + 2 * latency
    time = (np.arange(n_taps) - latency) / rate
    # Image sources arrive at 4πc³t²/V a second, each with the energy exp(−decay·t)/(ct)².
    envelope = np.sqrt(4 * np.pi * SPEED_OF_SOUND / size.prod() / rate * np.exp(-decay * abs(time)))
    tails = envelope * _diffuse_noise(sources, microphones, n_taps, rate)
    taps = np.zeros(tails.shape, np.float32)
    for source, channel in np.ndindex(flights.shape):
        images = room.rir[channel][source][:n_taps]
        taps[source, channel, : len(images)] = images
    if layout.rt60:
        after = time - flights.max(axis=1)[:, None, None] - early
        blend = np.pi / 2 * np.clip(after / FADE_SECONDS, 0, 1)
        taps[:] = np.cos(blend) * taps + np.sin(blend) * tails
    talkers, loudspeakers = np.split(taps, [len(places)])
    loudspeakers[: layout.ring] /= np.sqrt(layout.ring)
    return Responses(talkers, loudspeakers)


def _diffuse_noise(
    sources: list[Point], microphones: np.ndarray, n_taps: int, rate: int
) -> np.ndarray:
    """White noise for each source, with the sin(kd)/kd coherence of sound from all directions."""
    n_fft = fft.next_fast_len(n_taps, real=True)
    distances = np.linalg.norm(microphones[:, None] - microphones, axis=2)
    frequencies = fft.rfftfreq(n_fft, 1 / rate)[:, None, None]
    powers, axes = np.linalg.eigh(np.sinc(2 * frequencies * distances / SPEED_OF_SOUND))
    # The symmetric root is the same whatever signs the eigenvectors come with.
    root = axes * np.sqrt(powers.clip(0))[:, None] @ axes.swapaxes(1, 2)
    # Seeded by position in millimetres: like a real room's, the tail belongs to the place.
    seeds = np.round(np.multiply(sources, 1000)).astype(int)
    white = [np.random.default_rng(seed).normal(size=(n_fft, len(microphones))) for seed in seeds]
    return fft.irfft((root @ fft.rfft(white, axis=1).transpose(1, 2, 0)).T, n_fft)[..., :n_taps]


def _talk(
    talker: Talker, voice: np.ndarray, route: np.ndarray, n_samples: int, rate: int
) -> np.ndarray:
    spans = [_span(turn, rate) for turn in talker.turns]
    lengths = [span.stop - span.start for span in spans]
    spoken = np.resize(voice, sum(lengths))
    if not np.ptp(spoken):
        raise InputError(f"The voice {talker.voice!r} is silent for the whole of its turns.")
    spoken *= 10 ** (talker.gain_db / 20) / _rms(spoken)
    image = np.zeros((n_samples, route.shape[1]), np.float32)
    for span, words in zip(spans, np.split(spoken, np.cumsum(lengths)[:-1]), strict=True):
        fade = np.linspace(0, 1, min(round(FADE_SECONDS * rate), len(words) // 4))
        words[: len(fade)] *= fade
        words[::-1][: len(fade)] *= fade
        for start, piece, response in _along(route, talker, words, span.start, rate):
            n_fft = fft.next_fast_len(len(piece) + response.shape[1], real=True)
            heard = _convolve(piece, response, n_fft)[: n_samples - start]
            image[start : start + len(heard)] += heard
    return image


def _along(
    route: np.ndarray, talker: Talker, words: np.ndarray, start: int, rate: int
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The first sample, the words and the response of each place. Each fades into the next."""
    if len(route) == 1:
        yield start, words, route[0]
        return
    walking = talker.walking or (talker.turns[0][0], talker.turns[-1][1])
    place = np.interp((start + np.arange(len(words))) / rate, walking, (0, len(route) - 1))
    for number, response in enumerate(route):
        first, stop = np.searchsorted(place, (number - 1 + 1e-9, number + 1))
        if first < stop:
            shares = (1 - np.abs(place[first:stop] - number)).astype(np.float32)
            yield start + int(first), shares * words[first:stop], response


def _play_noise(
    noise: np.ndarray, responses: np.ndarray, n_samples: int, rate: int, rng: np.random.Generator
) -> np.ndarray:
    """All loudspeakers play one loop, at least half a second apart, which makes them incoherent.

    Their delayed responses then add up to one long filter, so 36 cost no more than one.
    """
    n_sources, n_channels, n_taps = responses.shape
    length = fft.next_fast_len(max(n_samples, n_sources * rate, n_taps), real=True)
    if n_sources > 1 and len(noise) < length:
        noise = _lengthen(noise, length, rate, rng)
    # Uneven gaps, since even ones would be heard as a beat.
    gap = rate // 2
    delays = np.sort(rng.integers(length - n_sources * gap, size=n_sources))
    delays += gap * np.arange(n_sources)
    combined = np.zeros((n_channels, length), np.float32)
    for delay, response in zip(rng.permutation(delays - delays[0]), responses, strict=True):
        combined[:, (delay + np.arange(n_taps)) % length] += response
    return _convolve(np.resize(noise, length), combined, length)[:n_samples]


def _lengthen(noise: np.ndarray, length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Cross-fades random pieces. Mere repeats would put some loudspeakers in step."""
    hop = min(rate // 2, len(noise) // 4)
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    starts = rng.integers(len(noise), size=(length // hop + 2, 1))
    pieces = np.tile(noise, 2)[starts + np.arange(2 * hop)] * window
    pieces *= rng.choice([-1, 1], size=starts.shape)
    return (pieces[:-1, hop:] + pieces[1:, :hop]).ravel()[:length]


def _convolve(signal: np.ndarray, response: np.ndarray, n_fft: int) -> np.ndarray:
    """Circular convolution, as `(n_fft, n_channels)`."""
    spectra = fft.rfft(response, n_fft)
    spectra *= fft.rfft(signal, n_fft)
    return fft.irfft(spectra, n_fft, overwrite_x=True).T


def _dry(signal: np.ndarray, name: str) -> np.ndarray:
    signal = np.asarray(signal, np.float32).squeeze()
    if signal.ndim != 1 or len(signal) < 100:
        raise InputError(f"{name} must be one channel of at least 100 samples.")
    if not np.isfinite(signal).all():
        raise InputError(f"{name} has samples that are not finite.")
    if not np.ptp(signal):
        raise InputError(f"{name} is silent.")
    return (signal - signal.mean()) / np.ptp(signal)


def _span(turn: tuple[float, float], rate: int) -> slice:
    return slice(round(turn[0] * rate), round(turn[1] * rate))


def _rms(signal: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(signal)))) or 1e-12
