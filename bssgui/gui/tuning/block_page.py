"""Why a block scored as it did."""

import numpy as np
import pyqtgraph as pg

from bssgui.gui.theme import Theme
from bssgui.gui.tuning.page import Bench, Data, PlotPage
from bssgui.gui.widgets.axes import still_plot, style_plot
from bssgui.gui.widgets.controls import column, described, label, side_by_side
from bssgui.runtime.enhance.views import MAIN, Shown


class BlockPage(PlotPage):
    file_name = "kurtosis"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._drawn: object = self
        self._shown: Shown | None = None
        self._explained: tuple[object, float] | None = None
        self.verdict = label(wrap=True)
        self.plot = described(
            still_plot(), "Kurtosis per frequency",
            "Speech is spiky, so an output that holds it has a far higher kurtosis than the rest.",
        )  # fmt: skip
        self._legend = self.plot.addLegend(offset=(-4, 4))
        self.marks = pg.ScatterPlotItem(size=7)
        hint = label("Click a block in the score plot to see it.", muted=True, wrap=True)
        foot = side_by_side(hint, self.export_button, stretched=0)
        column(self, self.verdict, self.plot, foot, margins=None).setStretchFactor(self.plot, 1)

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._drawn = theme, self
        style_plot(self.plot, theme, "Frequency (kHz)", "Kurtosis")
        self._legend.setLabelTextColor(theme.text)
        self._legend.setBrush(theme.plot + "c0")

    def explain(self, time: float) -> None:
        """Show the block at `time`. On a recording, the click has put the cursor there anyway."""
        self._explained = (self._studio.session, time) if self._studio.live else None

    def refresh(self, present: Shown | None) -> None:
        enhancement = self._studio.enhancement
        if enhancement and self._explained and self._explained[0] is self._studio.session:
            time = self._explained[1]
            present = next(iter(enhancement.blocks(MAIN, time, time)), present)
        self._show_block(present, self._tuning.settings.kurtosis_threshold)

    def plots(self) -> list[pg.PlotWidget]:
        return [self.plot]

    def subject(self) -> str:
        return f"{self.bench.desk.opened()[1].source_name}. {self.verdict.text()}"

    def data(self) -> Data:
        if self._shown is None or (detail := self._shown.detail) is None:
            return (), ()
        outputs = [f"kurtosis_{number + 1}" for number in range(len(detail.kurtosis))]
        columns = np.vstack([detail.framing.frequencies, detail.kurtosis])
        return ["hertz", *outputs], columns.T.tolist()

    def _show_block(self, shown: Shown | None, threshold: float | None) -> None:
        if (shown, threshold) == self._drawn:
            return
        self._drawn, self._shown = (shown, threshold), shown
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
