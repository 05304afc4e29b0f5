"""Small controls that always have a name and a tooltip."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QStyleOptionButton,
    QVBoxLayout,
    QWidget,
)

Control = TypeVar("Control", bound=QWidget)
Margins = tuple[int, int, int, int]

_FLUSH = 0, 0, 0, 0


def plain_tip(text: str) -> str:
    """A tooltip that wraps, and shows `text` as it is even if it looks like markup."""
    return f"<p>{escape(text)}</p>"


def described(control: Control, name: str, effect: str) -> Control:
    control.setAccessibleName(name)
    control.setToolTip(plain_tip(effect))
    if isinstance(control, QAbstractButton | QComboBox):
        # A click must not leave the focus here, or Space would press it and not play.
        control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return control


class _Button(QPushButton):
    """Takes the accent colour while it is checked: the style's own shade is too faint."""

    def initStyleOption(self, option: QStyleOptionButton) -> None:
        super().initStyleOption(option)
        if self.isChecked():
            role, colours = QPalette.ColorRole, self.palette()
            colours.setColor(role.Button, colours.color(role.Highlight))
            colours.setColor(role.ButtonText, colours.color(role.HighlightedText))
            option.palette = colours


def button(
    text: str, effect: str, pressed: Callable[[], object], *, checkable: bool = False
) -> QPushButton:
    control = described(_Button(text), text.replace("&", "").rstrip("…"), effect)
    control.setCheckable(checkable)
    control.setAutoDefault(False)  # Enter, which ends the typing in a box, never presses it.
    control.clicked.connect(lambda: pressed())
    return control


def check_box(text: str, effect: str, clicked: Callable[[bool], object]) -> QCheckBox:
    """`clicked` hears only the user's changes."""
    control = described(QCheckBox(text), text, effect)
    control.clicked.connect(lambda: clicked(control.isChecked()))
    return control


class Choice(QComboBox):
    """A list of values with their labels. `chosen` hears only the user's changes."""

    def __init__(
        self, name: str, effect: str, labels: Mapping[Any, str], chosen: Callable[..., object]
    ) -> None:
        super().__init__()
        described(self, name, effect)
        self.values: list[object] = []
        self.set_labels(labels)
        self.currentIndexChanged.connect(lambda index: chosen(self.values[index]))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:  # Qt would keep the old font's least size.
            super().changeEvent(QEvent(QEvent.Type.StyleChange))
            self.updateGeometry()

    def set_labels(self, labels: Mapping[Any, str]) -> None:
        with QSignalBlocker(self):
            self.clear()
            self.values = list(labels)
            self.addItems(list(labels.values()))

    @property
    def value(self) -> Any:
        return self.values[self.currentIndex()]

    def show_value(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(self.values.index(value) if value in self.values else -1)


def label(text: str = "", *, muted: bool = False, wrap: bool = False) -> QLabel:
    """Never reads its text as markup, since file and device names end up here."""
    control = QLabel(text)
    control.setTextFormat(Qt.TextFormat.PlainText)
    control.setWordWrap(wrap)
    if muted:
        control.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return control


def column(
    holder: QWidget, *widgets: QWidget | None, margins: Margins | None = _FLUSH, spacing: int = -1
) -> QBoxLayout:
    """Fills `holder`. A widget of None is empty room that stretches; margins of None are Qt's."""
    return _filled(QVBoxLayout(holder), widgets, margins, spacing)


def row(
    holder: QWidget, *widgets: QWidget | None, margins: Margins | None = _FLUSH, spacing: int = -1
) -> QBoxLayout:
    """As `column`, from left to right."""
    return _filled(QHBoxLayout(holder), widgets, margins, spacing)


def _filled(
    layout: QBoxLayout, widgets: Sequence[QWidget | None], margins: Margins | None, spacing: int
) -> QBoxLayout:
    if margins:
        layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget) if widget else layout.addStretch()
    return layout


def side_by_side(*widgets: QWidget | None, stretched: int = -1) -> QWidget:
    holder = QWidget()
    row(holder, *widgets).setStretch(stretched, 1)
    return holder
