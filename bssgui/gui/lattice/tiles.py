"""The sources, mixtures and results, each as a picture or as a waveform that can be clicked."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.layers import LAYERS, subscript
from bssgui.runtime.lattice.sketch import Sketch

_ROWS = "Source s", "Mixture x", "Result y"
Format = QImage.Format


class SignalTile(QAbstractButton):
    """`values` is a picture of uint8, or an envelope."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.theme, self._role, self._span = theme, "muted", ""
        self.values = np.zeros((2, 1))
        self.progress = 0.0
        self.setText(name)
        self.setCheckable(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(f"Play {name}")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return QSize(4, 3) * self.fontMetrics().height()

    def minimumSizeHint(self) -> QSize:
        return QSize(3, 2) * self.fontMetrics().height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def show_values(self, values: np.ndarray, role: str, span: str, audible: bool) -> None:
        if (role, span, audible) != (self._role, self._span, self.isEnabled()):
            self.setEnabled(audible)
            self.setToolTip(f"Play or stop {self.text().lower()}." * audible)
            shapes = Qt.CursorShape
            self.setCursor(shapes.PointingHandCursor if audible else shapes.ArrowCursor)
            self.update()
        elif not np.array_equal(values, self.values):
            self.update(self._body())  # The heading costs more to paint than the wave.
        self.values, self._role, self._span = values, role, span

    def paintEvent(self, event: QPaintEvent) -> None:
        body = self._body()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self.theme.plot)
            if self.values.dtype == np.uint8:
                self._draw_picture(painter, body)
            else:
                self._draw_envelope(painter, body)
            if self.isChecked():
                x = body.left() + round(self.progress * (body.width() - 1))
                painter.fillRect(x, body.top(), 1, body.height(), self.theme.text)
            if not body.contains(event.rect()):
                self._draw_heading(painter)

    def _body(self) -> QRect:
        return self.rect().adjusted(2, self.fontMetrics().height() + 1, -2, -2)

    def _draw_heading(self, painter: QPainter) -> None:
        theme, metrics = self.theme, self.fontMetrics()
        line = metrics.height()
        if self.hasFocus() or self.isChecked():
            painter.setPen(theme.blue)
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
        words = self.rect().adjusted(line + 1 if self.isEnabled() else 3, 1, -3, 0)
        fits = metrics.horizontalAdvance(self.text()) <= words.width()
        painter.setPen(theme.text)
        painter.drawText(
            words, Qt.AlignmentFlag.AlignLeft, self.text() if fits else self.text()[-2:]
        )
        if metrics.horizontalAdvance(f"{self.text()}  {self._span}") < words.width():
            painter.setPen(theme.muted)
            painter.drawText(words, Qt.AlignmentFlag.AlignRight, self._span)
        sign = QRectF(0.35 * line, 0.3 * line, 0.5 * line, 0.55 * line)
        if self.isChecked():
            painter.fillRect(sign, theme.text)
        elif self.isEnabled():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.text))
            tip = QPointF(sign.right(), sign.center().y())
            painter.drawPolygon([sign.topLeft(), tip, sign.bottomLeft()])

    def _draw_picture(self, painter: QPainter, body: QRect) -> None:
        kind = Format.Format_RGB888 if self.values.ndim == 3 else Format.Format_Grayscale8
        image = pg.functions.ndarray_to_qimage(self.values, kind)
        size = image.size().scaled(body.size(), Qt.AspectRatioMode.KeepAspectRatio)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRect(body.topLeft(), size), image.convertToFormat(Format.Format_RGB32))

    def _draw_envelope(self, painter: QPainter, body: QRect) -> None:
        """As a picture, which is several times as quick as a line for each column."""
        n_rows = max(body.height(), 2)
        bottom, top = ((1 - self.values) * ((n_rows - 1) / 2) + 0.5).astype(np.int16)
        rows = np.arange(n_rows, dtype=np.int16)[:, None]
        colour = np.uint32(QColor(getattr(self.theme, self._role)).rgba())
        pixels = ((rows >= top) & (rows <= bottom)) * colour
        image = pg.functions.ndarray_to_qimage(pixels, Format.Format_ARGB32_Premultiplied)
        painter.drawImage(body, image)


class SignalGrid(QWidget):
    """A row for each kind of signal; with more than three sources, a column."""

    clicked = Signal(int, int)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.tiles: dict[tuple[int, int], SignalTile] = {}
        self._theme, self._shape = theme, object()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        for tile in self.tiles.values():
            tile.theme = theme
            tile.update()

    def show_sketch(self, sketch: Sketch) -> None:
        rate, n, of_pictures = (
            sketch.mixture.rate,
            sketch.n_drawn,
            sketch.mixture.pictures is not None,
        )
        if (shape := (*sketch.tiles, sketch.n_sources, of_pictures)) != self._shape:
            self._shape = shape
            self._arrange(list(sketch.tiles), sketch.n_sources, of_pictures)
        span = "" if of_pictures else f"{n:,} rows"
        if rate:
            span = f"{n / rate:.1f} s" if n >= rate else f"{1000 * n / rate:.0f} ms"
        roles = LAYERS["truth"].role, "muted", LAYERS[sketch.method].role
        for row, signals in sketch.tiles.items():
            for column, values in enumerate(signals):
                self.tiles[row, column].show_values(values, roles[row], span, bool(rate))

    def _arrange(self, rows: list[int], count: int, of_pictures: bool) -> None:
        for tile in self.tiles.values():
            self._grid.removeWidget(tile)
            tile.hide()
        for place, row in enumerate(rows):
            for column in range(count):
                if (row, column) not in self.tiles:
                    tile = SignalTile(self._theme, _ROWS[row] + subscript(column))
                    tile.clicked.connect(partial(self._tell, row, column))
                    self.tiles[row, column] = tile
                tile = self.tiles[row, column]
                down = count > 3 or (of_pictures and count == 3)
                self._grid.addWidget(tile, *((column, place) if down else (place, column)))
                tile.show()

    def _tell(self, row: int, column: int) -> None:
        self.clicked.emit(row, column)
