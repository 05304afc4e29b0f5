"""A value whose changes can be undone."""

import time
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

Value = TypeVar("Value")

_ONE_GESTURE_SECONDS = 0.6


class Undoable(QObject, Generic[Value]):
    """Holds an immutable value, which is swapped whole."""

    changed = Signal()

    def __init__(self, value: Value, history: QUndoStack) -> None:
        super().__init__()
        self.value, self.history = value, history

    def put(self, value: Value) -> None:
        """Change the value with no step in the history."""
        self.value = value
        self.changed.emit()

    def adopt(self, value: Value, gesture: str | None = None) -> None:
        """Quick changes that name one `gesture`, as in a drag, are undone together."""
        if value != self.value:
            self.history.push(_Change(self, value, gesture))


class _Change(QUndoCommand):
    def __init__(self, holder: Undoable[Value], value: Value, gesture: str | None) -> None:
        super().__init__()
        self._holder, self._gesture, self._when = holder, gesture, time.monotonic()
        self._before, self._after = holder.value, value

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
        self._holder.put(self._after)

    def undo(self) -> None:
        self._holder.put(self._before)
