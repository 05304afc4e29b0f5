"""Where each track's talker stands, when they speak, and where sound comes from.

A track's cross-spectrum with the microphones holds that talker's phases alone, since the others
average out of it. The bins that count are those where the track is loudest, above its steady noise
and rising: an onset reaches the array directly, before its echoes. Angles are `core.direction`'s.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bssgui.core.direction import SPEED_OF_SOUND, candidate_angles, line_axis
from bssgui.core.separate.framing import framing_of
from bssgui.core.stft import Analyser, Framing

GLOW_DEGREES = np.arange(-180.0, 180.0, 4)
"""The directions of `Steps.glow`."""

# `python -m benchmarks.bearings --fit` varies these.
FRAME_SECONDS = 0.032
BAND_HZ = (250, 7000)
ELEVATIONS = (0, 25, 40, 55, 70)
OVER_THE_FLOOR = 32.0
"""How many times the quietest recent power a bin needs to count."""
ONSET = 2.0
"""How many times its earlier power a bin needs to count as rising."""
MEMORY_STEPS = 10.0
"""For how many steps of speech a live direction is remembered."""
LEAK = 0.015
"""A track with less than this share of the loudest one's recent speech only holds its leak."""
AUDIBLE = 1.0
"""The least speech, as a share of the track's steady noise."""
LATELY, USUAL_STEPS = 0.6, 20.0
"""How much of a track's last directions stays after a step, and how long its usual ones last."""
SPEAKING_THERE, BETTER_CLAIM = 0.2, 2.0
"""How much of late a talker must have spoken from a direction, and how much more usually."""

_FRAMES_PER_STEP = 4
_FLOOR_RISE = 1.05  # In each step: 3 dB a second.
_LOUDEST_FALL = 0.7  # In each step: slower than a room's echo.
_PEAK_FALL, _UNDER_THE_PEAK = 0.998, 1e-3
_SHARPNESS = 12
_LAG_SECONDS, _FEWEST_LAGS = 16e-6, 64
_TINY = np.float32(1e-30)


@dataclass(frozen=True)
class Steps:
    """Consecutive steps of `Bearings.step_seconds`, along the first axis."""

    power: np.ndarray
    """`(n, n_tracks)`: each track's speech, and 0 while its talker is quiet."""
    degrees: np.ndarray
    """`(n, n_tracks)`: NaN until a track has spoken, and without geometry."""
    glow: np.ndarray
    """`(n, len(GLOW_DEGREES))`: the power of new sound from each direction."""


