"""Spectrogram rows."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from bssgui.gui.timeline.colours import colour_table
from bssgui.gui.timeline.row import Row
from bssgui.gui.widgets.axes import LevelAxis
from bssgui.runtime.session.tiles import DB_PER_STEP, LOWEST_DB, Tile
from bssgui.runtime.ticks import multiples, tick_text, ticks

STALE_OPACITY = 0.35
_BLACK = QColor("#000004")
_ROUND_KILOHERTZ = 1, 0.1, 10, 4, 0.3, 2, 0.5, 0.2, 0.05, 20  # The first have first claim.
_STRETCHED_ROWS = 768
_MASK_SHADES = "#000004", "#1f8a5b", "#b8f5c8"


class _Picture(NamedTuple):
    look: object
    image: QImage


class FrequencyAxis(LevelAxis):
    """In kHz, also where its levels are their logarithms."""

    is_log = False

    def ticks(self, low: float, high: float, line: float) -> list[float]:
        if not self.is_log:
            return multiples(low, high, 1.5 * line)
        chosen: list[float] = []
        even = ticks(10**low, 10**high, 4) if high - low < 0.7 else ()
        for level in np.log10([*(even or _ROUND_KILOHERTZ)]).tolist():
            if low - 1e-9 <= level <= high and all(abs(level - at) > 1.1 * line for at in chosen):
                chosen.append(level)
        return chosen

    def tickStrings(self, values: list[float], *_: float) -> list[str]:
        return [tick_text(round(10**value if self.is_log else value, 3)) for value in values]


class Spectrogram(Row):
    """Each tile is coloured and scaled once, and then only copied as it scrolls."""

    def __init__(self, title: str, help_text: str, stretch: int = 10) -> None:
        super().__init__(title, "kHz", help_text, stretch, FrequencyAxis)
        self.tiles: Sequence[tuple[Tile, bool]] = ()
        """Each with whether it is stale."""
        self.note = ""
        """Shown while there is nothing else."""
        self.blanks: Sequence[tuple[float, float]] = ()
        self.why_blank: Sequence[str] = ()
        """Spans with nothing to show, and the reason, from the longest wording to the shortest."""
        self._pictures: dict[Tile, _Picture] = {}
        self.set_levels(0, 8)

    def caption_colours(self) -> tuple[QColor, QColor]:
        return QColor("white"), QColor(_BLACK)

    def fit(self) -> None:
        colours = self.canvas.colours
        self.axis.is_log = colours.display.is_log
        self.set_levels(*colours.display.levels(colours.top_hz))

    def draw(self, painter: QPainter, area: QRectF) -> None:
        canvas = self.canvas
        colours, density = canvas.colours, self.getViewWidget().devicePixelRatioF()
        painter.fillRect(area, _BLACK)
        if not self.tiles:
            painter.setPen(QColor("#c8c8d0"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.note)
        pictures, is_first = {}, True
        display, (low, high) = colours.display, self.levels
        for tile, stale in self.tiles:
            if (top := min(display.level(tile.top_hz), high)) <= low:
                continue
            width = ceil((tile.end - tile.start) * canvas.pixels_per_second)
            height = ceil(area.height() * (top - low) / (high - low))
            target = QRectF(round(canvas.x_of(tile.start)), area.height() - height, width, height)
            size = QSize(width, height) * density
            look = colours.top_db, display, self.levels, size
            picture = self._pictures.get(tile)
            in_view = target.intersects(area)
            is_due = in_view and (picture is None or picture.look != look)
            if is_due and (is_first or colours.has_time()):  # So no row starves those below it.
                picture, is_first = _Picture(look, self._scaled(tile, top, size)), False
            if picture is not None:
                pictures[tile] = picture
                painter.setOpacity(STALE_OPACITY if stale else 1)
                painter.drawImage(target, picture.image)
        painter.setOpacity(1)
        self._pictures = pictures
        canvas.draw_blanks(painter, area, self.blanks, self.why_blank, QColor("#c8c8d0"))

    def _scaled(self, tile: Tile, top: float, size: QSize) -> QImage:
        """The tile from the bottom of the axis to the level `top`."""
        display, pixels, low = self.canvas.colours.display, tile.pixels, self.levels[0]
        if display.is_log or (low, top) != (0, display.level(tile.top_hz)):
            levels = low + (top - low) * (np.arange(_STRETCHED_ROWS) + 0.5) / _STRETCHED_ROWS
            rows = display.hertz(levels) / tile.top_hz * pixels.shape[1]
            pixels = pixels.take(rows.astype(int), axis=1, mode="clip")
        return indexed_image(pixels.T[::-1], self._table()).scaled(
            size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
        )

    def describe(self, time: float, level: float) -> str:
        hertz = float(self.canvas.colours.display.hertz(level))
        for tile, _ in self.tiles:
            at = QPointF((time - tile.start) / (tile.end - tile.start), hertz / tile.top_hz)
            if 0 <= at.x() < 1 and 0 <= at.y() < 1:
                columns, rows = tile.pixels.shape
                steps = int(tile.pixels[int(at.x() * columns), int(at.y() * rows)])
                return f"{hertz:.0f} Hz   {self._reading(steps)}"
        return ""

    def _table(self) -> list[int]:
        return self.canvas.colours.table

    def _reading(self, pixel: int) -> str:
        return f"{LOWEST_DB + DB_PER_STEP * pixel:.0f} dBFS"


class OwnScale(Spectrogram):
    """Not levels, and so in colours of its own, lest somebody read them off the dB scale."""

    shades: list[int]

    def _table(self) -> list[int]:
        return self.shades


class MaskPlot(OwnScale):
    """Shares from 0 to 1."""

    def __init__(self, title: str, help_text: str) -> None:
        super().__init__(title, help_text)
        self.legend = ("■ 1: speech", _MASK_SHADES[-1]), ("□ 0: removed", "#c8c8d0")
        self.shades = colour_table(pg.ColorMap(None, _MASK_SHADES), np.linspace(0, 1, 256))

    def _reading(self, pixel: int) -> str:
        return f"{pixel / 255:.0%} speech"


def indexed_image(pixels: np.ndarray, table: list[int]) -> QImage:
    """From bytes, top row first, and the colour of each value."""
    pixels = np.ascontiguousarray(pixels)
    rows, columns = pixels.shape
    image = QImage(pixels.data, columns, rows, columns, QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    return image.convertToFormat(QImage.Format.Format_RGB32)
