"""A beside W, and under them each method's error and crosstalk."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bssgui.core.lattice import paper
from bssgui.core.lattice.options import LatticeOptions
from bssgui.gui.lattice.plot import tint
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.layers import LAYERS, UNMIXERS
from bssgui.runtime.lattice.readouts import decibels, minus
from bssgui.runtime.lattice.sketch import Sketch
from bssgui.scenes.teaching import Recipe

# As plain numbers: Qt's flags are slow to combine and to pass.
_LEFT, _CENTRED, _RIGHT = (
    int(side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip)
    for side in (
        Qt.AlignmentFlag.AlignLeft,
        Qt.AlignmentFlag.AlignHCenter,
        Qt.AlignmentFlag.AlignRight,
    )
)
_PRINTED_OPTIONS = LatticeOptions(paper.PRINTED_SIDE, paper.PRINTED_SIDE, paper.PRINTED_THRESHOLD)


@dataclass(frozen=True)
class Score:
    role: str
    cells: tuple[str, str, str]  # name, error and crosstalk
    chosen: bool = False


def matrices(sketch: Sketch) -> list[tuple[str, str, np.ndarray | None]]:
    """The role, title and entries of each one that fits."""
    if sketch.n_sources > 3:
        return []
    title = UNMIXERS[sketch.method] + "?" * bool(sketch.answer.doubt)
    found = [(LAYERS[sketch.method].role, title, sketch.answer.printed)]
    if "truth" in sketch.layers:
        title = "True gains" if sketch.mixture.delayed else "True A"
        found.insert(0, (LAYERS["truth"].role, title, sketch.mixture.mixing))
    if _repeats_the_paper(sketch):
        found.append(("muted", "Printed W", np.array(paper.PRINTED_ESTIMATE)))
    return found


def scores(sketch: Sketch) -> list[Score]:
    if all(answer.error is None for answer in sketch.answers.values()):
        return []
    found = [Score("muted", ("", "Error E", "Crosstalk (dB)"))]
    for method, title in UNMIXERS.items():
        if answer := sketch.answers.get(method):
            error = "no axes" if answer.error is None else f"{answer.error:.4f}"
            levels = "" if answer.crosstalk is None else decibels(answer.crosstalk)
            cells = title + "?" * bool(answer.doubt), error, levels
            found.append(Score(LAYERS[method].role, cells, method == sketch.method))
        elif method in sketch.pending:
            found.append(Score(LAYERS[method].role, (title, "…", "…")))
    if _repeats_the_paper(sketch):
        printed = str(paper.PRINTED_ERROR), decibels(np.array(paper.PRINTED_CROSSTALK))
        found.append(Score("muted", ("As printed", *printed)))
    return found


def _repeats_the_paper(sketch: Sketch) -> bool:
    state, recipe = sketch.state, sketch.state.choice.sounds
    return (
        (state.choice.kind, state.choice.frequency, state.options)
        == ("sounds", None, _PRINTED_OPTIONS)
        and not state.challenge
        and recipe == Recipe(recipe.sources[:2], seed=recipe.seed)
    )


class Scoreboard(QWidget):
    """Painted by hand: labels that change in every frame would lay the page out again each time."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.theme = theme
        self.matrices: list[tuple[str, str, np.ndarray | None]] = []
        self.scores: list[Score] = []
        self._matrix_lines = 0.0
        self.setAccessibleName("Matrices and scores")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(
            "W estimates A. A method's own W has its columns put in A's order and scale.\n"
            "Error E is Amari's: 0 is perfect.\n"
            "Crosstalk is the level of the other sources in each result: lower is cleaner."
        )

    def sizeHint(self) -> QSize:
        return QSize(
            0, round((self._matrix_lines + len(self.scores)) * self.fontMetrics().height() + 4)
        )

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def show_sketch(self, sketch: Sketch) -> None:
        before = self.sizeHint()
        self.matrices, self.scores = matrices(sketch), scores(sketch)
        self._matrix_lines = sketch.n_sources + 1.3 if self.matrices else 0
        if self.sizeHint() != before:
            self.updateGeometry()
        spoken = [
            f"{title}: {'none' if matrix is None else matrix.round(3).tolist()}."
            for _, title, matrix in self.matrices
        ]
        spoken += ["{}: error {}, crosstalk {} dB.".format(*each.cells) for each in self.scores[1:]]
        self.setAccessibleDescription(" ".join(spoken))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line, width = self.theme, self.fontMetrics().height(), self.width()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.plot)
            for index, (role, title, matrix) in enumerate(self.matrices):
                wide = width / len(self.matrices)
                painter.setPen(getattr(theme, role))
                painter.drawText(QRectF(index * wide, 2, wide, line), _CENTRED, title)
                painter.setPen(theme.text)
                _paint_matrix(painter, QRectF(index * wide, 2 + line, wide, line), matrix)
            for index, score in enumerate(self.scores):
                box = QRectF(0, 2 + (self._matrix_lines + index) * line, width, line)
                if score.chosen:
                    painter.fillRect(box, tint(getattr(theme, score.role), 0.14))
                painter.setPen(getattr(theme, score.role))
                painter.drawText(box.adjusted(4, 0, 0, 0), _LEFT, score.cells[0])
                painter.setPen(theme.text if index else theme.muted)
                painter.drawText(box.adjusted(0, 0, -0.39 * width, 0), _RIGHT, score.cells[1])
                painter.drawText(box.adjusted(0, 0, -4, 0), _RIGHT, score.cells[2])


def _paint_matrix(painter: QPainter, box: QRectF, matrix: np.ndarray | None) -> None:
    """`box` is the first of its lines. It gives up a decimal where there is no room."""
    line, metrics = box.height(), painter.fontMetrics()
    if matrix is None:
        painter.drawText(box.translated(0, line / 2), _CENTRED, "none")
        return
    size = len(matrix)
    decimals = 3 if size * (metrics.horizontalAdvance("−0.000") + 6) + 8 < box.width() else 2
    wide = min(metrics.horizontalAdvance("−0." + "0" * decimals) + 6, (box.width() - 6) / size)
    left, right = box.center().x() - size * wide / 2, box.center().x() + size * wide / 2
    for index, value in enumerate(matrix.ravel().tolist()):
        row, column = divmod(index, size)
        text = f"{value:z.{decimals}f}" if abs(value) < 9.9 else f"{value:.3g}"
        cell = QRectF(left + column * wide, box.y() + row * line, wide - 3, line)
        painter.drawText(cell, _RIGHT, minus(text))
    top, bottom = box.y() + 1, box.y() + size * line - 1
    for x, serif in (left, 3), (right, -3):
        corners = (x + serif, top), (x, top), (x, bottom), (x + serif, bottom)
        painter.drawPolyline([QPointF(*corner) for corner in corners])
