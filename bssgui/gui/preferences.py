"""What the window remembers from one start to the next."""

import json
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QSettings

from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring

Value = TypeVar("Value")

VERSION = 1
_MOST_RECENT = 8


class Preferences:
    """Values are stored as JSON, since INI files do not keep their types."""

    def __init__(self, store: QSettings) -> None:
        self._store = store
        folder = Path(store.fileName()).parent
        self.arrays, self.log = folder / "arrays", folder / "bssgui.log"
        self.put("version", max(self.get("version", VERSION), VERSION))

    def get(self, name: str, default: Value) -> Value:
        try:
            value = json.loads(str(self._store.value(name)))
        except ValueError:
            return default
        return value if type(value) is type(default) else default

    def put(self, name: str, value: Any) -> None:
        self._store.setValue(name, json.dumps(value))
        self._store.sync()

    @property
    def recent(self) -> list[list[Path]]:
        """Newest first. An entry has several files if each held one microphone."""
        return [list(map(Path, entry)) for entry in self.get("recent", list[list[str]]())]

    def add_recent(self, paths: list[Path]) -> None:
        entries = [paths, *(entry for entry in self.recent if entry != paths)]
        self.put("recent", [list(map(str, entry)) for entry in entries[:_MOST_RECENT]])

    def device(self, name: str) -> tuple[DeviceChoice, Wiring]:
        """How this input was last used."""
        stored = self.get("devices", dict[str, dict[str, Any]]()).get(name, {})
        channels = tuple(stored.get("channels") or ()) or None
        choice = DeviceChoice(name, stored.get("n_channels"), stored.get("rate"))
        array = stored.get("array")
        is_gone = array is not None and Path(array).is_absolute() and not Path(array).exists()
        return choice, Wiring(None if is_gone else array, channels)

    def remember_device(self, choice: DeviceChoice, wiring: Wiring) -> None:
        stored = {"n_channels": choice.n_channels, "rate": choice.rate}
        array = None if wiring.array is None else str(wiring.array)
        entry = {choice.name: stored | {"array": array, "channels": wiring.channels}}
        self.put("devices", self.get("devices", dict[str, object]()) | entry)
        self.put("input", choice.name)
