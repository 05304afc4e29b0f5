"""From PortAudio's entries, of which a device has several, to each device and its best routes."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bssgui.audio.devices import Device, Kind
from bssgui.audio.limits import MAX_CHANNELS
from bssgui.audio.sound_server import Endpoint

WASAPI, CORE_AUDIO = "Windows WASAPI", "Core Audio"
# Best first. Each of the first three reaches every device that Windows has switched on.
_WINDOWS = (WASAPI, "Windows DirectSound", "MME", "Windows WDM-KS")
_MME_NAME_LENGTH = 31
_SERVER_PLUGINS = ("pulse", "default", "pipewire")
_SERVER_CHANNELS = (32, 64)  # What PulseAudio's and PipeWire's plugins advertise.
# ALSA's stock plugins, which only lead to a card that has an entry of its own.
_ALSA_PLUGIN = re.compile(
    r"sysdefault|front|surround\d+|iec958|spdif|hdmi|dmix|dsnoop|\w+rate|speex|upmix|vdownmix"
)


@dataclass(frozen=True)
class Route:
    """One of PortAudio's entries, or a server's endpoint by way of one."""

    index: int
    name: str
    host_api: str
    kind: Kind
    n_channels: int
    rate: int
    is_default: bool = False
    """Within its host API."""
    is_exclusive: bool = False
    endpoint: Endpoint | None = None

    @property
    def is_hardware(self) -> bool:
        return self.host_api != "ALSA" or "(hw:" in self.name

    @property
    def is_vague(self) -> bool:
        """An ALSA plugin takes any number of channels, and makes up those that are missing."""
        return not (self.is_hardware or self.endpoint) and self.n_channels > MAX_CHANNELS


Routes = dict[Device, list[Route]]
"""Each device's shared route, and then an exclusive one if that gives more channels."""


def group(entries: list[Route], endpoints: Iterable[Endpoint] = ()) -> Routes:
    """Every device once. An entry that is no device's twin is not listed, but can be named."""
    grouped: Routes = {}
    for kind in ("input", "output"):
        these = [entry for entry in entries if entry.kind == kind]
        shared = [entry for entry in these if not entry.is_exclusive]
        served = [endpoint for endpoint in endpoints if endpoint.kind == kind]
        best = _through_server(shared, served) or _through_best_host(shared)
        grouped |= _merge(best, [entry for entry in these if entry not in best])
    return grouped


def _through_best_host(entries: list[Route]) -> list[Route]:
    hosts = {entry.host_api for entry in entries}
    best = next((host for host in _WINDOWS if host in hosts), None)
    return [e for e in entries if best in (None, e.host_api) and not _is_stock_plugin(e)]


def _through_server(entries: list[Route], endpoints: list[Endpoint]) -> list[Route]:
    """The server's devices, and those that it leaves alone."""
    if not (endpoints and (plugins := list(filter(_is_server_plugin, entries)))):
        return []
    # PulseAudio's plugin reaches either server, but garbles over 8 channels from PipeWire.
    order = _SERVER_PLUGINS[:: 1 if endpoints[0].server == "PulseAudio" else -1]
    plugin = min(plugins, key=lambda entry: order.index(entry.name))
    served = [
        replace(
            plugin, name=each.title, n_channels=len(each.positions), rate=each.rate,
            is_default=each.is_default, endpoint=each,
        )
        for each in endpoints
    ]  # fmt: skip
    return served + [
        replace(entry, is_default=False)
        for entry in _through_best_host(entries)
        if entry.host_api != "PulseAudio" and not any(_is_twin(entry, route) for route in served)
    ]


def _is_stock_plugin(entry: Route) -> bool:
    return not (entry.is_hardware or entry.is_default) and bool(_ALSA_PLUGIN.fullmatch(entry.name))


def _is_server_plugin(entry: Route) -> bool:
    if entry.is_hardware or entry.name not in _SERVER_PLUGINS:
        return False
    return entry.name != "default" or entry.n_channels in _SERVER_CHANNELS


def _is_twin(entry: Route, route: Route) -> bool:
    if entry.is_exclusive:
        return entry.index == route.index
    if route.endpoint:
        if _is_server_plugin(entry):
            return route.is_default
        return entry.name == route.name or entry.name.endswith(f"({route.endpoint.hardware})")
    if entry.is_default and entry.host_api in ("MME", "Windows DirectSound"):
        return route.is_default  # It may be called "Sound Mapper" or "Primary Sound Driver".
    name = route.name[:_MME_NAME_LENGTH] if entry.host_api == "MME" else route.name
    return entry.host_api != route.host_api and entry.name.strip() == name.strip()


def _merge(best: list[Route], others: list[Route]) -> Routes:
    twins: dict[tuple[int, str], list[Route]] = {_key(route): [] for route in best}
    strays: list[Route] = []
    for entry in others:
        owners = [route for route in best if _is_twin(entry, route)]
        (twins[_key(owners[0])] if len(owners) == 1 else strays).append(entry)
    seen: Counter[str] = Counter()
    grouped: Routes = {}
    for route in best:
        direct = [
            replace(twin, is_exclusive=True)
            for twin in twins[_key(route)]
            if twin.kind == "input" and twin.n_channels > route.n_channels
            if twin.is_exclusive or (twin.host_api == "ALSA" and twin.is_hardware)
        ]
        routes = [route, *direct[:1]]
        device = _device(routes, twins[_key(route)])
        seen[device.label] += 1
        if seen[device.label] > 1:  # Two of a kind may have one name.
            device = replace(device, name=f"{device.name} #{seen[device.label]}")
        grouped[device] = routes
    for entry in strays:
        if not any(entry.index == route.index and not route.endpoint for route in best):
            grouped[replace(_device([entry], []), is_default=False, is_listed=False)] = [entry]
    return grouped


def _key(route: Route) -> tuple[int, str]:
    return route.index, route.endpoint.key if route.endpoint else ""


def _device(routes: list[Route], twins: list[Route]) -> Device:
    first, widest, endpoint = routes[0], routes[-1], routes[0].endpoint
    aliases = [name for twin in twins for name in (f"{twin.name} [{twin.host_api}]", twin.name)]
    return Device(
        first.name, endpoint.server if endpoint else first.host_api, first.kind,
        widest.n_channels, widest.rate, first.is_default,
        is_exclusive=widest.is_exclusive, is_vague=first.is_vague,
        is_listed=first.is_default or not (endpoint and endpoint.is_monitor),
        aliases=(*aliases, endpoint.key) if endpoint else tuple(aliases),
    )  # fmt: skip
