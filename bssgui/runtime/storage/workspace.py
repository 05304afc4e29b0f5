"""A workspace file: the source, settings, pins and view that somebody was working with."""

from dataclasses import asdict, dataclass, field, replace
from itertools import count
from math import isfinite
from pathlib import Path
from typing import Any

from bssgui.audio.writer import write_audio
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.views import LAYERS, PINS, EnhanceRequest
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, FrozenSource, SceneSource
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.storage.documents import (
    load_document,
    save_document,
    settings_from_fields,
    settings_to_fields,
)
from bssgui.runtime.studio import Source
from bssgui.scenes.builtin import SCENES


@dataclass(frozen=True)
class View:
    """Times are in seconds."""

    tab: int = 0
    start: float = 0.0
    span: float = 20.0
    position: float = 0.0
    loop: tuple[float, float] | None = None
    layers: tuple[str, ...] = tuple(sorted(EnhanceRequest.layers))
    workbench: bool = False


@dataclass(frozen=True)
class Workspace:
    source: Source
    wiring: Wiring = field(default_factory=Wiring)
    settings: Settings = field(default_factory=Settings)
    pins: dict[str, Settings] = field(default_factory=dict)
    view: View = field(default_factory=View)

    def files(self) -> list[Path]:
        """The user's files that it needs."""
        source, array = self.source, coordinates_file(self.wiring)
        audio = source.files() if isinstance(source, FileSource | RoomSource) else []
        return [*audio, *filter(None, [array])]

    def with_file_moved(self, old: Path, new: Path) -> "Workspace":
        source, wiring = self.source, self.wiring
        if isinstance(source, FileSource | RoomSource):
            source = source.with_file_moved(old, new)
        if coordinates_file(wiring) == old:
            wiring = replace(wiring, array=new)
        return replace(self, source=source, wiring=wiring)


def coordinates_file(wiring: Wiring) -> Path | None:
    array = wiring.array
    if isinstance(array, Path):
        return array
    return Path(array).absolute() if isinstance(array, str) and Path(array).is_file() else None


def save_workspace(path: Path, workspace: Workspace) -> None:
    """Frozen live audio is written to a new file beside it."""
    folder = path.absolute().parent
    if isinstance(frozen := workspace.source, FrozenSource):
        names = (f"{path.stem}-audio{f'-{n}' * (n > 1)}.wav" for n in count(1))
        audio = next(folder / name for name in names if not (folder / name).exists())
        write_audio(audio, frozen.audio, frozen.rate, raw=True)
        workspace = replace(workspace, source=FileSource((audio,)))

    def stored(file: Path | None) -> str | None:
        """Files in the workspace's folder move with it."""
        if file is None:
            return None
        inside = file.absolute().is_relative_to(folder)
        return file.absolute().relative_to(folder).as_posix() if inside else str(file.absolute())

    source: dict[str, Any]
    match workspace.source:
        case SceneSource(key):
            source = {"scene": key}
        case FileSource(paths, speech, noise, talkers):
            source = {"files": list(map(stored, paths)), "talkers": list(map(stored, talkers))}
            source |= {"speech": stored(speech), "noise": stored(noise)}
        case DeviceChoice(name, n_channels, rate):
            source = {"device": name, "channels": n_channels, "rate": rate}
        case room:
            assert isinstance(room, RoomSource)
            source = {"room": room.to_fields()}
    array_file = coordinates_file(workspace.wiring)
    contents = {
        "source": source,
        "array": None if array_file else workspace.wiring.array,
        "array_file": stored(array_file),
        "channels": workspace.wiring.channels,
        "settings": settings_to_fields(workspace.settings),
        "pins": {name: settings_to_fields(pin) for name, pin in workspace.pins.items()},
        "view": asdict(workspace.view),
    }
    save_document(path, "workspace", contents)


class _Fields:
    """One JSON object of a file, whose values are checked as they are taken."""

    def __init__(self, path: Path, values: dict[str, Any]) -> None:
        self._path, self.values = path, values

    def damaged(self, name: str) -> InputError:
        return InputError(f'{self._path} is damaged: its "{name}" cannot be used.')

    def _checked(self, name: str, value: Any, kind: type) -> Any:
        if kind is float and type(value) in (int, float) and 0 <= value < 1e9 and isfinite(value):
            return float(value)
        if kind is Path and isinstance(value, str) and value and "\0" not in value:
            return self._path.absolute().parent / value
        if kind is float or type(value) is not kind:
            raise self.damaged(name)
        return value

    def one(self, name: str, kind: type, default: Any = None) -> Any:
        value = self.values.get(name)
        return default if value is None else self._checked(name, value, kind)

    def many(self, name: str, kind: type) -> Any:
        values = self.one(name, list)
        return None if values is None else tuple(self._checked(name, v, kind) for v in values)

    def part(self, name: str) -> "_Fields":
        return _Fields(self._path, self.one(name, dict, {}))


def load_workspace(path: Path) -> Workspace:
    fields = _Fields(path, load_document(path, "workspace"))
    pins = fields.part("pins").values
    if not pins.keys() <= set(PINS):
        raise fields.damaged("pins")
    array = fields.one("array_file", Path) or fields.one("array", str)
    return Workspace(
        _source(fields.part("source"), path),
        Wiring(array, fields.many("channels", int)),
        settings_from_fields(fields.values.get("settings"), path),
        {name: settings_from_fields(pin, path) for name, pin in pins.items()},
        _view(fields.part("view")),
    )


def _source(fields: _Fields, path: Path) -> Source:
    if paths := fields.many("files", Path):
        speech, noise = fields.one("speech", Path), fields.one("noise", Path)
        return FileSource(paths, speech, noise, fields.many("talkers", Path) or ())
    if device := fields.one("device", str):
        return DeviceChoice(device, fields.one("channels", int), fields.one("rate", int))
    if room := fields.one("room", dict):
        return RoomSource.from_fields(room, path)
    if (key := fields.one("scene", str)) not in SCENES:
        raise fields.damaged("source")
    return SceneSource(key)


def _view(fields: _Fields) -> View:
    loop, layers = fields.many("loop", float), fields.many("layers", str)
    if loop is not None and not (len(loop) == 2 and loop[0] < loop[1]):
        raise fields.damaged("loop")
    if not set(layers or ()) <= LAYERS.keys():
        raise fields.damaged("layers")
    return View(
        fields.one("tab", int, View.tab),
        *(fields.one(name, float, getattr(View, name)) for name in ("start", "span", "position")),
        loop=loop,
        layers=View.layers if layers is None else layers,
        workbench=fields.one("workbench", bool, View.workbench),
    )  # type: ignore[misc]
