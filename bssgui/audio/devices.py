"""Listing audio devices and finding one by name."""

import re
import threading
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from bssgui.audio.presets import Preset, preset_for_device
from bssgui.audio.worker import DeviceLost, PortAudioProcess
from bssgui.core.errors import InputError

__all__ = ["Device", "DeviceLost", "find_device", "list_devices"]

Kind = Literal["input", "output"]


@dataclass(frozen=True)
class Device:
    """An input or an output, through the host API that serves it best."""

    name: str
    host_api: str
    kind: Kind
    n_channels: int
    rate: int
    is_default: bool = False
    is_exclusive: bool = False
    """It gives all its channels only while no other program can use it."""
    is_vague: bool = False
    """It stands for some microphone whose true channels and rate are unknown."""
    is_listed: bool = True
    aliases: tuple[str, ...] = ()
    """Its labels and names under other host APIs."""

    @property
    def label(self) -> str:
        """The name to remember it by."""
        return f"{self.name} [{self.host_api}]"

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, self.name, *self.aliases

    @property
    def preset(self) -> Preset | None:
        return preset_for_device(self.name, self.n_channels) if self.kind == "input" else None


def list_devices(kind: Kind | None = None, cancel: threading.Event | None = None) -> list[Device]:
    """Each device present now, once. Open streams are not disturbed, and no microphone is recorded.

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
    listed = [device for device in devices if device.is_listed]
    if not name or name == "default":
        return max(listed or devices, key=lambda device: (device.name == name, device.is_default))
    plain, part = _plain(name), name.casefold()
    matches = (
        [device for device in listed if name in device.names]
        or [device for device in devices if name in device.names]
        or [device for device in devices if plain in map(_plain, device.names)]
        or [device for device in listed if part in device.label.casefold()]
        or [device for device in devices if any(part in each.casefold() for each in device.names)]
        or [device for device in listed if _is_renamed(name, device)]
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


def _is_renamed(label: str, device: Device) -> bool:
    """ALSA has no entry for a card that the sound server holds, but the server names the card."""
    card = re.fullmatch(r"(.+?): .* \(hw:\d+,\d+\)( \[ALSA\])?", label)
    return bool(card and device.host_api != "ALSA" and card[1] in device.name)


def _plain(name: str) -> str:
    """Without ALSA's card number, which changes when a device is plugged in again."""
    return re.sub(r" \(hw:\d+,\d+\)", "", name).casefold()
