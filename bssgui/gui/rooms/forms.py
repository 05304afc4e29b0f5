"""Small parts that the dialogs in this folder share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QLabel,
    QSizePolicy,
    QWidget,
)

from bssgui.core.errors import InputError
from bssgui.gui.asking import agrees
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described, label
from bssgui.gui.widgets.jobs import Jobs
from bssgui.runtime.jobs.threads import Task

Result = TypeVar("Result")


def embolden(control: QWidget) -> None:
    """By font, since a style sheet would keep the colours of the theme that it was set in."""
    font = control.font()
    font.setBold(True)
    control.setFont(font)


def choice(name: str, help_text: str, chosen: Callable[[], object]) -> QComboBox:
    """A list that long entries do not widen. `chosen` follows the user's choices alone."""
    control = described(QComboBox(), name, help_text)
    control.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    control.setMinimumContentsLength(12)
    control.activated.connect(lambda: chosen())
    return control


class Form(QWidget):
    """Controls, each beside its accessible name."""

    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for control in controls:
            self.rows.addRow(control.accessibleName(), control)

    def rename(self, control: QWidget, name: str) -> None:
        control.setAccessibleName(name)
        if isinstance(beside := self.rows.labelForField(control), QLabel):
            beside.setText(name)


class Dialog(QDialog):
    """Non-modal, with a line for messages and at most one background task, which closing stops."""

    def __init__(self, title: str, theme: Theme, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.theme = theme
        self.message = label(wrap=True)
        self.message.setAccessibleName("Message")
        self.message.setMargin(4)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._is_error = False
        self._jobs = Jobs(self)
        self._jobs.message.connect(lambda text: self.say(text, is_error=True))
        self._jobs.progressed.connect(self.show_task)

    @property
    def task(self) -> Task | None:
        return next(iter(self._jobs.running), None)

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.say(self.message.text(), self._is_error)

    def say(self, text: str, is_error: bool = False) -> None:
        self.message.setText(text)
        self._is_error = is_error
        warning = f"color: {self.theme.text}; background: {self.theme.warning}; border-radius: 3px"
        style = warning if is_error else f"color: {self.theme.muted}"
        if style != self.message.styleSheet():
            self.message.setStyleSheet(style)

    def confirm(self, question: str) -> bool:
        return agrees(self, question)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Shows an `InputError` in the message line."""
        try:
            yield
        except InputError as error:
            self.say(str(error), is_error=True)

    def start_task(
        self, job: Callable[[Callable[[float], None]], Result], finished: Callable[[Result], None]
    ) -> None:
        self._jobs.stop()
        self._jobs.run(lambda: job(self._jobs.report), finished)
        self.show_task()

    def stop_task(self) -> None:
        self._jobs.stop()
        self.show_task()

    def show_task(self) -> None:
        """Called when `task` starts, makes progress or ends."""

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Minimising is spontaneous; closing is not.
            self.stop_task()
        super().hideEvent(event)
