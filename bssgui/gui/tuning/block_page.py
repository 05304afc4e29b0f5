"""Why a block scored as it did."""

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from bssgui.gui.theme import Theme
from bssgui.gui.widgets.axes import still_plot, style_plot
from bssgui.gui.widgets.controls import column, described, label
from bssgui.runtime.enhance.views import Shown


class BlockPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._drawn: object = self
        self.verdict = label(wrap=True)
        self.plot = described(
            still_plot(), "Kurtosis per frequency",
            "Speech is spiky, so an output that holds it has a far higher kurtosis than the rest.",
        )  # fmt: skip
        self._legend = self.plot.addLegend(offset=(-4, 4))
        self.marks = pg.ScatterPlotItem(size=7)
        hint = label("Click a block in the score plot to see it.", muted=True, wrap=True)
        column(self, self.verdict, self.plot, hint, margins=None).setStretchFactor(self.plot, 1)

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._drawn = theme, self
        style_plot(self.plot, theme, "Frequency (kHz)", "Kurtosis")
        self._legend.setLabelTextColor(theme.text)
        self._legend.setBrush(theme.plot + "c0")

    def show_block(self, shown: Shown | None, threshold: float | None) -> None:
        if (shown, threshold) == self._drawn:
            return
        self._drawn = shown, threshold
        self.plot.clear()
        self._legend.clear()
        if shown is None or shown.detail is None:
            self.verdict.setText("There is no block here yet.")
            return
        block, detail, theme = shown.block, shown.detail, self._theme
        kilohertz = detail.framing.frequencies / 1000
        colours = theme.blue, theme.orange, theme.purple, theme.green
        for number in reversed(range(len(detail.kurtosis))):
            colour = colours[number] if number < len(colours) else theme.muted
            name = f"output {number + 1}" if number < len(colours) else None
            self.plot.plot(kilohertz, detail.kurtosis[number], pen=colour, name=name)
        bins, rule = shown.settings.row.code.explain(detail.kurtosis, detail.framing.frequencies)
        heights = detail.kurtosis[:, bins].max(axis=0)
        self.marks.setData(kilohertz[bins], heights, pen=theme.red, brush=None)
        self.plot.addItem(self.marks)
        self._legend.addItem(self.marks, f"top {len(bins)}")
        voiced = shown.voiced_at(threshold)
        self.verdict.setText(
            f"From {block.start:.1f} to {block.end:.1f} s, K_s is {block.score:.1f}. "
            f"That is {'at least' if voiced else 'under'} K_th, "
            f"{block.threshold if threshold is None else threshold:.1f}, so "
            f"{'somebody' if voiced else 'nobody'} is talking. {rule}"
        )
