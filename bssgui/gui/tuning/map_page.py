"""The measures of the settings in use, and a map of one of them over α and β."""

from itertools import product
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from bssgui.gui.theme import Theme
from bssgui.gui.tuning.figures_table import INPUT, NOW, FiguresTable
from bssgui.gui.tuning.page import Bench, Data, PlotPage
from bssgui.gui.widgets.axes import still_plot, style_axis, style_plot
from bssgui.gui.widgets.controls import (
    Choice,
    button,
    column,
    described,
    label,
    plain_tip,
    side_by_side,
)
from bssgui.runtime.enhance.views import Shown
from bssgui.runtime.session.base import Session
from bssgui.runtime.tuning.measures import (
    MEASURES,
    OF_EXCERPTS,
    OF_WAVEFORMS,
    Known,
    allowance,
    measures_for,
)
from bssgui.runtime.tuning.tradeoff import ALPHAS, BETAS, Grid, Question, Tradeoff

_LONGEST_EXCERPT = 30


def excerpt_span(session: Session) -> tuple[float, float]:
    """The loop, or else the half minute that holds the cursor."""
    if session.loop:
        return session.loop[0], min(session.loop[1], session.loop[0] + _LONGEST_EXCERPT)
    page = session.position // _LONGEST_EXCERPT * _LONGEST_EXCERPT
    start = max(min(page, session.duration - _LONGEST_EXCERPT), 0)
    return start, min(start + _LONGEST_EXCERPT, session.duration)


class MapPage(PlotPage):
    file_name = "map"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.tradeoff = Tradeoff(self._studio.notices)
        self.grid = Grid.of("si_sdr")
        self._drawn: object = None
        self._covered = ""
        self._stretch = label(muted=True, wrap=True)
        self.table = FiguresTable()
        self.whole_set = self.whole_set_box(
            "Map the mean over the set's files, as far as their first two minutes."
        )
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
        heading = side_by_side(label("Map of"), self.measure, self.whole_set, stretched=1)
        parts = self._stretch, self.table, heading, self.plot, self.advice
        foot = side_by_side(self.suggest, self.export_button, stretched=0)
        column(self, *parts, foot, None, margins=None).setStretchFactor(self.plot, 100)
        self.suggest.setEnabled(False)

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._drawn = theme, None
        self.plot.setMaximumHeight(24 * self.fontMetrics().height())
        style_plot(self.plot, theme, "Over-subtraction α", "Floor β")
        self.table.apply_theme(theme)

    def rest(self) -> None:
        self.tradeoff.ask(None)
        self.bench.set.mapped = None

    def refresh(self, present: Shown | None) -> None:
        studio, tuning, opened = self._studio, self._tuning, self.bench.set
        session, enhancement, is_live = studio.session, studio.enhancement, studio.live is not None
        survey = opened.survey if opened.is_covered else None
        known = session.known if session else Known.NOTHING
        names = measures_for(known, OF_EXCERPTS)
        self._offer(measures_for(survey.folders.known, OF_WAVEFORMS) if survey else names)
        pins = {name: pin for name, pin in tuning.pins.items() if studio.can_run(pin)}
        if session is None or enhancement is None or is_live:
            self.tradeoff.ask(None)
            self._stretch.setText(
                "Freeze the live history to tune on it." if is_live else "Getting ready…"
            )
        else:
            span, compared = excerpt_span(session), (tuning.settings, *pins.values())
            what = "Measured on the loop," if session.loop else "Measured"
            self._stretch.setText(f"{what} from {span[0]:.1f} to {span[1]:.1f} s.")
            self._stretch.setToolTip(plain_tip(allowance(known, OF_EXCERPTS)))
            self._covered = f"{session.source_name}, {span[0]:.1f} to {span[1]:.1f} s"
            mapped = None if survey else self.measure.value
            self.tradeoff.ask(Question(enhancement, known, span, compared, mapped))
        opened.mapped = self.measure.value if survey else None
        revisions = self.tradeoff.revision, survey and (survey, survey.revision)
        if (
            state := (revisions, self.measure.value, tuning.settings, pins, is_live)
        ) == self._drawn:
            return
        self._drawn = state
        columns = {INPUT: None, **pins}
        columns |= {} if tuning.settings in pins.values() else {NOW: tuning.settings}
        self.table.show_figures({n: self.tradeoff.figures(s) for n, s in columns.items()}, names)
        if survey:
            self.grid, n_done = survey.grid(tuning.settings, self.measure.value)
            self._covered = f"{opened.name}, mean of {n_done} of {len(survey.entries)} files"
            self._draw(f" {self._covered}.")
        else:
            self.grid = self.tradeoff.grid(self.measure.value)
            self._draw("", is_waiting=not is_live)

    def plots(self) -> list[pg.PlotWidget]:
        return [self.plot]

    def subject(self) -> str:
        return (
            f"{MEASURES[self.grid.measure].label}: {self._covered}\nThe star is best. The ring is"
        )

    def data(self) -> Data:
        cells = zip(product(ALPHAS, BETAS), self.grid.values.ravel().tolist(), strict=True)
        rows = [(*point, value) for point, value in cells] if self.grid.is_done else []
        return ["alpha", "beta", self.grid.measure], rows

    def _offer(self, names: list[str]) -> None:
        if names != self.measure.values:
            chosen = self.measure.value if self.measure.values else None
            self.measure.set_labels({name: MEASURES[name].label for name in names})
            self.measure.show_value(chosen if chosen in names else names[0])

    def _draw(self, scope: str, is_waiting: bool = True) -> None:
        settings, (name, grid, done) = self._tuning.settings, self.grid
        measure = MEASURES[name]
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
        best = self.grid.best()
        advice = "Measuring…" * is_waiting
        if best:
            spots.append(_spot(best[0], best[1], "star", 17, "white", "black"))
            advice = (
                f"★ Best {measure.label}: {measure.text(best[2])} at α {best[0]:g}, β {best[1]:g}."
            )
        elif done:
            advice = f"{measure.label} {measure.lacking} here."
        self._marks.setData(spots)
        self.advice.setText(advice + scope)
        self.suggest.setEnabled(best is not None)

    def _go(self, event: Any) -> None:
        point = self.plot.getViewBox().mapSceneToView(event.scenePos())
        if 0 <= point.x() < len(ALPHAS) and 0 <= point.y() < len(BETAS):
            self._tuning.edit(oversubtraction=ALPHAS[int(point.x())], floor=BETAS[int(point.y())])

    def _suggest(self) -> None:
        if best := self.grid.best():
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
