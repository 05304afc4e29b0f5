"""The paper's Figs. 6 and 7, drawn from our own results."""

import sys
from html import escape
from itertools import cycle
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from bssgui.core.enhance.methods import METHODS
from bssgui.gui.theme import LIGHT, Theme
from bssgui.gui.widgets.figure import save_figure
from bssgui.runtime.rooms.experiment_results import FIGURE_FILES, Results, mean
from bssgui.runtime.ticks import tick_text, ticks
from bssgui.scenes.paper import ANGLES, N_PERIODS, PERIOD_SECONDS, TURN_SECONDS, Conditions

FIGURES = {
    "figure6": (
        "reference_nrr",
        "Fig. 6. NRR of the reference path: how well it cancels the talker",
    ),
    "figure7": ("nrr", "Fig. 7. NRR of the output"),
}
_SYMBOLS = {"▲": "t1", "●": "o", "■": "s", "◆": "d"}
_SAVED_SIZE = 760, 380


class Figure(pg.GraphicsLayoutWidget):
    """One panel for each turn: the mean over the pairs, in a band that holds half of them."""

    def __init__(self, name: str, captioned: bool = False) -> None:
        super().__init__()
        self._measure, self._title = FIGURES[name]
        self.setAccessibleName(self._title)
        self.setToolTip(
            "Lines are means over the talker pairs; bands hold the middle half of them."
        )
        self.setAntialiasing(True)
        self.setMinimumSize(480, 190)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._heading = self.addLabel(row=0, col=0, colspan=2)
        self.panels = [self.addPlot(row=1, col=turn, enableMenu=False) for turn in range(2)]
        self._legend = self.addLabel(row=2, col=0, colspan=2)
        self._caption = self.addLabel(row=3, col=0, colspan=2) if captioned else None
        self.ci.layout.setVerticalSpacing(0)
        self.ci.layout.setContentsMargins(6, 4, 12, 4)
        for panel in self.panels:
            panel.setMouseEnabled(False, False)
            panel.hideButtons()
            panel.showGrid(y=True, alpha=0.25)

    def draw(self, results: Results | None, theme: Theme) -> None:
        self.setBackground(theme.plot)
        self._heading.setText(self._title, color=theme.text, bold=True)
        methods = results.methods if results else list(METHODS)
        starts = (results.conditions if results else Conditions()).starts
        own = cycle((theme.lime, theme.violet, theme.text, theme.red))
        looks = {
            name: (getattr(theme, row.colour), row.marker)
            if (row := METHODS.get(name))
            else (next(own), "◆")
            for name in methods
        }
        entries = (
            f'<span style="color: {colour}">{marker}</span> {escape(name)}'
            for name, (colour, marker) in looks.items()
        )
        self._legend.setText(" &nbsp; &nbsp; ".join(entries), color=theme.text)
        if self._caption and results:
            text = f"Mean and quartiles of {results.caption}"
            self._caption.setText(text, color=theme.muted, size="8pt")
        extent = [0.0] if results else [0.0, 10.0]
        for turn, (panel, start) in enumerate(zip(self.panels, starts, strict=True)):
            panel.clear()
            angle = f"{tick_text(ANGLES[turn])}°"
            labels = {"bottom": f"Time (s): talker {turn + 1} at {angle}", "left": "NRR (dB)"}
            for side, label in labels.items():
                axis = panel.getAxis(side)
                axis.setPen(theme.muted)
                axis.setTextPen(theme.text)
                axis.setLabel(label, color=theme.text)
            edges = start + PERIOD_SECONDS * np.arange(N_PERIODS + 1)
            panel.getAxis("bottom").setTicks([[(edge, f"{edge:g}") for edge in edges]])
            panel.setXRange(start, start + TURN_SECONDS, padding=0.04)
            panel.addLine(y=0, pen=pg.mkPen(theme.muted))
            if not results:
                panel.addItem(
                    waiting := pg.TextItem("No result yet", theme.muted, anchor=(0.5, 0.5))
                )
                waiting.setPos(start + TURN_SECONDS / 2, 5)
            else:
                for method in methods:
                    values = results.of(method, self._measure)[:, turn]
                    extent += _curve(
                        panel, edges[:-1] + PERIOD_SECONDS / 2, values, method, *looks[method]
                    )
        low, high = min(extent) - 0.5, max(extent) + 0.5
        for panel in self.panels:
            panel.setYRange(low, high, padding=0.03)
            panel.getAxis("left").setTicks([[(at, tick_text(at)) for at in ticks(low, high, 8)]])


def _curve(
    panel: pg.PlotItem, times: np.ndarray, values: np.ndarray, name: str, ink: str, marker: str
) -> list[float]:
    """Draws `(trial, period)` values and returns the heights that must be in view."""
    colour, shade, symbol = QColor(ink), QColor(ink), _SYMBOLS[marker]
    shade.setAlpha(45)
    defined = np.isfinite(values).any(axis=0)
    if not defined.any():
        return []
    times, values = times[defined], values[:, defined]
    means, quartiles = mean(values, 0), np.nanpercentile(values, [25, 75], axis=0)
    panel.addItem(pg.FillBetweenItem(*(pg.PlotCurveItem(times, q) for q in quartiles), brush=shade))
    panel.plot(
        times, means, name=name, pen=pg.mkPen(colour, width=2), antialias=True,
        symbol=symbol, symbolSize=9, symbolBrush=colour, symbolPen=None,
        useCache=False,  # Cached symbols are bitmaps, which come out garbled in an SVG.
    )  # fmt: skip
    return [*means, *quartiles.ravel()]


def save_figures(results: Results, folder: Path) -> None:
    """Writes `FIGURE_FILES`, light and of one size whatever the window's. Needs no display."""
    # Elsewhere Qt's offscreen platform has no fonts, and the native one always works.
    headless = ["-platform", "offscreen"] if sys.platform == "linux" else []
    application = QApplication.instance() or QApplication(["bssgui", *headless])
    for name in FIGURES:
        figure = Figure(name, captioned=True)
        figure.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        figure.draw(results, LIGHT)
        figure.resize(*_SAVED_SIZE)
        figure.show()
        for _ in range(2):  # Axes learn how wide their numbers are only by painting them.
            figure.grab()
            application.sendPostedEvents()
        try:
            for file in FIGURE_FILES:
                if file.startswith(name):
                    save_figure(figure, folder / file)
        finally:
            figure.close()
            figure.deleteLater()
