"""Audio from a microphone array."""

import threading
from typing import Self

import numpy as np

from bssgui.audio.devices import Device, DeviceLost
from bssgui.audio.worker import PortAudioProcess

__all__ = ["Capture", "DeviceLost"]


class Capture:
    """An open input device, which records from `start()` until `close()`.

    `channels` and `rate` default to those of the recognised array (`preset`), else the device's.
    Opening takes a few tenths of a second, or 5 s to give up on a frozen server, unless `cancel`
    is set. Samples wait for `read` for `max_backlog` seconds, and then the oldest are dropped.
    """

    def __init__(
        self,
        device_name: str | None = None,
        channels: int | None = None,
        rate: int | None = None,
        *,
        max_backlog: float = 10.0,
        cancel: threading.Event | None = None,
    ) -> None:
        self.device: Device
        self.n_channels: int
        self.rate: int
        self.latency: float  # Seconds from the microphone to `read`, as the driver states it.
        self.messages: list[str]
        self._worker = PortAudioProcess("Input", device_name, channels, rate, max_backlog)
        found = self._worker.opened(cancel)
        self.device, self.n_channels, self.rate, self.latency, self.messages = found
        self.name, self.label = self.device.name, self.device.label
        self.lost = 0  # Samples dropped so far. When it grows, the gap precedes the chunk read.
        self.backlog = 0.0  # Seconds that were waiting at the last read.
        self.preset = preset = self.device.preset
        if preset and preset.n_channels != self.n_channels:
            self.preset = None
            self.messages.append(
                f"The {preset.title} preset needs {preset.n_channels} channels, not "
                f"{self.n_channels}, so it is not applied. {preset.note}".strip()
            )
        self._closed = False

    def start(self) -> None:
        self._worker.call("start")

    def read(self, timeout: float = 0.1) -> np.ndarray:
        """All that has arrived, as float32 `(n, n_channels)`: 8 ms if the caller keeps up.

        Empty after `timeout` seconds without audio, or once closed. Raises DeviceLost within 2 s
        of the device falling silent; make a new Capture to try again.
        """
        try:
            data, self.lost = self._worker.call("read", timeout)
        except DeviceLost:
            if not self._closed:
                raise
            data = b""
        chunk = np.frombuffer(data, np.float32).reshape(-1, self.n_channels).copy()
        if not np.isfinite(chunk).all():
            chunk[~np.isfinite(chunk)] = 0
        self.backlog = len(chunk) / self.rate
        return chunk

    def close(self) -> None:
        """Release the device at once. Any thread may call this, any number of times."""
        self._closed = True
        self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
