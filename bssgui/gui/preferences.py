"""What the window remembers from one start to the next."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from PySide6.QtCore import QSettings

from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, Source

Value = TypeVar("Value")

VERSION = 1
_MOST_RECENT = 8


@dataclass
class _StoredDevice:
    n_channels: int | None = None
    rate: int | None = None
    array: str | None = None
    channels: tuple[int, ...] | None = None


class Preferences:
    """Values are stored as JSON, since INI files do not keep their types."""

    def __init__(self, store: QSettings) -> None:
        self._store = store
        self.folder = folder = Path(store.fileName()).parent
        self.arrays, self.log = folder / "arrays", folder / "bssgui.log"
        self.put("version", max(self.get("version", VERSION), VERSION))

    def get(self, name: str, default: Value, kind: Any = None) -> Value:
        """`default` if it is missing or not of `kind`, which is the default's type unless given."""
        try:
            return msgspec.convert(json.loads(str(self._store.value(name))), kind or type(default))
        except ValueError:
            return default

    def put(self, name: str, value: Any) -> None:
        self._store.setValue(name, json.dumps(msgspec.to_builtins(value)))
        self._store.sync()

    @property
    def recent(self) -> list[list[Path]]:
        """Newest first. An entry has several files if each held one microphone."""
        return [
            list(map(Path, entry))
            for entry in self.get("recent", list[list[str]](), list[list[str]])
            if entry
        ]

    def add_recent(self, paths: list[Path]) -> None:
        entries = [paths, *(entry for entry in self.recent if entry != paths)]
        self.put("recent", [list(map(str, entry)) for entry in entries[:_MOST_RECENT]])

    def _devices(self) -> dict[str, _StoredDevice]:
        return self.get("devices", {}, dict[str, _StoredDevice])

    def device(self, name: str, *aliases: str) -> tuple[DeviceChoice, Wiring]:
        """How this input was last used, under the first of its names that is known."""
        known = self._devices()
        stored = next((known[each] for each in (name, *aliases) if each in known), _StoredDevice())
        choice, array = DeviceChoice(name, stored.n_channels, stored.rate), stored.array
        is_gone = array is not None and Path(array).is_absolute() and not Path(array).exists()
        return choice, Wiring(None if is_gone else array, stored.channels or None)

    def remember(self, source: Source, wiring: Wiring) -> None:
        """A file joins the recent ones, and a device keeps its wiring."""
        if isinstance(source, FileSource):
            self.add_recent(list(source.paths))
        elif isinstance(source, DeviceChoice):
            array = None if wiring.array is None else str(wiring.array)
            stored = _StoredDevice(source.n_channels, source.rate, array, wiring.channels)
            self.put("devices", self._devices() | {source.name: stored})
            self.put("input", source.name)
