"""What a PulseAudio or PipeWire server knows of its devices, and PortAudio does not.

To PortAudio the whole server is one ALSA device, with 32 or 64 channels whatever stands behind it.
A frozen server hangs these calls, so they run in the device's process.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from bssgui.audio.devices import Kind

_VARIABLES = {"input": "PULSE_SOURCE", "output": "PULSE_SINK"}
_SURROUND = "front-left front-right rear-left rear-right front-center lfe side-left side-right"
_AUXILIARY = [f"aux{number}" for number in range(24)]
_RECHECK_SECONDS = 1.0


@dataclass(frozen=True)
class Endpoint:
    """A source or a sink. `hardware` is ALSA's address for it, as in "hw:2,0", if it has one."""

    key: str
    title: str
    server: str
    kind: Kind
    positions: tuple[str, ...]
    rate: int
    hardware: str | None = None
    is_default: bool = False
    is_monitor: bool = False

    def columns(self) -> tuple[int, list[int]]:
        """How many channels to ask of ALSA's plugin, and where this source's are among them.

        The server matches channels by name and mixes those that it cannot match. So we ask for
        enough to cover every name, which the plugin gives by their number alone.
        """
        # PipeWire matches only places in a room, and passes other layouts straight through.
        most = len(_SURROUND.split()) if self.server == "PipeWire" else 32
        for count in range(len(self.positions), most + 1):
            names = [*_SURROUND.split()[: count - (count in (3, 7))], *_AUXILIARY][:count]
            if set(self.positions) <= set(names):
                return count, [names.index(position) for position in self.positions]
        return len(self.positions), list(range(len(self.positions)))

    @contextmanager
    def chosen(self) -> Iterator[None]:
        """A stream that opens in this block goes here. One for the default sink follows it."""
        before = dict(os.environ)
        if self.kind == "input" or not self.is_default:
            os.environ.update({_VARIABLES[self.kind]: self.key, "PIPEWIRE_NODE": self.key})
        if self.kind == "input":
            os.environ["PIPEWIRE_PROPS"] = "{ stream.dont-remix = true }"
            os.environ["PULSE_PROP"] = "stream.dont-remix=true"
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def _connection() -> Iterator[Any]:
    """Whatever the server refuses ends the block."""
    import pulsectl

    def keep_rate(info: Any, struct: Any) -> None:
        info.rate = struct.sample_spec.rate  # pulsectl's own field points into freed memory.

    pulsectl.PulseSourceInfo._init_from_struct = keep_rate
    pulsectl.PulseSinkInfo._init_from_struct = keep_rate
    with (
        suppress(pulsectl.PulseError, pulsectl.PulseDisconnected),
        pulsectl.Pulse("bssgui", connect=False) as pulse,
    ):
        yield pulse


def wait_until_unplugged(source: Endpoint) -> None:
    """The server would hand its stream to some other microphone, without a word."""
    with _connection() as pulse:
        pulse.connect()
        pulse.event_mask_set("source")
        pulse.event_callback = lambda event: pulse.event_listen_stop()
        while pulse.get_source_by_name(source.key):
            pulse.event_listen(_RECHECK_SECONDS)


def endpoints() -> list[Endpoint]:
    """Empty where no server runs."""
    if sys.platform == "linux":
        with suppress(OSError), _connection() as pulse:  # Without its library, there is no server.
            pulse.connect()
            about = pulse.server_info()
            server = "PipeWire" if "PipeWire" in about.server_name else "PulseAudio"
            return [
                *_describe(pulse.source_list(), "input", server, about.default_source_name),
                *_describe(pulse.sink_list(), "output", server, about.default_sink_name),
            ]
    return []


def _describe(infos: list[Any], kind: Kind, server: str, default: str) -> Iterator[Endpoint]:
    if (wanted := os.environ.get(_VARIABLES[kind])) in {info.name for info in infos}:
        default = str(wanted)
    for info in sorted(infos, key=lambda info: info.name):
        facts, is_monitor = info.proplist, bool(getattr(info, "monitor_of_sink_name", None))
        title, hardware = info.description, None
        if "alsa.card" in facts and not is_monitor:
            hardware = f"hw:{facts['alsa.card']},{facts.get('alsa.device', 0)}"
            # A HAT is just "Built-in Audio": only its card's name tells what it is.
            if kind == "input" and (card := facts.get("alsa.card_name", "")) not in title:
                title = f"{title} ({card})"
        yield Endpoint(
            info.name, title, server, kind, tuple(info.channel_list), info.rate, hardware,
            info.name == default, is_monitor,
        )  # fmt: skip
