"""Columns of controls that scroll if the screen is too low for them."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from bssgui.gui.widgets.controls import column

_WIDTH_IN_LINES = 21


class Scrolled(QScrollArea):
    def __init__(self, inside: QWidget) -> None:
        super().__init__()
        self.setWidget(inside)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


class SidePanel(Scrolled):
    def __init__(self, *contents: QWidget) -> None:
        inside = QWidget()
        column(inside, *contents, None, margins=(6, 6, 8, 6), spacing=7)
        super().__init__(inside)
        self.fit_font()

    def fit_font(self) -> None:
        self.setFixedWidth(_WIDTH_IN_LINES * self.fontMetrics().height())
