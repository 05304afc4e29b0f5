"""Talkers as real boards and rooms give them: in hiss, in echo, uncounted and arriving late.

Voices, noises and rooms are all ones that nothing was fitted to.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyroomacoustics
from scipy.signal import fftconvolve

from benchmarks.loudspeakers import EARLY_SAMPLES, HeldOut
from benchmarks.wide_pairs import RATE, Party
from bssgui.audio.files import read_audio

BOARD = 0.032 * np.array([[-1, 0, 0], [0, -1, 0], [1, 0, 0], [0, 1, 0]])
_ARRAYS = (
    BOARD,
    BOARD,
    np.array([[-0.029, 0, 0], [0.029, 0, 0]]),
    0.0463 * np.array([[np.cos(x), np.sin(x), 0] for x in np.arange(6) * np.pi / 3]),
)


class Parties:
    def __init__(self, recordings: Path, corpus: Path) -> None:
        self._held_out = HeldOut(recordings, corpus)
        self._responses = corpus / "responses"

    def _party(
        self,
        rng: np.random.Generator,
        responses: list[np.ndarray],
        turns: list[tuple[float, float]],
        snr_db: float,
        hiss: bool = True,
        early: bool = False,
    ) -> Party:
        """Responses are `(n_samples, n_channels)`. With `early`, talkers lack their late echo."""
        n_samples, voices = round(max(end for _, end in turns) * RATE), self._held_out.voices
        images, wanted = [], []
        for response, voice, turn in zip(
            responses, rng.permutation(len(voices)), turns, strict=False
        ):
            start, end = (round(seconds * RATE) for seconds in turn)
            words = np.resize(np.roll(voices[voice], rng.integers(len(voices[voice]))), end - start)
            words = np.pad(words, (start, n_samples - end))
            image = fftconvolve(words[:, None], response, axes=0)[:n_samples]
            gain = 10 ** (rng.uniform(-2, 2) / 20) / image[start:end, 0].std()
            length = np.argmax(abs(response[:, 0])) + EARLY_SAMPLES if early else len(response)
            images.append(gain * image)
            wanted.append(gain * fftconvolve(words, response[:length, 0])[:n_samples])
        speech = sum(images)
        noise = rng.normal(size=speech.shape)
        if not hiss:
            clip = self._held_out.noises[rng.integers(len(self._held_out.noises))]
            around = self._held_out.measured(rng, 6, speech.shape[1])
            noise = sum(
                fftconvolve(np.resize(np.roll(clip, -3 * RATE * k), n_samples)[:, None], h, axes=0)
                for k, h in enumerate(around)
            )[:n_samples]
        mixture = speech + noise * speech[:, 0].std() / noise[:, 0].std() * 10 ** (-snr_db / 20)
        scale = 0.5 / abs(mixture).max()
        return Party("", np.float32(scale * mixture), np.float32(scale * np.transpose(wanted)))

    def _measured(self, rng: np.random.Generator, count: int, n_channels: int) -> list[np.ndarray]:
        """At least 60° apart in the measured room, and for a pair not mirror images."""
        state = rng.choice(["000", "050", "100", "RB"])
        paths = sorted(self._responses.glob(f"r3vival-abs{state}-???-[12]*.flac"))
        while True:
            chosen = rng.choice(paths, count, replace=False)
            angles = np.radians([int(path.stem.split("-")[2]) for path in chosen])
            ways = np.cos(angles) + 1j * np.sin(angles) * (n_channels > 2)
            if (abs(ways[:, None] - ways) + np.eye(count)).min() > 0.8:
                return [read_audio([path])[0][:, :n_channels] for path in chosen]

    def in_hiss(self, n_scenes: int = 12, array: np.ndarray = BOARD) -> Iterator[Party]:
        """Two talkers 45° apart above a small board, for 5 s at 5 to 15 dB SNR."""
        for index in range(n_scenes):
            rng = np.random.default_rng([1, index])
            first = rng.uniform(0, 360) if len(array) > 2 else rng.uniform(40, 95)
            responses = simulated_responses(
                rng, array, first + np.array([0, 45]), rng.uniform(20, 50)
            )
            yield self._party(rng, responses, [(0, 5)] * 2, (5, 10, 15)[index % 3])

    def in_echo(self, n_channels: int, n_scenes: int = 8, snr_db: float = 40) -> Iterator[Party]:
        """Two talkers for 12 s in the measured room, against their first 50 ms."""
        for index in range(n_scenes):
            rng = np.random.default_rng([2, index])
            responses = self._measured(rng, 2, n_channels)
            yield self._party(rng, responses, [(0, 12)] * 2, snr_db, early=True)

    def newcomers(
        self, n_channels: int, moves: bool, n_scenes: int = 8
    ) -> Iterator[tuple[Party, float]]:
        """The first talker never stops. Also when the second begins, or begins from a new seat."""
        for index in range(n_scenes):
            rng = np.random.default_rng([4, index])
            angles = rng.permutation(rng.uniform(30, 50) + rng.uniform(40, 55) * np.arange(3))
            responses = simulated_responses(rng, BOARD[:: 4 // n_channels], angles, 10)
            turns = [(0, 15), (8, 15), (0, 7)][: 2 + moves]
            party = self._party(rng, responses[: 2 + moves], turns, 30)
            talkers = np.column_stack([party.talkers[:, 0], party.talkers[:, 1:].sum(axis=1)])
            levels = abs(party.talkers[:, 1])
            yield Party("", party.mixture, talkers), np.argmax(levels > levels.max() / 10) / RATE

    def uncounted(self, n_scenes: int = 64) -> Iterator[Party]:
        """1 to 4 talkers for 6 or 10 s, at once or in overlapping turns, at 5 to 35 dB SNR."""
        for index in range(n_scenes):
            rng = np.random.default_rng([3, index])
            array = _ARRAYS[index // 4 % len(_ARRAYS)]
            count, is_measured = index % min(len(array), 4) + 1, index // 16 % 2 == 1
            if is_measured:
                responses = self._measured(rng, count, len(array))
            else:
                step = rng.uniform(45, 80)
                first = rng.uniform(0, 360) if len(array) > 2 else rng.uniform(20, 160 - step)
                angles = first + step * np.arange(count)
                responses = simulated_responses(rng, array, angles, rng.uniform(0, 35))
            seconds, share = rng.choice([6, 10]), rng.choice([1, 0.5])
            starts = np.linspace(0, 1 - share, count) * seconds
            turns = [(start, start + share * seconds) for start in starts]
            yield self._party(rng, responses, turns, rng.uniform(5, 35), hiss=not is_measured)


def simulated_responses(
    rng: np.random.Generator, array: np.ndarray, degrees: np.ndarray, rise: float
) -> list[np.ndarray]:
    """pyroomacoustics' image sources, which no constant was fitted to."""
    size = rng.uniform([5, 5, 2.8], [8, 7, 3.3])
    centre = np.array([*(size[:2] / 2 + rng.uniform(-0.4, 0.4, 2)), 0.9])
    absorption, order = pyroomacoustics.inverse_sabine(rng.uniform(0.2, 0.45), size)
    material = pyroomacoustics.Material(absorption)
    room = pyroomacoustics.ShoeBox(size, RATE, materials=material, max_order=min(order, 30))
    room.add_microphone_array((centre + array).T)
    distance, up = rng.uniform(0.5, 2), np.radians(rise)
    for angle in np.radians(degrees):
        way = np.array([np.cos(angle) * np.cos(up), np.sin(angle) * np.cos(up), np.sin(up)])
        room.add_source(centre + distance * way)
    room.compute_rir()
    return [
        np.column_stack([np.pad(h, (0, RATE))[:RATE] for h in each])
        for each in zip(*room.rir, strict=True)
    ]
