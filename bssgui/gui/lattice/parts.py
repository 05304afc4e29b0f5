"""Small named controls and layouts that the tab's panels are made of."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QFontInfo, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from bssgui.gui.widgets.controls import Choice, button, label

PICTURE_FILTER = "Pictures (*.png *.jpg *.jpeg)"


def toggle(text: str, effect: str, pressed: Callable[[], object]) -> QPushButton:
    made = button(text, effect, pressed)
    made.setCheckable(True)
    return made


def narrow(box: Choice) -> Choice:
    """A list that a long entry cannot widen."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(3)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return box


def paragraph() -> QLabel:
    """Plain text that takes the width there is, and never widens its panel."""
    made = label(wrap=True)
    policy = made.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    policy.setHorizontalStretch(1)
    made.setSizePolicy(policy)
    return made


def chain_tab_order(root: QWidget) -> None:
    """Makes Tab follow the layouts, whatever the order in which the controls were made."""
    for earlier, later in pairwise(_controls(root)):
        QWidget.setTabOrder(earlier, later)


def _controls(member: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(member, QLayout):
        for item in filter(None, map(member.itemAt, range(member.count()))):
            yield from _controls(item.widget() or item.layout())
    elif isinstance(member, QScrollArea):
        yield from _controls(member.widget())
    elif member and member.focusPolicy() != Qt.FocusPolicy.NoFocus:
        yield member
    elif member:
        yield from _controls(member.layout())


class Numbers(QWidget):
    """One bold line. Unlike a label, it does not disturb the layout as it changes."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("This step's numbers")

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def say(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setAccessibleDescription(text)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        font = self.font()
        font.setBold(True)
        if (needed := QFontMetrics(font).horizontalAdvance(self.text) * 1.05) > self.width() > 0:
            font.setPointSizeF(QFontInfo(font).pointSizeF() * self.width() / needed)
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, self.text)


class ScrollColumn(QScrollArea):
    """As wide as its contents need, or `n_chars`, and scrolls when a large font makes them tall."""

    def __init__(self, contents: QWidget, n_chars: int = 0) -> None:
        super().__init__()
        self._contents, self._n_chars = contents, n_chars
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Ignored)
        self.setWidget(contents)

    def sizeHint(self) -> QSize:
        needed = self._contents.minimumSizeHint().width()
        needed += self.verticalScrollBar().sizeHint().width()
        return QSize(max(needed, self._n_chars * self.fontMetrics().horizontalAdvance("0")), 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)
