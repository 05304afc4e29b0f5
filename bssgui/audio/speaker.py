"""Mono or stereo audio to an output device."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from bssgui.audio.jitter_buffer import RESERVE
from bssgui.audio.worker import PortAudioProcess
from bssgui.core.errors import InputError

RETRY = 2.0  # Seconds after a failure from which a write opens the device again.


Piece = tuple[np.ndarray, int, float]


class Speaker:
    """An output device, behind a limiter. No method waits for the device, and none raises.

    When the device fails, `error` holds the message, `on_error` is called once from another
    thread, and audio is discarded. Writing on opens the device again when it is back.
    """

    def __init__(
        self, device_name: str | None = None, on_error: Callable[[str], None] | None = None
    ) -> None:
        self.device_name, self._on_error = device_name, on_error
        self.error: str | None = None
        self.ready = False  # Whether the device has opened.
        self.delay = 0.0  # Seconds from `write` to the loudspeaker, averaged over a moment.
        self.latency = 0.0  # The device's share of `delay`.
        self.dropouts = 0
        self.gain = 1.0  # It acts at once, even on what is queued.
        self._changed = threading.Condition()
        self._outbox: list[Piece | None] = []
        self._unreported = 0.0  # Seconds written since the worker last said how much it holds.
        self._empty_at = 0.0
        self._retry_at = 0.0
        self._closed = False
        self._worker: PortAudioProcess | None = None
        self._thread = threading.Thread(target=self._run, name="speaker", daemon=True)
        self._thread.start()

    @property
    def queued(self) -> float:
        """Seconds written but not yet handed to the device."""
        with self._changed:
            return self._unreported + max(self._empty_at - time.perf_counter(), 0)

    def write(self, audio: np.ndarray, rate: int, reserve: float = RESERVE) -> None:
        """Queue `(n,)` or `(n, 2)` samples.

        By default they are live: they come at a microphone's pace, and are skipped as needed to
        keep just `reserve` seconds in hand against late arrivals. Pass `PACED` when you write ahead
        and wait on `queued`, as a file player does: then every sample is played.
        """
        with self._changed:
            if self._closed or not len(audio) or time.perf_counter() < self._retry_at:
                return
            if reserve and not self.ready:
                self._outbox, self._unreported = [], 0.0
            self._outbox.append(
                (np.array(audio, np.float32).reshape(len(audio), -1), rate, reserve)
            )
            self._unreported += len(audio) / rate
            self._changed.notify()

    def clear(self) -> None:
        """Fade out and drop what is queued."""
        with self._changed:
            self._outbox = [None] if self.ready else []
            self._unreported = self._empty_at = 0.0
            self._changed.notify()

    def retry(self) -> None:
        """Let the next write try a failed device at once, and report it again if it fails."""
        self.error, self._retry_at = None, 0.0

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._worker:
            self._worker.close()
        if threading.current_thread() is not self._thread:
            self._thread.join(1)

    def _run(self) -> None:
        while not self._closed:
            try:
                self._worker = PortAudioProcess("Output", self.device_name)
                with closing(self._worker):
                    if not self._closed:
                        self._feed(self._worker)
            except Exception as error:
                if not self._closed:
                    self._fail(error)
            with self._changed:
                self._changed.wait_for(lambda: self._outbox or self._closed)

    def _feed(self, worker: PortAudioProcess) -> None:
        worker.opened()
        self.ready, self.error = True, None
        earlier_dropouts = self.dropouts
        while not self._closed:
            with self._changed:
                pause = 0.05 if self.queued else 0.4
                self._changed.wait_for(lambda: self._outbox or self._closed, pause)
                pieces, self._outbox = self._outbox, []
            held, self.latency, dropouts = worker.call("feed", pieces, self.gain)
            self.dropouts = earlier_dropouts + dropouts
            with self._changed:
                if None not in self._outbox:
                    self._unreported = sum(len(p[0]) / p[1] for p in self._outbox if p)
                    self._empty_at = time.perf_counter() + held
            if pieces and (last := pieces[-1]):
                delay = max(held - len(last[0]) / last[1], 0) + self.latency
                self.delay += (delay - self.delay) * (0.05 if self.delay else 1)

    def _fail(self, error: Exception) -> None:
        message = str(error)
        if not isinstance(error, InputError):
            logging.getLogger(__name__).error("Playback failed", exc_info=error)
            message = f"Playback failed unexpectedly: {message.strip().rpartition(chr(10))[2]}"
        with self._changed:
            is_news = self.error is None
            self.ready, self.error, self.delay = False, message, 0.0
            self._retry_at = time.perf_counter() + RETRY
            self.clear()
        if is_news and self._on_error:
            self._on_error(message)
