"""The dB scale that a timeline's spectrograms share."""

import time
from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter

from bssgui.runtime.session.display import Display
from bssgui.runtime.session.tiles import DB_PER_STEP, LOWEST_DB, Tile

_BUDGET_SECONDS = 0.012


def colour_table(colours: pg.ColorMap, shares: np.ndarray) -> list[int]:
    red, green, blue = colours.map(shares).T[:3].astype(int)
    return (0xFF << 24 | red << 16 | green << 8 | blue).tolist()


class ColourScale(pg.ViewBox):
    """The colour bar. Left alone, its top follows the input, so that any level is seen."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, enableMouse=False, defaultPadding=0)
        self.axis = pg.AxisItem("right", linkView=self, maxTickLength=4)
        self.axis.setCacheMode(self.CacheMode.DeviceCoordinateCache)
        self.axis.setTickSpacing(20, 10)
        self.setFixedWidth(18)
        self.display = Display()
        self.top_db = -20
        self.top_hz = 8000.0
        self.table: list[int] = []
        self.unfinished = False
        """Whether the last frame ran out of time to scale its pictures."""
        self._deadline = inf
        self._slack_db = 0
        self._peaks: dict[Tile, float] = {}
        self.set_map(pg.colormap.get("magma"))

    def set_map(self, colours: pg.ColorMap) -> None:
        self._map = colours
        shades = colours.getLookupTable(1, 0, 256, alpha=False)[:, None]
        self._bar = pg.makeQImage(shades[..., ::-1].copy(), alpha=False, transpose=False)
        self._set_top(self.top_db)

    def set_display(self, display: Display) -> None:
        if display.top_db != self.display.top_db:
            self.forget()
        self.display = display
        self.axis.setTickSpacing(*((20, 10) if display.range_db > 40 else (10, 5)))
        self._set_top(self.top_db if display.top_db is None else display.top_db)

    def table_of(self, colours: pg.ColorMap) -> list[int]:
        """The colour of each of a tile's pixel values."""
        shares = (
            LOWEST_DB + DB_PER_STEP * np.arange(256) - self.top_db
        ) / self.display.range_db + 1
        return colour_table(colours, shares.clip(0, 1))

    def _set_top(self, top_db: int) -> None:
        self.top_db = top_db
        self.table = self.table_of(self._map)
        self.setYRange(top_db - self.display.range_db, top_db)

    def fit(self, tiles: Sequence[Tile], in_decibels: bool = True) -> None:
        self.top_hz = max((tile.top_hz for tile in tiles), default=self.top_hz)
        if not (tiles and in_decibels) or self.display.top_db is not None:
            return
        self._peaks = {tile: self._peaks.get(tile) or _peak_db(tile) for tile in tiles}
        peak = max(self._peaks.values())
        # Slow to come down, so that a pause does not change the colours.
        if peak > LOWEST_DB + 10 and not -self._slack_db < peak - self.top_db < 8:
            self._set_top(5 * round(peak / 5))
            self._slack_db = 20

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
