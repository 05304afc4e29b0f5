"""A live device: capture, sound check, recording, replay, and recovery from faults."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.jitter_buffer import RESERVE
from bssgui.audio.recorder import Recorder
from bssgui.core.errors import InputError
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.runtime.inputs.device import CHECK_SECONDS, DeviceChoice, open_device
from bssgui.runtime.inputs.microphones import Microphones, Wiring, choose_microphones
from bssgui.runtime.inputs.recording import MemoryRecording, Recording
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.base import FADE_SECONDS, Session, crossfade
from bssgui.runtime.session.monitor import Monitor
from bssgui.runtime.session.replay import Replay
from bssgui.runtime.session.ring import Ring
from bssgui.runtime.session.tiles import HISTORY_SECONDS

_MOST_HISTORY_BYTES = 160 << 20
_RECHECK_SECONDS = 2.0
_RETRY_SECONDS = 0.5
_OVERLOAD_BACKLOG = 0.25
_OVERLOAD_HOLD = 3.0
_HIGHEST_LOAD = 0.9


class Consumer(Protocol):
    delay: float

    def push(self, chunk: np.ndarray, start: float) -> None:
        """Take all of the device's channels, from `start` seconds. Runs on the capture thread."""

    def restart(self) -> None:
        """Finish what was pushed, and treat the next chunk as the start of a new input."""


def output_path(raw: Path) -> Path:
    """Where the output goes when the raw channels are recorded to `raw`."""
    return raw.with_name(f"{raw.stem}-output{raw.suffix}")


