"""Paints the lattice: each cell's count, and the kept and border cells."""

from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter

from bssgui.gui.lattice.ink import draw_blocks, pen, tint
from bssgui.gui.lattice.layers import LAYERS
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame

_N_SHADES = 8
# More cells than this are too small for an outline each, and are filled in as one picture.
_MOST_OUTLINED = 1600


def cell_boxes(frame: Frame, cells: np.ndarray) -> list[QRectF]:
    """The pixels of the cells given as rows of (row, column)."""
    assert frame.analysis
    cloud, (rows, columns) = frame.analysis.cloud, frame.analysis.lattice.kept.shape
    size = (cloud.high - cloud.low) / (columns, rows)
    corners = cloud.low + (cells[:, None, ::-1] + np.array([(0, 1), (1, 0)])) * size
    pixels = frame.view.to_pixels(corners).round()
    pixels[:, 1] -= pixels[:, 0]
    return [QRectF(*box) for box in pixels.reshape(-1, 4).tolist()]


def paint_cells(painter: QPainter, frame: Frame, layers: Collection[str], theme: Theme) -> None:
    assert frame.analysis
    lattice = frame.analysis.lattice
    rows, columns = lattice.kept.shape
    top_left, bottom_right = cell_boxes(frame, np.array([(rows - 1, 0), (0, columns - 1)]))
    whole, fine = top_left.united(bottom_right), rows * columns > _MOST_OUTLINED
    if "cells" in layers:
        shades = np.ceil(_N_SHADES * np.sqrt(lattice.counts / max(lattice.counts.max(), 1)))
        colours = [tint(LAYERS["cells"].colour(theme), 0.04 * k) for k in range(_N_SHADES + 1)]
        if fine:
            draw_blocks(painter, whole.toRect(), shades[::-1], [each.rgba() for each in colours])
        else:
            filled = shades[shades > 0].astype(int).tolist()
            for box, shade in zip(cell_boxes(frame, np.argwhere(shades)), filled, strict=True):
                painter.fillRect(box, colours[shade])
        left, top, right, bottom = whole.left(), whole.top(), whole.right(), whole.bottom()
        xs = (round(left + whole.width() * k / columns) for k in range(columns + 1))
        ys = (round(top + whole.height() * k / rows) for k in range(rows + 1))
        painter.setPen(pen(theme.muted, alpha=0.12 if fine else 0.22))
        painter.drawLines([QLineF(x, top, x, bottom) for x in xs])
        painter.drawLines([QLineF(left, y, right, y) for y in ys])
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for name, chosen, width in ("kept", lattice.kept, 1), ("border", lattice.border, 2):
        if name not in layers or not chosen.any():
            continue
        colour = LAYERS[name].colour(theme)
        if fine:
            draw_blocks(
                painter, whole.toRect(), chosen[::-1], [0, tint(colour, 0.35 * width).rgba()]
            )
        else:
            painter.setPen(pen(colour, width))
            painter.drawRects(cell_boxes(frame, np.argwhere(chosen)))
