"""Spectrogram rows, and the dB scale that they share."""

import time
from collections.abc import Sequence
from math import ceil, inf
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from bssgui.gui.timeline.row import Row
from bssgui.runtime.session.tiles import DB_PER_STEP, LOWEST_DB, Tile

STALE_OPACITY = 0.35
_RANGE_DB = 60
_BUDGET_SECONDS = 0.012
_BLACK = QColor("#000004")


class ColourScale(pg.ViewBox):
    """The colour bar. Its top follows the input, so that any recording level is seen."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.axis = pg.AxisItem("right", linkView=self, maxTickLength=4)
        self.axis.setCacheMode(self.CacheMode.DeviceCoordinateCache)
        self.axis.setTickSpacing(20, 10)
        self.setFixedWidth(18)
        self.top_db = 0
        self.top_hz = 8000.0
        self.table: list[int] = []
        self.unfinished = False
        """Whether the last frame ran out of time to scale its pictures."""
        self._map = pg.colormap.get("magma")
        shades = self._map.getLookupTable(1, 0, 256, alpha=False)[:, None]
        self._bar = pg.makeQImage(shades[..., ::-1].copy(), alpha=False, transpose=False)
        self._deadline = inf
        self._slack_db = 0
        self._peaks: dict[Tile, float] = {}
        self._set_top(-20)

    def _set_top(self, top_db: int) -> None:
        self.top_db = top_db
        shares = (LOWEST_DB + DB_PER_STEP * np.arange(256) - top_db) / _RANGE_DB + 1
        red, green, blue = self._map.map(shares.clip(0, 1)).T[:3].astype(int)
        self.table = (0xFF << 24 | red << 16 | green << 8 | blue).tolist()
        self.setYRange(top_db - _RANGE_DB, top_db)

    def fit(self, rows: Sequence["Spectrogram"]) -> None:
        tiles = [tile for tile, _ in rows[0].tiles] if rows else []
        if not tiles:
            return
        self._peaks = {tile: self._peaks.get(tile) or _peak_db(tile) for tile in tiles}
        peak = max(self._peaks.values())
        # Slow to come down, so that a pause does not change the colours.
        if peak > LOWEST_DB + 10 and not -self._slack_db < peak - self.top_db < 8:
            self._set_top(5 * round(peak / 5))
            self._slack_db = 20
        self.top_hz = max(tile.top_hz for tile in tiles)
        for row in rows:
            row.set_levels(0, self.top_hz / 1000)

    def forget(self) -> None:
        """The next input sets the top anew."""
        self._slack_db = 0

    def begin_frame(self, hurry: bool = True) -> None:
        self._deadline = time.perf_counter() + _BUDGET_SECONDS if hurry else inf
        self.unfinished = False

    def has_time(self) -> bool:
        """Whether this frame can still afford to scale a picture."""
        self.unfinished |= time.perf_counter() > self._deadline
        return not self.unfinished

    def paint(self, painter: QPainter, *_: Any) -> None:
        area = self.rect().adjusted(6, 0, 0, 0)
        painter.setClipRect(area)  # In an SVG, Qt would keep the last row's clip.
        painter.drawImage(area, self._bar)


def _peak_db(tile: Tile) -> float:
    return LOWEST_DB + DB_PER_STEP * float(tile.pixels.max(axis=1, initial=0).mean())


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
        timeline = self.timeline
        colours, density = timeline.colours, timeline.devicePixelRatioF()
        painter.fillRect(area, _BLACK)
        if not self.tiles:
            painter.setPen(QColor("#c8c8d0"))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.note)
        pictures = {}
        for tile, stale in self.tiles:
            width = ceil((tile.end - tile.start) * timeline.pixels_per_second)
            height = ceil(area.height() * tile.top_hz / colours.top_hz)
            target = QRectF(round(timeline.x_of(tile.start)), area.height() - height, width, height)
            look = colours.top_db, QSize(width, height) * density
            picture = self._pictures.get(tile)
            in_view = target.intersects(area)
            if in_view and (picture is None or picture.look != look) and colours.has_time():
                picture = _Picture(look, _scaled(tile, colours.table, look[1]))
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
                return f"{1000 * level:.0f} Hz   {LOWEST_DB + DB_PER_STEP * steps:.0f} dBFS"
        return ""


def _scaled(tile: Tile, table: list[int], size: QSize) -> QImage:
    pixels = np.ascontiguousarray(tile.pixels.T[::-1])
    rows, columns = pixels.shape
    image = QImage(pixels.data, columns, rows, columns, QImage.Format.Format_Indexed8)
    image.setColorTable(table)
    return image.convertToFormat(QImage.Format.Format_RGB32).scaled(
        size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
    )
