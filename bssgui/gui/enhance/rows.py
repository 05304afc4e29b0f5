"""The rows that show blocks: scores, filters and NRR."""

from collections.abc import Callable, Sequence
from itertools import groupby
from math import ceil, floor, sqrt
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from bssgui.audio.labels import joined
from bssgui.core.enhance.records import Block, FilterKind
from bssgui.core.enhance.settings import KNOBS
from bssgui.core.tuning.activity import Span
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import DRAG_HINT, Row
from bssgui.gui.timeline.spectrogram import STALE_OPACITY
from bssgui.gui.widgets.axes import LevelAxis, RootAxis
from bssgui.runtime.enhance.views import Shown

NO_ESTIMATE = (
    "No noise estimate: the initial filter cannot cancel a talker without the array's geometry",
    "No estimate until a talker is learnt",
    "No estimate",
)


class Curve(NamedTuple):
    name: str
    colour: str
    blocks: Sequence[Shown]
    stale: Sequence[bool]


def block_at(blocks: Sequence[Shown], time: float) -> Shown | None:
    return next((each for each in blocks if each.block.start <= time < each.block.end), None)


def without_estimate(blocks: Sequence[Shown]) -> Sequence[Span]:
    """Where the reference path is empty."""
    empty = (each.block for each in blocks if each.detail and not each.detail.reference.any())
    return joined((b.start, b.end) for b in empty if b.filter is FilterKind.INITIAL)


def _steps(blocks: Sequence[Block], value: Callable[[Block], float | None]) -> list[QLineF]:
    """A level for each block that has one, joined to its neighbours."""
    lines: list[QLineF] = []
    for block in blocks:
        if (level := value(block)) is not None:
            if lines and abs(lines[-1].x2() - block.start) < 1e-6:
                lines.append(QLineF(block.start, lines[-1].y2(), block.start, level))
            lines.append(QLineF(block.start, level, block.end, level))
    return lines


def _pen(colour: str, width: int, *, stale: bool = False) -> QPen:
    ink = QColor(colour)
    ink.setAlphaF(STALE_OPACITY if stale else 1)
    return QPen(ink, width)


class _Steps(Row):
    """Step curves over shaded spans."""

    def __init__(
        self, title: str, unit: str, help_text: str, stretch: int, axis: type[LevelAxis] = LevelAxis
    ) -> None:
        super().__init__(title, unit, help_text, stretch, axis)
        self.strokes: list[tuple[QPen, list[QLineF]]] = []
        self.shaded: list[tuple[float, float]] = []
        self.note = ""
        self.blanks: Sequence[Span] = ()
        self._limits = 0.0, 1.0
        self.sigResized.connect(self._leave_room_for_caption)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        theme, x_of = self.canvas.theme, self.canvas.x_of
        painter.fillRect(area, QColor(theme.plot))
        shade = QColor(theme.green)
        shade.setAlphaF(0.2)
        for start, end in self.shaded:
            painter.fillRect(QRectF(x_of(start), 0, x_of(end) - x_of(start), area.height()), shade)
        self.canvas.draw_blanks(painter, area, self.blanks, NO_ESTIMATE[-1:], QColor(theme.muted))
        if not any(lines for _, lines in self.strokes):
            painter.setPen(QColor(theme.muted))
            below_caption = area.adjusted(0, painter.fontMetrics().height() / 2, 0, 0)
            painter.drawText(
                below_caption, Qt.AlignmentFlag.AlignCenter, self.note * (not self.blanks)
            )
            return
        # Mapped here and not by the painter, since many SVG viewers would scale the pens too.
        view, place = self.canvas.view, self.to_pixels().map
        zero = _pen(theme.grid, 1), [QLineF(view.start, 0, view.end, 0)]
        for pen, lines in (zero, *self.strokes):
            painter.setPen(pen)
            painter.drawLines(list(map(place, lines)))

    def _make_room(self, values: Sequence[float], step: float, least_top: float) -> None:
        """Round limits."""
        low = min(step * floor(min(values, default=0) / step), 0)
        self._limits = low, max(step * ceil(max(values, default=0) / step), least_top)
        self._leave_room_for_caption()

    def _leave_room_for_caption(self) -> None:
        low, high = self._limits
        low -= 0.04 * (high - low)
        share = (self.caption_height + 2) / max(self.height(), 2 * self.caption_height)
        self.set_levels(low, low + (high - low) / (1 - share))


