"""Shows a `Diagram` with pyqtgraph's items, the same on the screen and on a slide."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import QColor, QPen, QTransform
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from bssgui.gui.theme import Theme
from bssgui.gui.widgets.axes import style_axis
from bssgui.runtime.lattice.diagram import Diagram, Ink
from bssgui.runtime.lattice.layers import LAYERS
from bssgui.runtime.lattice.raster import DOT, Viewport
from bssgui.runtime.lattice.readouts import minus

_STYLES = {"dashed": Qt.PenStyle.DashLine, "dotted": Qt.PenStyle.DotLine}
_SIGNS = {"solid": "━━", "dashed": "╍╍", "dotted": "┅┅", "dots": "●", "box": "□", "shade": "■"}
_MOST_SMOOTHED = 400  # ends in a stroke; more are drawn without antialiasing, for speed


def tint(colour: str, alpha: float = 1.0) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(alpha)
    return tinted


@lru_cache(maxsize=256)
def pen_for(ink: Ink, theme: Theme, smooth: bool = True) -> QPen:
    style = _STYLES.get(ink.style, Qt.PenStyle.SolidLine)
    pen = pg.mkPen(tint(getattr(theme, ink.role), ink.alpha), width=ink.width, style=style)
    caps = Qt.PenCapStyle
    dot = caps.RoundCap if smooth else caps.SquareCap
    pen.setCapStyle(dot if ink.style == "dots" else caps.FlatCap)
    return pen


class NumberAxis(pg.AxisItem):
    def tickStrings(self, values: list[float], *_: float) -> list[str]:
        return [minus(f"{value:z.6g}") for value in values]


class StrokeItem(pg.PlotCurveItem):
    def boundingRect(self) -> QRectF:
        """The whole plot: measuring its own bounds takes longer than drawing it."""
        return self.viewRect() or QRectF()


def dress_axis(
    axis: pg.AxisItem, view: pg.GraphicsView, theme: Theme, name: str, digits: int
) -> None:
    """In the font of `view`, with a fixed room for numbers so that the plot keeps still."""
    style_axis(axis, theme, name)
    metrics = view.fontMetrics()
    axis.setStyle(tickFont=view.font(), maxTickLevel=0, maxTextLevel=0, tickLength=3)
    axis.label.setFont(view.font())
    if axis.orientation == "bottom":
        axis.setHeight((2 if name else 0.3) * metrics.height() + 6)
    else:
        axis.setWidth(metrics.height() + metrics.horizontalAdvance("0" * digits) + 8)


class DiagramPlot(pg.PlotWidget):
    """`on_paper` keeps every item a vector, where the screen would keep a picture of it."""

    def __init__(self, theme: Theme, name: str, digits: int, on_paper: bool = False) -> None:
        self.diagram: Diagram | None = None
        self._looks: object = None
        axes = {side: NumberAxis(side) for side in ("left", "bottom")}
        super().__init__(enableMenu=False, axisItems=axes)
        self.theme, self._digits, self._on_paper = theme, digits, on_paper
        self.box: pg.ViewBox = self.getViewBox()
        self._points, self._cells = (pg.ImageItem(axisOrder="row-major") for _ in range(2))
        self._strokes: list[StrokeItem] = []
        self._labels: list[pg.TextItem] = []
        self.legend = pg.TextItem()
        self.legend.setParentItem(self.box)
        self.legend.setPos(4, 2)
        self._keep_picture(self.legend.textItem)
        self._legend_shows: object = None
        self.setAccessibleName(name)
        self.hideButtons()
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)  # All of it moves.
        self.getPlotItem().setContentsMargins(0, 4, 4, 0)
        self.box.setMouseEnabled(False, False)
        self.box.disableAutoRange()
        self.box.setAspectLocked()
        for item in self._points, self._cells:
            self.box.addItem(item, ignoreBounds=True)
        for axis in axes.values():
            self._keep_picture(axis)
        self._dress(("", ""), None)

    @property
    def area(self) -> tuple[int, int]:
        """The pixels inside the axes."""
        return max(int(self.box.width()), 16), max(int(self.box.height()), 16)

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        if self.diagram:
            self.show_diagram(self.diagram)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.diagram:
            self.show_diagram(self.diagram)

    def show_diagram(self, diagram: Diagram) -> None:
        self.diagram, theme = diagram, self.theme
        self._dress(diagram.names, diagram.ticks)
        self.look_at(diagram.view)
        (left, bottom), dot = diagram.view.corners[0], DOT / diagram.view.scale
        greys = _greys(theme, diagram.faint)
        self._show_image(self._points, diagram.image, greys, (dot, 0, 0, dot, left, bottom))
        self._cells.setVisible(bool(diagram.cells and diagram.cells[0].any()))
        if diagram.cells and self._cells.isVisible():
            shades, affine = diagram.cells
            self._show_image(self._cells, shades, _blues(theme), tuple(affine.T.ravel()))
        self._show_strokes(diagram, speck=0.01 / diagram.view.scale)
        self._show_labels(diagram)

    def look_at(self, view: Viewport) -> None:
        (left, bottom), (right, top) = view.corners.tolist()
        if (wanted := QRectF(left, bottom, right - left, top - bottom)) != self.box.targetRect():
            self.box.setRange(wanted, padding=0)

    def show_legend(self, layers: frozenset[str]) -> None:
        if (layers, self._looks) == self._legend_shows:
            return
        self._legend_shows = layers, self._looks
        lines = [
            f'<tr><td align=center style="color:{getattr(self.theme, layer.role)}">'
            f"{_SIGNS[layer.sign]}</td><td>&nbsp;{layer.label}</td></tr>"
            for name, layer in LAYERS.items()
            if name in layers - {"points"} and layer.sign
        ]
        self.legend.setHtml(f"<table cellspacing=0>{''.join(lines)}</table>")
        self.legend.setVisible(bool(lines))

    def _keep_picture(self, *items: QGraphicsItem) -> None:
        for item in () if self._on_paper else items:
            item.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)

    def _dress(self, names: tuple[str, str], ticks: tuple[list, ...] | None) -> None:
        if (looks := (names, ticks, self.theme, self.font().key())) == self._looks:
            return
        self._looks = looks
        self.setBackground(self.theme.plot)
        for index, side in enumerate(("bottom", "left")):
            axis = self.getAxis(side)
            self.showAxis(side, any(names))
            dress_axis(axis, self, self.theme, names[index], self._digits)
            axis.setTicks(ticks and [ticks[index]])
            self._keep_picture(axis.label)
        self.legend.setColor(self.theme.text)
        for item in self.legend, *self._labels:
            self._letter(item)

    def _letter(self, item: pg.TextItem) -> None:
        item.fill = pg.mkBrush(tint(self.theme.plot, 0.8))
        item.setFont(self.font())
        item.updateTextPos()

    def _show_image(
        self, item: pg.ImageItem, levels: np.ndarray, colours: np.ndarray, affine: tuple[float, ...]
    ) -> None:
        # A viewer of slides would blur a small image.
        factor = max(1000 // max(levels.shape), 1) if self._on_paper else 1
        if factor > 1:
            levels = levels.repeat(factor, 0).repeat(factor, 1)
        # pyqtgraph's own look-up converts its whole table for every frame.
        pixels = colours.view(np.uint32).take(levels)[..., None].view(np.uint8)
        item.setImage(pixels, levels=None, autoLevels=False)
        item.setTransform(QTransform(*affine).scale(1 / factor, 1 / factor))

    def _show_strokes(self, diagram: Diagram, speck: float) -> None:
        while len(self._strokes) < len(diagram.strokes):
            self._strokes.append(item := StrokeItem(connect="pairs", skipFiniteCheck=True))
            item.setSegmentedLineMode("on")
            self.box.addItem(item, ignoreBounds=True)
        for item, (ink, ends) in zip(self._strokes, diagram.strokes, strict=False):
            smooth = len(ends) <= _MOST_SMOOTHED and (ink.width != 1 or len(ends) < 100)
            if ink.style == "dots":  # A round cap on a line of no length is the quickest dot.
                ends = np.stack([ends, ends + np.array([speck, 0])], axis=1).reshape(-1, 2)
            if item.opts["pen"] != (pen := pen_for(ink, self.theme, smooth)):
                item.setPen(pen)
            item.setData(*ends.T, antialias=smooth)
        for index, item in enumerate(self._strokes):
            item.setVisible(index < len(diagram.strokes))

    def _show_labels(self, diagram: Diagram) -> None:
        while len(self._labels) < len(diagram.labels):
            item = pg.TextItem(anchor=(0.5, 0.5))
            item.textItem.document().setDocumentMargin(1)
            self._letter(item)
            item.setZValue(1)
            self._labels.append(item)
            self.box.addItem(item, ignoreBounds=True)
        for item, (text, role, place) in zip(self._labels, diagram.labels, strict=False):
            item.setPlainText(text)
            if item.color != (colour := QColor(getattr(self.theme, role))):
                item.setColor(colour)
            item.setPos(*place.tolist())
        for index, item in enumerate(self._labels):
            item.setVisible(index < len(diagram.labels))


@lru_cache(maxsize=4)
def _greys(theme: Theme, faint: bool) -> np.ndarray:
    """The background for no point, and already plain to see for one."""
    paper, ink = (np.array(QColor(each).getRgb()) for each in (theme.plot, theme.text))
    shares = np.r_[0, np.linspace(0.3, 0.5, 255) if faint else np.linspace(0.4, 0.95, 255)]
    return (paper + np.outer(shares, ink - paper)).round().astype(np.uint8)


@lru_cache(maxsize=2)
def _blues(theme: Theme) -> np.ndarray:
    colour = getattr(theme, LAYERS["cells"].role)
    return np.array([tint(colour, min(0.04 * k, 1)).getRgb() for k in range(256)], np.uint8)
