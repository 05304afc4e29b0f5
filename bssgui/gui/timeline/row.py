"""One plot of a timeline."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QTransform

from bssgui.gui.theme import Theme
from bssgui.gui.timeline.canvas import TimeCanvas
from bssgui.gui.widgets.axes import LevelAxis, style_axis

DRAG_HINT = " (drag)"
"""An ending for a name in a legend, which figures leave out."""


class Row(pg.ViewBox):
    """Paints its whole content in one call.

    Scrolling a view box full of items costs a Python callback for each of them in every frame, so
    the box's own x range stays fixed and `draw` maps time to pixels itself.
    """

    clicked = Signal(object, float)
    """The row, and the time."""
    dragged = Signal(object, object)
    turned = Signal(object, object)
    """The row, and the event of the mouse's wheel."""
    takes_marks = False
    """Whether a plain drag on it marks a span."""
    follows_time = True
    """Whether time runs across it."""

    def __init__(
        self, title: str, unit: str, help_text: str, stretch: int, axis: type[LevelAxis] = LevelAxis
    ) -> None:
        super().__init__(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.canvas: TimeCanvas
        self.is_last = self.is_heard = False
        self.replayed_as = ""
        """The title of the part of a replay that plays this row."""
        self.title = title
        self.legend: Sequence[tuple[str, str]] = ()
        """Names and their colours."""
        self.stretch = stretch
        self.axis = axis("left", linkView=self, maxTickLength=4)
        self.axis.setCacheMode(self.CacheMode.DeviceCoordinateCache)
        self._unit = unit
        self.levels = (0.0, 1.0)
        self.setRange(xRange=(0, 1), yRange=self.levels)
        self.setToolTip(help_text)
        self.setMinimumHeight(0)

    def apply_theme(self, theme: Theme) -> None:
        style_axis(self.axis, theme, self._unit)
        self.axis.setWidth(18 * self.canvas.line_height // 5)

    def set_levels(self, low: float, high: float) -> None:
        if (low, high) != self.levels:
            self.levels = low, high
            self.setYRange(low, high)

    def to_pixels(self) -> QTransform:
        """From seconds and this row's unit."""
        low, high = self.levels
        across, down = self.canvas.pixels_per_second, self.height() / (high - low)
        return QTransform(across, 0, 0, -down, self.canvas.x_of(0), high * down)

    def fit(self) -> None:
        """Set its levels for what it is about to draw."""

    def draw(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def describe(self, time: float, level: float) -> str:
        """What is under the pointer."""
        return ""

    @property
    def caption_height(self) -> int:
        return self.canvas.line_height + 2

    def caption_colours(self) -> tuple[QColor, QColor]:
        theme = self.canvas.theme
        return QColor(theme.text), QColor(theme.plot)

    def paint(self, painter: QPainter, *_: Any) -> None:
        area = self.rect()
        painter.save()
        painter.setClipRect(area)
        painter.setFont(self.canvas.font)
        self.draw(painter, area)
        self.canvas.draw_marks(painter, area, *self.caption_colours(), self.is_last)
        if self.title:
            self._draw_caption(painter)
        if self.is_heard:
            self.canvas.draw_words(painter, area)
        painter.restore()

    def _draw_caption(self, painter: QPainter) -> None:
        metrics = painter.fontMetrics()
        text, backing = self.caption_colours()
        backing.setAlphaF(0.75)
        entries = [(self.title, text), *((name, QColor(colour)) for name, colour in self.legend)]
        x = 0
        for name, colour in entries:
            name = name.removesuffix(DRAG_HINT) if self.canvas.is_figure else name
            width = metrics.horizontalAdvance(name) + 12
            if x and x + width > self.width():
                break
            painter.fillRect(QRectF(x, 0, width, self.caption_height), backing)
            painter.setPen(colour)
            painter.drawText(QPointF(x + 6, metrics.ascent() + 1), name)
            x += width

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.turned.emit(self, event)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.clicked.emit(self, self.canvas.time_at(event.pos().x()))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.dragged.emit(self, event)
