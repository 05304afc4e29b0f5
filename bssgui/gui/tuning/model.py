"""The settings being tuned, their pins and their undo history."""

from dataclasses import replace
from typing import Any

from PySide6.QtGui import QUndoStack

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings
from bssgui.gui.widgets.undo import Undoable


class Tuning(Undoable[Settings]):
    def __init__(self, history: QUndoStack) -> None:
        super().__init__(Settings(), history)
        self.pins: dict[str, Settings] = {}
        self.thresholds: dict[str, float | None] = {}

    @property
    def settings(self) -> Settings:
        return self.value

    def edit(self, **fields: Any) -> None:
        self.adopt(replace(self.settings, **fields))

    def slide(self, name: str, value: float) -> None:
        fields: dict[str, Any] = {name: value}
        self.adopt(replace(self.settings, **fields), gesture=name)

    def choose_method(self, method: str) -> None:
        """Each scale of scores has a K_th of its own, which is kept until it is used again."""
        self.thresholds[self.settings.row.score_scale] = self.settings.kurtosis_threshold
        threshold = self.thresholds.get(METHODS[method].score_scale)
        self.adopt(replace(self.settings.with_method(method), kurtosis_threshold=threshold))

    def reset(self) -> None:
        self.thresholds = {}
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
