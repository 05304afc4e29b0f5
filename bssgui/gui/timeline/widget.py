"""Rows of plots with one time axis, one cursor and one loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal

from bssgui.gui.theme import Theme
from bssgui.gui.timeline.canvas import TimeCanvas
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import OwnScale, Spectrogram
from bssgui.gui.timeline.time_axis import TimeAxis
from bssgui.gui.timeline.view import TimeView
from bssgui.gui.widgets.axes import style_axis
from bssgui.gui.widgets.figure import save_figure
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.display import Display
from bssgui.runtime.session.tiles import Tile

_GRIP_PIXELS = 7
_SHORTEST_LOOP = 0.25
_CONTROL = Qt.KeyboardModifier.ControlModifier


class Timeline(pg.GraphicsLayoutWidget):
    """Click to seek, drag to pan, Shift-drag to loop, wheel to zoom, Ctrl-wheel in frequency."""

    clicked = Signal(object, float)
    hovered = Signal(str)
    touched = Signal()
    mark_begun = Signal(float, float)
    """The time of the press, and how many seconds the pointer's grip is wide."""
    mark_dragged = Signal(float)

    def __init__(self, view: TimeView, theme: Theme) -> None:
        super().__init__()
        self.view, self.canvas = view, TimeCanvas(view, theme)
        self.colours = self.canvas.colours
        self.rows: list[Row] = []
        self.n_frames = 0
        self.is_painted = False
        self.offers_marks = self.is_marking = False
        """Whether Ctrl-drag marks a span, and whether a plain drag does."""
        self._is_drag_a_mark = False
        self._drawn: object = None
        self._loop_anchor: float | None = None
        self._time_axis = TimeAxis(self.canvas)
        self.ci.setContentsMargins(2, 8, 4, 0)
        self.ci.layout.setVerticalSpacing(6)
        self.ci.layout.setHorizontalSpacing(0)
        self.setAccessibleName("Plots over time")
        self.scene().sigMouseMoved.connect(self._hover)

    def set_rows(self, rows: Sequence[Row]) -> None:
        """Spectrograms stand together."""
        # Qt's own layout: pyqtgraph's would lay everything out again for each item that is added.
        layout, self.rows = self.ci.layout, list(rows)
        while layout.count():
            item = layout.itemAt(0).graphicsItem()
            layout.removeAt(0)
            self.scene().removeItem(item)
        pictures = [index for index, row in enumerate(rows) if isinstance(row, Spectrogram)]
        for index in range(layout.rowCount()):
            layout.setRowStretchFactor(index, 0)
        for index, row in enumerate(rows):
            if not hasattr(row, "canvas"):
                row.clicked.connect(self._click)
                row.dragged.connect(self._drag)
                row.turned.connect(self._turn)
            row.canvas, row.is_last = self.canvas, row is rows[-1]
            if row.follows_time:
                layout.addItem(row.axis, index, 0)
                layout.addItem(row, index, 1)
            else:
                layout.addItem(row, index, 0, 1, 4 if pictures else 2)
            layout.setRowStretchFactor(index, row.stretch)
        layout.addItem(self._time_axis, len(rows), 1)
        layout.setRowSpacing(len(rows) - 1, 0)
        for index in range(len(rows) - 1):
            layout.setRowSpacing(index, 6)
        if pictures:
            layout.addItem(self.colours, pictures[0], 2, len(pictures), 1)
            layout.addItem(self.colours.axis, pictures[0], 3, len(pictures), 1)
        self.apply_theme(self.canvas.theme)
        layout.activate()
        self.resizeEvent(None)  # The layout may have shrunk with fewer rows.

    def apply_theme(self, theme: Theme) -> None:
        self.canvas.theme, self.canvas.font = theme, self.font()
        self.setBackground(theme.window)
        self._time_axis.setFixedHeight(2 * self.fontMetrics().height() + 6)
        style_axis(self.colours.axis, theme, "Level (dBFS)")
        self.colours.axis.setWidth(7 * self.fontMetrics().height() // 2)
        for row in self.rows:
            row.apply_theme(theme)
        self._drawn = None

    def set_display(self, display: Display) -> None:
        self.colours.set_display(display)
        self._drawn = None
        self.touched.emit()

    def refresh(self, session: Session | None, content: object, gauge: Sequence[Tile] = ()) -> None:
        """Repaint if time has moved, or if `content` differs from the last call's.

        The colours fit `gauge`, or else the first spectrogram.
        """
        canvas, view, width = self.canvas, self.view, self.rows[-1].width()
        if session is not canvas.session:
            self.colours.forget()
        canvas.session = session
        before, canvas.cursor = canvas.cursor, session.cursor if session else 0.0
        words = session.replay.title if session and session.replay else None
        marks = session and (session.loop, session.gaps, session.duration, words)
        state = (view.start, view.span, width, marks, content)
        if state == self._drawn and not self.colours.unfinished:
            left, right = sorted(map(canvas.x_of, (before, canvas.cursor)))
            for row in self.rows if left < right else ():
                row.update(QRectF(left - 3, 0, right - left + 6, row.height()))
            return
        self._drawn, self.is_painted = state, False
        canvas.fit(width)
        self._time_axis.update()
        if pictures := [row for row in self.rows if isinstance(row, Spectrogram)]:
            lead = min(pictures, key=lambda picture: isinstance(picture, OwnScale))
            tiles = gauge or [tile for tile, _ in lead.tiles]
            self.colours.fit(tiles, not isinstance(lead, OwnScale))
        heard = next((row for row in self.rows if row.replayed_as == words), self.rows[0])
        for row in self.rows:
            row.is_heard = row is heard
            row.fit()
            row.update()

    def paintEvent(self, event: Any) -> None:
        self.colours.begin_frame()
        super().paintEvent(event)
        self.n_frames, self.is_painted = self.n_frames + 1, True

    def save(self, path: Path, caption: str) -> None:
        axes = [self.colours.axis, *(row.axis for row in self.rows)]
        self.colours.begin_frame(hurry=False)
        self.canvas.is_figure = True
        try:
            for axis in axes:
                axis.setCacheMode(axis.CacheMode.NoCache)  # A cache would be saved as pixels.
            save_figure(self, path, caption)
        finally:
            self.canvas.is_figure = False
            for axis in axes:
                axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)

    def _click(self, row: Row, time: float) -> None:
        if self.canvas.session:
            self.canvas.session.jump(time)
            self.view.follows |= not self.canvas.session.live
        self.clicked.emit(row, time)
        self.touched.emit()

    def _turn(self, row: Row, event: Any) -> None:
        if isinstance(row, Spectrogram) and event.modifiers() & _CONTROL:
            factor, level = 0.8 ** (event.delta() / 120), row.mapToView(event.pos()).y()
            self.set_display(self.colours.display.zoomed(factor, level, self.colours.top_hz))
        elif event.orientation() == Qt.Orientation.Horizontal:
            self.view.pan(-event.delta() / 1200 * self.view.span)
        else:
            self.view.zoom(0.8 ** (event.delta() / 120), self.canvas.time_at(event.pos().x()))
        self.touched.emit()

    def _drag(self, row: Row, event: Any) -> None:
        canvas, session = self.canvas, self.canvas.session
        if event.isStart():
            pressed = event.buttonDownPos().x()
            self._loop_anchor = self._edge_opposite(pressed)
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._loop_anchor = canvas.time_at(pressed)
            is_asked = self.is_marking or row.takes_marks or bool(event.modifiers() & _CONTROL)
            is_free = self._loop_anchor is None or row.takes_marks
            can_mark = self.offers_marks and session is not None and not session.live
            self._is_drag_a_mark = is_asked and is_free and can_mark
            if self._is_drag_a_mark:
                self.view.follows = False
                self.mark_begun.emit(
                    canvas.time_at(pressed), _GRIP_PIXELS / canvas.pixels_per_second
                )
        if self._is_drag_a_mark:
            self.mark_dragged.emit(canvas.time_at(event.pos().x()))
        elif session is None or session.live or self._loop_anchor is None:
            if isinstance(row, Spectrogram):
                before, now = (row.mapToView(at).y() for at in (event.lastPos(), event.pos()))
                self.set_display(self.colours.display.panned(before - now, self.colours.top_hz))
            self.view.pan((event.lastPos().x() - event.pos().x()) / canvas.pixels_per_second)
        else:
            self.view.follows = False
            edges = sorted((self._loop_anchor, canvas.time_at(event.pos().x())))
            start, end = max(edges[0], 0), min(edges[1], session.duration)
            if end - start >= _SHORTEST_LOOP:
                session.set_loop((start, end))
                if event.isFinish() and not start <= session.position <= end:
                    session.seek(start)
        self.touched.emit()

    def _edge_opposite(self, x: float) -> float | None:
        """If `x` is on one edge of the loop, the other."""
        loop = self.canvas.session.loop if self.canvas.session else None
        for edge, other in (loop, loop[::-1]) if loop else ():
            if abs(self.canvas.x_of(edge) - x) <= _GRIP_PIXELS:
                return other
        return None

    def _hover(self, position: QPointF) -> None:
        for row in self.rows:
            if row.follows_time and row.sceneBoundingRect().contains(position):
                x = row.mapFromScene(position).x()
                time, level = self.canvas.time_at(x), row.mapSceneToView(position).y()
                if self._edge_opposite(x) is None:
                    row.unsetCursor()
                else:
                    row.setCursor(Qt.CursorShape.SizeHorCursor)
                self.hovered.emit(f"{time:.2f} s   {row.describe(time, level)}")
