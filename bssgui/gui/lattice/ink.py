"""Painting that the tab's plots share: pens, labelled axes and density images."""

import math
import re
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QMargins, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPaintEngine, QPainter, QPen

from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.raster import DOT, View

Align = Qt.AlignmentFlag
# As plain numbers: Qt's flags are slow to combine and to pass.
CENTRED = int(Align.AlignCenter | Qt.TextFlag.TextDontClip)
RIGHT = int(Align.AlignRight | Qt.TextFlag.TextDontClip)
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine


@lru_cache(maxsize=256)
def tint(colour: str, alpha: float) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(alpha)
    return tinted


@lru_cache(maxsize=256)
def pen(colour: str, width: float = 1.0, style: Qt.PenStyle = SOLID, alpha: float = 1.0) -> QPen:
    return QPen(tint(colour, alpha), width, style, Qt.PenCapStyle.FlatCap)


def minus(text: str) -> str:
    """With real minus signs before numbers."""
    return re.sub(r"-(?=\d)", "−", text)


def plot_area(rect: QRect, metrics: QFontMetrics, digits: int) -> QRect:
    """What is left of `rect` inside axes whose numbers have up to `digits` characters."""
    line = metrics.height()
    margins = QMargins(line + metrics.horizontalAdvance("0" * digits) + 6, 4, 6, 2 * line + 2)
    area = rect.marginsRemoved(margins)
    area.setSize(area.size().expandedTo(QRect(0, 0, 16, 16).size()))
    return area


def draw_axes(painter: QPainter, view: View, theme: Theme, names: tuple[str, str]) -> None:
    """A frame with numbers and names round the view, whose top left corner is the origin."""
    (width, height), line = view.size, painter.fontMetrics().height()
    (left, top), (right, bottom) = view.to_plane(np.array([(0, 0), view.size])).tolist()
    step = _round_step(max(1.8 * line, min(3.5 * line, min(view.size) / 5)) / view.scale)
    # Tiny or huge numbers share one power of ten, which joins the axis's name.
    power = 0 if 0.01 <= step < 1000 else 3 * math.floor(math.log10(step) / 3)
    unit = f" × 1e{power}" if power else ""
    painter.setPen(pen(theme.grid))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(-1, -1, width + 1, height + 1)
    painter.setPen(pen(theme.muted))
    room = painter.fontMetrics().horizontalAdvance("0")
    widest = 0
    for tick in range(math.ceil(left / step), math.floor(right / step) + 1):
        x, text = (tick * step - left) * view.scale, minus(f"{tick * step / 10**power:.6g}")
        painter.drawLine(QLineF(x, height, x, height + 3))
        if x + len(text) * room / 2 < width + 6:
            painter.drawText(QRectF(x - 60, height + 2, 120, line), CENTRED, text)
    for tick in range(math.ceil(bottom / step), math.floor(top / step) + 1):
        y, text = (top - tick * step) * view.scale, minus(f"{tick * step / 10**power:.6g}")
        painter.drawLine(QLineF(-4, y, -1, y))
        if y > line / 2 - 4:
            widest = max(widest, len(text) * room)
            painter.drawText(QRectF(-126, y - line / 2, 120, line), RIGHT, text)
    painter.setPen(pen(theme.text))
    painter.drawText(QRectF(0, height + line, width, line), CENTRED, minus(names[0] + unit))
    painter.save()
    painter.translate(-max(widest, 2 * room) - line - 6, height)
    painter.rotate(-90)
    painter.drawText(QRectF(0, 0, height, line), CENTRED, minus(names[1] + unit))
    painter.restore()


def draw_density(painter: QPainter, levels: np.ndarray, theme: Theme, darkest: float) -> None:
    height, width = levels.shape
    box = QRect(0, 0, width * DOT, height * DOT)
    draw_blocks(painter, box, levels, _shades(theme.text, darkest))


def draw_blocks(painter: QPainter, box: QRect, indices: np.ndarray, colours: list[int]) -> None:
    """Fills `box` with a grid of sharp-edged blocks, top row first."""
    indices = np.ascontiguousarray(indices, np.uint8)
    height, width = indices.shape
    image = QImage(indices.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(colours)
    # Qt enlarges this format four times as fast.
    image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    if painter.paintEngine().type() != QPaintEngine.Type.Raster:
        # A slide program would blur an SVG's small picture.
        image = image.scaled((box.size() * 2).boundedTo(QSize(4096, 4096)))
    painter.drawImage(box, image)


def draw_label(painter: QPainter, centre: QPointF, text: str, colour: str, theme: Theme) -> None:
    """Text on a patch of background, so that it can be read over the points."""
    box = QRectF(QPointF(), painter.fontMetrics().size(0, text)).adjusted(-2, 0, 2, 0)
    box.moveCenter(centre)
    painter.fillRect(box, tint(theme.plot, 0.8))
    painter.setPen(pen(colour))
    painter.drawText(box, CENTRED, text)


def _round_step(least: float) -> float:
    power = 10 ** math.floor(math.log10(least))
    return next(each * power for each in (1, 2, 5, 10, 20) if each * power >= least)


@lru_cache(maxsize=8)
def _shades(colour: str, darkest: float) -> list[int]:
    """Clear for no point, and already plain to see for one."""
    rgb = QColor(colour).rgb() & 0xFFFFFF
    return [0, *(round(alpha) << 24 | rgb for alpha in np.linspace(90, 255 * darkest, 255))]
