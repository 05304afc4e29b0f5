"""The jobs that use PortAudio. Each runs as the child process of a `PortAudioProcess`.

A job's own thread makes every PortAudio call, since any of them may hang, and PortAudio's thread
moves the samples. The main thread answers the parent, and reports a job that makes no progress.
"""

import gc
import os
import pickle
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import closing
from typing import Any

import numpy as np

from bssgui.audio.devices import Device, DeviceLost, find_device
from bssgui.audio.jitter_buffer import JitterBuffer
from bssgui.audio.limits import MAX_CHANNELS, check_limits
from bssgui.audio.refusals import unanswered
from bssgui.audio.resampling import Resampler
from bssgui.audio.routes import CORE_AUDIO, WASAPI, Route
from bssgui.audio.sound_server import wait_until_unplugged
from bssgui.audio.streams import BLOCK_SECONDS, Stream, load_portaudio, scan, usual_buffer
from bssgui.core.errors import InputError

# Sound servers freeze. Elsewhere, a slow answer is more likely a Bluetooth device that wakes.
OPEN_TIMEOUT = 5.0 if sys.platform == "linux" else 20.0
PERMISSION_TIMEOUT = 600.0  # macOS holds a microphone back while it asks the user.
STALL_TIMEOUT = 1.25
IDLE_TIMEOUT = 3.0  # An output with nothing to play for this long lets go of its device.
BLOCKS_PER_READ = 2  # A whole number of reads makes the enhancer's hop, so no frame waits for one.


class Job:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.found: Any = None
        self.error: Exception | None = None
        self.subject = "The sound system"
        self.expect_progress(OPEN_TIMEOUT)
        threading.Thread(target=self._guarded, daemon=True).start()

    def run(self) -> None:
        raise NotImplementedError

    def exchange(self, block: np.ndarray, slip: float) -> None:
        """Take or fill a block, on PortAudio's thread."""
        raise NotImplementedError

    def on_block(self, block: np.ndarray, slip: float) -> None:
        try:
            if not self.error:
                self.exchange(block, slip)
        except Exception:  # It would end the stream, and reach nobody.
            self.error = RuntimeError(traceback.format_exc())

    def _guarded(self) -> None:
        try:
            self.run()
        except InputError as error:
            self.error = error
        except Exception as error:
            gone = type(error).__name__ == "PortAudioError"
            self.error = self._lost() if gone else RuntimeError(traceback.format_exc())
        with self.changed:
            self.changed.notify_all()

    def _lost(self) -> DeviceLost:
        return DeviceLost(
            f"{self.subject} is not responding: check the cable, or restart the sound server."
        )

    def expect_progress(self, within: float) -> None:
        self._deadline = time.monotonic() + within

    def check(self) -> None:
        if self.error:
            raise self.error
        if time.monotonic() > self._deadline:
            raise self._lost()

    def announce(self, found: object) -> None:
        with self.changed:
            self.found = found
            self.changed.notify_all()

    def opened(self, timeout: float) -> object:
        with self.changed:
            self.changed.wait_for(lambda: self.found is not None or self.error, timeout)
        self.check()
        return self.found


class Listing(Job):
    def run(self) -> None:
        self.announce([device for device in scan() if device.is_listed])


class Input(Job):
    def __init__(
        self, name: str | None, n_channels: int | None, rate: int | None, max_backlog: float
    ) -> None:
        self._request = name, n_channels, rate
        capacity = BLOCKS_PER_READ * max(1, round(max_backlog / BLOCK_SECONDS / BLOCKS_PER_READ))
        self._blocks: deque[np.ndarray] = deque(maxlen=capacity + 1)
        self._n_lost = 0
        self._started = threading.Event()
        self._patience = OPEN_TIMEOUT  # Some devices take seconds to wake.
        self._unanswered: DeviceLost | None = None
        super().__init__()

    def run(self) -> None:
        name, n_channels, _ = self._request
        devices = scan()
        device = find_device(name, "input", list(devices))
        self.subject = f'The input device "{device.name}"'
        if device.host_api == CORE_AUDIO:
            self._patience, self._unanswered = PERMISSION_TIMEOUT, unanswered(device)
        self.expect_progress(self._patience)
        shared, widest = devices[device][0], devices[device][-1]
        route = shared if n_channels and n_channels <= shared.n_channels else widest
        messages = []
        try:
            stream = self._open(device, route)
        except InputError as error:
            if n_channels or route is shared:
                raise
            stream, route = self._open(device, shared), shared
            messages.append(f"{error} Until then it gives {shared.n_channels} channels.")
        if n_channels is None and device.n_channels > MAX_CHANNELS and not device.is_vague:
            messages.append(f"Of the device's {device.n_channels} channels, the first 16 are open.")
        self.expect_progress(np.inf)
        self.announce((device, len(self._columns), self._rate, stream.latency, messages))
        self._started.wait()
        stream.start()
        if route.endpoint:
            wait_until_unplugged(route.endpoint)
            self.error = self._lost()
        threading.Event().wait()  # The stream needs the thread that opened it.

    def _open(self, device: Device, route: Route) -> Stream:
        _, n_channels, rate = self._request
        usual = 2 if route.is_vague else min(route.n_channels, MAX_CHANNELS), route.rate
        if (preset := device.preset) and preset.n_channels <= route.n_channels:
            usual = preset.n_channels, route.rate if route.is_exclusive else preset.rate
        n_channels = usual[0] if n_channels is None else n_channels
        self._rate = usual[1] if rate is None else rate
        check_limits(self.subject, self._rate, n_channels)
        if n_channels > route.n_channels:
            raise InputError(
                f"{self.subject} does not open with {n_channels} channels: "
                f"it carries {route.n_channels}."
            )
        # Asked for fewer than all channels, a server or Windows would mix them down.
        width = route.n_channels if route.host_api == WASAPI else n_channels
        width, columns = route.endpoint.columns() if route.endpoint else (width, range(width))
        self._columns = np.array(columns[:n_channels])
        return Stream(device, route, width, self._rate, self.on_block)

    def exchange(self, block: np.ndarray, slip: float) -> None:
        self._unanswered = None
        self.expect_progress(STALL_TIMEOUT)
        with self.changed:
            self._n_lost += round(slip * self._rate)
            if len(self._blocks) == self._blocks.maxlen:
                self._n_lost += sum(len(self._blocks.popleft()) for _ in range(BLOCKS_PER_READ))
            self._blocks.append(block.take(self._columns, axis=1))
            if len(self._blocks) >= BLOCKS_PER_READ:
                self.changed.notify_all()

    def _lost(self) -> DeviceLost:
        return self._unanswered or super()._lost()

    def start(self) -> None:
        self.expect_progress(self._patience)
        self._started.set()

    def read(self, timeout: float) -> tuple[bytes, int]:
        end = time.monotonic() + timeout
        with self.changed:
            while len(self._blocks) < BLOCKS_PER_READ:
                self.check()
                if (left := end - time.monotonic()) <= 0:
                    break
                self.changed.wait(min(left, 0.05))
            count = len(self._blocks) - len(self._blocks) % BLOCKS_PER_READ
            blocks, n_lost = [self._blocks.popleft() for _ in range(count)], self._n_lost
        return b"".join(block.tobytes() for block in blocks), n_lost


