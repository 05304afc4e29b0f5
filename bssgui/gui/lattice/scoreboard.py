"""A beside W, with the error and the crosstalk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QSizePolicy

from bssgui.core.lattice import paper
from bssgui.gui.lattice.canvas import Canvas
from bssgui.gui.lattice.ink import CENTRED, RIGHT, minus, pen, tint
from bssgui.gui.lattice.layers import LAYERS
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame
from bssgui.runtime.lattice.lessons import PRINTED_OPTIONS
from bssgui.scenes.teaching import Recipe


@dataclass(frozen=True)
class Column:
    layer: str
    title: str
    matrix: np.ndarray | None
    lines: tuple[str, str]
    chosen: bool = False
    doubted: bool = False


def columns(frame: Frame) -> list[Column]:
    truth = frame.mixture.mixing
    title = "True gains" if frame.mixture.delayed else "True A"
    names = (
        "" if frame.refined.error is None else "Error E",
        "" if frame.refined.crosstalk is None else "Crosstalk (dB)",
    )
    found = [Column("truth", title, truth, names)]
    answers = ("paper", "Paper's W", frame.paper), ("refined", "Refined W", frame.refined)
    for layer, title, answer in answers:
        doubted = bool(answer.doubt) and answer.printed is not None
        lines = (
            "not trusted" * doubted if answer.error is None else f"{answer.error:.4f}",
            "" if answer.crosstalk is None else _decibels(answer.crosstalk),
        )
        chosen = frame.request.refined == (layer == "refined")
        found.append(Column(layer, title + "?" * doubted, answer.printed, lines, chosen, doubted))
    return found if truth is not None else found[1:]


def repeats_the_paper(frame: Frame) -> bool:
    """Whether the paper's printed figures can be set beside these."""
    recipe = frame.request.signal
    return (
        isinstance(recipe, Recipe)
        and recipe == Recipe(recipe.sources, seed=recipe.seed)
        and (frame.request.options, frame.request.frequency) == (PRINTED_OPTIONS, None)
    )


def board_size(metrics: QFontMetrics, frame: Frame | None) -> QSize:
    n_lines = 7.9 if frame and repeats_the_paper(frame) else 5.5
    return QSize(
        3 * metrics.horizontalAdvance("−0.000  −0.000  0"), round(n_lines * metrics.height())
    )


def paint_board(painter: QPainter, width: int, frame: Frame, theme: Theme) -> None:
    line, shown = painter.fontMetrics().height(), columns(frame)
    wide = width / len(shown)
    for index, column in enumerate(shown):
        colour, box = LAYERS[column.layer].colour(theme), QRectF(index * wide, 3, wide, line)
        if column.chosen:
            painter.fillRect(QRectF(box.x(), 0, wide, 5.5 * line), tint(colour, 0.1))
        painter.setPen(pen(colour))
        painter.drawText(box, CENTRED, column.title)
        painter.setPen(pen(theme.muted if column.doubted else theme.text))
        _paint_matrix(painter, box.translated(0, line), column.matrix, 3)
        for row, text in enumerate(column.lines):
            painter.drawText(box.translated(0, (3.2 + row) * line), CENTRED, text)
    if repeats_the_paper(frame):
        box = QRectF(0, 5.75 * line, wide, line)
        painter.setPen(pen(theme.grid))
        painter.drawLine(QPointF(0, 5.5 * line), QPointF(width, 5.5 * line))
        painter.setPen(pen(theme.text))
        painter.drawText(box.adjusted(0, 0, 0, line), CENTRED, "Printed in\nthe paper")
        _paint_matrix(painter, box.translated(wide, 0), np.array(paper.PRINTED_ESTIMATE), 2)
        figures = f"E = {paper.PRINTED_ERROR}\n{_decibels(paper.PRINTED_CROSSTALK)} dB"
        painter.drawText(box.adjusted(2 * wide, 0, 2 * wide, line), CENTRED, figures)


def _decibels(levels: Sequence[float] | np.ndarray) -> str:
    # Float32 samples carry nothing finer.
    return minus(", ".join(f"{level:z.0f}" if level > -120 else "<-120" for level in levels))


def _paint_matrix(painter: QPainter, box: QRectF, matrix: np.ndarray | None, decimals: int) -> None:
    """`box` is the first of its two lines."""
    line = box.height()
    if matrix is None:
        painter.drawText(box.translated(0, line / 2), CENTRED, "none")
        return
    half = painter.fontMetrics().horizontalAdvance("−0.000") + 6
    middle = box.center().x()
    for index, value in enumerate(matrix.ravel().tolist()):
        row, column = divmod(index, 2)
        text = f"{value:z.{decimals}f}" if abs(value) < 9.9 else f"{value:.3g}"
        cell = QRectF(middle + (column - 1) * half, box.y() + row * line, half - 3, line)
        painter.drawText(cell, RIGHT, minus(text))
    top, bottom = box.y() + 1, box.y() + 2 * line - 1
    for x, serif in (middle - half, 3), (middle + half, -3):
        corners = (x + serif, top), (x, top), (x, bottom), (x + serif, bottom)
        painter.drawPolyline([QPointF(*corner) for corner in corners])


class Scoreboard(Canvas):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Matrices and scores")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(
            "W estimates A, with its columns put in A's order and scale.\n"
            "Error E is Amari's: 0 is perfect and 4 is the worst.\n"
            "Crosstalk is the other source's level in result 1 and in result 2."
        )

    def sizeHint(self) -> QSize:
        return board_size(self.fontMetrics(), self.frame)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_frame(self, frame: Frame) -> None:
        before = self.sizeHint()
        super().show_frame(frame)
        if self.sizeHint() != before:
            self.updateGeometry()
        self.setAccessibleDescription(" ".join(map(_spoken, columns(frame))))

    def draw(self, painter: QPainter, frame: Frame) -> None:
        paint_board(painter, self.width(), frame, self.theme)


def _spoken(column: Column) -> str:
    entries = "none" if column.matrix is None else column.matrix.round(3).tolist()
    scored = column.layer != "truth" and column.lines[1]
    scores = ", error {}, crosstalk {} dB".format(*column.lines) if scored else ""
    return f"{column.title}: {entries}{scores}."
