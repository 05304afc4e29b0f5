"""The small scatter plot of the results."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, QSize, Qt
from PySide6.QtGui import QPainter

from bssgui.gui.lattice.canvas import Plot
from bssgui.gui.lattice.ink import CENTRED, draw_density, pen, tint
from bssgui.gui.lattice.layers import LAYERS
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame
from bssgui.runtime.lattice.raster import DOT, View

RESULT_NAMES = "Result y₁ (std. dev.)", "Result y₂"


def paint_unmixed(painter: QPainter, frame: Frame, theme: Theme) -> None:
    """Paints with the view's top left corner as the origin."""
    width, height = frame.request.unmixed_size
    if not (unmixed := frame.unmixed):
        painter.setPen(pen(theme.muted))
        painter.drawText(QRect(0, 0, width, height), CENTRED, "Nothing to unmix")
        return
    colour = LAYERS["refined" if frame.request.refined else "paper"].colour(theme)
    painter.save()
    painter.setClipRect(QRect(0, 0, width, height), Qt.ClipOperation.IntersectClip)
    draw_density(painter, unmixed.image, theme, 0.95)
    if frame.answer.doubt:
        colour = theme.muted
    else:
        painter.setPen(pen(colour, alpha=0.6))
        painter.drawLine(0, height // 2, width, height // 2)
        painter.drawLine(width // 2, 0, width // 2, height)
    painter.setPen(pen(colour))
    painter.setBrush(tint(colour, 0.3))
    depth = 0.14 * min(width, height)
    across, down = (_outline(counts, depth) for counts in unmixed.shadows)
    painter.drawPolygon([QPointF(place, height - size) for place, size in across])
    painter.drawPolygon([QPointF(size - 1, place) for place, size in down])
    painter.restore()


def _outline(counts: np.ndarray, depth: float) -> list[tuple[float, float]]:
    sizes = [0.0, *(counts * (depth / max(counts.max(), 1))).tolist(), 0.0]
    return [(DOT * (index - 0.5), size) for index, size in enumerate(sizes)]


class UnmixedPlot(Plot):
    digits = 3

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Scatter plot of the results")
        self.setToolTip(
            "The two results against each other, with each one's histogram at the edge.\n"
            "Well unmixed, the cloud is upright and the histograms are at their sharpest."
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(9, 8) * self.fontMetrics().height()

    def axes(self, frame: Frame) -> tuple[View | None, tuple[str, str]]:
        return frame.unmixed.view if frame.unmixed else None, RESULT_NAMES

    def draw(self, painter: QPainter, frame: Frame) -> None:
        paint_unmixed(painter, frame, self.theme)
