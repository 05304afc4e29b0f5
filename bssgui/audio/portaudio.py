"""The only user of PortAudio. It runs as the child process of a `PortAudioProcess`.

A job's own thread makes every PortAudio call, since any of them may hang. The main thread answers
the parent, and reports a job that has stopped making progress.
"""

import os
import pickle
import sys
import threading
import time
import traceback
from collections import deque
from typing import Any

import numpy as np

from bssgui.audio.devices import Device, DeviceLost, Kind, find_device
from bssgui.audio.jitter_buffer import JitterBuffer
from bssgui.audio.limits import MAX_CHANNELS, check_limits
from bssgui.audio.presets import preset_for_device
from bssgui.audio.resampling import Resampler
from bssgui.core.errors import InputError

OPEN_TIMEOUT = 5.0
STALL_TIMEOUT = 1.25
INPUT_BLOCK, INPUT_BUFFER = 0.01, 0.04
SERVER_INPUT_BUFFER = 0.02  # A sound server keeps a deep buffer of its own behind this one.
OUTPUT_BLOCK, OUTPUT_BUFFER = 0.005, 0.025
IDLE_TIMEOUT = 3.0  # An output with nothing to play for this long lets go of its device.

INVALID_CHANNEL_COUNT, INVALID_SAMPLE_RATE, DEVICE_UNAVAILABLE = -9998, -9997, -9985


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


def load_portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise InputError(
            "Audio devices need the PortAudio library, which is missing: install it "
            "(on Debian or Ubuntu, `sudo apt install libportaudio2`). Files work without it."
        ) from None
    return sounddevice


def scan() -> dict[Device, int]:
    """Every input and output, with PortAudio's number for it."""
    portaudio = load_portaudio()
    kinds: tuple[Kind, Kind] = ("input", "output")
    return {
        Device(
            info["name"],
            portaudio.query_hostapis(info["hostapi"])["name"],
            kind,
            info[f"max_{kind}_channels"],
            round(info["default_samplerate"]),
            index == portaudio.default.device[kind],
        ): index
        for kind in kinds
        for index, info in enumerate(portaudio.query_devices())
        if info[f"max_{kind}_channels"]
    }


def open_stream(device: Device, index: int, n_channels: int, rate: int, buffer: float) -> Any:
    portaudio = load_portaudio()
    shortest = portaudio.query_devices(index)[f"default_low_{device.kind}_latency"]
    stream_type = portaudio.InputStream if device.kind == "input" else portaudio.OutputStream
    extra = portaudio.WasapiSettings(auto_convert=True) if "WASAPI" in device.host_api else None
    try:
        return stream_type(
            samplerate=rate,
            device=index,
            channels=n_channels,
            dtype="float32",
            latency=max(buffer, shortest),
            extra_settings=extra,
        )
    except portaudio.PortAudioError as error:
        other_rate = f"its own rate, {device.rate} Hz" if rate != device.rate else "another rate"
        problems = {
            INVALID_CHANNEL_COUNT: f"does not open with {n_channels} channels: "
            f"try the number that it carries, which is at most {device.n_channels}",
            INVALID_SAMPLE_RATE: f"does not run at {rate} Hz: try {other_rate}",
            DEVICE_UNAVAILABLE: "is busy: close the other program that is using it",
        }
        code = error.args[1] if len(error.args) > 1 else 0
        problem = problems.get(code, f"cannot be opened ({error.args[0]}): plug it in again")
        raise InputError(f'The {device.kind} device "{device.name}" {problem}.') from None


class Listing(Job):
    def run(self) -> None:
        self.announce(list(scan()))


