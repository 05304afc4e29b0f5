"""Small named controls and layouts that the tab's panels are made of."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from bssgui.gui.widgets.controls import button, described, label


def toggle(text: str, effect: str, pressed: Callable[[], object]) -> QPushButton:
    made = button(text, effect, pressed)
    made.setCheckable(True)
    return made


def choice(name: str, help_text: str) -> QComboBox:
    """A list that a long entry cannot widen."""
    box = described(QComboBox(), name, help_text)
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


def row(*members: QWidget | None) -> QWidget:
    """None is stretchy space."""
    return _box(QBoxLayout.Direction.LeftToRight, members)


def column(*members: QWidget | None) -> QWidget:
    return _box(QBoxLayout.Direction.TopToBottom, members)


def _box(direction: QBoxLayout.Direction, members: tuple[QWidget | None, ...]) -> QWidget:
    holder = QWidget()
    layout = QBoxLayout(direction, holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(5)
    for member in members:
        if member is None:
            layout.addStretch(1)
        else:
            layout.addWidget(member)
    return holder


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
