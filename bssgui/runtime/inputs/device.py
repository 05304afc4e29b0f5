"""Opening a device and finding its microphones."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bssgui.audio.capture import Capture
from bssgui.audio.presets import presets
from bssgui.runtime.inputs.microphones import Wiring

CHECK_SECONDS = 0.5


@dataclass(frozen=True)
class DeviceChoice:
    """None leaves the channel count or the rate to the array's preset, or else to the device."""

    name: str
    n_channels: int | None = None
    rate: int | None = None


def open_device(
    choice: DeviceChoice, wiring: Wiring, cancel: threading.Event | None = None
) -> tuple[Capture, Wiring]:
    """An open capture, and `wiring` completed by the preset that the device's name suggests."""
    n_channels, rate = choice.n_channels, choice.rate
    if isinstance(wiring.array, str) and (named := presets().get(wiring.array)):
        n_channels, rate = n_channels or named.n_channels, rate or named.rate
    capture = Capture(choice.name, n_channels, rate, cancel=cancel)
    if capture.preset and wiring.array is None:
        raw = {channel + 1 for channel in capture.preset.channels}
        if raw.issuperset(wiring.channels or ()):
            wiring = replace(wiring, array=capture.preset.name)
    return capture, wiring


def read_seconds(capture: Capture, seconds: float) -> Iterator[np.ndarray]:
    """Exactly this much from a capture that has started, as `(n, 1, n_channels)` chunks."""
    wanted = round(seconds * capture.rate)
    while wanted > 0:
        chunk = capture.read()[:wanted]
        wanted -= len(chunk)
        yield chunk[:, None]
