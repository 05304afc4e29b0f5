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
from bssgui.runtime.session.tiles import DB_PER_STEP, LOWEST_DB, Tile

STALE_OPACITY = 0.35
_BLACK = QColor("#000004")
_MASK_SHADES = "#000004", "#1f8a5b", "#b8f5c8"


class _Picture(NamedTuple):
    look: tuple[int, QSize]
    image: QImage


class Spectrogram(Row):
    """Each tile is coloured and scaled once, and then only copied as it scrolls."""

    def __init__(self, title: str, help_text: str, stretch: int = 10) -> None:
        super().__init__(title, "kHz", help_text, stretch)
        self.tiles: Sequence[tuple[Tile, bool]] = ()
        """Each with whether it is stale."""
        self.note = ""
        """Shown while there is nothing else."""
        self._pictures: dict[Tile, _Picture] = {}
        self.set_levels(0, 8)

    def caption_colours(self) -> tuple[QColor, QColor]:
        return QColor("white"), QColor(_BLACK)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        canvas = self.canvas
        colours, density = canvas.colours, self.getViewWidget().devicePixelRatioF()
        painter.fillRect(area, _BLACK)
        if not self.tiles:
            painter.setPen(QColor("#c8c8d0"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.note)
        pictures = {}
        for tile, stale in self.tiles:
            width = ceil((tile.end - tile.start) * canvas.pixels_per_second)
            height = ceil(area.height() * tile.top_hz / colours.top_hz)
            target = QRectF(round(canvas.x_of(tile.start)), area.height() - height, width, height)
            look = colours.top_db, QSize(width, height) * density
            picture = self._pictures.get(tile)
            in_view = target.intersects(area)
            if in_view and (picture is None or picture.look != look) and colours.has_time():
                picture = _Picture(look, _scaled(tile, self._table(), look[1]))
            if picture is not None:
                pictures[tile] = picture
                painter.setOpacity(STALE_OPACITY if stale else 1)
                painter.drawImage(target, picture.image)
        painter.setOpacity(1)
        self._pictures = pictures

    def describe(self, time: float, level: float) -> str:
        for tile, _ in self.tiles:
            at = QPointF((time - tile.start) / (tile.end - tile.start), 1000 * level / tile.top_hz)
            if 0 <= at.x() < 1 and 0 <= at.y() < 1:
                columns, rows = tile.pixels.shape
                steps = int(tile.pixels[int(at.x() * columns), int(at.y() * rows)])
                return f"{1000 * level:.0f} Hz   {self._reading(steps)}"
        return ""

    def _table(self) -> list[int]:
        return self.canvas.colours.table

    def _reading(self, pixel: int) -> str:
        return f"{LOWEST_DB + DB_PER_STEP * pixel:.0f} dBFS"


class MaskPlot(Spectrogram):
    """Shares from 0 to 1, in colours of their own so that nobody reads them off the dB scale."""

    def __init__(self, title: str, help_text: str) -> None:
        super().__init__(title, help_text)
        self.legend = ("■ 1: speech", _MASK_SHADES[-1]), ("□ 0: removed", "#c8c8d0")
        self._shades = colour_table(pg.ColorMap(None, _MASK_SHADES), np.linspace(0, 1, 256))

    def _table(self) -> list[int]:
        return self._shades

    def _reading(self, pixel: int) -> str:
        return f"{pixel / 255:.0%} speech"


def _scaled(tile: Tile, table: list[int], size: QSize) -> QImage:
    pixels = np.ascontiguousarray(tile.pixels.T[::-1])
    rows, columns = pixels.shape
    image = QImage(pixels.data, columns, rows, columns, QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    return image.convertToFormat(QImage.Format.Format_RGB32).scaled(
        size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