class _Compass:
    """Steered response power: how well each plane wave explains the phases between microphones."""

    def __init__(self, positions: np.ndarray, frequencies: np.ndarray) -> None:
        self._first, self._second = np.array(list(combinations(range(len(positions)), 2))).T
        baselines = (positions[self._first] - positions[self._second]) / SPEED_OF_SOUND
        longest = max(np.linalg.norm(baselines, axis=1).max(), _LAG_SECONDS)
        reach = max(round(longest / _LAG_SECONDS), _FEWEST_LAGS)
        lags = np.linspace(-longest, longest, 2 * reach + 1)
        waves = np.exp(2j * np.pi * lags[:, None] * frequencies).astype(np.complex64)
        self._waves = waves.view(np.float32)
        # To a line array, a raised talker is just one nearer to broadside.
        slants = np.cos(np.radians(ELEVATIONS if line_axis(positions) is None else [0]))

        def lag_numbers(degrees: np.ndarray) -> np.ndarray:
            towards = np.stack([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
            leads = (baselines @ towards)[:, None] * slants[:, None]
            starts = len(lags) * np.arange(len(baselines))[:, None, None]
            return starts + np.rint((leads / longest + 1) * reach).astype(int)

        self._angles = candidate_angles(positions)
        self._fine, self._coarse = lag_numbers(self._angles), lag_numbers(GLOW_DEGREES)

    def _response(self, phases: np.ndarray, lag_numbers: np.ndarray) -> np.ndarray:
        """`(n, n_microphones, n_bins)` to `(n, n_angles)`, each at its best elevation."""
        pairs = np.multiply(phases[:, self._first], phases[:, self._second].conj(), order="C")
        # Not `@`: BLAS would wake threads that then spin and compete with the audio.
        correlations = np.einsum("npf,lf->pln", pairs.view(np.float32), self._waves)
        by_lag = correlations.reshape(len(self._first) * len(self._waves), len(phases))
        return by_lag[lag_numbers].sum(axis=0).max(axis=0).T

    def degrees(self, phases: np.ndarray) -> np.ndarray:
        response = self._response(phases, self._fine)
        best = response == response.max(axis=1, keepdims=True)
        # Neighbouring angles may share their lags, so take the middle of the best.
        middle = np.einsum("na,a->n", best, np.exp(1j * np.radians(self._angles)))
        return np.where(best.all(axis=1), np.nan, np.angle(middle, deg=True))

    def lobes(self, phases: np.ndarray) -> np.ndarray:
        """A narrow lobe of height 1 about the best direction, however small the array."""
        response = self._response(phases, self._coarse)
        response -= response.min(axis=1, keepdims=True)
        return (response / (response.max(axis=1, keepdims=True) + _TINY)) ** _SHARPNESS


class _Evidence:
    """Turns samples into what each step says of each track."""

    def __init__(self, rate: int, n_microphones: int, n_tracks: int) -> None:
        size = framing_of(rate, seconds=FRAME_SECONDS).n_fft
        framing = Framing(rate, size, size // 2, size)
        self.step_seconds = _FRAMES_PER_STEP * framing.frame_seconds
        self._band = slice(*np.searchsorted(framing.frequencies, BAND_HZ))
        self.frequencies = framing.frequencies[self._band]
        self._analyser = Analyser(framing, n_microphones + n_tracks)
        self._n_microphones = n_microphones
        shape = n_tracks, len(self.frequencies)
        self._waiting = np.zeros((0, n_microphones + n_tracks, shape[1]), np.complex64)
        self._earlier = np.zeros((2, *shape), np.float32)
        self._floor = np.full(shape, np.inf, np.float32)
        self._loudest = self._peak = 0.0

    def push(self, microphones: np.ndarray, tracks: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each step and track: its speech power, its rising power, and its cross-spectra."""
        frames = self._analyser.push(np.hstack([microphones, tracks]))[..., self._band]
        frames = np.concatenate([self._waiting, frames])
        frames, self._waiting = np.split(frames, [len(frames) - len(frames) % _FRAMES_PER_STEP])
        steps = frames.reshape(-1, _FRAMES_PER_STEP, *frames.shape[1:])
        sizes = np.abs(steps)
        heard, spoken = np.split(steps * (1 / (sizes + _TINY)), [self._n_microphones], axis=2)
        power = sizes[:, :, self._n_microphones :] ** 2
        floors = self._floors(power.mean(axis=1))
        is_loudest = power == power.max(axis=2, keepdims=True)
        speech = (power - OVER_THE_FLOOR * floors[:, None]).clip(0) * is_loudest
        rising = np.minimum(speech, (power - ONSET * self._before(power)).clip(0))
        cross = np.einsum("stmf,stnf->snmf", heard, spoken.conj() * (rising / (power + _TINY)))
        speech_power = self._spoken(speech.mean(axis=1).sum(axis=2), floors.sum(axis=2))
        return speech_power, rising.mean(axis=1).sum(axis=2), cross

    def _before(self, power: np.ndarray) -> np.ndarray:
        """The greater of each bin's two last powers."""
        frames = np.concatenate([self._earlier, power.reshape(-1, *power.shape[2:])])
        self._earlier = frames[-2:]
        return np.maximum(frames[:-2], frames[1:-1]).reshape(power.shape)

    def _floors(self, power: np.ndarray) -> np.ndarray:
        """The steady noise in each bin: it follows the power down at once, and up slowly."""
        power[power < _TINY] = np.inf  # After digital silence, start again from what is heard.
        for step in power:
            risen = np.where(np.isinf(step), step, self._floor * _FLOOR_RISE)
            self._floor = np.minimum(step, risen, out=step)
        return np.where(np.isinf(power), 0, power)

    def _spoken(self, speech: np.ndarray, noise: np.ndarray) -> np.ndarray:
        least = []
        for loudest in speech.max(axis=1).tolist():
            self._loudest = max(loudest, _LOUDEST_FALL * self._loudest)
            self._peak = max(loudest, _PEAK_FALL * self._peak)
            least.append(max(LEAK * self._loudest, _UNDER_THE_PEAK * self._peak))
        return speech * (speech > np.maximum(AUDIBLE * noise, np.array(least)[:, None]))


class _Leaks:
    """Finds a track that carries, for a moment, the voice of another track's talker."""

    def __init__(self, n_tracks: int) -> None:
        self._lately, self._usually = np.zeros((2, n_tracks, len(GLOW_DEGREES)), np.float32)

    def find(self, lobes: np.ndarray, speaks: np.ndarray) -> np.ndarray:
        """Its sound comes from where the other usually is, and the other is speaking there."""
        self._lately = LATELY * self._lately + lobes * speaks[:, None]
        peaks = self._lately.argmax(axis=1)
        claims = (self._usually * (self._lately > SPEAKING_THERE))[:, peaks]
        own = self._usually[np.arange(len(peaks)), peaks]
        is_leak = claims.max(axis=0) > BETTER_CLAIM * own + 1
        is_own = speaks & ~is_leak
        self._usually[is_own] = (1 - 1 / USUAL_STEPS) * self._usually[is_own] + lobes[is_own]
        return is_leak


class Bearings:
    """Follows separated tracks as they arrive, in chunks of any size, and never looks ahead.

    Without `positions`, `(n_microphones, 2)` in metres, it only tells who speaks.
    """

    def __init__(self, rate: int, n_tracks: int, positions: np.ndarray | None) -> None:
        self._n_microphones = 0 if positions is None else len(positions)
        self._evidence = _Evidence(rate, self._n_microphones, n_tracks)
        self.step_seconds = self._evidence.step_seconds
        frequencies = self._evidence.frequencies
        self._compass = None if positions is None else _Compass(positions, frequencies)
        self._memory = np.zeros((n_tracks, self._n_microphones, len(frequencies)), np.complex64)
        self._degrees = np.full(n_tracks, np.nan)
        self._leaks = _Leaks(n_tracks)

    def push(self, microphones: np.ndarray, tracks: np.ndarray) -> Steps:
        """Take aligned `(n, n_microphones)` and `(n, n_tracks)`. A silent microphone is ignored."""
        power, rising, cross = self._evidence.push(microphones[:, : self._n_microphones], tracks)
        degrees = np.full(power.shape, np.nan, np.float32)
        glow = np.zeros((len(power), len(GLOW_DEGREES)), np.float32)
        if self._compass is None or not len(power):
            return Steps(power, degrees, glow)
        is_new, lobes = rising > 0, np.zeros((*power.shape, len(GLOW_DEGREES)), np.float32)
        lobes[is_new] = self._compass.lobes(cross[is_new])
        glow = np.einsum("sna,sn->sa", lobes, rising)
        for step, lobe in zip(power, lobes, strict=True):
            step[self._leaks.find(lobe, step > 0)] = 0
        speaks = power > 0
        remembered = np.empty_like(cross)
        for step, who in enumerate(speaks):
            self._memory[who] = (1 - 1 / MEMORY_STEPS) * self._memory[who] + cross[step, who]
            remembered[step] = self._memory
        degrees[speaks] = self._compass.degrees(remembered[speaks])
        for step in degrees:
            self._degrees = step[:] = np.where(np.isnan(step), self._degrees, step)
        return Steps(power, degrees, glow)


class Directions:
    """One direction for each track, from all that was pushed."""

    def __init__(self, rate: int, n_tracks: int, positions: np.ndarray) -> None:
        self._evidence = _Evidence(rate, len(positions), n_tracks)
        self._compass = _Compass(positions, self._evidence.frequencies)
        self._rate = rate
        shape = n_tracks, len(positions), len(self._evidence.frequencies)
        self._cross = np.zeros(shape, np.complex64)

    def push(self, microphones: np.ndarray, tracks: np.ndarray) -> None:
        for start in range(0, len(tracks), 2 * self._rate):  # Pieces that stay in the cache.
            part = slice(start, start + 2 * self._rate)
            self._cross += self._evidence.push(microphones[part], tracks[part])[2].sum(axis=0)

    @property
    def degrees(self) -> np.ndarray:
        """From −180° to 180°, and NaN for a track that was silent."""
        return self._compass.degrees(self._cross)


def track_directions(
    microphones: np.ndarray, tracks: np.ndarray, rate: int, positions: np.ndarray
) -> np.ndarray:
    """`Directions.degrees` of `(n, n_tracks)` tracks, aligned with `(n, n_microphones)` audio."""
    directions = Directions(rate, tracks.shape[1], positions)
    directions.push(microphones, tracks)
    return directions.degrees
