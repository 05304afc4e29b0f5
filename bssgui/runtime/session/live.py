"""A live device: capture, sound check, recording, replay, and recovery from faults."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.jitter_buffer import RESERVE
from bssgui.core.errors import InputError
from bssgui.core.ring import Ring
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.runtime.inputs.device import CHECK_SECONDS, DeviceChoice, open_device
from bssgui.runtime.inputs.microphones import Microphones, Wiring, choose_microphones
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.inputs.sources import FrozenSource
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.base import FADE_SECONDS, Session, crossfade
from bssgui.runtime.session.consumers import Arrival, Consumer
from bssgui.runtime.session.monitor import Monitor
from bssgui.runtime.session.replay import KEPT_SECONDS, Replay, last_utterance, speakers_in
from bssgui.runtime.session.take import Take
from bssgui.runtime.session.tiles import HISTORY_SECONDS

_MOST_HISTORY_BYTES = 160 << 20
_RECHECK_SECONDS = 2.0
_RETRY_SECONDS = 0.5
_OVERLOAD_BACKLOG = 0.25
_OVERLOAD_HOLD = 3.0
_HIGHEST_LOAD = 0.9


class LiveSession(Session):
    """The time axis counts the samples that were processed; `gaps` marks what was not."""

    live = True

    def __init__(
        self, choice: DeviceChoice, wiring: Wiring, monitor: Monitor, notices: Notices
    ) -> None:
        super().__init__(choice.name, wiring, monitor, notices)
        self.heard: Consumer | None = None
        self.take: Take | None = None
        self.playing = True
        self.connected = False
        self.load = 0.0
        """The share of real time that processing takes."""
        self.lost_seconds = 0.0
        self.input_delay = 0.0
        self._consumers: Sequence[Consumer] | None = None
        self._outputs: dict[Consumer, Ring] = {}
        self._choice = choice
        self._released = False
        self._orders: deque[Callable[[], None]] = deque()
        self._arrived_at = self._checked_at = self._overloaded_at = 0.0
        self._limit = MAX_MICROPHONES
        self._suspected: Microphones | None = None
        self._sound: str | None = None
        self.start()

    @property
    def position(self) -> float:
        # Between chunks the clock runs on, a little behind, so that scrolling is smooth.
        return max(self.duration - 0.03 + min(time.perf_counter() - self._arrived_at, 0.03), 0)

    def play(self) -> None:
        self.playing, self._released = True, False
        self.nudge()

    def pause(self) -> None:
        self.playing = False

    def halt(self) -> None:
        self.playing, self._released = False, True

    release = halt  # Some devices open only once.

    def recent(self, seconds: float) -> tuple[np.ndarray, int]:
        return self._history.last(round(seconds * self.rate)), self.rate

    def frozen(self) -> FrozenSource:
        return FrozenSource(f"Frozen: {self.source_name}", *self.recent(HISTORY_SECONDS))

    def snapshot(self) -> Recording:
        return self.frozen().open()

    def connect(self, workers: Sequence[Consumer], heard: Consumer | None) -> None:
        if self._consumers is None:
            self.monitor.listen(None)  # An open microphone could howl.
        self._consumers, self.heard = workers, heard

    def set_aside(self, aside: bool) -> None:
        if aside:
            self.monitor.listen(None)

    @property
    def delay(self) -> float | None:
        """Seconds from the microphone to the loudspeaker, while it is listened to."""
        heard, output = self.heard, self.monitor.delay
        return None if output is None else self.input_delay + (heard.delay if heard else 0) + output

    def health(self) -> list[str]:
        parts = [f"load {self.load:.0%}" + ", overloaded" * self.overloaded]
        parts.append(f"{self.lost_seconds:.2f} s lost")
        return parts if (delay := self.delay) is None else [*parts, f"delay {1000 * delay:.0f} ms"]

    def record(self, raw: Path, consumer: Consumer, overwrite: bool = False) -> None:
        """Start a take of all channels and of the consumer's output. It runs on undisturbed."""
        self.recorded = consumer
        self._order(partial(self._begin_take, raw, consumer, overwrite))

    def stop_recording(self) -> None:
        self._order(lambda: setattr(self.take, "ending", True) if self.take else None)

    def rewire(self, wiring: Wiring) -> None:
        """Use other channels or another geometry, without losing history or a take."""
        self._order(partial(self._rewire, wiring))

    def switch_replay(self) -> None:
        replay = self.replay
        replay.cancel() if replay else self._order(self._begin_replay)

    def _order(self, order: Callable[[], None]) -> None:
        self._orders.append(order)
        self.nudge()

    def work(self) -> None:
        try:
            is_lost = False
            while not self.stopping.is_set():
                self._obey()
                if self._released:
                    self.rest()
                    continue
                try:
                    self._capture(is_lost)
                    is_lost = False
                except InputError as error:
                    if not self.ready:
                        raise
                    if self.connected or not is_lost:
                        self.notices.about_devices(f"{error} Waiting for it to come back.")
                        self._mark_gap("device lost", replaces=True)
                    self.connected, is_lost = False, True
                    self.rest(_RETRY_SECONDS)
                self.connected = False
        finally:
            self.playing = self.connected = False
            self._end_take()
            self._outputs = {}

    def _capture(self, was_lost: bool) -> None:
        capture, self.wiring = open_device(self._choice, self.wiring, self.stopping)
        # Once it is unplugged, "default" means another microphone, which nobody asked for.
        self._choice = DeviceChoice(capture.label, capture.n_channels, capture.rate)
        with capture:
            if self.ready:
                capture.start()
                if was_lost:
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
                elif not self.playing:
                    self._mark_gap("paused")
                elif len(chunk):
                    waited = capture.latency + capture.backlog / 2
                    self.input_delay += 0.02 * (waited - self.input_delay)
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
        began, seconds = time.perf_counter(), len(chunk) / self.rate
        if seconds > _OVERLOAD_BACKLOG:
            self._overloaded_at = began
        self.overloaded = began - self._overloaded_at < _OVERLOAD_HOLD
        arrival = Arrival(chunk, self.duration, self.rate, self.microphones, self.overloaded)
        fed = filter(None, (*(self._consumers or ()), self.recorded))
        self._outputs = {each: self._output_of(each) for each in fed}
        self._history.append(chunk)
        if self.take:
            self.take.write_raw(chunk)
        if self.heard is None and self._consumers is not None:
            self._play({"input": chunk[:, self.channels_in_use[0]]}, self.rate, RESERVE)
        for consumer in self._outputs:
            self._guard(consumer, partial(self._feed, consumer, arrival))
        self.duration, self._arrived_at = self._history.end / self.rate, time.perf_counter()
        self.load += min(seconds / 2, 0.3) * ((self._arrived_at - began) / seconds - self.load)
        if self.duration - self._checked_at >= _RECHECK_SECONDS:
            self._checked_at = self.duration
            self._recheck()

    def _output_of(self, consumer: Consumer) -> Ring:
        capacity, start = KEPT_SECONDS * self.rate, self._history.end
        return self._outputs.get(consumer) or Ring(capacity, consumer.n_outputs, start)

    def _guard(self, consumer: Consumer, work: Callable[[], None]) -> None:
        """A consumer's fault ends that consumer, and neither the capture nor the raw take."""
        try:
            if not consumer.failed:
                work()
        except Exception as error:
            consumer.failed = True
            if consumer in (self._consumers or ()):  # Otherwise it was stopped under our hands.
                self.notices.fail(error)

    def _feed(self, consumer: Consumer, arrival: Arrival) -> None:
        processed = consumer.push(arrival)
        self._keep(consumer, processed.output)
        self.tell_once(*processed.messages)
        self.left_out = processed.left_out
        if consumer is self.heard and processed.sounds:
            # Who chooses a low delay accepts more dropouts for it.
            self._play(processed.sounds, processed.rate, min(consumer.delay / 2, RESERVE))

    def _keep(self, consumer: Consumer, output: np.ndarray) -> None:
        self._outputs[consumer].append(output)
        if self.take and self.take.consumer is consumer:
            self.take.write_output(output)

    def _play(self, sounds: dict[str, np.ndarray], rate: int, reserve: float) -> None:
        before, self._sound = self._sound, self.monitor.audible
        if self._sound is None:
            return
        piece = sounds.get(self._sound, sounds["input"])
        if before != self._sound:
            leaving = sounds.get(before or "", 0 * piece)
            piece = crossfade(leaving[: round(FADE_SECONDS * rate)], piece)
        self.monitor.speaker().write(piece, rate, reserve)

    def _recheck(self) -> None:
        """Listen for silence and clipping, and use fewer channels if processing cannot keep up."""
        current = self.microphones
        if self.load > _HIGHEST_LOAD and self.overloaded and len(current.channels) > 2:
            self._limit, self.load = max(len(current.channels) - 2, 2), 0.0
        latest = self._history.last(min(round(CHECK_SECONDS * self.rate), 8192))
        found = choose_microphones(
            self.wiring, self.n_channels, latest, device=True, limit=self._limit
        )
        suspected, self._suspected = self._suspected, found
        if suspected and found.verdict == suspected.verdict != current.verdict:
            self.microphones = found
            self._told -= {*current.messages} - {*found.messages}
            self.tell_once(*found.findings.alarms)

    def _rewire(self, wiring: Wiring) -> None:
        latest = self._history.last(round(CHECK_SECONDS * self.rate))
        self.microphones = choose_microphones(wiring, self.n_channels, latest, device=True)
        self.wiring, self._limit = wiring, MAX_MICROPHONES
        self.tell_once(*self.microphones.messages)

    def _mark_gap(self, reason: str, replaces: bool = False) -> None:
        if replaces or not self.gaps or self.gaps[-1][0] != self.duration:
            recent = [
                g for g in self.gaps if self.duration - HISTORY_SECONDS < g[0] < self.duration
            ]
            self.gaps = [*recent, (self.duration, reason)]

    def _obey(self) -> None:
        while self._orders:
            try:
                self._orders.popleft()()
            except InputError as error:
                self.notices.fail(error)
        if self.replay and (self.replay.is_over or not self.connected):
            self.replay = None
            self.monitor.stop_clip()
        take, is_flowing = self.take, self.connected and self.playing and not self.replay
        if take and take.ending and take.is_level and is_flowing:
            if take.finish():
                self._end_take()
        elif take and (take.error or (take.ending and not is_flowing)):
            self._end_take()

    def _begin_replay(self) -> None:
        heard = self.heard
        if heard is None or heard not in self._outputs or not self.connected:
            return
        ring = self._outputs[heard]
        outputs = ring.last(ring.capacity)
        lag = self._history.end - ring.end
        microphone = self._history.last(len(outputs) + lag)[:, self.channels_in_use[0]]
        outputs = outputs[len(outputs) + lag - len(microphone) :]
        if len(outputs):
            span = last_utterance(outputs, self.rate)
            has_spoken = speakers_in(outputs[span])
            parts = {
                title: microphone[span] if index is None else outputs[span, index]
                for title, index in heard.replay_parts().items()
                if index is None or has_spoken[index]
            }
            start = (ring.end - len(outputs) + span.start) / self.rate
            self.replay = Replay(parts, self.rate, start, self.monitor)

    def _begin_take(self, raw: Path, consumer: Consumer, overwrite: bool) -> None:
        self._end_take()
        lag = self._history.end - self._output_of(consumer).end
        try:
            self.take = Take(raw, self.rate, self.n_channels, consumer, lag, overwrite)
        finally:
            self.recorded = consumer if self.take else None

    def _end_take(self) -> None:
        if (take := self.take) is None:
            return
        if not (take.is_level or take.error) and (consumer := take.consumer) in self._outputs:
            self._guard(consumer, lambda: self._keep(consumer, consumer.flush()))
        take.close()
        if take.error:
            self.notices.fail(take.error)
        else:
            self.notices.done(f"Recorded {take.raw.path} and {take.output.path.name}.")
        self.take = self.recorded = None