class Output(Job):
    def __init__(self, name: str | None) -> None:
        Resampler(1, 2, 1)  # Loads the library before there is a stream to starve.
        self._name = name
        self._resampler: Resampler | None = None
        self._buffer: JitterBuffer
        self._latency = self._idle = self._depth = self._runs_dry_at = 0.0
        self._n_underflows = 0
        super().__init__()

    def run(self) -> None:
        while True:
            devices = scan()
            device = find_device(self._name, "output", list(devices))
            self.subject = f'The output device "{device.name}"'
            if self.found is None:
                size = round(BLOCK_SECONDS * device.rate)
                self._buffer = JitterBuffer(device.rate, size, 2)
            self._play(device, devices[device][0])
            self.expect_progress(np.inf)
            with self.changed:
                self.changed.wait_for(lambda: self._buffer.queued)
            self.expect_progress(OPEN_TIMEOUT)
            load_portaudio()._terminate()  # The devices may have changed meanwhile.
            load_portaudio()._initialize()

    def _play(self, device: Device, route: Route) -> None:
        """Until there has been nothing to play for a while."""
        n_channels, rate = min(route.n_channels, 2), self._buffer.rate
        self._depth, self._idle, self._runs_dry_at = usual_buffer(route), 0.0, np.inf
        self._buffer.grace = max(self._depth - 2 * BLOCK_SECONDS, 0)
        with closing(Stream(device, route, n_channels, rate, self.on_block)) as stream:
            self._latency = stream.latency
            stream.start()
            self.announce(device)
            while self._idle < IDLE_TIMEOUT:
                time.sleep(0.25)
            self.expect_progress(OPEN_TIMEOUT)

    def exchange(self, block: np.ndarray, slip: float) -> None:
        if self._idle < IDLE_TIMEOUT:
            self.expect_progress(STALL_TIMEOUT)
        now = time.perf_counter()
        self._runs_dry_at = now + self._depth if slip else min(self._runs_dry_at, now + self._depth)
        with self.changed:
            # Late audio is awaited while the driver has some left, so that one buffer covers
            # both a late writer and a late reader, at half the delay of two.
            if self._buffer.grace:
                patience = self._runs_dry_at - now - BLOCK_SECONDS
                self.changed.wait_for(lambda: not self._buffer.is_short, patience)
            self._idle = 0 if self._buffer.queued else self._idle + BLOCK_SECONDS
            stereo = self._buffer.pull()
        self._runs_dry_at = max(self._runs_dry_at, now) + 1.01 * BLOCK_SECONDS  # Clocks drift.
        block[:] = stereo if block.shape[1] == 2 else stereo.mean(1, keepdims=True)
        self._n_underflows += bool(slip and stereo.any())

    def feed(
        self, pieces: list[tuple[np.ndarray, int, float] | None], gain: float
    ) -> tuple[float, float, int]:
        """Queue audio, where None clears. Returns seconds queued, device latency and dropouts."""
        self.check()
        self._buffer.gain = gain
        for piece in pieces:
            if piece is None:
                self._resampler = None
                with self.changed:
                    self._buffer.clear()
                continue
            samples, rate, reserve = piece
            if not self._resampler or self._resampler.from_rate != rate:
                self._resampler = Resampler(rate, self._buffer.rate, 2)
            samples = np.broadcast_to(samples, (len(samples), 2))
            samples = self._resampler.push(np.nan_to_num(samples, posinf=0, neginf=0))
            with self.changed:
                self._buffer.push(samples, reserve)
                self.changed.notify_all()
        return self._buffer.queued, self._latency, self._buffer.dropouts + self._n_underflows


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a driver prints must not get among the replies.
    sys.setswitchinterval(0.001)  # PortAudio's thread must not wait long for this one.
    gc.freeze()
    name, arguments = pickle.load(sys.stdin.buffer)
    job = {"Listing": Listing, "Input": Input, "Output": Output}[name](*arguments)
    while True:
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = getattr(job, method)(*arguments)
        except Exception as error:
            known = isinstance(error, InputError | RuntimeError)
            reply = error if known else RuntimeError(traceback.format_exc())
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    try:
        serve()
    finally:
        os._exit(0)  # sounddevice's exit handler would hang on a frozen server.
