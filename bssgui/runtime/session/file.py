"""Playing a recording: the clock, the transport and the sound."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from bssgui.audio.file_state import Stamp, stamp
from bssgui.audio.jitter_buffer import PACED
from bssgui.core.stage import Stage
from bssgui.core.tuning.activity import spoken_spans
from bssgui.runtime.inputs.decode_cache import DecodeCache
from bssgui.runtime.inputs.microphones import Microphones, Wiring
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.inputs.sources import RecordedSource
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.base import FADE_SECONDS, Session, crossfade
from bssgui.runtime.session.monitor import Monitor
from bssgui.runtime.session.tiles import WaveformPainter
from bssgui.runtime.tuning.measures import OF_EXCERPTS, allowance

_PIECE_SECONDS = 0.02
_QUEUE_SECONDS = 0.05
_IDLE_SECONDS = 0.5
_PLAIN_RATE = 16000
_PREVIEW_SECONDS = 30
_SETTLING_SECONDS = 0.7  # A file that has not changed for this long is taken as saved.


class Playable(Protocol):
    def sound(self, name: str, start: float, seconds: float) -> tuple[np.ndarray, int] | None:
        """Up to this much audio and its rate, or None if it is not there yet."""


class FileSession(Session):
    """Plays what is connected, and waits whenever that has nothing yet."""

    live = False
    recording: Recording

    def __init__(
        self, source: RecordedSource, wiring: Wiring, monitor: Monitor, notices: Notices
    ) -> None:
        super().__init__(source.name, wiring, monitor, notices)
        self._heard: Playable | None = None
        self._interrupted = False
        self._source = source
        self._decoded: dict[object, DecodeCache] = {}
        self._lock = threading.RLock()
        self._written = 0.0
        self._anchor: tuple[float, float | None] = (0.0, None)
        self._tail = np.zeros(0, np.float32)
        self._fronts: list[Stage] = []
        self._looked_at = 0.0
        self._stamps: dict[Path, Stamp] = {}
        self._reported = self._stamps
        self.start()

    @property
    def position(self) -> float:
        position, since = self._anchor
        return (
            position
            if since is None
            else min(position + time.perf_counter() - since, self._written)
        )

    def play(self) -> None:
        if self.ready and self.position >= self.duration - 0.01:
            self.seek(0)
        self.playing = True
        self.nudge()

    def pause(self) -> None:
        self.playing = False
        self.seek(self.position)

    def halt(self) -> None:
        self.playing = False
        self.seek(self.loop[0] if self.loop else 0)

    def seek(self, seconds: float) -> None:
        with self._lock:
            self._written = max(min(seconds, self.duration) if self.ready else seconds, 0)
            self._anchor = self._written, None
            self._tail = np.zeros_like(self._tail)
            self.monitor.hush()
        self.nudge()

    def set_loop(self, loop: tuple[float, float] | None) -> None:
        is_inside = loop and loop[0] < self.duration
        self.loop = (max(loop[0], 0), min(loop[1], self.duration)) if loop and is_inside else None

    def connect(self, workers: Sequence[Playable], heard: Playable | None) -> None:
        self._heard = heard

    def set_aside(self, aside: bool) -> None:
        if aside and self.playing:
            self._interrupted = True
            self.pause()
        elif not aside and self._interrupted:
            self._interrupted = False
            self.play()

    def decoded(self, microphones: Microphones, rate: int) -> DecodeCache:
        """What an enhancer at `rate` is fed. It is made once, for all that ask."""
        with self._lock:
            self.check_stop()
            if (key := (microphones.channels, rate)) not in self._decoded:
                self._decoded[key] = self._cache(microphones, self.recording.n_streams, rate)
            return self._decoded[key]

    def _cache(
        self, microphones: Microphones, n_streams: int, rate: int, **options: Any
    ) -> DecodeCache:
        from bssgui.runtime.inputs.front import Front  # SciPy loads after the window shows.

        self._fronts.append(front := Front(microphones, self.rate, n_streams, rate, **options))
        return DecodeCache(self.recording.through(front), rate, front.width)

    def recent(self, seconds: float) -> tuple[np.ndarray, int]:
        stop = round(self.position * self._plain.rate)
        samples = self._plain.read(max(stop - round(seconds * self._plain.rate), 0), stop)
        return samples, self._plain.rate

    def snapshot(self) -> Recording:
        return self.recording

    def work(self) -> None:
        self.recording = self._source.open()
        try:
            with self.recording.decoding_once():
                self._open()
                self._play()
        finally:
            with self._lock:
                caches = list(self._decoded.values())
            for cache in caches:
                cache.close()

    def _play(self) -> None:
        while not self.stopping.is_set():
            self._catch_up()
            if not self._plain.decode_towards(int((self._written + 1) * self._plain.rate)):
                continue
            with self._lock:
                pause = self._play_piece() if self.playing else _IDLE_SECONDS
            if pause != 0:
                self.rest(pause)

    def _open(self) -> None:
        recording = self.recording
        self.source_name, self.rate = recording.name, recording.rate
        self.n_channels = recording.n_channels
        self.microphones = recording.microphones(self.wiring)
        self.known, self.n_talkers = recording.known, len(recording.talkers)
        if clean := recording.clean:
            self.spoken = spoken_spans(clean.audio, self.rate)
            self.spoken_until = len(clean.audio) / self.rate
            self.tell_once(*clean.messages)
            for text in (*clean.account, allowance(self.known, OF_EXCERPTS)):
                self.notices.done(text)
        rate = min(self.rate, _PLAIN_RATE)
        every = Microphones(tuple(range(self.n_channels)))
        self._plain = self._decoded[None] = self._cache(every, 1, rate, stages=())
        opening = _PREVIEW_SECONDS * rate
        while not self._plain.decode_towards(opening if recording.duration else 1 << 62):
            self.check_stop()
        self.duration = recording.duration or self._plain.n_samples / rate
        self.tell_once(*self.microphones.messages)
        first = self._plain.read(0, opening)[:, self.microphones.channels[:1]]
        self.preview = WaveformPainter(rate, 1).push(first)
        self.ready = True

    def newly_saved(self) -> list[Path]:
        if time.perf_counter() - self._looked_at < _SETTLING_SECONDS:
            return []
        self._looked_at = time.perf_counter()
        known = self.recording.state.stamps
        before, self._stamps = self._stamps, {path: stamp(path) for path in known}
        if (
            self._stamps != before
            or self._stamps == self._reported
            or None in self._stamps.values()
        ):
            return []
        self._reported = self._stamps
        return [path for path in known if self._stamps[path] != known[path]]

    def _catch_up(self) -> None:
        """A header can be wrong about the length; decoding that has reached the end is not."""
        caches = list(self._decoded.values())
        if ended := next((cache for cache in caches if cache.complete), None):
            self.duration = ended.n_samples / ended.rate
            self.tell_once(*self.recording.messages)
        else:
            self.duration = max(self.duration, *(each.n_samples / each.rate for each in caches))
        for front in self._fronts:
            self.tell_once(*front.messages())

    def input_sound(self, start: float, seconds: float) -> tuple[np.ndarray, int] | None:
        rate = self._plain.rate
        samples = self._plain.read(round(start * rate), round((start + seconds) * rate))
        return (samples[:, self.microphones.channels[0]], rate) if len(samples) else None

    def _play_piece(self) -> float:
        """Hand over the next piece if it is due. Returns how long to rest."""
        name, worker = self.monitor.audible, self._heard
        speaker = self.monitor.speaker() if name else None
        position = self.position
        if speaker and speaker.ready:
            queued = speaker.queued
            if queued > 0 and self._anchor[1] is not None:  # Follow the device's clock.
                heard = self._written - queued - speaker.latency
                self._anchor = position + 0.05 * (heard - position), time.perf_counter()
        else:
            queued = self._written - position
        if queued > _QUEUE_SECONDS:
            return max(queued - _QUEUE_SECONDS, 0.005)

        end = min(self.loop[1], self.duration) if self.loop else self.duration
        if self._written >= end - 0.002:
            if not (self.loop or self.repeats):
                self.playing = False
                self._anchor = self.duration, None
                return 0
            self._written = position = self.loop[0] if self.loop else 0.0
        start, seconds = self._written, _PIECE_SECONDS + FADE_SECONDS
        found = (
            worker.sound(name or "input", start, seconds)
            if worker
            else self.input_sound(start, seconds)
        )
        if found is None:
            self._anchor = start, None
            return 0.01
        samples, rate = found
        count = min(len(samples), round(_PIECE_SECONDS * rate))
        # Each piece starts out of the last one's continuation, so no change of any kind clicks.
        piece, self._tail = crossfade(self._tail, samples[:count]), samples[count:]
        if speaker and (speaker.ready or speaker.error):
            speaker.write(piece, rate, PACED)
        self._written = start + count / rate
        if position >= start or self._anchor[1] is None:
            self._anchor = start, time.perf_counter()
        return 0
