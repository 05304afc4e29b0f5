"""The look of plot axes."""

import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from bssgui.gui.theme import Theme


def style_axis(axis: pg.AxisItem, theme: Theme, label: str) -> None:
    """Follow the theme and the application's font. `label` is HTML."""
    font = QApplication.font()
    axis.enableAutoSIPrefix(False)
    axis.setPen(pg.mkPen(theme.muted, cosmetic=False))
    axis.setTextPen(theme.muted)
    axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=1)
    axis.label.setFont(font)
    axis.setLabel(label, color=theme.muted)


def still_plot() -> pg.PlotWidget:
    """A plot that the mouse does not pan or zoom."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.getPlotItem().setContentsMargins(0, 8, 6, 0)
    return plot


def style_plot(plot: pg.PlotWidget, theme: Theme, across: str, up: str) -> None:
    plot.setBackground(theme.window)
    plot.getViewBox().setBackgroundColor(theme.plot)
    style_axis(plot.getAxis("bottom"), theme, across)
    style_axis(plot.getAxis("left"), theme, up)
