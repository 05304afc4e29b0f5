"""The column of controls beside the plots."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

_WIDTH_IN_LINES = 21


class SidePanel(QScrollArea):
    def __init__(self, *contents: QWidget) -> None:
        super().__init__()
        inside = QWidget()
        self.column = QVBoxLayout(inside)
        self.column.setContentsMargins(6, 6, 8, 6)
        self.column.setSpacing(7)
        for widget in contents:
            self.column.addWidget(widget)
        self.column.addStretch()
        self.setWidget(inside)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.fit_font()

    def fit_font(self) -> None:
        self.setFixedWidth(_WIDTH_IN_LINES * self.fontMetrics().height())