class LiveSession(Session):
    """The time axis counts the samples that were processed; `gaps` marks what was not."""

    live = True

    def __init__(
        self, choice: DeviceChoice, wiring: Wiring, monitor: Monitor, notices: Notices
    ) -> None:
        super().__init__(choice.name, wiring, monitor, notices)
        self.consumers: tuple[Consumer, ...] = ()
        self.voice: Consumer | None = None
        """The consumer that is listened to. With none, the input is."""
        self.audible = False
        self.playing = True
        self.connected = False
        self.load = 0.0
        """The share of real time that processing takes."""
        self.lost_seconds = 0.0
        self.input_delay = 0.0
        self.raw_recorder: Recorder | None = None
        self.output_recorder: Recorder | None = None
        self.replay: Replay | None = None
        self._choice = choice
        self._released = False
        self._orders: deque[Callable[[], None]] = deque()
        self._n_samples = 0
        self._arrived_at = self._checked_at = self._overloaded_at = 0.0
        self._limit = MAX_MICROPHONES
        self._suspected: Microphones | None = None
        self._heard: str | None = None
        self.start()

    @property
    def position(self) -> float:
        # Between chunks the clock runs on, a little behind, so that scrolling is smooth.
        return max(self.duration - 0.03 + min(time.monotonic() - self._arrived_at, 0.03), 0)

    def play(self) -> None:
        self.playing, self._released = True, False
        self.nudge()

    def pause(self) -> None:
        self.playing = False

    def halt(self) -> None:
        self.playing, self._released = False, True

    def recent(self, seconds: float) -> tuple[np.ndarray, int]:
        return self._history.last(round(seconds * self.rate)), self.rate

    def snapshot(self) -> Recording:
        return MemoryRecording(self.source_name, self.rate, [self.recent(HISTORY_SECONDS)[0]])

    def record(self, raw: Path | None, overwrite: bool = False) -> None:
        """Start recording to `raw` and its `output_path`, or stop."""
        self._orders.append(lambda: self._switch_recording(raw, overwrite))
        self.nudge()

    def rewire(self, wiring: Wiring) -> None:
        """Use other channels or another geometry, without losing history or a recording."""
        self._orders.append(lambda: self._rewire(wiring))
        self.nudge()

    def offer(self, voice: Consumer | None, sounds: dict[str, np.ndarray], rate: int) -> None:
        """A consumer's newest audio, by name. What is listened to goes to the loudspeaker."""
        if voice is not self.voice or not self.audible:
            return
        before, name = self._heard, self.monitor.sound
        self._heard = name
        if name is None:
            return
        piece = sounds.get(name, sounds["input"])
        if before != name:
            leaving = sounds.get(before or "", 0 * piece)
            piece = crossfade(leaving[: round(FADE_SECONDS * rate)], piece)
        # Who chooses a low delay accepts more dropouts for it.
        reserve = min(voice.delay / 2, RESERVE) if voice else RESERVE
        self.monitor.speaker().write(piece, rate, reserve)

    def work(self) -> None:
        try:
            complaint = None
            while not self.stopping.is_set():
                self._obey()
                if self._released:
                    self.rest()
                    continue
                try:
                    self._capture()
                except InputError as error:
                    if not self.ready:
                        raise
                    if self.connected or complaint is None:
                        complaint = f"{error} Waiting for it to come back."
                        self.notices.about_devices(complaint)
                        self._mark_gap("device lost")
                    self.connected = False
                    self.rest(_RETRY_SECONDS)
                self.connected = False
        finally:
            self._switch_recording(None, False)

    def _capture(self) -> None:
        choice = self._choice
        if self.ready:
            choice = DeviceChoice(choice.name, self.n_channels, self.rate)
        capture, self.wiring = open_device(choice, self.wiring, self.stopping)
        with capture:
            if self.ready:
                capture.start()
                if self.gaps and self.gaps[-1] == (self.duration, "device lost"):
                    while not len(capture.read()):
                        self.check_stop()
                    back = f'The input device "{self.source_name}" is back.'
                    self.notices.about_devices(back, is_error=False)
            else:
                self._check_opening(capture)
            self.connected = True
            lost = capture.lost
            while not (self.stopping.is_set() or self._released):
                chunk = capture.read()
                self._obey()
                if capture.lost > lost:
                    self.lost_seconds += (capture.lost - lost) / self.rate
                    self._mark_gap(f"{(capture.lost - lost) / self.rate:.2f} s lost")
                    lost = capture.lost
                if self.replay is not None:
                    self._mark_gap("replay")
                    self.replay = self.replay if self.replay.advance(self.monitor) else None
                elif not self.playing:
                    self._mark_gap("paused")
                elif len(chunk):
                    self.input_delay += 0.02 * (
                        capture.latency + capture.backlog - self.input_delay
                    )
                    self._process(chunk)
            self._mark_gap("stopped")

    def _check_opening(self, capture: Capture) -> None:
        self.source_name, self.rate, self.n_channels = (
            capture.name,
            capture.rate,
            capture.n_channels,
        )
        choose_microphones(self.wiring, self.n_channels)  # Refuses bad wiring before listening.
        capacity = min(HISTORY_SECONDS * self.rate, _MOST_HISTORY_BYTES // (4 * self.n_channels))
        self._history = Ring(capacity, self.n_channels)
        capture.start()
        opening = capture.read()
        while len(opening) < CHECK_SECONDS * self.rate:
            self.check_stop()
            opening = np.concatenate([opening, capture.read()])
        self.microphones = choose_microphones(self.wiring, self.n_channels, opening, device=True)
        self.tell_once(*capture.messages, *self.microphones.messages)
        self.ready = True

    def _process(self, chunk: np.ndarray) -> None:
        began, seconds = time.monotonic(), len(chunk) / self.rate
        if seconds > _OVERLOAD_BACKLOG:
            self._overloaded_at = began
        self.overloaded = began - self._overloaded_at < _OVERLOAD_HOLD
        self._history.append(chunk)
        if self.raw_recorder:
            self.raw_recorder.write(chunk)
        self.offer(None, {"input": chunk[:, self.microphones.channels[0]]}, self.rate)
        for consumer in self.consumers:
            consumer.push(chunk, self.duration)
        self._n_samples += len(chunk)
        self.duration, self._arrived_at = self._n_samples / self.rate, time.monotonic()
        self.load += min(seconds / 2, 0.3) * ((self._arrived_at - began) / seconds - self.load)
        if self.duration - self._checked_at >= _RECHECK_SECONDS:
            self._checked_at = self.duration
            self._recheck()

    def _recheck(self) -> None:
        """Follow channels that die or come alive, and use fewer if processing cannot keep up."""
        current = self.microphones
        if self.load > _HIGHEST_LOAD and self.overloaded and len(current.channels) > 2:
            self._limit, self.load = max(len(current.channels) - 2, 2), 0.0
        latest = self._history.last(min(round(CHECK_SECONDS * self.rate), 8192))
        found = choose_microphones(
            self.wiring, self.n_channels, latest, device=True, limit=self._limit
        )
        verdict, suspected = (found.channels, found.messages), self._suspected
        self._suspected = found
        confirmed = suspected is not None and verdict == (suspected.channels, suspected.messages)
        if confirmed and verdict != (current.channels, current.messages):
            self.microphones = found
            self._told -= {*current.messages} - {*found.messages}
            self.tell_once(*found.messages)
            if found.channels != current.channels:
                self._restart_consumers()

    def _rewire(self, wiring: Wiring) -> None:
        latest = self._history.last(round(CHECK_SECONDS * self.rate))
        self.microphones = choose_microphones(wiring, self.n_channels, latest, device=True)
        self.wiring, self._limit = wiring, MAX_MICROPHONES
        self.tell_once(*self.microphones.messages)
        self._restart_consumers()

    def _restart_consumers(self) -> None:
        for consumer in self.consumers:
            consumer.restart()

    def _mark_gap(self, reason: str) -> None:
        if not self.gaps or self.gaps[-1][0] != self.duration or reason == "device lost":
            recent = [
                g for g in self.gaps if self.duration - HISTORY_SECONDS < g[0] < self.duration
            ]
            self.gaps = [*recent, (self.duration, reason)]

    def _obey(self) -> None:
        if any(each and each.error for each in (self.raw_recorder, self.output_recorder)):
            self._switch_recording(None, False)
        while self._orders:
            try:
                self._orders.popleft()()
            except InputError as error:
                self.notices.fail(error)

    def _switch_recording(self, raw: Path | None, overwrite: bool) -> None:
        if self.raw_recorder or raw:
            # A recording holds one whole run, so that replaying it gives what was shown.
            self._restart_consumers()
        recorders = [each for each in (self.raw_recorder, self.output_recorder) if each]
        self.raw_recorder = self.output_recorder = None
        for recorder in recorders:
            recorder.close()
        if errors := [recorder.error for recorder in recorders if recorder.error]:
            self.notices.fail(errors[0])
        elif recorders:
            self.notices.tell(f"Recorded {recorders[0].path} and {recorders[-1].path.name}.")
        if raw is not None:
            if not overwrite and output_path(raw).exists():
                raise InputError(f"{output_path(raw)} already exists: choose another name.")
            self.raw_recorder = Recorder(raw, self.rate, self.n_channels, overwrite)
            self.output_recorder = Recorder(output_path(raw), self.rate, 1, overwrite, raw=False)
