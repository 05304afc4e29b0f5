"""One frame as a figure for a slide."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QApplication, QFrame, QGraphicsScene, QGraphicsView

from bssgui.gui.lattice.ink import Align, draw_axes, pen, plot_area
from bssgui.gui.lattice.layers import LAYERS, draw_sign
from bssgui.gui.lattice.painting import ScatterPainter, mixture_names
from bssgui.gui.lattice.scoreboard import board_size, paint_board
from bssgui.gui.lattice.unmixed import RESULT_NAMES, paint_unmixed
from bssgui.gui.theme import LIGHT, Theme
from bssgui.gui.widgets.figure import save_figure
from bssgui.runtime.lattice.frames import Frame, make_frame
from bssgui.runtime.lattice.steps import STEPS

_SLIDE = QRect(0, 0, 1280, 720)
_SCATTER, _SIDE = QRect(10, 10, 800, 700), QRect(826, 14, 444, 696)
_LINE = 24


class _Figure(QGraphicsScene):
    def __init__(self, frame: Frame, layers: Collection[str], theme: Theme) -> None:
        super().__init__(QRectF(_SLIDE))
        self._layers = [name for name in LAYERS if name in layers]
        if frame.handles is None and "truth" in layers:
            self._layers.remove("truth")
        self._theme, self._font = theme, QFont(QApplication.font())
        self._font.setPixelSize(16)
        metrics = QFontMetrics(self._font)
        self._legend_top = _SIDE.top() + board_size(metrics, frame).height() + 10
        used = self._legend_top - _SIDE.top() + (len(self._layers) + 1) // 2 * _LINE + 10
        self._big = plot_area(_SCATTER, metrics, 5)
        self._small = plot_area(_SIDE.adjusted(0, used, 0, 0), metrics, 3)
        size = self._big.width(), self._big.height()
        # A zoomed plot is saved as it is shown.
        growth = min(new / old for new, old in zip(size, frame.view.size, strict=True))
        request = replace(
            frame.request,
            size=size,
            unmixed_size=(self._small.width(), self._small.height()),
            view=replace(frame.view, scale=frame.view.scale * growth),
        )
        self._frame = make_frame(request, frame)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        frame, theme = self._frame, self._theme
        painter.setFont(self._font)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, name in enumerate(self._layers):
            left = _SIDE.left() + 20 + index % 2 * _SIDE.width() // 2
            box = QRectF(left, self._legend_top + index // 2 * _LINE, 20, 20)
            draw_sign(painter, box, LAYERS[name], theme)
            painter.setPen(pen(theme.text))
            painter.drawText(box.adjusted(28, 0, 180, 0), Align.AlignVCenter, LAYERS[name].label)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        # The clipped parts come last: in an SVG, Qt never lifts a clip.
        with _inside(painter, _SIDE):
            paint_board(painter, _SIDE.width(), frame, theme)
        with _inside(painter, self._big):
            draw_axes(painter, frame.view, theme, mixture_names(frame))
        with _inside(painter, self._small):
            if frame.unmixed:
                draw_axes(painter, frame.unmixed.view, theme, RESULT_NAMES)
            paint_unmixed(painter, frame, theme)
        with _inside(painter, self._big):
            ScatterPainter(painter, frame, self._layers, theme).paint()


@contextmanager
def _inside(painter: QPainter, area: QRect) -> Iterator[None]:
    painter.translate(area.topLeft())
    yield
    painter.translate(-area.topLeft())


def save_plot(
    path: Path, frame: Frame, layers: Collection[str] = STEPS[-1].layers, theme: Theme = LIGHT
) -> None:
    """Writes PNG or SVG, as the name's ending says. Needs no window and no display."""
    if not QApplication.instance():
        # Windows' offscreen plug-in finds no fonts, and its own needs no display.
        QApplication(["bssgui"] if os.name == "nt" else ["bssgui", "-platform", "offscreen"])
    figure = _Figure(frame, layers, theme)
    view = QGraphicsView(figure)
    view.setFrameShape(QFrame.Shape.NoFrame)
    view.setBackgroundBrush(QColor(theme.plot))
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    view.setFixedSize(_SLIDE.size())
    view.show()
    try:
        save_figure(view, path)
    finally:
        view.hide()
