"""Kurtosis and entropy against the angle, with a line that turns the axes of the scatter plot."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent

from bssgui.core.lattice.components import whitening
from bssgui.core.lattice.shadows import GAUSSIAN_ENTROPY, Shadows
from bssgui.gui.lattice.plot import NumberAxis, dress_axis, pen_for
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.diagram import Ink
from bssgui.runtime.lattice.layers import LAYERS
from bssgui.runtime.lattice.sketch import Sketch

_MEASURES = {"kurtosis": ("Kurtosis", 0.0), "entropy": ("Entropy (nats)", GAUSSIAN_ENTROPY)}
_TURN, _TRUTH = LAYERS["turn"].role, LAYERS["truth"].role
_LINES = (
    Ink(_TRUTH, 4, alpha=0.5), Ink(_TRUTH, 4, alpha=0.5), Ink(_TURN, 2), Ink(_TURN, 1, "dashed"),
)  # fmt: skip


class AngleCurves(pg.GraphicsLayoutWidget):
    turned = Signal(float)

    def __init__(self, theme: Theme) -> None:
        self._plots: dict[str, pg.PlotItem] = {}
        super().__init__()
        self._shown: Shadows | None = None
        self.curves: dict[str, pg.PlotCurveItem] = {}
        self.lines: dict[str, list[pg.InfiniteLine]] = {}
        self._levels: list[pg.InfiniteLine] = []
        self.ci.setContentsMargins(0, 4, 14, 0)
        self.setAccessibleName("Kurtosis and entropy against the angle")
        self.setToolTip(
            "Each measure of the whitened cloud's shadow on an axis at that angle.\n"
            "The solid line is y₁ and the dashed one y₂. Drag to turn them."
        )
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        for row, (name, (_, gaussian)) in enumerate(_MEASURES.items()):
            axes = {side: NumberAxis(side) for side in ("left", "bottom")}
            plot = self._plots[name] = self.addPlot(row, 0, axisItems=axes, enableMenu=False)
            plot.hideButtons()
            plot.setMouseEnabled(False, False)
            plot.setXRange(0, 180, padding=0)
            plot.getAxis("bottom").setTicks([[(at, f"{at}°" * row) for at in range(0, 181, 45)]])
            self.curves[name] = pg.PlotCurveItem(antialias=True)
            self.lines[name] = [pg.InfiniteLine() for _ in _LINES]
            above = {"position": 0.14, "anchors": [(0.5, 1)] * 2}
            self._levels.append(pg.InfiniteLine(gaussian, 0, label="Gaussian", labelOpts=above))
            for item in self._levels[-1], *self.lines[name], self.curves[name]:
                plot.addItem(item, ignoreBounds=True)
        self.apply_theme(theme)

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._shown = theme, None
        self.setBackground(theme.plot)
        for (name, plot), level in zip(self._plots.items(), self._levels, strict=True):
            across = "Angle in the whitened cloud" * (name == "entropy")
            dress_axis(plot.getAxis("bottom"), self, theme, across, 0)
            dress_axis(plot.getAxis("left"), self, theme, _MEASURES[name][0], 4)
            self.curves[name].setPen(pen_for(Ink("text", 1.5), theme))
            level.setPen(pen_for(Ink("muted", 1, "dotted"), theme))
            level.label.setColor(theme.muted)
            level.label.setFont(self.font())
            for line, ink in zip(self.lines[name], _LINES, strict=True):
                line.setPen(pen_for(ink, theme))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self._plots:
            self.apply_theme(self._theme)

    def show_sketch(self, sketch: Sketch) -> None:
        shadows, fit, truth = sketch.shadows, sketch.solution.fit, sketch.mixture.mixing
        assert shadows and fit
        angles: list[float | None] = [None, None]
        if truth is not None and "truth" in sketch.layers:
            axes = (whitening(fit.cloud.covariance) @ truth).T
            angles = [math.degrees(math.atan2(y, x)) % 180 for x, y in axes]
        angles += [sketch.state.turn, (sketch.state.turn + 90) % 180]
        for name, plot in self._plots.items():
            for line, angle in zip(self.lines[name], angles, strict=True):
                line.setVisible(angle is not None)
                line.setPos(angle or 0)
            if shadows is not self._shown:
                self.curves[name].setData(shadows.angles, values := getattr(shadows, name))
                # The Gaussian's level and a least span keep noise from looking like a peak.
                ends = np.r_[values, _MEASURES[name][1] + np.array([-0.15, 0])]
                plot.setYRange(ends.min(), ends.max() + 0.2 * np.ptp(ends), padding=0.05)
        self._shown = shadows

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            angle = self._plots["entropy"].vb.mapSceneToView(event.position()).x()
            self.turned.emit(round(min(max(angle, 0), 180), 1))
