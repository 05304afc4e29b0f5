"""The look of plot axes."""

from math import sqrt

import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from bssgui.gui.theme import Theme
from bssgui.runtime.ticks import multiples, tick_text

Ticks = list[tuple[float, list[float]]]


class LevelAxis(pg.AxisItem):
    """Ticks well apart, and none at the very top, where it would meet the plot above."""

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        line = 1.5 * self.label.font().pointSizeF() * (high - low) / max(size, 1)
        return [(line, self.ticks(low, high - 0.6 * line, line))] if line > 0 else []

    def ticks(self, low: float, high: float, line: float) -> list[float]:
        """`line` is the height of a line of text, in the axis's unit."""
        return multiples(low, high, max(1.5 * line, 0.1))

    def tickStrings(self, values: list[float], *_: float) -> list[str]:
        return list(map(tick_text, values))


class RootAxis(LevelAxis):
    """For scores drawn by their square root, which opens up the range where K_th belongs."""

    def ticks(self, low: float, high: float, line: float) -> list[float]:
        room = line * (1.2 if self.orientation == "left" else 2.2)
        ticks = [0.0]
        for score in (2, 5, 10, 20, 50, 100, 200, 500, 1000):
            if ticks[-1] + room <= sqrt(score) <= high:
                ticks.append(sqrt(score))
        return ticks

    def tickStrings(self, values: list[float], *_: float) -> list[str]:
        return [f"{value**2:.0f}" for value in values]


def style_axis(axis: pg.AxisItem, theme: Theme, label: str) -> None:
    """Follow the theme and the application's font. `label` is HTML."""
    font = QApplication.font()
    axis.enableAutoSIPrefix(False)
    axis.setPen(pg.mkPen(theme.muted, cosmetic=False))
    axis.setTextPen(theme.muted)
    axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=1)
    axis.label.setFont(font)
    axis.setLabel(label, color=theme.muted)


def still_plot(**axes: pg.AxisItem) -> pg.PlotWidget:
    """A plot that the mouse does not pan or zoom."""
    plot = pg.PlotWidget(enableMenu=False, axisItems=axes)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.getPlotItem().setContentsMargins(0, 8, 6, 0)
    return plot


def style_plot(plot: pg.PlotWidget, theme: Theme, across: str, up: str) -> None:
    plot.setBackground(theme.window)
    plot.getViewBox().setBackgroundColor(theme.plot)
    style_axis(plot.getAxis("bottom"), theme, across)
    style_axis(plot.getAxis("left"), theme, up)
