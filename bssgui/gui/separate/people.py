"""The talkers as the tab shows them: each with a name and a colour of their own."""

from typing import NamedTuple

from PySide6.QtGui import QColor

from bssgui.gui.theme import Theme

_COLOURS = "blue", "orange", "green", "purple", "yellow", "red", "text", "muted"


class Person(NamedTuple):
    track: int
    name: str
    is_heard: bool


def colour_of(track: int, theme: Theme, opacity: float = 1.0) -> QColor:
    colour = QColor(getattr(theme, _COLOURS[track]))
    colour.setAlphaF(opacity)
    return colour


def angle_text(degrees: float) -> str:
    return f"{round(degrees)}°".replace("-", "−")
