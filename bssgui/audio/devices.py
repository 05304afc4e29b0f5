"""Listing audio devices and finding one by name."""

import re
import threading
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from bssgui.audio.worker import DeviceLost, PortAudioProcess
from bssgui.core.errors import InputError

__all__ = ["Device", "DeviceLost", "find_device", "list_devices"]

Kind = Literal["input", "output"]


@dataclass(frozen=True)
class Device:
    """An input or an output. `n_channels` and `rate` are what it advertises."""

    name: str
    host_api: str
    kind: Kind
    n_channels: int
    rate: int
    is_default: bool = False

    @property
    def label(self) -> str:
        """The name to remember it by: Windows lists a device once for each host API."""
        return f"{self.name} [{self.host_api}]"


def list_devices(kind: Kind | None = None, cancel: threading.Event | None = None) -> list[Device]:
    """The devices present now. Open streams are not disturbed, and no microphone is recorded.

    Takes a few tenths of a second, or 5 s to give up on a frozen server: keep it off a GUI thread.
    """
    with closing(PortAudioProcess("Listing")) as worker:
        return [device for device in worker.opened(cancel) if kind in (None, device.kind)]


def find_device(name: str | None, kind: Kind, devices: list[Device]) -> Device:
    """The device with this label, name or part of a name. None means the system's default."""
    devices = [device for device in devices if device.kind == kind]
    if not devices:
        wanted = f' "{name}", nor any other' if name else ""
        raise InputError(
            f"There is no {kind} device{wanted}: plug one in, "
            "and check that the sound server is running."
        )
    if not name or name == "default":
        return max(devices, key=lambda device: (device.name == name, device.is_default))
    matches = (
        [device for device in devices if name in (device.label, device.name)]
        or [device for device in devices if _plain(name) == _plain(device.name)]
        or [device for device in devices if name.casefold() in device.label.casefold()]
        or [device for device in devices if _plain(name) == _plain(device.label)]
    )
    if not matches:
        raise InputError(
            f'There is no {kind} device "{name}": plug it in, close any program that is using it, '
            "or choose one that `bssgui devices` lists."
        )
    best = max(matches, key=lambda device: device.n_channels)
    rivals = sorted({device.name for device in matches if device.host_api == best.host_api})
    if len(rivals) > 1:
        raise InputError(f'"{name}" fits several devices ({"; ".join(rivals)}): give more of it.')
    return best


def _plain(name: str) -> str:
    """Without ALSA's card number, which changes when a device is plugged in again."""
    return re.sub(r" \(hw:\d+,\d+\)", "", name).casefold()
