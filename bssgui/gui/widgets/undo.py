"""A value whose changes can be undone."""

import time
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

Value = TypeVar("Value")


class Undoable(QObject, Generic[Value]):
    """Holds an immutable value, which is swapped whole."""

    changed = Signal()

    def __init__(self, value: Value, history: QUndoStack, patience: float = 0.6) -> None:
        super().__init__()
        self.value, self.history, self.patience = value, history, patience

    def put(self, value: Value) -> None:
        """Change the value with no step in the history."""
        self.value = value
        self.changed.emit()

    def adopt(self, value: Value, gesture: str | None = None) -> None:
        """Changes that name one `gesture`, `patience` seconds apart at most, are one step."""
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
        if not self._gesture or (other._holder, other._gesture) != (self._holder, self._gesture):
            return False
        if other._when - self._when > self._holder.patience:
            return False
        self._after, self._when = other._after, other._when
        return True

    def redo(self) -> None:
        self._holder.put(self._after)

    def undo(self) -> None:
        self._holder.put(self._before)
