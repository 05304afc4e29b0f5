"""The big scatter plot: drag the true axes, point at cells, zoom."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent

from bssgui.gui.lattice.canvas import Plot
from bssgui.gui.lattice.cells import cell_boxes
from bssgui.gui.lattice.ink import Align, pen, tint
from bssgui.gui.lattice.painting import HANDLE_RADIUS, ScatterPainter, mixture_names
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame
from bssgui.runtime.lattice.raster import View

Key = Qt.Key
_ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
_ZOOM_KEYS = {Key.Key_Plus: 1.25, Key.Key_Equal: 1.25, Key.Key_Minus: 0.8}
_CELL_LAYERS = {"cells", "kept", "border", "prototypes"}
_MAX_ZOOM = 50
HELP = (
    "Drag a₁ or a₂ to change the mixture; or press 1 or 2, then the arrow keys. "
    "Scroll or press + and − to zoom; double-click or press 0 to see everything."
)


class ScatterPlot(Plot):
    """`axis_moved` gives a column of A: its index and its two entries."""

    axis_moved = Signal(int, float, float)
    view_changed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Scatter plot of the mixtures")
        self.layers: frozenset[str] = frozenset()
        self.view: View | None = None
        self._zoom = 1.0
        self._pointer: np.ndarray | None = None
        self._grip: np.ndarray | None = None  # from the pointer to the handle that it holds
        self._handle: int | None = None
        self._keyboard_handle = 0
        self._keyed = False  # whether the keyboard was used last
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    @property
    def holds_view(self) -> bool:
        return self._grip is not None or self._zoom != 1

    def minimumSizeHint(self) -> QSize:
        return QSize(260, 200)

    def show_frame(self, frame: Frame) -> None:
        if not self.holds_view:
            self.view = frame.view
        self.setAccessibleDescription(f"{frame.answer.doubt or ''} {HELP}")
        super().show_frame(frame)

    def show_layers(self, layers: frozenset[str]) -> None:
        self.layers = layers
        self.update()

    def reset_view(self) -> None:
        self._zoom, self._grip, self.view = 1.0, None, None

    def hovered_cell(self) -> tuple[int, int] | None:
        frame, pointer = self.frame, self._pointer
        if not (frame and frame.analysis and self.layers & _CELL_LAYERS) or pointer is None:
            return None
        cloud, (rows, columns) = frame.analysis.cloud, frame.analysis.lattice.kept.shape
        x, y = (frame.view.to_plane(pointer) - cloud.low) / (cloud.high - cloud.low)
        inside = 0 <= x < 1 and 0 <= y < 1 and self._handle is None
        return (int(y * rows), int(x * columns)) if inside else None

    def hover_text(self) -> str:
        if not (self.frame and self.frame.analysis and (cell := self.hovered_cell())):
            return ""
        lattice = self.frame.analysis.lattice
        count, excluded = lattice.counts[cell], lattice.excluded[cell]
        verdict = "border" if lattice.border[cell] else "kept" if lattice.kept[cell] else "dropped"
        return (
            f"Row {cell[0] + 1}, column {cell[1] + 1}: {verdict}\n"
            f"{count:,} {'point' if count == 1 else 'points'} "
            f"{'>' if lattice.kept[cell] else '≤'} TH {lattice.threshold:,}"
            + (f"\n{excluded:,} more inside R" if excluded else "")
        )

    def axes(self, frame: Frame) -> tuple[View | None, tuple[str, str]]:
        return frame.view, mixture_names(frame)

    def draw(self, painter: QPainter, frame: Frame) -> None:
        keyed = self._keyed and self.hasFocus()
        by_key = self._keyboard_handle if keyed else None
        active = by_key if self._handle is None else self._handle
        ScatterPainter(painter, frame, self.layers, self.theme).paint(active)
        notes = [f"Zoom × {self._zoom:.1f}; double-click to see everything"] * (self._zoom != 1)
        if keyed:
            notes.append("1, 2 and the arrows move an axis; +, − and 0 zoom")
            painter.setPen(pen(self.theme.blue))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRect(0, 0, *frame.view.size).adjusted(-1, -1, 0, 0))
        if notes:
            painter.setPen(pen(self.theme.muted))
            painter.drawText(QRect(6, 2, *frame.view.size), Align.AlignLeft, "\n".join(notes))
        if cell := self.hovered_cell():
            self._draw_hover(painter, frame, cell_boxes(frame, np.array([cell]))[0])

    def _draw_hover(self, painter: QPainter, frame: Frame, box: QRectF) -> None:
        assert self._pointer is not None
        painter.setClipRect(QRect(0, 0, *frame.view.size))
        painter.setPen(pen(self.theme.text, 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        text = self.hover_text()
        card = QRectF(QPointF(), painter.fontMetrics().size(0, text) + QSize(12, 6))
        (x, y), (width, height) = self._pointer.tolist(), frame.view.size
        card.moveLeft(x + 16 if x + 16 + card.width() < width else x - 12 - card.width())
        card.moveTop(y + 16 if y + 16 + card.height() < height else y - 12 - card.height())
        painter.setPen(pen(self.theme.muted))
        painter.setBrush(tint(self.theme.panel, 0.95))
        painter.drawRect(card)
        painter.setPen(pen(self.theme.text))
        painter.drawText(card.adjusted(6, 3, 0, 0), Align.AlignLeft, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._keyed = False
        self._point_at(event.position())
        tips = self._tips()
        if event.button() != Qt.MouseButton.LeftButton or self._handle is None or tips is None:
            return
        self._grip, self._keyboard_handle = tips[self._handle] - self._pointer, self._handle
        self.setCursor(Qt.CursorShape.ClosedHandCursor)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointer, before = self._pixel(event.position()), self._pointer
        if self._grip is not None and self._handle is not None:
            self._move_handle(self._handle, pointer + self._grip)
            return
        if event.buttons() and self._zoom != 1 and self.view and before is not None:
            middle = np.divide(self.view.size, 2) + before - pointer
            self._look(self.view, self.view.to_plane(middle), self._zoom)
        self._point_at(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None and event.button() == Qt.MouseButton.LeftButton:
            self._grip = None
            self._point_at(event.position())
            self.view_changed.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._handle is not None:
            self.mousePressEvent(event)
            return
        self.reset_view()
        self.view_changed.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom_by(1.25 ** (event.angleDelta().y() / 120), self._pixel(event.position()))

    def focusInEvent(self, event: QFocusEvent) -> None:
        reasons = Qt.FocusReason
        self._keyed = event.reason() in (reasons.TabFocusReason, reasons.BacktabFocusReason)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        if self._grip is None:
            self._handle = None
        self.update()

    def event(self, event: QEvent) -> bool:
        # The window may bind the arrows or digits; with the focus here they are the plot's.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            mine = {*_ARROWS, *_ZOOM_KEYS, Key.Key_0, Key.Key_1, Key.Key_2}
            chord = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
            if event.key() in mine and not event.modifiers() & chord:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, tips, self._keyed = event.key(), self._tips(), True
        if key in (Key.Key_1, Key.Key_2):
            self._keyboard_handle = key - Key.Key_1
            self.update()
        elif key in _ARROWS and tips is not None:
            stride = 1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 6
            tip = tips[self._keyboard_handle] + stride * np.array(_ARROWS[Key(key)])
            self._move_handle(self._keyboard_handle, tip)
        elif key in _ZOOM_KEYS and self.view:
            self._zoom_by(_ZOOM_KEYS[Key(key)], np.divide(self.view.size, 2))
        elif key == Key.Key_0:
            self.reset_view()
            self.view_changed.emit()
        else:
            super().keyPressEvent(event)

    def _pixel(self, position: QPointF) -> np.ndarray:
        inside = position - self.area.topLeft().toPointF()
        return np.array([inside.x(), inside.y()])

    def _tips(self) -> np.ndarray | None:
        if not self.frame or self.frame.handles is None or "truth" not in self.layers:
            return None
        return self.frame.view.to_pixels(self.frame.handles)

    def _point_at(self, position: QPointF) -> None:
        self._pointer, self._handle = self._pixel(position), None
        if (tips := self._tips()) is not None:
            distances = np.hypot(*(tips - self._pointer).T)
            self._handle = (
                int(distances.argmin()) if distances.min() < 2.5 * HANDLE_RADIUS else None
            )
        shapes = Qt.CursorShape
        self.setCursor(shapes.ArrowCursor if self._handle is None else shapes.OpenHandCursor)
        self.update()

    def _move_handle(self, index: int, pixel: np.ndarray) -> None:
        assert self.frame and self.frame.mixture.extents is not None
        view, mixture = self.frame.view, self.frame.mixture
        column = view.to_plane(pixel.clip(0, view.size)) / self.frame.mixture.extents[index]
        # In one bin, a delay may have turned the sign of the entry off the diagonal.
        column[1 - index] *= mixture.crossed_sign
        self.axis_moved.emit(index, *column.tolist())

    def _zoom_by(self, factor: float, pixel: np.ndarray) -> None:
        if not self.view or self._grip is not None:
            return
        zoom = min(self._zoom * factor, _MAX_ZOOM)
        if zoom < 1.001:
            self.reset_view()
            self.view_changed.emit()
            return
        fixed = self.view.to_plane(pixel)
        self._look(self.view, fixed + (self.view.centre - fixed) * self._zoom / zoom, zoom)

    def _look(self, view: View, centre: np.ndarray, zoom: float) -> None:
        self.view = replace(
            view, centre=tuple(centre.tolist()), scale=view.scale * zoom / self._zoom
        )
        self._zoom = zoom
        self.view_changed.emit()
