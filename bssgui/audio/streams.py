"""The calls to PortAudio: finding the devices, and opening one."""

import ctypes
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from bssgui.audio.devices import Device, Kind
from bssgui.audio.limits import MAX_CHANNELS
from bssgui.audio.presets import preset_for_device
from bssgui.audio.refusals import explain
from bssgui.audio.routes import CORE_AUDIO, WASAPI, Route, Routes, group
from bssgui.audio.sound_server import endpoints
from bssgui.core.errors import InputError

BLOCK_SECONDS = 0.004
_ARRAY_SIZES = (16, 8, 6, 4)
_WASAPI_PERIOD = 0.01


def load_portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        raise InputError(
            "Audio devices need the PortAudio library, which is missing: install it "
            "(on Debian or Ubuntu, `sudo apt install libportaudio2`). Files work without it."
        ) from None
    return sounddevice


def scan() -> Routes:
    entries = [*_entries("input"), *_entries("output")]
    inputs = [entry for entry in entries if entry.host_api == WASAPI and entry.kind == "input"]
    return group([*entries, *filter(None, map(_wider_if_exclusive, inputs))], endpoints())


def _entries(kind: Kind) -> Iterator[Route]:
    portaudio = load_portaudio()
    for index, info in enumerate(portaudio.query_devices()):
        if n_channels := info[f"max_{kind}_channels"]:
            host, rate = portaudio.query_hostapis(info["hostapi"]), info["default_samplerate"]
            # On Windows any host API may turn out the best. Elsewhere the first one decides.
            counts = info["hostapi"] == portaudio.default.hostapi or "Windows" in host["name"]
            is_default = counts and index == host[f"default_{kind}_device"]
            yield Route(
                index, info["name"], host["name"], kind, n_channels, round(rate), is_default
            )


def _wider_if_exclusive(shared: Route) -> Route | None:
    """Windows' mixer may pass on fewer channels than an array has. Asking records nothing."""
    portaudio, preset = load_portaudio(), preset_for_device(shared.name)
    # PortAudio holds exclusive mode to the mixer's count too, before it ever asks the driver.
    portaudio._lib.Pa_GetDeviceInfo(shared.index).maxInputChannels = max(
        shared.n_channels, MAX_CHANNELS
    )
    settings = portaudio.WasapiSettings(exclusive=True)
    for n_channels in (size for size in _ARRAY_SIZES if size > shared.n_channels):
        for rate in dict.fromkeys([preset.rate if preset else shared.rate, shared.rate]):
            with suppress(portaudio.PortAudioError):
                portaudio.check_input_settings(shared.index, n_channels, "float32", settings, rate)
                return replace(shared, n_channels=n_channels, rate=rate, is_exclusive=True)
    return None


def usual_buffer(route: Route) -> float:
    """Seconds of audio for the driver to hold."""
    if route.host_api == CORE_AUDIO:  # Its thread runs in real time, and its buffer is all delay.
        return 2 * BLOCK_SECONDS
    if route.kind == "output":
        return 0.028
    if route.host_api == WASAPI:  # A shared buffer is emptied every 2 ms, however deep it is.
        return 0.01 if route.is_exclusive else 0.2
    return 0.06


class Stream:
    """Calls `handle(block, slip)` on PortAudio's thread, for a block to read or to fill.

    `slip` is the seconds that the driver dropped, or played as silence, just before the block.
    """

    def __init__(
        self,
        device: Device,
        route: Route,
        n_channels: int,
        rate: int,
        handle: Callable[[Any, float], None],
    ) -> None:
        self._portaudio = portaudio = load_portaudio()
        self._route, self._handle = route, handle
        self._explain = partial(explain, device, route, n_channels, rate)
        self._called_at: float | None = None
        is_wasapi, is_input = route.host_api == WASAPI, route.kind == "input"
        extra = None
        if is_wasapi:
            extra = portaudio.WasapiSettings(route.is_exclusive, auto_convert=True)
        if route.host_api == "ALSA":  # It would move a quarter of its buffer at a time.
            n_periods = round(usual_buffer(route) / BLOCK_SECONDS) + 1
            ctypes.CDLL(portaudio._libname).PaAlsa_SetNumPeriods(n_periods)
        shortest = portaudio.query_devices(route.index)[f"default_low_{route.kind}_latency"]
        try:
            with route.endpoint.chosen() if route.endpoint else nullcontext():
                self._stream = (portaudio.InputStream if is_input else portaudio.OutputStream)(
                    samplerate=rate, blocksize=round(BLOCK_SECONDS * rate),
                    device=route.index, channels=n_channels, dtype="float32",
                    latency=max(usual_buffer(route), shortest), extra_settings=extra,
                    callback=self._callback,
                )  # fmt: skip
        except portaudio.PortAudioError as error:
            raise self._refusal(error) from None
        self._depth = self.latency = self._stream.latency
        # These two hand over what they have long before their buffer is full.
        if is_wasapi and is_input and not route.is_exclusive:
            self.latency = _WASAPI_PERIOD
        elif is_input and route.host_api == "ALSA":
            self.latency = BLOCK_SECONDS

    def start(self) -> None:
        try:
            self._stream.start()
        except self._portaudio.PortAudioError as error:
            raise self._refusal(error) from None

    def close(self) -> None:
        self._stream.close()

    def _refusal(self, error: Exception) -> InputError:
        # WASAPI calls whatever goes wrong an invalid device. Only Windows' own code tells why.
        cause = self._portaudio._lib.Pa_GetLastHostErrorInfo().errorCode
        return self._explain(error, cause)

    def _callback(self, block: Any, n_samples: int, times: Any, status: Any) -> None:
        before, self._called_at = self._called_at, time.perf_counter()
        overdue = 0.0 if before is None else self._called_at - before - self._depth
        slip = 0.0
        if status.input_overflow or status.output_underflow:  # No driver says by how much.
            slip = max(overdue, BLOCK_SECONDS)
        elif self._route.host_api == WASAPI and overdue > _WASAPI_PERIOD:  # It sets no flags.
            slip = overdue
        self._handle(block, slip)
