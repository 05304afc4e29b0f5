"""Who spoke when and from where, kept for the room map, its strip and their export."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from bssgui.audio.labels import Label, Span
from bssgui.core.separate.bearings import GLOW_DEGREES, Bearings, Steps
from bssgui.runtime.separate.cast import Cue

TRAIL_SECONDS = 8.0
_PIECE_SECONDS = 3
_LONGEST_PAUSE_SECONDS = 0.6  # Within one turn.
_FEWEST_STEPS = 3  # Of speech in a turn. A knock has fewer.
_STEPS_TO_BE_KNOWN = 12
_ALONE_STEPS, _ALONE_FALL = 16, 0.9995
_RANGE_DB, _PEAK_FALL, _GLOW_GAIN = 36, 0.999, 1.6
_SPOT_SECONDS, _GLOW_SECONDS, _SMOOTHING_STEPS = 0.25, 0.45, 9


class Moment(NamedTuple):
    """What the map shows. It changes smoothly with time."""

    levels: np.ndarray
    """How loudly each track speaks, from 0 to 1."""
    trails: np.ndarray
    """`(n, n_tracks)` degrees for the last `TRAIL_SECONDS`, ending now. NaN is unknown."""
    glow: np.ndarray
    """From 0 to 1, for each of `GLOW_DEGREES`."""


class _Turn(NamedTuple):
    start: float
    end: float
    n_steps: int


class Diary:
    """Keeps every turn, and the map's last `seconds`. One thread writes while others read."""

    def __init__(self, rate: int, n_tracks: int, seconds: float = inf) -> None:
        self.positions: np.ndarray | None = None
        self._rate, self._n_tracks, self._seconds = rate, n_tracks, seconds
        fields = [("power", "f4", n_tracks), ("level", "f4", n_tracks), ("degrees", "f4", n_tracks)]
        kind = np.dtype([("start", "f8"), *fields, ("glow", "u1", len(GLOW_DEGREES))], align=True)
        self._room = np.zeros(0, kind)
        self._steps = self._room[:0]
        self._turns: list[list[_Turn]] = [[] for _ in range(n_tracks)]
        self._peak = 1e-30
        self.begin(0.0, None)

    def begin(self, start: float, positions: np.ndarray | None) -> None:
        """From `start` seconds on, the tracks are a new separator's and may hold other people."""
        self._began = start
        self._alone, self._best = [0.0] * self._n_tracks, [0.0] * self._n_tracks
        self._n_spoken = [0] * self._n_tracks
        self._first_degrees = np.full(self._n_tracks, np.nan)
        self.cues: list[Cue | None] = [None] * self._n_tracks
        """For each track that has spoken enough. Only `begin` makes a new list."""
        self.place(start, positions)

    def place(self, start: float, positions: np.ndarray | None) -> None:
        """From `start` seconds on, the microphones stand here."""
        self._bearings = Bearings(self._rate, self._n_tracks, positions)
        self.positions, self.step_seconds = positions, self._bearings.step_seconds
        self._origin, self._n_steps = start, 0

    def push(self, microphones: np.ndarray, tracks: np.ndarray) -> None:
        steps = self._bearings.push(microphones, tracks)
        if count := len(steps.power):
            starts = self._origin + self.step_seconds * (self._n_steps + np.arange(count))
            self._n_steps += count
            for step in zip(
                *(a.tolist() for a in (starts, steps.power, steps.degrees)), strict=True
            ):
                self._note(*step)
            self._keep(starts, steps)

    def through(self, chunks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Take a stage's microphones and tracks side by side, and pass them on apart."""
        size = _PIECE_SECONDS * self._rate
        for chunk in chunks:
            for start in range(0, len(chunk), size):  # A batch comes all at once.
                heard, tracks = np.split(chunk[start : start + size], [-self._n_tracks], axis=1)
                self.push(heard, tracks)
                yield heard, tracks

    def _note(self, start: float, powers: list[float], degrees: list[float]) -> None:
        end, total = start + self.step_seconds, sum(powers) or 1
        for k, (power, turns) in enumerate(zip(powers, self._turns, strict=True)):
            self._alone[k] += (power / total - self._alone[k]) / _ALONE_STEPS
            self._best[k] *= _ALONE_FALL
            if not power:
                continue
            if turns and start - turns[-1].end < _LONGEST_PAUSE_SECONDS:
                turns[-1] = _Turn(turns[-1].start, end, turns[-1].n_steps + 1)
            else:
                turns.append(_Turn(start, end, 1))
            self._n_spoken[k] += 1
            if self._n_spoken[k] >= _STEPS_TO_BE_KNOWN:
                cue = self.cues[k]
                if cue is None:
                    self._first_degrees[k] = degrees[k]
                is_best = self._alone[k] > self._best[k]
                self._best[k] = max(self._alone[k], self._best[k])
                seconds = cue.seconds if cue and not is_best else round(end, 2)
                self.cues[k] = Cue(seconds, None if isnan(degrees[k]) else round(degrees[k]))

    def _keep(self, starts: np.ndarray, steps: Steps) -> None:
        """Readers hold a view of the filled steps, and those are never written again."""
        kept, count = self._steps, len(starts)
        if len(kept) + count > len(self._room):
            kept = kept[bisect_left(kept["start"], starts[0] - self._seconds) :]
            self._room = np.zeros(2 * (len(kept) + count), kept.dtype)
            self._room[: len(kept)] = kept
        new = self._room[len(kept) : len(kept) + count]
        peaks = steps.power.max(axis=1, keepdims=True).astype(float)
        for peak in peaks:
            self._peak = peak[0] = max(peak[0], _PEAK_FALL * self._peak)

        def loudness(power: np.ndarray) -> np.ndarray:
            decibels = 10 * np.log10(power / peaks + 1e-9)
            return (1 + decibels / _RANGE_DB).clip(0, 1) * (peaks > 1e-30)

        brightest = steps.glow.max(axis=1, keepdims=True)
        new["start"], new["power"], new["degrees"] = starts, steps.power, steps.degrees
        new["level"] = loudness(steps.power)
        new["glow"] = 255 * loudness(brightest) * steps.glow / (brightest + 1e-30)
        self._steps = self._room[: len(kept) + count]

    def _between(self, start: float, end: float) -> np.ndarray:
        steps = self._steps
        return steps[bisect_left(steps["start"], start) : bisect_left(steps["start"], end)]

    def moment(self, seconds: float) -> Moment:
        steps = self._between(seconds - TRAIL_SECONDS, seconds)
        recent = steps[-round(5 * _GLOW_SECONDS / self.step_seconds) :]
        ages = (seconds - recent["start"])[:, None]
        risen = np.minimum(ages / self.step_seconds, 1)

        def lingering(values: np.ndarray, lifetime: float) -> np.ndarray:
            return (values * (risen * np.exp(-ages / lifetime))).max(axis=0, initial=0)

        levels = lingering(recent["level"], _SPOT_SECONDS) / np.exp(
            -self.step_seconds / _SPOT_SECONDS
        )
        glow = (lingering(recent["glow"], _GLOW_SECONDS) * (_GLOW_GAIN / 255)).clip(0, 1)
        return Moment(levels, self._trails(steps, risen[-1, 0] if len(recent) else 1), glow)

    def _trails(self, steps: np.ndarray, risen: float) -> np.ndarray:
        """Whoever has not spoken yet waits where they will first be heard."""
        degrees = steps["degrees"] if len(steps) else self._first_degrees[None]
        points = np.exp(1j * np.radians(np.where(np.isnan(degrees), self._first_degrees, degrees)))
        is_known = ~np.isnan(points)
        sums = np.cumsum(np.where(is_known, points, 0), axis=0)
        sums[_SMOOTHING_STEPS:] -= sums[:-_SMOOTHING_STEPS].copy()
        sums[-1] = risen * sums[-1] + (1 - risen) * sums[max(len(sums) - 2, 0)]
        return np.where(is_known & (sums != 0), np.angle(sums, deg=True), np.nan)

    def shares(self, seconds: float) -> np.ndarray | None:
        """Each track's share of the speech just before a `Cue`'s time, if that is known."""
        start = max(seconds - _ALONE_STEPS * self.step_seconds, self._began)
        power = self._between(start, seconds)["power"]
        if not len(power := power[power.any(axis=1)]):
            return None
        return (power / power.sum(axis=1, keepdims=True)).mean(axis=0)

    def turns(self, track: int, start: float = 0, end: float = inf) -> list[Span]:
        turns = self._turns[track]
        first = bisect_left(turns, start, key=lambda turn: turn.end)
        last = bisect_left(turns, end, key=lambda turn: turn.start)
        return [turn[:2] for turn in turns[first:last] if turn.n_steps >= _FEWEST_STEPS]

    def labels(self, names: Sequence[str]) -> list[Label]:
        return [
            Label(start, end, names[track])
            for track in range(self._n_tracks)
            for start, end in self.turns(track)
        ]
