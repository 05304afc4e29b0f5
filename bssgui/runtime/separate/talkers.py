"""Separating the window's source into talkers that can be seen and heard."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from bssgui.audio.files import read_audio
from bssgui.core.errors import InputError
from bssgui.core.separate.options import SeparationOptions
from bssgui.core.separate.scoring import sdr_gains
from bssgui.runtime.inputs.decode_cache import DecodeCache
from bssgui.runtime.inputs.microphones import Microphones
from bssgui.runtime.inputs.shared_pass import Chunks
from bssgui.runtime.jobs.threads import Activity, Worker
from bssgui.runtime.separate.api import SeparationJob, batch_limit_seconds, write_tracks
from bssgui.runtime.separate.cast import default_name
from bssgui.runtime.separate.diary import Diary
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.tiles import Tile, WaveformPainter

_WIDTH = 0.9  # Of the way to one loudspeaker alone.
_CLEARLY_APART = 0.15  # In the sine of the direction, before two talkers change sides.
_TILE_SECONDS = 3
_RUN_UP_SECONDS = 0.096
_LONGEST_SCORED_SECONDS = 300
_LONGEST_BATCH_SECONDS = 600  # A batch holds all its audio in memory.

Score = tuple[int, float, float] | None


def mix(tracks: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Stereo from the rows of `Talkers`."""
    return np.einsum("tk,sk->ts", tracks[:, 1:], gains)


class Talkers(ABC):
    """Separates a session for the window. Rows are the input and then the tracks."""

    failed: bool
    online: bool
    scores: Sequence[Score] = ()
    diary: Diary
    lag = 0.0
    """Seconds by which the diary trails the session's present."""

    def __init__(self, request: SeparationOptions, microphones: Microphones) -> None:
        self.request = request
        self.n_tracks = request.n_tracks(len(microphones.candidates))
        self.occupied: Sequence[bool] = [False] * self.n_tracks
        """Which tracks hold a talker so far."""
        self.names = list(map(default_name, range(self.n_tracks)))
        self.revision = 0
        self._from_the_left = list(range(self.n_tracks))
        self.listen([True] * self.n_tracks)

    def listen(self, audible: Sequence[bool], degrees: np.ndarray | None = None) -> None:
        """Several talkers are heard from left to right as on the map, a lone one in the middle."""
        order = self._from_the_left
        heard = [k for k in order if audible[k]]
        if degrees is not None:
            across = np.sin(np.radians(degrees))
            for left, right in combinations(range(len(heard)), 2):
                if across[heard[left]] > across[heard[right]] + _CLEARLY_APART:
                    heard[left], heard[right] = heard[right], heard[left]
            seats = iter(heard)
            order[:] = [next(seats) if audible[k] else k for k in order]
        places = np.zeros(self.n_tracks)
        places[heard] = np.linspace(-_WIDTH, _WIDTH, len(heard)) * (len(heard) > 1)
        self.audible = audible
        self.gains = np.sqrt([1 - places, 1 + places], dtype=np.float32) * audible

    @property
    def activity(self) -> Activity | None:
        return None

    @property
    def is_over(self) -> bool:
        """Cancelled or failed, and of no more use."""
        return self.failed

    @property
    def complete(self) -> bool:
        """Whether it can be saved."""
        return False

    @abstractmethod
    def tiles(self, row: int, start: float, end: float) -> list[Tile]: ...

    @abstractmethod
    def stop(self) -> None: ...

    def save(self, path: Path, progress: Callable[[float], None]) -> list[str]:
        """Write one channel per talker. Call it once they are `complete`."""
        raise NotImplementedError


