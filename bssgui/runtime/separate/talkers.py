"""Separating the window's source into talkers that can be seen and heard."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from bssgui.audio.files import AudioWriter, read_audio
from bssgui.audio.output_file import refuse_overwriting
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.views import TalkerRequest
from bssgui.runtime.inputs.decode_cache import Tape
from bssgui.runtime.inputs.microphones import Microphones
from bssgui.runtime.inputs.recording import Chunks, Recording
from bssgui.runtime.jobs.threads import Worker
from bssgui.runtime.separate.api import Separator, batch_limit_seconds, sdr_gains, separate
from bssgui.runtime.session.base import FADE_SECONDS, crossfade
from bssgui.runtime.session.file import Playback
from bssgui.runtime.session.live import Live
from bssgui.runtime.session.tiles import Strip, Tile, WaveformPainter

_TILE_SECONDS = 3
_RUN_UP_SECONDS = 0.096
_LONGEST_SCORED_SECONDS = 300
_LONGEST_BATCH_SECONDS = 600  # A batch holds all its audio in memory.

Score = tuple[int, float, float] | None


class _Tracks(Recording):
    """The first microphone, followed by one channel for each talker."""

    n_streams = 1

    def __init__(self, rate: int, n_talkers: int, chunks: Callable[[], Chunks]) -> None:
        self.rate, self.n_channels, self._chunks = rate, n_talkers + 1, chunks

    def chunks(self) -> Chunks:
        return self._chunks()


class _Aligned:
    """Online separation, with the first microphone delayed to match in front."""

    def __init__(self, rate: int, n_channels: int, n_talkers: int) -> None:
        self._separator = Separator(rate, n_channels, n_talkers)
        self.delay = self._separator.delay / rate
        self._microphone = np.zeros(0, np.float32)

    def push(self, chunk: np.ndarray | None) -> np.ndarray:
        """None ends the input."""
        if chunk is not None:
            self._microphone = np.concatenate([self._microphone, chunk[:, 0]])
        talkers = self._separator.flush() if chunk is None else self._separator.push(chunk)
        microphone, self._microphone = np.split(self._microphone, [len(talkers)])
        return np.column_stack([microphone, talkers])


def _mix(tracks: np.ndarray, audible: Sequence[bool]) -> np.ndarray:
    heard = [number for number, on in enumerate(audible, 1) if on and number < tracks.shape[1]]
    return tracks[:, heard].sum(axis=1)


class RecordedTalkers(Worker):
    """Rows are the input and then the talkers. Long recordings are separated online."""

    live: Literal[False] = False

    def __init__(self, playback: Playback, request: TalkerRequest) -> None:
        super().__init__(playback.notices)
        self.request = request
        self.audible: Sequence[bool] = [True] * request.n_talkers
        self.scores: Sequence[Score] = ()
        self.revision = 0
        self._playback = playback
        self._progress = 0.0
        self._channels = playback.microphones.at_least(request.n_talkers).channels
        limit = batch_limit_seconds(playback.rate, len(self._channels))
        self.online = request.online or playback.duration > min(limit, _LONGEST_BATCH_SECONDS)
        tracks = _Tracks(
            playback.rate, request.n_talkers, self._streamed if self.online else self._batched
        )
        self._tape = Tape(tracks, Microphones(tuple(range(tracks.n_channels))), playback.rate)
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
        rate = self._tape.rate
        tracks = self._tape.read(round(start * rate), round((start + seconds) * rate))
        if not len(tracks):
            return self._playback.input_sound(start, seconds)
        return tracks[:, 0] if name == "input" else _mix(tracks, self.audible), rate

    def save(self, path: Path, progress: Callable[[float], None]) -> list[str]:
        """Write one channel per talker. Call it once they are `complete`."""
        refuse_overwriting(path, *self._playback.recording.paths)
        tape = self._tape
        with AudioWriter(path, tape.rate, self.request.n_talkers) as writer:
            for start in range(0, tape.n_samples, tape.rate):
                writer.write(tape.read(start, start + tape.rate)[:, 1:])
                if self.is_over:
                    raise InputError(f"{path} was not saved: the talkers changed meanwhile.")
                progress(start / tape.n_samples)
        return writer.messages

    def work(self) -> None:
        try:
            while not self.stopping.is_set():
                if self._draw_one() or not self._tape.decode_towards(1 << 62):
                    continue
                if self._progress < 1:
                    self.scores = self._score()
                    self._progress = 1.0
                    self.revision += 1
                else:
                    self.rest()
        finally:
            self._tape.close()

    def _report(self, fraction: float) -> None:
        self._progress = min(fraction, 0.99)
        self.check_stop()

    def _microphones(self) -> Chunks:
        for chunk in self._playback.recording.chunks():
            self.check_stop()
            yield chunk[:, 0, self._channels]

    def _streamed(self) -> Chunks:
        playback = self._playback
        aligned = _Aligned(playback.rate, len(self._channels), self.request.n_talkers)
        for chunk in self._microphones():
            yield aligned.push(chunk)[:, None]
            self._report(self._tape.n_samples / playback.rate / playback.duration)
        yield aligned.push(None)[:, None]

    def _batched(self) -> Chunks:
        audio, request = np.concatenate(list(self._microphones())), self.request
        result = separate(
            audio, self._playback.rate, request.n_talkers, request.method, progress=self._report
        )
        self.notices.tell(*result.messages)
        yield np.column_stack([audio[:, 0], result.audio])[:, None]

    def _draw_one(self) -> bool:
        tape, in_view = self._tape, self._in_view
        size = _TILE_SECONDS * tape.rate
        for index in in_view:
            stop = (index + 1) * size
            if index not in self._tiles and (tape.complete or stop <= tape.n_samples):
                first = max(index * size - round(_RUN_UP_SECONDS * tape.rate), 0)
                painter = WaveformPainter(tape.rate, self.request.n_talkers + 1, first / tape.rate)
                painter.push(tape.read(first, index * size - tape.rate // 50))
                tiles = painter.push(tape.read(max(index * size - tape.rate // 50, 0), stop))
                near = range(in_view.start - 10, in_view.stop + 10)
                self._tiles = {i: each for i, each in self._tiles.items() if i in near}
                self._tiles[index] = tiles
                self.revision += 1
                return True
        return False

    def _score(self) -> Sequence[Score]:
        talkers, tape = self._playback.recording.talkers, self._tape
        if not talkers or tape.n_samples > _LONGEST_SCORED_SECONDS * tape.rate:
            return ()
        tracks = tape.read(0, tape.n_samples)
        heard = [read_audio(each)[0] if isinstance(each, Path) else each for each in talkers]
        references = np.column_stack([each[: len(tracks), self._channels[0]] for each in heard])
        return sdr_gains(tracks[:, 1:], references, tracks[:, 0])


class LiveTalkers:
    """Separates and draws in `push`, on the capture thread. Overload stops the drawing."""

    live: Literal[True] = True
    online = True
    progress = 1.0
    scores: Sequence[Score] = ()

    def __init__(self, live: Live, request: TalkerRequest) -> None:
        self.request = request
        self.audible: Sequence[bool] = [True] * request.n_talkers
        self.revision = 0
        self.delay = 0.0
        self._live = live
        self._strips = [Strip() for _ in range(request.n_talkers + 1)]
        self._run: tuple[_Aligned, WaveformPainter] | None = None
        self._heard: Sequence[bool] = self.audible

    def tiles(self, row: int, start: float, end: float) -> list[Tile]:
        return self._strips[row].between(start, end)

    def stop(self) -> None:
        """There is no thread: it stops when it is no longer fed."""

    def restart(self) -> None:
        self._run = None

    def push(self, chunk: np.ndarray, start: float) -> None:
        live, n_talkers = self._live, self.request.n_talkers
        channels = live.microphones.at_least(n_talkers).channels
        if len(channels) < n_talkers:
            return
        if self._run is None:
            painter = WaveformPainter(live.rate, n_talkers + 1, start)
            self._run = _Aligned(live.rate, len(channels), n_talkers), painter
        aligned, painter = self._run
        self.delay = aligned.delay
        tracks = aligned.push(chunk[:, channels])
        if not len(tracks):
            return
        before, self._heard = self._heard, self.audible
        leaving = _mix(tracks[: round(FADE_SECONDS * live.rate)], before)
        output = crossfade(leaving, _mix(tracks, self._heard))
        live.offer(self, {"input": tracks[:, 0], "output": output}, live.rate)
        if live.overloaded:
            self._run = aligned, WaveformPainter(live.rate, n_talkers + 1, live.duration)
            return
        for strip, tile in zip(self._strips, painter.push(tracks), strict=False):
            strip.append(tile)
        self.revision += 1
