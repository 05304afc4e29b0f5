"""Rows of plots with one time axis, one cursor and one loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import ColourScale, Spectrogram
from bssgui.gui.timeline.time_axis import TimeAxis
from bssgui.gui.timeline.view import TimeView
from bssgui.gui.widgets.axes import style_axis
from bssgui.gui.widgets.figure import save_figure
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.file import FileSession

_GRIP_PIXELS = 7
_SHORTEST_LOOP = 0.25


class Timeline(pg.GraphicsLayoutWidget):
    """Click to seek, drag to pan, Shift-drag to loop, wheel to zoom."""

    clicked = Signal(object, float)
    hovered = Signal(str)
    touched = Signal()

    def __init__(self, view: TimeView, theme: Theme) -> None:
        super().__init__()
        self.view = view
        self.theme = theme
        self.session: Session | None = None
        self.rows: list[Row] = []
        self.colours = ColourScale()
        self.pixels_per_second = 1.0
        self.axis_width = 0
        self.n_frames = 0
        self.is_painted = False
        self._origin = 0
        self._cursor = 0.0
        self._drawn: object = None
        self._loop_anchor: float | None = None
        self._time_axis = TimeAxis(self)
        self.ci.setContentsMargins(2, 8, 4, 0)
        self.ci.layout.setVerticalSpacing(6)
        self.ci.layout.setHorizontalSpacing(0)
        self.setAccessibleName("Plots over time")
        self.scene().sigMouseMoved.connect(self._hover)

    def set_rows(self, rows: Sequence[Row]) -> None:
        """Spectrograms come first."""
        for item in list(self.ci.items):
            self.ci.removeItem(item)
        self.rows = list(rows)
        layout = self.ci.layout
        for index in range(layout.rowCount()):
            layout.setRowStretchFactor(index, 0)
        for index, row in enumerate(rows):
            row.timeline = self
            self.ci.addItem(row.axis, index, 0)
            self.ci.addItem(row, index, 1)
            layout.setRowStretchFactor(index, row.stretch)
        self.ci.addItem(self._time_axis, len(rows), 1)
        layout.setRowSpacing(len(rows) - 1, 0)
        for index in range(len(rows) - 1):
            layout.setRowSpacing(index, 6)
        if n_pictures := sum(isinstance(row, Spectrogram) for row in rows):
            self.ci.addItem(self.colours, 0, 2, rowspan=n_pictures)
            self.ci.addItem(self.colours.axis, 0, 3, rowspan=n_pictures)
        self.apply_theme(self.theme)

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.axis_width = 3 * self.fontMetrics().height()
        self.setBackground(theme.window)
        self._time_axis.setFixedHeight(2 * self.fontMetrics().height() + 6)
        style_axis(self.colours.axis, theme, "Level (dBFS)")
        self.colours.axis.setWidth(self.axis_width + self.fontMetrics().height() // 2)
        for row in self.rows:
            row.apply_theme(theme)
        self._drawn = None

    def x_of(self, time: float) -> float:
        return time * self.pixels_per_second - self._origin

    def time_at(self, x: float) -> float:
        return (x + self._origin) / self.pixels_per_second

    def refresh(self, session: Session | None, content: object) -> None:
        """Repaint if time has moved, or if `content` differs from the last call's."""
        if session is not self.session:
            self.colours.forget()
        self.session, view, width = session, self.view, self.rows[0].width()
        before, self._cursor = self._cursor, session.position if session else 0.0
        marks = session and (session.loop, session.gaps, session.duration)
        state = (view.start, view.span, width, marks, content)
        if state == self._drawn and not self.colours.unfinished:
            left, right = sorted(map(self.x_of, (before, self._cursor)))
            for row in self.rows if left < right else ():
                row.update(QRectF(left - 2, 0, right - left + 4, row.height()))
            return
        self._drawn, self.is_painted = state, False
        self.pixels_per_second = max(width, 1) / view.span
        # Whole pixels, so that pictures are copied and not resampled.
        self._origin = round(view.start * self.pixels_per_second)
        self._time_axis.update()
        self.colours.fit([row for row in self.rows if isinstance(row, Spectrogram)])
        for row in self.rows:
            row.update()

    def paintEvent(self, event: Any) -> None:
        self.colours.begin_frame()
        super().paintEvent(event)
        self.n_frames, self.is_painted = self.n_frames + 1, True

    def save(self, path: Path) -> None:
        axes = [self.colours.axis, *(row.axis for row in self.rows)]
        self.colours.begin_frame(hurry=False)
        try:
            for axis in axes:
                axis.setCacheMode(axis.CacheMode.NoCache)  # A cache would be saved as pixels.
            save_figure(self, path)
        finally:
            for axis in axes:
                axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)

    def draw_over(self, painter: QPainter, area: QRectF, row: Row) -> None:
        """The loop, the gaps and the cursor."""
        if self.session is None:
            return
        theme, height = self.theme, area.height()

        def line(time: float, pen: QPen) -> None:
            painter.setPen(pen)
            painter.drawLine(QLineF(self.x_of(time), 0, self.x_of(time), height))

        if loop := self.session.loop:
            veil = row.caption_colours()[1]
            veil.setAlphaF(0.3)
            left, right = map(self.x_of, loop)
            painter.fillRect(area.intersected(QRectF(0, 0, max(left, 0), height)), veil)
            painter.fillRect(area.intersected(QRectF(right, 0, area.width(), height)), veil)
            for edge in loop:
                line(edge, QPen(QColor(theme.green), 2))
        for time, reason in self.session.gaps:
            if self.view.start <= time <= self.view.end + 0.1:
                line(time, QPen(QColor(theme.red), 2, Qt.PenStyle.DashLine))
                if row is self.rows[-1]:
                    width = painter.fontMetrics().horizontalAdvance(reason)
                    painter.drawText(QPointF(self.x_of(time) - width - 4, height - 4), reason)
        line(self._cursor, QPen(row.caption_colours()[0], 1))

    def click(self, row: Row, time: float) -> None:
        if isinstance(playback := self.session, FileSession):
            playback.jump(time)
            self.view.follows = True
        self.clicked.emit(row, time)
        self.touched.emit()

    def drag(self, event: Any) -> None:
        playback = self.session if isinstance(self.session, FileSession) else None
        if event.isStart():
            pressed = event.buttonDownPos().x()
            self._loop_anchor = self._edge_opposite(pressed)
            if playback and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._loop_anchor = self.time_at(pressed)
        if playback is None or self._loop_anchor is None:
            self.view.pan((event.lastPos().x() - event.pos().x()) / self.pixels_per_second)
        else:
            self.view.follows = False
            edges = sorted((self._loop_anchor, self.time_at(event.pos().x())))
            start, end = max(edges[0], 0), min(edges[1], playback.duration)
            if end - start >= _SHORTEST_LOOP:
                playback.loop = start, end
                if event.isFinish() and not start <= playback.position <= end:
                    playback.seek(start)
        self.touched.emit()

    def _edge_opposite(self, x: float) -> float | None:
        """If `x` is on one edge of the loop, the other."""
        loop = self.session.loop if self.session else None
        for edge, other in (loop, loop[::-1]) if loop else ():
            if abs(self.x_of(edge) - x) <= _GRIP_PIXELS:
                return other
        return None

    def _hover(self, position: QPointF) -> None:
        for row in self.rows:
            if row.sceneBoundingRect().contains(position):
                x = row.mapFromScene(position).x()
                time, level = self.time_at(x), row.mapSceneToView(position).y()
                if self._edge_opposite(x) is None:
                    row.unsetCursor()
                else:
                    row.setCursor(Qt.CursorShape.SizeHorCursor)
                self.hovered.emit(f"{time:.2f} s   {row.describe(time, level)}")
