"""The measures of the current settings, and a map of one of them over α and β."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from bssgui.gui.theme import Theme
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.widgets.axes import still_plot, style_axis, style_plot
from bssgui.gui.widgets.controls import Choice, button, described, label, plain_tip, side_by_side
from bssgui.runtime.session.base import Session
from bssgui.runtime.studio import Studio
from bssgui.runtime.tuning.tradeoff import ALPHAS, BETAS, MEASURES, Tradeoff, measures_for

_LONGEST_EXCERPT = 30


def excerpt_span(session: Session) -> tuple[float, float]:
    """The loop, or else the half minute that holds the cursor."""
    if session.loop:
        return session.loop[0], min(session.loop[1], session.loop[0] + _LONGEST_EXCERPT)
    page = session.position // _LONGEST_EXCERPT * _LONGEST_EXCERPT
    start = max(min(page, session.duration - _LONGEST_EXCERPT), 0)
    return start, min(start + _LONGEST_EXCERPT, session.duration)


class MapPage(QWidget):
    def __init__(self, studio: Studio, tuning: Tuning) -> None:
        super().__init__()
        self._studio, self._tuning = studio, tuning
        self.tradeoff = Tradeoff(studio.notices)
        self._drawn: object = None
        self._stretch = label(muted=True, wrap=True)
        table = QGridLayout()
        table.setVerticalSpacing(1)
        self._names = {name: label(measure.label) for name, measure in MEASURES.items()}
        self.values = {name: label() for name in MEASURES}
        for row, (name, measure) in enumerate(MEASURES.items()):
            self._names[name].setToolTip(plain_tip(f"{measure.help} Unit: {measure.unit}."))
            table.addWidget(self._names[name], row, 0)
            table.addWidget(self.values[name], row, 1, Qt.AlignmentFlag.AlignRight)
        self.measure = Choice("Measure on the map", "What the colours show.", {}, lambda _: None)
        self.plot = described(
            still_plot(), "Map of α and β",
            "Brighter is better. The ring is where you are and the star is best. Click to go.",
        )  # fmt: skip
        self._image = pg.ImageItem(axisOrder="col-major")
        self._marks = pg.ScatterPlotItem()
        self._bar = pg.ColorBarItem(interactive=False, width=10)
        self.plot.addItem(self._image)
        self.plot.addItem(self._marks)
        self._bar.setImageItem(self._image, insert_in=self.plot.getPlotItem())
        self.plot.setRange(QRectF(0, 0, len(ALPHAS), len(BETAS)), padding=0)
        for side, values in (("bottom", ALPHAS), ("left", BETAS)):
            ticks = [(index + 0.5, f"{value:g}") for index, value in enumerate(values)]
            self.plot.getAxis(side).setTicks([ticks[:: 2 if side == "bottom" else 1]])
        self.plot.scene().sigMouseClicked.connect(self._go)
        self.advice = label(wrap=True)
        self.suggest = button(
            "Suggest α and β", "Move to the best point by the measure on the map.", self._suggest
        )
        column = QVBoxLayout(self)
        column.addWidget(self._stretch)
        column.addLayout(table)
        column.addWidget(side_by_side(label("Map of"), self.measure, stretched=1))
        column.addWidget(self.plot, 100)
        column.addWidget(self.advice)
        column.addWidget(self.suggest)
        column.addStretch(1)
        self.suggest.setEnabled(False)
        self._offer(has_references=False)

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._drawn = theme, None
        self.plot.setMaximumHeight(24 * self.fontMetrics().height())
        style_plot(self.plot, theme, "Over-subtraction α", "Floor β")

    def rest(self) -> None:
        self.tradeoff.forget()
        if self._studio.enhancement:
            self._studio.enhancement.excerpt_of(None, self._tuning.settings)

    def refresh(self) -> None:
        session, enhancement = self._studio.session, self._studio.enhancement
        settings, is_live = self._tuning.settings, self._studio.live is not None
        if session is None or enhancement is None or is_live:
            self.rest()
            self._stretch.setText(
                "Freeze the live history to tune on it." if is_live else "Getting ready…"
            )
        else:
            self._offer(session.has_references)
            span = excerpt_span(session)
            what = "Measured on the loop," if session.loop else "Measured"
            self._stretch.setText(f"{what} from {span[0]:.1f} to {span[1]:.1f} s.")
            if excerpt := enhancement.excerpt_of(span, settings):
                self.tradeoff.ask(excerpt, settings, self.measure.value)
            else:
                self.tradeoff.forget()
        state = self.tradeoff.revision, self.measure.value, settings, is_live
        if state != self._drawn:
            self._drawn = state
            self._draw(is_live)

    def _offer(self, has_references: bool) -> None:
        names = measures_for(has_references)
        if names != self.measure.values:
            self.measure.set_labels({name: MEASURES[name].label for name in names})
            for name in MEASURES:
                self._names[name].setVisible(name in names)
                self.values[name].setVisible(name in names)

    def _draw(self, is_live: bool) -> None:
        figures, settings = self.tradeoff.figures(), self._tuning.settings
        for name, value in self.values.items():
            value.setText(MEASURES[name].text(figures[name]) if name in figures else "…")
        measure = MEASURES[self.measure.value]
        grid, done = self.tradeoff.grid(self.measure.value)
        known = grid[np.isfinite(grid)]
        self._image.setVisible(len(known) > 0)
        style_axis(self._bar.axis, self._theme, measure.unit)
        if len(known):
            colours = pg.colormap.get("viridis", skipCache=True)
            if not measure.higher_is_better:
                colours.reverse()
            # The worst corners would otherwise take up all the colours.
            low, high = np.percentile(known, (15, 100) if measure.higher_is_better else (0, 85))
            self._image.setImage(np.where(np.isfinite(grid), grid, np.nan), autoLevels=False)
            self._bar.setColorMap(colours)
            self._bar.setLevels((low, max(high, low + 1e-3)))
        spots = [_spot(settings.oversubtraction, settings.floor, "o", 20, None, "white")]
        spots.append(_spot(settings.oversubtraction, settings.floor, "o", 24, None, "black"))
        best = self.tradeoff.best(self.measure.value)
        advice = "" if is_live else "Measuring…"
        if best:
            spots.append(_spot(best[0], best[1], "star", 17, "white", "black"))
            advice = (
                f"★ Best {measure.label}: {measure.text(best[2])} at α {best[0]:g}, β {best[1]:g}."
            )
        elif done:
            advice = f"{measure.label} {measure.text(np.nan)} in the stretch."
        self._marks.setData(spots)
        self.advice.setText(advice)
        self.suggest.setEnabled(best is not None)

    def _go(self, event: Any) -> None:
        point = self.plot.getViewBox().mapSceneToView(event.scenePos())
        if 0 <= point.x() < len(ALPHAS) and 0 <= point.y() < len(BETAS):
            self._tuning.edit(oversubtraction=ALPHAS[int(point.x())], floor=BETAS[int(point.y())])

    def _suggest(self) -> None:
        if best := self.tradeoff.best(self.measure.value):
            self._tuning.edit(oversubtraction=best[0], floor=best[1])


def _spot(
    alpha: float, beta: float, symbol: str, size: int, fill: str | None, edge: str
) -> dict[str, object]:
    position = [
        np.interp(value, grid, np.arange(len(grid))) + 0.5
        for value, grid in ((alpha, ALPHAS), (beta, BETAS))
    ]
    pen = pg.mkPen(edge, width=1 if fill else 2)
    return {"pos": position, "symbol": symbol, "size": size, "brush": pg.mkBrush(fill), "pen": pen}
