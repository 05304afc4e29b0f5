"""A heading that folds its controls away."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QSizePolicy, QStyle, QStyleOptionToolButton, QToolButton, QWidget

from bssgui.gui.widgets.controls import column, described


class _Heading(QToolButton):
    """Its arrow shows that it is open, so it is never drawn pressed."""

    def initStyleOption(self, option: QStyleOptionToolButton) -> None:
        super().initStyleOption(option)
        option.state &= ~QStyle.StateFlag.State_On


class Fold(QWidget):
    """Shows `contents` under `title` while open."""

    def __init__(
        self, title: str, help_text: str, *contents: QWidget, opened: bool = False
    ) -> None:
        super().__init__()
        self.button = described(_Heading(), title, help_text)
        self.button.setText(title)
        self.button.setCheckable(True)
        self.button.setAutoRaise(True)
        bold = QFont()
        bold.setBold(True)
        self.button.setFont(bold)
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._body = QWidget()
        column(self._body, *contents, margins=(0, 2, 0, 4))
        column(self, self.button, self._body, spacing=2)
        self.button.toggled.connect(self._show_body)
        self.button.setChecked(opened)
        self._show_body(opened)

    def _show_body(self, opened: bool) -> None:
        self.button.setArrowType(Qt.ArrowType.DownArrow if opened else Qt.ArrowType.RightArrow)
        self._body.setVisible(opened)
