"""The waveform row."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import STALE_OPACITY, indexed_image
from bssgui.gui.widgets.axes import LevelAxis
from bssgui.runtime.session.tiles import Tile
from bssgui.runtime.ticks import multiples


class _AmplitudeAxis(LevelAxis):
    def ticks(self, low: float, high: float, line: float) -> list[float]:
        return multiples(low, high, 1.2 * line)


class Waveform(Row):
    """The output in front of the input. Each tile is drawn once, and copied as it scrolls."""

    def __init__(self, title: str, help_text: str) -> None:
        super().__init__(title, "", help_text, stretch=7, axis=_AmplitudeAxis)
        self.tiles: Sequence[tuple[Tile, bool]] = ()
        self.note = ""
        self._peaks: dict[Tile, float] = {}
        self._pictures: dict[Tile, tuple[object, QImage]] = {}
        self.set_levels(-1, 1)

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self.title = "Waveform (full scale 1)"
        self.legend = ("■ input", theme.muted), ("■ output", theme.blue)

    def fit(self) -> None:
        """Slow to come down, so that a pause does not blow up the noise."""
        self._peaks = {
            tile: self._peaks.get(tile) or float(np.abs(tile.pixels).max(initial=0))
            for tile, _ in self.tiles
        }
        peak = max(self._peaks.values(), default=0)
        if peak and not self.levels[1] / 2.5 < peak <= self.levels[1]:
            self.set_levels(-1.2 * peak, 1.2 * peak)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        canvas, density = self.canvas, self.getViewWidget().devicePixelRatioF()
        painter.fillRect(area, QColor(canvas.theme.plot))
        if not self.tiles:
            painter.setPen(QColor(canvas.theme.muted))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.note)
        pictures = {}
        for tile, stale in self.tiles:
            width = ceil((tile.end - tile.start) * canvas.pixels_per_second)
            target = QRectF(round(canvas.x_of(tile.start)), 0, width, area.height())
            if target.intersects(area) and len(tile.pixels):
                size = ceil(width * density), ceil(area.height() * density)
                look, picture = (size, self.levels, canvas.theme), self._pictures.get(tile)
                if picture is None or picture[0] != look:
                    picture = look, self._picture(tile, *size)
                pictures[tile] = picture
                painter.setOpacity(STALE_OPACITY if stale else 1)
                painter.drawImage(target, picture[1])
        painter.setOpacity(1)
        self._pictures = pictures

    def _picture(self, tile: Tile, width: int, height: int) -> QImage:
        columns = np.arange(width) * len(tile.pixels) // width
        lows = np.minimum.reduceat(tile.pixels[:, 0::2], columns)
        highs = np.maximum.reduceat(tile.pixels[:, 1::2], columns)
        tops, bottoms = (np.floor((1 - x.T / self.levels[1]) * height / 2) for x in (highs, lows))
        rows = np.arange(height)[:, None, None]
        heard, cleaned = ((tops <= rows) & (rows <= bottoms)).swapaxes(0, 1)
        theme = self.canvas.theme
        table = [QColor(colour).rgb() for colour in (theme.plot, theme.muted, theme.blue)]
        return indexed_image(np.where(cleaned, 2, heard).astype(np.uint8), table)

    def describe(self, time: float, level: float) -> str:
        return f"{level:.3g} of full scale"
