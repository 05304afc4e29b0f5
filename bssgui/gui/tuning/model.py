"""The settings being tuned, their pins and their undo history."""

import time
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings

_ONE_GESTURE_SECONDS = 0.6


class _Change(QUndoCommand):
    """Quick changes of one setting, as in a drag, are undone together."""

    def __init__(self, tuning: "Tuning", settings: Settings, gesture: str | None) -> None:
        super().__init__()
        self._tuning, self._gesture, self._when = tuning, gesture, time.monotonic()
        self._before, self._after = tuning.settings, settings

    def id(self) -> int:
        return 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        assert isinstance(other, _Change)
        if self._gesture is None or other._gesture != self._gesture:
            return False
        if other._when - self._when > _ONE_GESTURE_SECONDS:
            return False
        self._after, self._when = other._after, other._when
        return True

    def redo(self) -> None:
        self._tuning.put(self._after)

    def undo(self) -> None:
        self._tuning.put(self._before)


class Tuning(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        self.pins: dict[str, Settings] = {}
        self._thresholds: dict[str, float | None] = {}
        self.history = QUndoStack(self)

    def put(self, settings: Settings) -> None:
        """Change the settings with no step in the history."""
        self.settings = settings
        self.changed.emit()

    def adopt(self, settings: Settings, gesture: str | None = None) -> None:
        if settings != self.settings:
            self.history.push(_Change(self, settings, gesture))

    def edit(self, **fields: Any) -> None:
        self.adopt(replace(self.settings, **fields))

    def slide(self, name: str, value: float) -> None:
        fields: dict[str, Any] = {name: value}
        self.adopt(replace(self.settings, **fields), gesture=name)

    def choose_method(self, method: str) -> None:
        """Each scale of scores has a K_th of its own, which is kept until it is used again."""
        self._thresholds[self.settings.row.score_scale] = self.settings.kurtosis_threshold
        threshold = self._thresholds.get(METHODS[method].score_scale)
        self.edit(method=method, kurtosis_threshold=threshold)

    def reset(self) -> None:
        self.adopt(Settings())

    def pin(self, name: str) -> None:
        self.set_pins(self.pins | {name: self.settings})

    def set_pins(self, pins: dict[str, Settings]) -> None:
        self.pins = dict(sorted(pins.items()))
        self.changed.emit()

    def switch(self) -> None:
        """Go to the pin that is not in use."""
        if others := [pin for pin in self.pins.values() if pin != self.settings]:
            self.adopt(others[0])
