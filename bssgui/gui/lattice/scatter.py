"""The big plot: drag axes, turn a space, point at cells, zoom."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent

from bssgui.gui.lattice.plot import DiagramPlot
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import label
from bssgui.runtime.lattice.diagram import Handle
from bssgui.runtime.lattice.layers import CELL_LAYERS
from bssgui.runtime.lattice.raster import Viewport
from bssgui.runtime.lattice.sketch import Sketch

Key = Qt.Key
ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, 1), Key.Key_Down: (0, -1)}
_ZOOM_KEYS = {Key.Key_Plus: 1.25, Key.Key_Equal: 1.25, Key.Key_Minus: 0.8}
_REACH = 20  # pixels from a handle within which it can be taken
_MAX_ZOOM = 50
_HELP = (
    "Drag a handle to move its axis; or press its number, then the arrow keys, then Enter. "
    "Scroll or press + and − to zoom; double-click or press 0 to see everything."
)


class ScatterPlot(DiagramPlot):
    """A drag is `gripped`, then any number of `axis_moved` or `turned`, then `released`."""

    gripped = Signal()
    released = Signal()
    axis_moved = Signal(object, object)
    """A handle, and its move in the plane."""
    turned = Signal(float, float)
    """Pixels rightwards and downwards."""
    zoomed = Signal(object)

    def __init__(self, theme: Theme, on_paper: bool = False) -> None:
        self.sketch: Sketch | None = None
        super().__init__(theme, "Scatter plot of the mixtures", 4, on_paper)
        self.zoom: tuple[float, float, float] | None = None
        self._grip: tuple[Handle | None, QPointF] | None = None
        self._keyed: int | None = None  # the handle that the arrow keys move
        self._pointer: QPointF | None = None
        self.banner, self.note = label(wrap=True), label()
        self.banner.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for each in self.banner, self.note:
            each.setParent(self)
            each.setMargin(4)
            each.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            each.hide()
        self.setMinimumSize(260, 200)
        self.box.sigRangeChangedManually.connect(self._follow_mouse)
        self.apply_theme(theme)

    @property
    def is_gripped(self) -> bool:
        return self._grip is not None

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        for each, colour in (self.banner, theme.warning), (self.note, theme.window):
            each.setStyleSheet(f"background: {colour}; color: {theme.text}")
        if self.sketch:
            self.show_sketch(self.sketch)

    def show_sketch(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.show_diagram(sketch.main)
        self.show_legend(sketch.layers)
        self.box.setMouseEnabled(*[sketch.n_sources <= 3] * 2)
        if (
            warning := sketch.warning or ""
        ) != self.banner.text() or not self.accessibleDescription():
            self.banner.setText(warning)
            self.setAccessibleDescription(f"{warning} {_HELP}")
        self._place_notes()

    def look_at(self, view: Viewport) -> None:
        """The wheel may be ahead of the sketches."""
        if not (self.sketch and self.sketch.state.zoom != self.zoom):
            super().look_at(view)

    def pixel_of(self, place: np.ndarray) -> QPointF:
        return self.box.mapViewToScene(QPointF(*place))

    def hover_text(self) -> str:
        sketch = self.sketch
        if not (sketch and sketch.main.cells and sketch.layers & CELL_LAYERS and self._pointer):
            return ""
        assert sketch.solution.fit
        lattice, affine = sketch.solution.fit.lattice, sketch.main.cells[1]
        column, row = np.linalg.solve(affine[:, :2], self._place(self._pointer) - affine[:, 2])
        if self._grip or not (0 <= row < lattice.shape[0] and 0 <= column < lattice.shape[1]):
            return ""
        cell = int(row), int(column)
        count, excluded = lattice.counts[cell], lattice.excluded[cell]
        verdict = "border" if lattice.border[cell] else "kept" if lattice.kept[cell] else "dropped"
        return (
            f"Row {cell[0] + 1}, column {cell[1] + 1}: {verdict}\n"
            f"{count:,} {'point' if count == 1 else 'points'} "
            f"{'>' if lattice.kept[cell] else '≤'} TH {lattice.threshold:,}"
            + (f"\n{excluded:,} more inside R" if excluded else "")
        )

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self.sketch:
            self._place_notes()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._keyed, handle = None, self._handle_near(event.position())
        in_space = self.sketch and self.sketch.n_sources == 3
        if event.button() != Qt.MouseButton.LeftButton or self._grip:
            return
        if handle or in_space:
            self._grip = handle, event.position()
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
            self.gripped.emit()
        elif self.zoom:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointer = event.position()
        if not self._grip:
            if event.buttons():
                super().mouseMoveEvent(event)
            self._point_at(pointer)
        elif handle := self._grip[0]:
            inside = self._place(pointer).clip(*np.transpose(self.box.viewRange()))
            self._move(handle, inside - self._place(self._grip[1]))
        else:
            moved, self._grip = pointer - self._grip[1], (None, pointer)
            self.turned.emit(moved.x(), moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._grip:
            super().mouseReleaseEvent(event)
        elif event.button() == Qt.MouseButton.LeftButton:
            self._grip = None
            self._point_at(event.position())
            self.released.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._handle_near(event.position()):
            self.mousePressEvent(event)
        else:
            self.zoomed.emit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if not self._grip:
            super().wheelEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def event(self, event: QEvent) -> bool:
        # The arrows step through the lesson, unless a handle has been chosen by its number.
        is_offer = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        if is_offer and event.key() in ARROWS and self._keyed is not None:  # type: ignore[attr-defined]
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, handles = event.key(), self._numbered_handles()
        if 0 <= key - Key.Key_1 < len(handles):
            self._keyed = key - Key.Key_1
        elif key in ARROWS and self._keyed is not None and self._keyed < len(handles):
            assert self.diagram
            stride = 1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 6
            move = np.multiply(ARROWS[Key(key)], stride / self.diagram.view.scale)
            self._move(handles[self._keyed], move)
        elif key in _ZOOM_KEYS and self.box.mouseEnabled()[0]:
            self.box.scaleBy([1 / _ZOOM_KEYS[Key(key)]] * 2)
            self._follow_mouse()
        elif key == Key.Key_0:
            self.zoomed.emit(None)
        else:
            self._keyed = self._keyed if key == Key.Key_Shift else None
            event.ignore()
        self._place_notes()

    def _numbered_handles(self) -> list[Handle]:
        """Those of the layer on top."""
        handles = self.diagram.handles if self.diagram else []
        return [each for each in handles if each.layer == handles[-1].layer]

    def _place(self, pixel: QPointF) -> np.ndarray:
        return np.array(self.box.mapSceneToView(pixel).toTuple())

    def _handle_near(self, pixel: QPointF) -> Handle | None:
        def distance(handle: Handle) -> float:
            return math.hypot(*(self.pixel_of(handle.place) - pixel).toTuple())

        nearest = min(
            self.diagram.handles[::-1] if self.diagram else [], key=distance, default=None
        )
        return nearest if nearest and distance(nearest) < _REACH else None

    def _move(self, handle: Handle, by: np.ndarray) -> None:
        self.axis_moved.emit(handle, by)

    def _point_at(self, pointer: QPointF | None) -> None:
        self._pointer, shapes = pointer, Qt.CursorShape
        in_space = self.sketch and self.sketch.n_sources == 3
        is_near = pointer is not None and self._handle_near(pointer)
        shape = shapes.SizeAllCursor if in_space else shapes.ArrowCursor
        self.viewport().setCursor(shapes.OpenHandCursor if is_near else shape)
        self._place_notes()

    def _place_notes(self) -> None:
        self.banner.setVisible(bool(self.banner.text()))
        if self.banner.text():
            area = self.box.sceneBoundingRect().toRect()
            area.setTop(area.bottom() - self.banner.heightForWidth(area.width()))
            self.banner.setGeometry(area)
        text = self.hover_text()
        if self._keyed is not None:
            text = f"The arrows move axis {self._keyed + 1}. Enter lets it go."
        elif self.zoom and not text and not self._on_paper:
            text = "Double-click to see everything"
        self.note.setVisible(bool(text))
        if text:
            self.note.setText(text)
            self.note.adjustSize()
            self.note.move(self.width() - self.note.width() - 6, 6)

    def _follow_mouse(self) -> None:
        if not self.diagram:
            return
        seen, whole = self.box.viewRect(), self.diagram.whole
        widest = whole.size[1] / whole.scale
        if seen.height() > 0.999 * widest:
            super().look_at(whole)
            self.zoomed.emit(None)
        elif seen.height() < widest / _MAX_ZOOM:
            super().look_at(self.diagram.view)
        else:
            self.zoomed.emit((*seen.center().toTuple(), seen.height()))
