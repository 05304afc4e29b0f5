"""The scatter plot with the panels beside it: what a class sees, live or on a slide."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from bssgui.gui.lattice.curves import AngleCurves
from bssgui.gui.lattice.plot import DiagramPlot
from bssgui.gui.lattice.scatter import ScatterPlot
from bssgui.gui.lattice.scoreboard import Scoreboard
from bssgui.gui.lattice.tiles import SignalGrid
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.plots import PlotRoom
from bssgui.runtime.lattice.sketch import Sketch

# The panels' share of the width, in percent. Pictures need more.
_SIDE, _SIDE_WITH_PICTURES = 27, 38


class Exhibit(QWidget):
    resized = Signal()

    def __init__(self, theme: Theme, *controls: QWidget, on_paper: bool = False) -> None:
        super().__init__()
        self.scatter = ScatterPlot(theme, on_paper)
        self.board, self.curves, self.grid = (
            Scoreboard(theme),
            AngleCurves(theme),
            SignalGrid(theme),
        )
        self.small = DiagramPlot(theme, "Scatter plot of the results", 2, on_paper)
        self.small.setToolTip(
            "The results against each other. Well unmixed, the cloud stands upright\n"
            "and the histograms at its edges are at their sharpest."
        )
        self.small.setEnabled(False)
        self.side = QWidget()
        self._shape: object = None
        self._column = column = QVBoxLayout(self.side)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        self._optional: list[QWidget] = [self.board, self.curves, self.small]
        for panel in *controls, *self._optional, self.grid:
            column.addWidget(panel, int(panel in (self.curves, self.small)))
        column.addStretch()
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.addWidget(self.scatter)
        self._row.addWidget(self.side)
        for part in self.scatter, self.side, self.small, self.curves:
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._arrange(False, False, False, False)
        for plot in self.scatter, self.small:
            plot.box.sigResized.connect(lambda: self.resized.emit())

    def room(self, hold_view: bool = False) -> PlotRoom:
        diagram = self.scatter.diagram
        return PlotRoom(
            self.scatter.area,
            self.small.area,
            max(round(self.side.width() / 2.2 * self.devicePixelRatio()), 64),
            self.fontMetrics().height(),
            diagram.whole if diagram else None,
            hold_view,
        )

    def apply_theme(self, theme: Theme) -> None:
        for panel in self.scatter, self.board, self.curves, self.small, self.grid:
            panel.apply_theme(theme)

    def show_sketch(self, sketch: Sketch, with_figures: bool = True) -> None:
        has_scores, of_pictures = "scores" in sketch.layers, sketch.mixture.pictures is not None
        self._arrange(has_scores, bool(sketch.shadows), bool(sketch.small), of_pictures)
        self.scatter.show_sketch(sketch)
        self.grid.show_sketch(sketch)
        if has_scores and with_figures:
            self.board.show_sketch(sketch)
        if sketch.shadows:
            self.curves.show_sketch(sketch)
        if sketch.small:
            self.small.show_diagram(sketch.small)

    def _arrange(self, *shape: bool) -> None:
        if shape == self._shape:
            return
        self._shape, (*shown, of_pictures) = shape, shape
        for panel, is_shown in zip(self._optional, shown, strict=True):
            panel.setVisible(is_shown)
        self._column.setStretchFactor(self.grid, 10 * of_pictures)
        share = _SIDE_WITH_PICTURES if of_pictures else _SIDE
        self._row.setStretch(0, 100 - share)
        self._row.setStretch(1, share)
