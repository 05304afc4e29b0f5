"""A view from above, to scale, with markers that can be dragged or nudged by the arrow keys."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from bssgui.gui.theme import Theme
from bssgui.runtime.ticks import tick_text, ticks

_RADIUS = 12  # pixels
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1),
}  # fmt: skip


class Marker(NamedTuple):
    """`colour` names a field of `Theme`."""

    x: float
    y: float
    text: str
    colour: str
    caption: str = ""


def write(painter: QPainter, centre: QPointF, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    box = QRectF(centre.x() - 400, centre.y() - 50, 800, 100)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


class Plan(QWidget):
    """Reports what the user asks for, in `unit`s rounded to `step`, and moves nothing itself."""

    picked = Signal(int)
    moved = Signal(int, float, float)
    released = Signal()

    def __init__(self, theme: Theme, unit: str, step: float) -> None:
        super().__init__()
        self.theme, self._unit, self._step = theme, unit, step
        self.markers: Sequence[Marker] = ()
        self.selected = -1
        self.bounds = QRectF(-1, -1, 2, 2)
        self.empty_text = ""
        self._grip: QPointF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(300, 260)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def show_markers(self, markers: Sequence[Marker], selected: int, bounds: QRectF) -> None:
        self.markers, self.selected = markers, selected
        if self._grip is None:  # Or the view would slide away under the pointer.
            self.bounds = bounds
        self.update()

    def _area(self) -> tuple[QRectF, float]:
        """Where `bounds` is drawn, and the pixels per unit."""
        line = self.fontMetrics().height()
        free = QRectF(self.rect()).adjusted(3.6 * line, line, -line, -2.8 * line)
        scale = min(free.width() / self.bounds.width(), free.height() / self.bounds.height())
        area = QRectF(QPointF(), self.bounds.size() * scale)
        area.moveCenter(free.center())
        return area, scale

    def pixel(self, x: float, y: float) -> QPointF:
        area, scale = self._area()
        return area.bottomLeft() + QPointF(x - self.bounds.x(), self.bounds.y() - y) * scale

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_grid(painter)
            self.paint_scenery(painter)
            if not self.markers:
                write(painter, self._area()[0].center(), self.empty_text, self.theme.text)
            for index in sorted(range(len(self.markers)), key=lambda n: n == self.selected):
                self._paint_marker(painter, self.markers[index], index == self.selected)

    def paint_scenery(self, painter: QPainter) -> None:
        """What lies between the grid and the markers."""

    def _paint_grid(self, painter: QPainter) -> None:
        theme, bounds, line = self.theme, self.bounds, self.fontMetrics().height()
        area, _ = self._area()
        painter.fillRect(area, QColor(theme.plot))
        if not self.markers:
            return
        for x in ticks(bounds.left(), bounds.right(), area.width() / 55):
            foot = self.pixel(x, bounds.top())
            painter.setPen(QColor(theme.grid))
            painter.drawLine(foot, QPointF(foot.x(), area.top()))
            write(painter, foot + QPointF(0, 0.8 * line), tick_text(x), theme.muted)
        for y in ticks(bounds.top(), bounds.bottom(), area.height() / 55):
            foot = self.pixel(bounds.left(), y)
            painter.setPen(QColor(theme.grid))
            painter.drawLine(foot, QPointF(area.right(), foot.y()))
            write(painter, foot - QPointF(1.1 * line, 0), tick_text(y), theme.muted)
        below = QPointF(area.center().x(), area.bottom() + 1.9 * line)
        write(painter, below, f"x ({self._unit})", theme.muted)
        painter.save()
        painter.translate(area.left() - 2.7 * line, area.center().y())
        painter.rotate(-90)
        write(painter, QPointF(), f"y ({self._unit})", theme.muted)
        painter.restore()

    def _paint_marker(self, painter: QPainter, marker: Marker, selected: bool) -> None:
        theme, centre = self.theme, self.pixel(marker.x, marker.y)
        if selected:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor(theme.text), 2.5 if self.hasFocus() else 1.2))
            painter.drawEllipse(centre, _RADIUS + 3, _RADIUS + 3)
        painter.setPen(QColor(theme.plot))
        painter.setBrush(QColor(getattr(theme, marker.colour)))
        painter.drawEllipse(centre, _RADIUS, _RADIUS)
        write(painter, centre, marker.text, theme.plot)
        if marker.caption:
            area, metrics = self._area()[0], self.fontMetrics()
            half = metrics.horizontalAdvance(marker.caption) / 2 + 4
            x = min(max(centre.x(), area.left() + half), area.right() - half)
            rise = _RADIUS + 0.8 * metrics.height()
            above = marker.y > self.markers[0].y
            if not area.contains(x, centre.y() + (-1.3 if above else 1.3) * rise):
                above = not above
            place = QPointF(x, centre.y() + (-rise if above else rise))
            write(painter, place, marker.caption, theme.text)

    def _marker_at(self, place: QPointF) -> int | None:
        distances = [QLineF(self.pixel(m.x, m.y), place).length() for m in self.markers]
        nearest = min(distances, default=math.inf)
        return distances.index(nearest) if nearest <= _RADIUS + 4 else None

    def _ask_to_move(self, x: float, y: float) -> None:
        x, y = (round(round(value / self._step) * self._step, 6) for value in (x, y))
        self.moved.emit(self.selected, x, y)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._marker_at(event.position())
        if index is not None and event.button() == Qt.MouseButton.LeftButton:
            self._grip = event.position() - self.pixel(*self.markers[index][:2])
            self.picked.emit(index)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            over = self._marker_at(event.position()) is not None
            self.setCursor(Qt.CursorShape.OpenHandCursor if over else Qt.CursorShape.ArrowCursor)
            return
        area, scale = self._area()
        place = event.position() - self._grip
        right = min(max(place.x() - area.left(), 0), area.width())
        up = min(max(area.bottom() - place.y(), 0), area.height())
        self._ask_to_move(self.bounds.x() + right / scale, self.bounds.y() + up / scale)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._grip = None
            self.released.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Space and self.markers:
            self.picked.emit((self.selected + 1) % len(self.markers))
        elif key in _ARROWS and 0 <= self.selected < len(self.markers):
            fine = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            stride = self._step * (1 if fine else 10)
            marker, (right, up) = self.markers[self.selected], _ARROWS[key]
            self._ask_to_move(marker.x + right * stride, marker.y + up * stride)
        else:
            super().keyPressEvent(event)
