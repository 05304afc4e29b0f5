"""A workspace file: the source, the view and every tab that somebody was working with."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from bssgui.audio.writer import write_audio
from bssgui.core.errors import InputError
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, FrozenSource, SceneSource, Source
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.storage.documents import (
    decode,
    encode,
    load_document,
    save_document,
    settings_from_fields,
)
from bssgui.scenes.builtin import SCENES

Seconds = Annotated[float, Meta(ge=0, lt=1e9)]


@dataclass(frozen=True)
class Viewpoint:
    """What was on screen."""

    tab: str = "enhance"
    start: Seconds = 0.0
    span: Seconds = 20.0
    position: Seconds = 0.0
    loop: tuple[Seconds, Seconds] | None = None

    def __post_init__(self) -> None:
        if self.loop and self.loop[0] >= self.loop[1]:
            raise InputError("A loop must start before it ends.")


@dataclass(frozen=True)
class Workspace:
    source: Source
    wiring: Wiring = field(default_factory=Wiring)
    tabs: dict[str, Any] = field(default_factory=dict)
    """Each tab's state by its name. One that is left out has its defaults."""
    view: Viewpoint = field(default_factory=Viewpoint)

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


@dataclass
class _StoredSource:
    """A scene; or files and their references; or a device; or a room."""

    scene: str | None = None
    files: tuple[Path, ...] | None = None
    speech: Path | None = None
    noise: Path | None = None
    talkers: tuple[Path, ...] | None = None
    device: str | None = None
    channels: int | None = None
    rate: int | None = None
    room: dict[str, Any] | None = None


@dataclass
class _Stored:
    source: _StoredSource
    array: str | None = None
    array_file: Path | None = None
    channels: tuple[int, ...] | None = None
    view: Viewpoint = field(default_factory=Viewpoint)
    tabs: dict[str, dict[str, Any]] = field(default_factory=dict)


def save_workspace(path: Path, workspace: Workspace) -> None:
    """Frozen live audio is written to a new file beside it."""
    folder = path.absolute().parent
    if isinstance(frozen := workspace.source, FrozenSource):
        names = (f"{path.stem}-audio{f'-{n}' * (n > 1)}.wav" for n in count(1))
        audio = next(folder / name for name in names if not (folder / name).exists())
        write_audio(audio, frozen.audio, frozen.rate, raw=True)
        workspace = replace(workspace, source=FileSource((audio,)))

    source: dict[str, Any]
    match workspace.source:
        case SceneSource(key):
            source = {"scene": key}
        case FileSource(paths, speech, noise, talkers):
            source = {"files": paths, "talkers": talkers, "speech": speech, "noise": noise}
        case DeviceChoice(name, n_channels, rate):
            source = {"device": name, "channels": n_channels, "rate": rate}
        case room:
            assert isinstance(room, RoomSource)
            source = {"room": room.to_fields(path)}
    array_file = coordinates_file(workspace.wiring)
    contents = {
        "source": source,
        "array": None if array_file else workspace.wiring.array,
        "array_file": array_file,
        "channels": workspace.wiring.channels,
        "view": workspace.view,
        "tabs": workspace.tabs,
    }
    save_document(path, "workspace", encode(contents, path))


def load_workspace(path: Path, state_of: Callable[[str], type | None]) -> Workspace:
    """`state_of` gives the dataclass of a tab's state, or None if there is no such tab."""
    document = load_document(path, "workspace")
    if document.pop("version") < 2:
        document = _from_version_1(document, path)
    document.pop("format", None)
    stored = decode(document, _Stored, path)
    tabs: dict[str, Any] = {stored.view.tab: {}, **stored.tabs}
    for name, state in tabs.items():
        if (kind := state_of(name)) is None:
            raise InputError(f"{path} is damaged: there is no tab {name!r}.")
        tabs[name] = decode(state, kind, path)
    wiring = Wiring(stored.array_file or stored.array, stored.channels)
    return Workspace(_source(stored.source, path), wiring, tabs, stored.view)


def _source(stored: _StoredSource, path: Path) -> Source:
    if stored.files:
        return FileSource(stored.files, stored.speech, stored.noise, stored.talkers or ())
    if stored.device:
        return DeviceChoice(stored.device, stored.channels, stored.rate)
    if stored.room:
        return RoomSource.from_fields(stored.room, path)
    if stored.scene not in SCENES:
        raise InputError(f"{path} is damaged: it names no source that can be opened.")
    return SceneSource(stored.scene)


def _from_version_1(old: dict[str, Any], path: Path) -> dict[str, Any]:
    """It held the Enhance tab alone, counted the tabs, and passed over nulls and unknown keys."""

    def known(part: object, *keys: str) -> dict[str, Any]:
        values = decode({} if part is None else part, dict, path)
        return {key: values[key] for key in keys or values if values.get(key) is not None}

    def settings(stored: object) -> dict[str, Any]:
        return asdict(settings_from_fields(stored, path))

    view = old.get("view")
    number = min(max(decode(known(view).get("tab", 0), int, path), 0), 2)
    pins = {name: settings(pin) for name, pin in known(old.get("pins")).items()}
    enhance = {"settings": settings(old.get("settings")), "pins": pins}
    return known(old, "array", "array_file", "channels") | {
        "source": known(old.get("source"), *_StoredSource.__annotations__),
        "view": known(view, "start", "span", "position", "loop")
        | {"tab": ("enhance", "separate", "lattice")[number]},
        "tabs": {"enhance": enhance | known(view, "layers", "workbench")}
        | ({"separate": {"sources": None}} if number == 1 else {}),  # It did not count talkers.
    }