class Input(Job):
    def __init__(
        self, name: str | None, n_channels: int | None, rate: int | None, max_backlog: float
    ) -> None:
        self._request = name, n_channels, rate
        self._blocks: deque[np.ndarray] = deque(maxlen=max(1, round(max_backlog / INPUT_BLOCK)))
        self._n_lost = 0
        self._started = threading.Event()
        super().__init__()

    def run(self) -> None:
        name, n_channels, rate = self._request
        devices = scan()
        device = find_device(name, "input", list(devices))
        self.subject = f'The input device "{device.name}"'
        # Sound servers advertise 32 channels or more, whatever the microphone has.
        is_server = device.n_channels > MAX_CHANNELS
        usual = 2 if is_server else device.n_channels, device.rate
        preset = preset_for_device(device.name)
        if preset and preset.n_channels <= device.n_channels:
            usual = preset.n_channels, preset.rate
        n_channels = usual[0] if n_channels is None else n_channels
        rate = usual[1] if rate is None else rate
        check_limits(self.subject, rate, n_channels)
        buffer = SERVER_INPUT_BUFFER if is_server else INPUT_BUFFER
        stream = open_stream(device, devices[device], n_channels, rate, buffer)
        self.expect_progress(np.inf)
        self.announce((device, n_channels, rate, stream.latency))
        self._started.wait()
        stream.start()
        previous = time.monotonic()
        while True:
            block, overflowed = stream.read(round(INPUT_BLOCK * rate))
            self.expect_progress(STALL_TIMEOUT)
            now = time.monotonic()
            with self.changed:
                if overflowed:  # PortAudio does not say by how much.
                    self._n_lost += max(round((now - previous) * rate) - len(block), len(block))
                if len(self._blocks) == self._blocks.maxlen:
                    self._n_lost += len(block)
                self._blocks.append(block)
                self.changed.notify_all()
            previous = now

    def start(self) -> None:
        self.expect_progress(OPEN_TIMEOUT)  # Some devices take seconds to wake.
        self._started.set()

    def read(self, timeout: float) -> tuple[bytes, int]:
        end = time.monotonic() + timeout
        with self.changed:
            while not self._blocks:
                self.check()
                if (left := end - time.monotonic()) <= 0:
                    break
                self.changed.wait(min(left, 0.05))
            blocks, n_lost = list(self._blocks), self._n_lost
            self._blocks.clear()
        return b"".join(block.tobytes() for block in blocks), n_lost


class Output(Job):
    def __init__(self, name: str | None) -> None:
        Resampler(1, 2, 1)  # Loads the library before there is a stream to starve.
        self._name = name
        self._resampler: Resampler | None = None
        self._buffer: JitterBuffer
        self._latency = 0.0
        self._n_underflows = 0
        super().__init__()

    def run(self) -> None:
        while True:
            devices = scan()
            device = find_device(self._name, "output", list(devices))
            self.subject = f'The output device "{device.name}"'
            if self.found is None:
                self._buffer = JitterBuffer(device.rate, round(OUTPUT_BLOCK * device.rate), 2)
            n_channels, rate = min(device.n_channels, 2), self._buffer.rate
            with open_stream(device, devices[device], n_channels, rate, OUTPUT_BUFFER) as stream:
                self._latency = stream.latency
                self.announce(device)
                self._play(stream, n_channels)
                self.expect_progress(OPEN_TIMEOUT)
            self.expect_progress(np.inf)
            with self.changed:
                self.changed.wait_for(lambda: self._buffer.queued)
            self.expect_progress(OPEN_TIMEOUT)
            load_portaudio()._terminate()  # The devices may have changed meanwhile.
            load_portaudio()._initialize()

    def _play(self, stream: Any, n_channels: int) -> None:
        idle = 0.0
        while idle < IDLE_TIMEOUT:
            with self.changed:
                idle = 0 if self._buffer.queued else idle + OUTPUT_BLOCK
                block = self._buffer.pull()
            underflowed = stream.write(block if n_channels == 2 else block.mean(1, keepdims=True))
            self._n_underflows += bool(underflowed and block.any())
            self.expect_progress(STALL_TIMEOUT)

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
