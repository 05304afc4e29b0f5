"""Separating the window's source into talkers that can be seen and heard."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from bssgui.audio.files import read_audio
from bssgui.audio.writer import AudioWriter
from bssgui.core.errors import InputError
from bssgui.core.separate.options import SeparationOptions
from bssgui.core.separate.scoring import sdr_gains
from bssgui.runtime.inputs.decode_cache import DecodeCache
from bssgui.runtime.inputs.recording import Chunks
from bssgui.runtime.jobs.threads import Worker
from bssgui.runtime.separate.api import Separation, batch_limit_seconds
from bssgui.runtime.separate.stage import SeparateStage
from bssgui.runtime.session.base import FADE_SECONDS, crossfade
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.live import LiveSession
from bssgui.runtime.session.tiles import Strip, Tile, WaveformPainter

_TILE_SECONDS = 3
_RUN_UP_SECONDS = 0.096
_LONGEST_SCORED_SECONDS = 300
_LONGEST_BATCH_SECONDS = 600  # A batch holds all its audio in memory.

Score = tuple[int, float, float] | None


def _mix(tracks: np.ndarray, audible: Sequence[bool]) -> np.ndarray:
    heard = [number for number, on in enumerate(audible, 1) if on and number < tracks.shape[1]]
    return tracks[:, heard].sum(axis=1)


class FileTalkers(Worker):
    """Rows are the input and then the talkers. Long recordings are separated online."""

    live: Literal[False] = False

    def __init__(self, playback: FileSession, request: SeparationOptions) -> None:
        super().__init__(playback.notices)
        self.request = request
        self.audible: Sequence[bool] = [True] * request.sources
        self.scores: Sequence[Score] = ()
        self.revision = 0
        self._playback = playback
        self._progress = 0.0
        self._channels = playback.microphones.channels
        limit = batch_limit_seconds(playback.rate, len(self._channels))
        self.online = request.online or playback.duration > min(limit, _LONGEST_BATCH_SECONDS)
        self._decoded = DecodeCache(self._separated(), playback.rate, request.sources + 1)
        self._tiles: dict[int, list[Tile]] = {}
        self._in_view = range(0)
        self.start()

    @property
    def progress(self) -> float:
        return 1.0 if self.is_over else self._progress

    @property
    def is_over(self) -> bool:
        """Cancelled or failed, and of no more use."""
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
            return self._playback.input_sound(start, seconds)
        return tracks[:, 0] if name == "input" else _mix(tracks, self.audible), rate

    def save(self, path: Path, progress: Callable[[float], None]) -> list[str]:
        """Write one channel per talker. Call it once they are `complete`."""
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
        written = self._decoded.n_samples / self._decoded.rate / self._playback.duration
        self._progress = min(max(fraction, written), 0.99)
        self.check_stop()

    def _separated(self) -> Chunks:
        playback, options = self._playback, replace(self.request, online=self.online)
        job = Separation(playback.recording, options, playback.microphones, self._report, True)
        yield from job.tracks()
        playback.tell_once(*job.messages())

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
        talkers, decoded = self._playback.recording.talkers, self._decoded
        if not talkers or decoded.n_samples > _LONGEST_SCORED_SECONDS * decoded.rate:
            return ()
        tracks = decoded.read(0, decoded.n_samples)
        heard = [read_audio(each)[0] if isinstance(each, Path) else each for each in talkers]
        references = np.column_stack([each[: len(tracks), self._channels[0]] for each in heard])
        return sdr_gains(tracks[:, 1:], references, tracks[:, 0])


class LiveTalkers:
    """Separates and draws in `push`, on the capture thread. Overload stops the drawing."""

    live: Literal[True] = True
    online = True
    progress = 1.0
    scores: Sequence[Score] = ()

    def __init__(self, live: LiveSession, request: SeparationOptions) -> None:
        self.request = request
        self.audible: Sequence[bool] = [True] * request.sources
        self.revision = 0
        self.delay = 0.0
        self._live = live
        self._strips = [Strip() for _ in range(request.sources + 1)]
        self._run: tuple[SeparateStage, WaveformPainter] | None = None
        self._heard: Sequence[bool] = self.audible

    def tiles(self, row: int, start: float, end: float) -> list[Tile]:
        return self._strips[row].between(start, end)

    def stop(self) -> None:
        """There is no thread: it stops when it is no longer fed."""

    def restart(self) -> None:
        self._run = None

    def push(self, chunk: np.ndarray, start: float) -> None:
        live, n_talkers = self._live, self.request.sources
        if len(live.microphones.candidates) < n_talkers:
            return
        if self._run is None:
            painter = WaveformPainter(live.rate, n_talkers + 1, start)
            self._run = (
                SeparateStage(self.request, live.rate, live.microphones, with_input=True),
                painter,
            )
        stage, painter = self._run
        self.delay = stage.delay
        tracks = stage.push(chunk[:, None])
        live.tell_once(*stage.messages())
        if not len(tracks):
            return
        before, self._heard = self._heard, self.audible
        leaving = _mix(tracks[: round(FADE_SECONDS * live.rate)], before)
        output = crossfade(leaving, _mix(tracks, self._heard))
        live.offer(self, {"input": tracks[:, 0], "output": output}, live.rate)
        if live.overloaded:
            self._run = stage, WaveformPainter(live.rate, n_talkers + 1, live.duration)
            return
        for strip, tile in zip(self._strips, painter.push(tracks), strict=False):
            strip.append(tile)
        self.revision += 1