class ScoreRow(_Steps):
    """K_s against a K_th that can be dragged."""

    threshold_dragged = Signal(float)

    def __init__(self) -> None:
        super().__init__(
            "Kurtosis score", "K<sub>s</sub>",
            "How speech-like each block is. Blocks at or above K_th are shaded: they count as "
            "speech. Drag the dashed line to set K_th. The axis is a square root.",
            stretch=9, axis=RootAxis,
        )  # fmt: skip
        knob = KNOBS["kurtosis_threshold"]
        self.line = pg.InfiniteLine(angle=0, movable=True, bounds=(0, sqrt(knob.high)))
        # It only takes the mouse: `draw` paints it, so that it survives in an SVG.
        self.line.setPen(pg.mkPen((0, 0, 0, 0), width=6))
        self.line.setHoverPen(self.line.pen)
        self.line.setCursor(Qt.CursorShape.SizeVerCursor)
        self.line.sigDragged.connect(
            lambda line: self.threshold_dragged.emit(round(line.value() ** 2, 1))
        )
        self.addItem(self.line, ignoreBounds=True)
        self._blocks: Sequence[Shown] = ()

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self.legend = (
            ("━ K_s", theme.text),
            (f"╍ K_th{DRAG_HINT}", theme.red),
            ("■ speech", theme.green),
        )

    def show_blocks(self, curve: Curve, threshold: float | None, relabel: bool) -> None:
        """`threshold` is the K_th that was set, or None for automatic."""
        theme, self._blocks = self.canvas.theme, curve.blocks
        blocks = [each.block for each in curve.blocks]
        self.strokes = [(_pen(theme.text, 2), _steps(blocks, lambda b: sqrt(b.score)))]
        if threshold is None or not relabel:
            self.strokes.append((_pen(theme.red, 1), _steps(blocks, lambda b: sqrt(b.threshold))))
        runs = groupby(curve.blocks, lambda each: each.voiced_at(threshold if relabel else None))
        voiced = [list(run) for is_voiced, run in runs if is_voiced]
        self.shaded = [(run[0].block.start, run[-1].block.end) for run in voiced]
        if not self.line.moving:
            tops = [max(block.score, block.threshold) for block in blocks]
            self._make_room([sqrt(max(0, threshold or 0, *tops))], 1, 5)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        super().draw(painter, area)
        if self.line.isVisible():
            y = self.to_pixels().map(QPointF(0, self.line.value())).y()
            width = 4 if self.line.mouseHovering else 2
            painter.setPen(QPen(QColor(self.canvas.theme.red), width, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(0, y, area.width(), y))

    def show_threshold(self, threshold: float | None) -> None:
        self.line.setVisible(threshold is not None)
        if threshold is not None and not self.line.moving:
            self.line.setValue(sqrt(threshold))

    def describe(self, time: float, level: float) -> str:
        shown = block_at(self._blocks, time)
        return f"K_s {shown.block.score:.1f}   K_th {shown.block.threshold:.1f}" if shown else ""


class _Strip(Row):
    """One line high, with its name in the place of an axis."""

    def __init__(self, name: str, help_text: str) -> None:
        super().__init__("", "", help_text, stretch=0)
        self._name = name

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self.axis.setTicks([[(0.5, self._name)]])
        self.axis.setStyle(tickLength=0)
        for part in (self, self.axis):
            part.setFixedHeight(self.canvas.line_height + 4)


class MarkRow(_Strip):
    """When somebody truly talks."""

    takes_marks = True
    removal_wanted = Signal(float)

    def __init__(self) -> None:
        super().__init__(
            "Speech",
            "When somebody truly talks, by your marks, labels or the clean speech. Drag to mark, "
            "drag an edge to move it, and right-click a mark to remove it.",
        )
        self.spans: Sequence[Span] = ()

    def draw(self, painter: QPainter, area: QRectF) -> None:
        theme, x_of, view = self.canvas.theme, self.canvas.x_of, self.canvas.view
        painter.fillRect(area, QColor(theme.plot))
        seen = [span for span in self.spans if span[1] > view.start and span[0] < view.end]
        for start, end in seen:
            box = QRectF(x_of(start), 2, max(x_of(end) - x_of(start), 1), area.height() - 4)
            painter.fillRect(box, QColor(theme.green))
        if not (seen or self.canvas.is_figure):
            painter.setPen(QColor(theme.muted))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Drag over speech to mark it")

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            event.accept()
            self.removal_wanted.emit(self.canvas.time_at(event.pos().x()))
        super().mouseClickEvent(event)


class FilterRow(_Strip):
    """Which separation filter each block was played through."""

    def __init__(self) -> None:
        super().__init__(
            "Filter",
            "The separation filter in use. The paper's methods apply what they learn from a block "
            "one or two blocks later, so they answer a new talker 3 to 6 s late.",
        )
        self._runs: list[tuple[float, float, FilterKind, bool, bool]] = []

    def show_blocks(self, curve: Curve) -> None:
        self._runs = []
        pairs = zip((each.block for each in curve.blocks), curve.stale, strict=True)
        for look, run in groupby(pairs, lambda pair: (pair[0].filter, pair[0].late, pair[1])):
            blocks = [block for block, _ in run]
            self._runs.append((blocks[0].start, blocks[-1].end, *look))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        theme, x_of = self.canvas.theme, self.canvas.x_of
        colours = {
            FilterKind.INITIAL: theme.muted,
            FilterKind.SECOND_ORDER: theme.orange,
            FilterKind.HIGHER_ORDER: theme.blue,
            FilterKind.HELD: theme.purple,
        }
        painter.fillRect(area, QColor(theme.plot))
        painter.setPen(QColor(theme.text))
        for start, end, kind, late, stale in self._runs:
            box = area.intersected(QRectF(x_of(start), 0, x_of(end) - x_of(start), area.height()))
            colour = QColor(colours[kind])
            colour.setAlphaF(0.4 * (STALE_OPACITY if stale else 1))
            painter.fillRect(box, colour)
            text = f"{kind} (late)" if late else str(kind)
            if painter.fontMetrics().horizontalAdvance(text) + 4 < box.width():
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def describe(self, time: float, level: float) -> str:
        return next((f"{run[2]} filter" for run in self._runs if run[0] <= time < run[1]), "")


class NrrRow(_Steps):
    """`field` of each block, or its estimate where speech and noise are not known apart."""

    def __init__(self, title: str, field: str, help_text: str, stretch: int) -> None:
        super().__init__(title, "dB", help_text, stretch)
        self._title, self._true_field, self._field = title, field, field
        self.curves: Sequence[Curve] = ()

    def show_curves(self, curves: Sequence[Curve], estimated: bool) -> None:
        """The first curve is the one that is heard."""
        self.curves = curves
        self._field = field = self._true_field + "_estimate" * estimated
        self.title = self._title + " (estimate)" * estimated
        self.legend = [(f"━ {curve.name}", curve.colour) for curve in curves]
        self.note = "No speech here" + ", or no noise heard alone yet" * estimated
        self.strokes = []
        for curve in reversed(curves):
            pairs = zip(curve.blocks, curve.stale, strict=True)
            for stale, run in groupby(pairs, lambda pair: pair[1]):
                width = 3 if curve is curves[0] else 2
                lines = _steps([each.block for each, _ in run], lambda b: getattr(b, field))
                self.strokes.append((_pen(curve.colour, width, stale=stale), lines))
        levels = np.array([line.y1() for _, lines in self.strokes for line in lines])
        self._make_room(levels.clip(-20, 60).tolist(), 5, 10)

    def describe(self, time: float, level: float) -> str:
        found = ((curve.name, block_at(curve.blocks, time)) for curve in self.curves)
        values = ((name, getattr(shown.block, self._field)) for name, shown in found if shown)
        return "   ".join(f"{name} {value:.1f} dB" for name, value in values if value is not None)
