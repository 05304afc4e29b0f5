"""The time axis."""

from math import ceil, floor
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bssgui.gui.timeline.canvas import TimeCanvas

_STEPS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120)
_TICK_PIXELS = 4


class TimeAxis(pg.GraphicsWidget):
    """Redrawn in every frame, in which a general axis took a quarter of the time."""

    def __init__(self, canvas: TimeCanvas) -> None:
        super().__init__()
        self._canvas = canvas

    def paint(self, painter: QPainter, *_: Any) -> None:
        canvas, width = self._canvas, self.width()
        painter.setClipRect(self.rect())  # In an SVG, Qt would keep the last row's clip.
        painter.setFont(canvas.font)
        painter.setPen(QColor(canvas.theme.muted))
        line, centred = painter.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        step = next((s for s in _STEPS if s * canvas.pixels_per_second > 5 * line), _STEPS[-1])
        marks = [QLineF(0, 0, width, 0)]
        first, last = canvas.time_at(0) / step, canvas.time_at(width) / step
        for count in range(ceil(first), floor(last) + 1):
            x, text = round(canvas.x_of(count * step)), f"{round(count * step, 2):.10g}"
            marks.append(QLineF(x, 0, x, _TICK_PIXELS))
            room = painter.fontMetrics().horizontalAdvance(text) + 2
            left = min(max(x - room / 2, 0), width - room)
            painter.drawText(QRectF(left, _TICK_PIXELS, room, line), centred, text)
        painter.drawLines(marks)
        painter.drawText(QRectF(0, _TICK_PIXELS + line, width, line), centred, "Time (s)")
