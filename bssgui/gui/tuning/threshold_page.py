"""The scores of all blocks, and the errors that each K_th would make."""

import time
from math import inf, sqrt

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from bssgui.core.enhance.settings import KNOBS
from bssgui.gui.theme import Theme
from bssgui.gui.tuning.page import Bench, Data, PlotPage
from bssgui.gui.widgets.axes import RootAxis, still_plot, style_plot
from bssgui.gui.widgets.controls import button, column, described, label, side_by_side
from bssgui.runtime.enhance.views import MAIN, Shown
from bssgui.runtime.sets.rows import OUTPUT, ScoreTable
from bssgui.runtime.tuning.measures import Known
from bssgui.runtime.tuning.thresholds import Verdicts, error_rates, suggest_threshold

_KNOB = KNOBS["kurtosis_threshold"]
_RELOAD_SECONDS = 0.25
_HINT = " Mark the speech to see misses and false alarms."


class ThresholdPage(PlotPage):
    file_name = "threshold"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._loaded: object = None
        self._loaded_at = -inf
        self._judged: float | None = None
        self.verdicts = Verdicts.of((), None)
        self._covered = ""
        self._suggestion: float | None = None
        self.histogram = described(
            still_plot(bottom=RootAxis("bottom")), "Histogram of scores",
            "How many blocks have each score. A good K_th lies in the gap between two groups.",
        )  # fmt: skip
        self.errors = described(
            still_plot(bottom=RootAxis("bottom")), "Misses and false alarms",
            "Speech blocks below K_th are missed; other blocks at or above it are false alarms.",
        )  # fmt: skip
        self._bars = [pg.PlotCurveItem(fillLevel=0) for _ in range(2)]
        self._rates = [pg.PlotCurveItem() for _ in range(2)]
        self._lines = [
            pg.InfiniteLine(movable=True, bounds=(0, sqrt(_KNOB.high))) for _ in range(2)
        ]
        self._legends = [plot.addLegend(offset=(-4, 4)) for plot in (self.histogram, self.errors)]
        for plot, items, line in zip(
            (self.histogram, self.errors), (self._bars, self._rates), self._lines, strict=True
        ):
            for item in items:
                plot.addItem(item)
            plot.addItem(line, ignoreBounds=True)
            line.sigDragged.connect(self._drag)
        self.errors.setYRange(0, 135, padding=0.02)
        self.errors.getAxis("left").setTicks([[(tick, str(tick)) for tick in (0, 50, 100)]])
        self.verdict, self.advice = label(wrap=True), label(wrap=True)
        self.suggest = button("Suggest K_th", "Move to the value above.", self._suggest)
        self.whole_set = self.whole_set_box("Count the blocks of every file in the set.")
        marks, attempt = bench.marks, bench.desk.attempt
        self.mark = button(
            "Mark speech", "While this is on, a drag on any plot marks speech, as Ctrl-drag does.",
            lambda: marks.switch_marking(self.mark.isChecked()), checkable=True,
        )  # fmt: skip
        self.clear = button("Clear", "Forget your marks on this file.", lambda: marks.replace(None))
        load = button(
            "Import labels…", "Take the marks from Audacity labels or RTTM.",
            lambda: attempt(marks.choose_file),
        )  # fmt: skip
        layout = column(
            self, side_by_side(self.mark, load, self.clear), self.whole_set, self.verdict,
            self.histogram, self.errors, self.advice,
            side_by_side(self.suggest, self.export_button, stretched=0), margins=None,
        )  # fmt: skip
        for plot in (self.histogram, self.errors):
            layout.setStretchFactor(plot, 1)

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._loaded = theme, None
        style_plot(self.histogram, theme, "Score K<sub>s</sub>", "Blocks")
        style_plot(self.errors, theme, "Threshold K<sub>th</sub>", "Errors (%)")
        for line in self._lines:
            line.setPen(pg.mkPen(theme.red, width=2, style=Qt.PenStyle.DashLine))
            line.setHoverPen(pg.mkPen(theme.red, width=4))

    def refresh(self, present: Shown | None) -> None:
        enhancement, chosen = self._studio.enhancement, self._tuning.settings.kurtosis_threshold
        marks, opened, session = self.bench.marks, self.bench.set, self._studio.session
        self.mark.setChecked(marks.is_marking)
        self.mark.setEnabled(self._studio.live is None)
        self.clear.setEnabled(marks.own is not None)
        worker = opened.survey if opened.is_covered else enhancement
        state = worker, worker and worker.revision, marks.spans, session and session.loop
        is_due = time.monotonic() - self._loaded_at > _RELOAD_SECONDS
        if state != self._loaded and is_due:
            self._loaded, self._loaded_at = state, time.monotonic()
            self._load()
            self._judge(chosen)
        elif chosen != self._judged:
            self._judge(chosen)
        threshold = chosen if chosen is not None or present is None else present.block.threshold
        for line in self._lines:
            if not line.moving:
                line.setValue(sqrt(threshold or 0))

    def rest(self) -> None:
        if self.bench.marks.is_marking:
            self.bench.marks.switch_marking(False)

    def plots(self) -> list[pg.PlotWidget]:
        return [self.histogram] + [self.errors] * (self.verdicts.truth is not None)

    def subject(self) -> str:
        return f"{self._covered}. {self.verdict.text().removesuffix(_HINT)}"

    def data(self) -> Data:
        """A row for each block, with the errors that its score would make as K_th."""
        scores, voiced, truth = self.verdicts.under(self._tuning.settings.kurtosis_threshold)
        columns = {"score": scores, "voiced": voiced * 1}
        if truth is not None:
            misses, alarms = error_rates(scores, truth, scores)
            columns |= {"is_speech": truth * 1, "misses": misses, "false_alarms": alarms}
        return list(columns), sorted(
            zip(*(each.tolist() for each in columns.values()), strict=True)
        )

    def _gather(self) -> Verdicts:
        studio, method, opened = self._studio, self._tuning.settings.method, self.bench.set
        if opened.is_covered and opened.survey:
            scored = opened.survey.latest.copy().values()
            rows = [each.after for each in scored if each.after and each.settings.method == method]
            self._covered = f"{opened.name}, {len(rows)} of {len(opened.survey.entries)} files"
            return ScoreTable(rows, [OUTPUT], ()).blocks(OUTPUT)
        session, marks = studio.session, self.bench.marks
        if session is None or studio.enhancement is None:
            return Verdicts.of((), None)
        # Somebody who marks by hand may do only a part, and loops that.
        span = session.loop if marks.own is not None else None
        found = studio.enhancement.blocks(MAIN, *(span or (0, inf)))
        blocks = [each.block for each in found if each.settings.method == method]
        self._covered = session.source_name + (", {:.1f} to {:.1f} s".format(*span) if span else "")
        if marks.spans is None and session.known is Known.PARTS:
            truth = np.array([block.nrr is not None for block in blocks], bool)
            return Verdicts.of(blocks, None)._replace(truth=truth)
        is_derived = marks.spans is session.spoken
        return Verdicts.of(blocks, marks.spans, session.spoken_until if is_derived else inf)

    def _load(self) -> None:
        scores, _, truth = self.verdicts = self._gather()
        self.errors.setVisible(truth is not None)
        self._draw(scores)
        suggestion = suggest_threshold(scores, truth)
        self._suggestion = suggestion and _rounded(suggestion[0])
        self.suggest.setEnabled(suggestion is not None)
        self.advice.setText(
            f"Suggested: {self._suggestion:g}, for {suggestion[1]}."
            if suggestion
            else "A suggestion needs blocks with speech and blocks without."
        )

    def _draw(self, scores: np.ndarray) -> None:
        theme, truth = self._theme, self.verdicts.truth
        top = 1.05 * sqrt(max(np.percentile(scores, 98) if len(scores) else 0, 20))
        edges = np.linspace(0, top, 31)
        groups = [("blocks", scores), ("", scores[:0])]
        if truth is not None:
            groups = [("no speech", scores[~truth]), ("speech", scores[truth])]
        for legend in self._legends:
            legend.clear()
            legend.setLabelTextColor(theme.text)
        colours = theme.blue, theme.green
        for bars, (name, own), colour in zip(self._bars, groups, colours, strict=True):
            counts = np.histogram(np.sqrt(own).clip(0, top), edges)[0]
            bars.setData(edges, counts, pen=colour, brush=colour + "70", stepMode="center")
            bars.setVisible(bool(name))
            if truth is not None:
                self._legends[0].addItem(bars, name)
        if truth is not None:
            thresholds = np.linspace(0, top, 200)
            misses, alarms = error_rates(scores, truth, thresholds**2)
            named = ("false alarms", alarms), ("misses", misses)
            for curve, (name, rate), colour in zip(self._rates, named, colours, strict=True):
                curve.setData(thresholds, 100 * rate, pen=pg.mkPen(colour, width=2))
                self._legends[1].addItem(curve, name)
        for plot in (self.histogram, self.errors):
            plot.setXRange(0, top, padding=0.01)

    def _judge(self, threshold: float | None) -> None:
        self._judged = threshold
        _, voiced, truth = self.verdicts.under(threshold)
        text = f"{voiced.sum()} of {len(voiced)} blocks count as speech."
        if truth is not None:
            text += f" Missed: {(truth & ~voiced).sum()}. False alarms: {(voiced & ~truth).sum()}."
        elif not self._studio.live:
            text += _HINT
        self.verdict.setText(text)

    def _drag(self, line: pg.InfiniteLine) -> None:
        self._tuning.slide("kurtosis_threshold", _rounded(line.value() ** 2))

    def _suggest(self) -> None:
        if self._suggestion is not None:
            self._tuning.edit(kurtosis_threshold=self._suggestion)


def _rounded(threshold: float) -> float:
    return min(max(round(threshold, 1), _KNOB.low), _KNOB.high)
