"""Separating the window's source into talkers that can be seen and heard."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bssgui.audio.files import read_audio
from bssgui.audio.writer import AudioWriter
from bssgui.core.errors import InputError
from bssgui.core.separate.options import SeparationOptions
from bssgui.core.separate.scoring import sdr_gains
from bssgui.runtime.inputs.decode_cache import DecodeCache
from bssgui.runtime.inputs.microphones import Microphones
from bssgui.runtime.inputs.shared_pass import Chunks
from bssgui.runtime.jobs.threads import Activity, Worker
from bssgui.runtime.separate.api import SeparationJob, batch_limit_seconds
from bssgui.runtime.separate.stage import SeparateStage
from bssgui.runtime.session.base import FADE_SECONDS, crossfade
from bssgui.runtime.session.consumers import Arrival, Processed
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.tiles import Strip, Tile, WaveformPainter

_WIDTH = 0.9  # Of the way to one loudspeaker alone.
_TILE_SECONDS = 3
_RUN_UP_SECONDS = 0.096
_LONGEST_SCORED_SECONDS = 300
_LONGEST_BATCH_SECONDS = 600  # A batch holds all its audio in memory.

Score = tuple[int, float, float] | None


def _mix(tracks: np.ndarray, audible: Sequence[bool]) -> np.ndarray:
    """Stereo: several talkers stand from left to right, and a lone one in the middle."""
    places = np.linspace(-1, 1, len(audible)) * (_WIDTH if sum(audible) > 1 else 0)
    gains = np.sqrt([1 - places, 1 + places], dtype=np.float32) * audible
    return np.einsum("tk,sk->ts", tracks[:, 1:], gains)


class Talkers(ABC):
    """Separates a session for the window. Rows are the input and then the talkers."""

    failed: bool
    online: bool
    worth_keeping = False
    """Whether to keep it while it is not looked at."""
    scores: Sequence[Score] = ()

    def __init__(self, request: SeparationOptions) -> None:
        self.request = request
        self.audible: Sequence[bool] = [True] * request.sources
        self.revision = 0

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

    worth_keeping = True

    def __init__(self, session: FileSession, request: SeparationOptions) -> None:
        Worker.__init__(self, session.notices)
        Talkers.__init__(self, request)
        self._session = session
        self._progress = 0.0
        self._channels = session.microphones.channels
        limit = batch_limit_seconds(session.rate, len(self._channels))
        self.online = request.online or session.duration > min(limit, _LONGEST_BATCH_SECONDS)
        self._decoded = DecodeCache(self._separated(), session.rate, request.sources + 1)
        self._tiles: dict[int, list[Tile]] = {}
        self._in_view = range(0)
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
        return tracks[:, 0] if name == "input" else _mix(tracks, self.audible), rate

    def save(self, path: Path, progress: Callable[[float], None]) -> list[str]:
        decoded = self._decoded
        with AudioWriter(path, decoded.rate, self.request.sources) as writer:
            for start in range(0, decoded.n_samples, decoded.rate):
                writer.write(decoded.read(start, start + decoded.rate)[:, 1:])
                if self.is_over:
                    raise InputError(f"{path} was not saved: the talkers changed meanwhile.")
                progress(start / decoded.n_samples)
        return writer.messages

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
        for chunk in job.tracks():
            yield np.delete(chunk, slice(1, len(self._channels)), axis=1)
        session.tell_once(*job.messages())

    def _draw_one(self) -> bool:
        decoded, in_view = self._decoded, self._in_view
        size = _TILE_SECONDS * decoded.rate
        for index in in_view:
            stop = (index + 1) * size
            if index not in self._tiles and (decoded.complete or stop <= decoded.n_samples):
                first = max(index * size - round(_RUN_UP_SECONDS * decoded.rate), 0)
                painter = WaveformPainter(
                    decoded.rate, self.request.sources + 1, first / decoded.rate
                )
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


class LiveTalkers(Talkers):
    """Separates and draws in `push`, on the capture thread. Overload stops the drawing."""

    online = True
    product = "talkers"

    def __init__(self, request: SeparationOptions) -> None:
        super().__init__(request)
        self.failed = False
        self.delay = 0.0
        self.n_outputs = request.sources
        self._strips = [Strip() for _ in range(request.sources + 1)]
        self._stage: SeparateStage | None = None
        self._microphones = Microphones(())
        self._painter: WaveformPainter | None = None
        self._until = 0.0
        self._heard = self.audible

    def tiles(self, row: int, start: float, end: float) -> list[Tile]:
        return self._strips[row].between(start, end)

    def stop(self) -> None:
        """There is no thread: it stops when it is no longer fed."""

    def replay_parts(self) -> dict[str, int | None]:
        heard = {f"Talker {index + 1}": index for index, on in enumerate(self.audible) if on}
        return {"Everybody": None, **heard}

    def flush(self) -> np.ndarray:
        stage, self._stage, self._painter = self._stage, None, None
        return (
            stage.flush()[:, -self.n_outputs :]
            if stage
            else np.zeros((0, self.n_outputs), np.float32)
        )

    def push(self, arrival: Arrival) -> Processed:
        rate, outputs = arrival.rate, []
        if self._stage is None or not arrival.microphones.stand_like(self._microphones):
            outputs.append(self.flush())
            self._microphones, self._until = arrival.microphones, arrival.start
            self._stage = SeparateStage(self.request, rate, self._microphones, with_input=True)
            self.delay = self._stage.delay
        tracks, sounds = self._stage.push(arrival.samples[:, None]), {}
        tracks = np.delete(tracks, slice(1, self._stage.front.width), axis=1)
        if len(tracks):
            before, self._heard = self._heard, self.audible
            leaving = _mix(tracks[: round(FADE_SECONDS * rate)], before)
            sounds = {
                "input": tracks[:, 0],
                "output": crossfade(leaving, _mix(tracks, self._heard)),
            }
            self._draw(tracks, arrival)
        output = np.concatenate([*outputs, tracks[:, 1:]])
        return Processed(
            output, sounds, rate, self._stage.messages(), self._stage.front.care.left_out
        )

    def _draw(self, tracks: np.ndarray, arrival: Arrival) -> None:
        start, self._until = self._until, self._until + len(tracks) / arrival.rate
        if arrival.overloaded:
            self._painter = None
            return
        self._painter = self._painter or WaveformPainter(arrival.rate, tracks.shape[1], start)
        for strip, tile in zip(self._strips, self._painter.push(tracks), strict=False):
            strip.append(tile)
        self.revision += 1