class FileTalkers(Worker, Talkers):
    """Long recordings are separated online."""

    def __init__(self, session: FileSession, request: SeparationOptions) -> None:
        Worker.__init__(self, session.notices)
        Talkers.__init__(self, request, session.microphones)
        self._session = session
        self._progress = 0.0
        self._channels = session.microphones.channels
        limit = batch_limit_seconds(session.rate, len(self._channels))
        self.online = request.online or session.duration > min(limit, _LONGEST_BATCH_SECONDS)
        self.diary = Diary(session.rate, self.n_tracks)
        self._decoded = DecodeCache(self._separated(), session.rate, self.n_tracks + 1)
        self._tiles: dict[int, list[Tile]] = {}
        self._in_view = range(0)
        self._order: list[int] = []
        self.start()

    @property
    def activity(self) -> Activity | None:
        is_busy = self._progress < 1 and not self.is_over
        return Activity("Separating", self._progress, self.stop) if is_busy else None

    @property
    def is_over(self) -> bool:
        return self.stopping.is_set() or self.failed

    @property
    def complete(self) -> bool:
        return self._progress == 1 and not self.is_over

    def tiles(self, row: int, start: float, end: float) -> list[Tile]:
        in_view = range(max(int(start // _TILE_SECONDS), 0), int(end // _TILE_SECONDS) + 2)
        if in_view != self._in_view:
            self._in_view = in_view
            self.nudge()
        found = (self._tiles.get(index) for index in in_view)
        return [tiles[row] for tiles in found if tiles]

    def sound(self, name: str, start: float, seconds: float) -> tuple[np.ndarray, int] | None:
        """Until the talkers are there, the input plays."""
        rate = self._decoded.rate
        tracks = self._decoded.read(round(start * rate), round((start + seconds) * rate))
        if not len(tracks):
            return self._session.input_sound(start, seconds)
        return tracks[:, 0] if name == "input" else mix(tracks, self.gains), rate

    def save(self, path: Path, progress: Callable[[float], None]) -> list[str]:
        decoded = self._decoded

        def seconds() -> Chunks:
            for start in range(0, decoded.n_samples, decoded.rate):
                yield decoded.read(start, start + decoded.rate)[:, 1:]
                if self.is_over:
                    raise InputError(f"{path} was not saved: the talkers changed meanwhile.")
                progress(start / decoded.n_samples)

        return write_tracks(path, decoded.rate, seconds(), self._order)

    def work(self) -> None:
        try:
            while not self.stopping.is_set():
                if self._draw_one() or not self._decoded.decode_towards(1 << 62):
                    continue
                if self._progress < 1:
                    self.scores = self._score()
                    self._progress = 1.0
                    self.revision += 1
                else:
                    self.rest()
        finally:
            self._decoded.close()

    def _report(self, fraction: float) -> None:
        written = self._decoded.n_samples / self._decoded.rate / self._session.duration
        self._progress = min(max(fraction, written), 0.99)
        self.check_stop()

    def _separated(self) -> Chunks:
        session, options = self._session, replace(self.request, online=self.online)
        job = SeparationJob(session.recording, options, session.microphones, self._report, True)
        self.diary.begin(0, session.microphones.positions)
        for heard, tracks in self.diary.through(job.tracks()):
            self.occupied = job.stage.occupied
            self.revision += 1
            yield np.column_stack([heard[:, 0], tracks])
        self._order = job.stage.order
        session.tell_once(*job.messages())

    def _draw_one(self) -> bool:
        decoded, in_view = self._decoded, self._in_view
        size = _TILE_SECONDS * decoded.rate
        for index in in_view:
            stop = (index + 1) * size
            if index not in self._tiles and (decoded.complete or stop <= decoded.n_samples):
                first = max(index * size - round(_RUN_UP_SECONDS * decoded.rate), 0)
                painter = WaveformPainter(decoded.rate, self.n_tracks + 1, first / decoded.rate)
                painter.push(decoded.read(first, index * size - decoded.rate // 50))
                tiles = painter.push(decoded.read(max(index * size - decoded.rate // 50, 0), stop))
                near = range(in_view.start - 10, in_view.stop + 10)
                self._tiles = {i: each for i, each in self._tiles.items() if i in near}
                self._tiles[index] = tiles
                self.revision += 1
                return True
        return False

    def _score(self) -> Sequence[Score]:
        talkers, decoded = self._session.recording.talkers, self._decoded
        if not talkers or decoded.n_samples > _LONGEST_SCORED_SECONDS * decoded.rate:
            return ()
        tracks = decoded.read(0, decoded.n_samples)
        heard = [read_audio(each)[0] if isinstance(each, Path) else each for each in talkers]
        references = np.column_stack([each[: len(tracks), self._channels[0]] for each in heard])
        return sdr_gains(tracks[:, 1:], references, tracks[:, 0])
