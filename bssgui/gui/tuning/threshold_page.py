"""The scores of all blocks, and the errors that each K_th would make."""

import time
from math import inf, sqrt

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bssgui.core.enhance.settings import KNOBS
from bssgui.gui.theme import Theme
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.widgets.axes import RootAxis, still_plot, style_plot
from bssgui.gui.widgets.controls import button, described, label
from bssgui.runtime.enhance.views import MAIN, Shown
from bssgui.runtime.studio import Studio
from bssgui.runtime.tuning.thresholds import error_rates, suggest_threshold

_KNOB = KNOBS["kurtosis_threshold"]
_RELOAD_SECONDS = 0.25


class ThresholdPage(QWidget):
    def __init__(self, studio: Studio, tuning: Tuning) -> None:
        super().__init__()
        self._studio, self._tuning = studio, tuning
        self._loaded: object = None
        self._loaded_at = -inf
        self._judged: float | None = None
        self._blocks: list[Shown] = []
        self._truth: np.ndarray | None = None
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
        column = QVBoxLayout(self)
        for widget in (self.verdict, self.histogram, self.errors, self.advice, self.suggest):
            column.addWidget(widget, int(isinstance(widget, pg.PlotWidget)))

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._loaded = theme, None
        style_plot(self.histogram, theme, "Score K<sub>s</sub>", "Blocks")
        style_plot(self.errors, theme, "Threshold K<sub>th</sub>", "Errors (%)")
        for line in self._lines:
            line.setPen(pg.mkPen(theme.red, width=2, style=Qt.PenStyle.DashLine))
            line.setHoverPen(pg.mkPen(theme.red, width=4))

    def refresh(self, present: Shown | None) -> None:
        enhancement, chosen = self._studio.enhancement, self._tuning.settings.kurtosis_threshold
        state = enhancement, enhancement and enhancement.revision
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

    def _load(self) -> None:
        studio, method = self._studio, self._tuning.settings.method
        found = studio.enhancement.blocks(MAIN, 0, inf) if studio.enhancement else []
        self._blocks = [each for each in found if each.settings.method == method]
        scores = np.array([each.block.score for each in self._blocks])
        known = studio.session is not None and studio.session.has_references
        speech = np.array([each.block.nrr is not None for each in self._blocks], bool)
        self._truth = speech if known else None
        self.errors.setVisible(known)
        self._draw(scores)
        suggestion = suggest_threshold(scores, self._truth)
        self._suggestion = suggestion and _rounded(suggestion[0])
        self.suggest.setEnabled(suggestion is not None)
        self.advice.setText(
            f"Suggested: {self._suggestion:g}, for {suggestion[1]}."
            if suggestion
            else "A suggestion needs blocks with speech and blocks without."
        )

    def _draw(self, scores: np.ndarray) -> None:
        theme, truth = self._theme, self._truth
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
        voiced = np.array([each.voiced_at(threshold) for each in self._blocks], bool)
        text = f"{voiced.sum()} of {len(voiced)} blocks count as speech."
        if (truth := self._truth) is not None:
            text += f" Missed: {(truth & ~voiced).sum()}. False alarms: {(voiced & ~truth).sum()}."
        self.verdict.setText(text)

    def _drag(self, line: pg.InfiniteLine) -> None:
        self._tuning.slide("kurtosis_threshold", _rounded(line.value() ** 2))

    def _suggest(self) -> None:
        if self._suggestion is not None:
            self._tuning.edit(kurtosis_threshold=self._suggestion)


def _rounded(threshold: float) -> float:
    return min(max(round(threshold, 1), _KNOB.low), _KNOB.high)
