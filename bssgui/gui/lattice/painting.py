"""Paints one frame's scatter plot, the same on the screen and in a saved figure."""

import math
from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, Qt
from PySide6.QtGui import QPainter

from bssgui.core.lattice.analysis import LatticeFit
from bssgui.core.lattice.refinement import strip_centres
from bssgui.gui.lattice.cells import paint_cells
from bssgui.gui.lattice.ink import (
    DASHED,
    DOTTED,
    SOLID,
    Align,
    draw_density,
    draw_label,
    pen,
    tint,
)
from bssgui.gui.lattice.layers import LAYERS
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame

HANDLE_RADIUS = 7
_OVER_POINTS = {"kept", "prototypes", "strips"}  # layers for which the points step back
_SMOOTH = QPainter.RenderHint.Antialiasing


def mixture_names(frame: Frame) -> tuple[str, str]:
    band = f" at {hertz:g} Hz, phase-aligned" if (hertz := frame.request.frequency) else ""
    return f"Mixture x₁{band}", "Mixture x₂"


class ScatterPainter:
    """Paints with the view's top left corner as the origin."""

    def __init__(
        self, painter: QPainter, frame: Frame, layers: Collection[str], theme: Theme
    ) -> None:
        self._painter, self._frame, self._layers, self._theme = painter, frame, layers, theme
        self._view = frame.view
        self._corner = frame.view.to_plane(np.zeros(2)).tolist()
        self._area = QRect(0, 0, *frame.view.size)
        self._taken: list[QPointF] = []  # marks and labels that a line's name must keep clear of
        self._labels: list[tuple[QPointF, str, str]] = []
        self._colours = {name: layer.colour(theme) for name, layer in LAYERS.items()}

    def paint(self, active_handle: int | None = None) -> None:
        painter, frame, layers = self._painter, self._frame, self._layers
        painter.save()
        painter.setClipRect(self._area, Qt.ClipOperation.IntersectClip)
        if "points" in layers:
            faint = not _OVER_POINTS.isdisjoint(layers)
            draw_density(painter, frame.image, self._theme, 0.5 if faint else 0.95)
        if frame.analysis:
            paint_cells(painter, frame, layers, self._theme)
        painter.setRenderHint(_SMOOTH)
        if frame.analysis and "circle" in layers:
            self._circle(frame.analysis)
        handles = frame.handles if "truth" in layers else None
        if handles is not None:
            self._taken += [*map(self._at, handles), *(self._beside(tip, -1.1) for tip in handles)]
            painter.setPen(pen(self._colours["truth"], 6, alpha=0.7))
            for tip in handles:
                painter.drawLine(self._at(np.zeros(2)), self._at(tip))
        if frame.analysis:
            self._geometry(frame.analysis)
        for index, tip in enumerate(() if handles is None else handles):
            self._handle(index, tip, index == active_handle)
        for label in self._labels:
            draw_label(painter, *label, self._theme)
        if doubt := frame.answer.doubt:
            self._warning(doubt if frame.answer.mixing is None else f"Not to be trusted. {doubt}")
        painter.restore()

    def _at(self, point: np.ndarray) -> QPointF:
        (x, y), (x0, y0), scale = point.tolist(), self._corner, self._view.scale
        return QPointF((x - x0) * scale, (y0 - y) * scale)

    def _line(self, through: np.ndarray, direction: np.ndarray) -> QLineF:
        """A line across the whole view, and not much longer: dashes cost by their length."""
        along = direction / math.hypot(*direction)
        nearest = through + along * (along @ (self._view.centre - through))
        half = along * math.hypot(*self._view.size) / 2 / self._view.scale
        return QLineF(self._at(nearest - half), self._at(nearest + half))

    def _circle(self, analysis: LatticeFit) -> None:
        radius = analysis.lattice.radius * analysis.cloud.mean_radius * self._view.scale
        self._painter.setPen(pen(self._colours["circle"], 2))
        self._painter.setBrush(tint(self._theme.plot, 0.5))
        self._painter.drawEllipse(self._at(analysis.cloud.mean), radius, radius)

    def _geometry(self, analysis: LatticeFit) -> None:
        painter, lattice, layers = self._painter, analysis.lattice, self._layers
        if "strips" in layers:
            self._strips(analysis)
        if "prototypes" in layers:
            self._dots(
                lattice.prototypes[lattice.kept],
                self._colours["prototypes"],
                3.8 if max(lattice.kept.shape) < 20 else 2.5,
            )
        points, red = lattice.points, self._colours["line"]
        if "line" in layers:
            self._taken += [*map(self._at, points), *(self._beside(tip, 0.9) for tip in points)]
        if "line" in layers and len(points):
            painter.setPen(pen(red, 1.5, DOTTED))
            painter.drawLine(line := self._line(points[0], points[0] - points[1]))
            self._name_line(line, "R1", red, (0.02, 0.12, 0.98, 0.25))
        if "corners" in layers and len(points) == 4:
            self._construction(points, lattice.super_gaussian)
        self._axes("paper", DASHED)
        self._axes("refined", SOLID)
        for index, point in enumerate(points):
            if ("line" if index < 2 else "corners") in layers:
                self._dots(point[None], red, 5)
                self._labels.append((self._beside(point, 0.9), f"P{index + 1}", red))

    def _construction(self, points: np.ndarray, diagonals: bool) -> None:
        """The figure that the axes are read from, or before that, the distances from R1."""
        p1, p2, p3, p4 = points
        if "paper" in self._layers:
            pairs = [(p1, p2), (p3, p4)] if diagonals else [(p1, p3), (p3, p2), (p2, p4), (p4, p1)]
        else:
            along = (p1 - p2) / math.dist(p1, p2)
            pairs = [(tip, p1 + along * (along @ (tip - p1))) for tip in (p3, p4)]
        self._painter.setPen(pen(self._colours["corners"], 1.2))
        self._painter.drawLines([QLineF(self._at(start), self._at(end)) for start, end in pairs])

    def _axes(self, name: str, style: Qt.PenStyle) -> None:
        estimate = self._frame.refined if name == "refined" else self._frame.paper
        if name not in self._layers or estimate.mixing is None or not self._frame.analysis:
            return
        colour = self._colours[name]
        for number, axis in enumerate(estimate.mixing.T, 1):
            line = self._line(self._frame.analysis.cloud.mean, axis)
            doubted = pen(colour, 1, DASHED, 0.7)
            self._painter.setPen(doubted if estimate.doubt else pen(colour, 2, style))
            self._painter.drawLine(line)
            if self._frame.request.refined == (name == "refined"):
                self._name_line(
                    line, "?" if estimate.doubt else f"ICA-{number}", colour, (1, 0, 0.85, 0.15)
                )

    def _strips(self, analysis: LatticeFit) -> None:
        colour, mean = self._colours["strips"], analysis.cloud.mean
        axes = (analysis.cloud.colouring @ np.linalg.inv(analysis.refinement.unmixing)).T
        for source, strips in enumerate(analysis.refinement.strips):
            own, other = axes[source], axes[1 - source]
            self._painter.setPen(pen(colour, alpha=0.6))
            self._painter.drawLines([self._line(mean + at * own, other) for at in strips.cuts])
            centres = strip_centres(analysis.cloud, analysis.refinement, source) @ np.array(
                [own, other]
            )
            self._dots(mean + centres, colour, 3.5)

    def _dots(self, points: np.ndarray, colour: str, radius: float) -> None:
        if len(points) > 400:
            self._painter.setRenderHint(_SMOOTH, False)
            self._painter.setPen(pen(colour))
            xs, ys = np.ascontiguousarray(self._view.to_pixels(points).T)
            for right, down in np.ndindex(2, 2):  # A thick pen is many times slower.
                self._painter.drawPointsNp(xs - right, ys - down)
            self._painter.setRenderHint(_SMOOTH)
            return
        self._painter.setPen(pen(self._theme.plot))
        self._painter.setBrush(tint(colour, 1))
        for point in points:
            self._painter.drawEllipse(self._at(point), radius, radius)

    def _handle(self, index: int, tip: np.ndarray, active: bool) -> None:
        colour = self._colours["truth"]
        self._painter.setPen(pen(colour, 3))
        self._painter.setBrush(tint(colour if active else self._theme.plot, 1))
        self._painter.drawEllipse(self._at(tip), HANDLE_RADIUS, HANDLE_RADIUS)
        self._labels.append((self._beside(tip, -1.1), f"a{'₁₂'[index]}", colour))

    def _beside(self, point: np.ndarray, turn: float) -> QPointF:
        """A place for a label: outwards from `point`, but turned off the axis that it lies on."""
        x, y = point - (self._frame.analysis.cloud.mean if self._frame.analysis else 0)
        angle, gap = math.atan2(y, x) + turn, 1.25 * self._painter.fontMetrics().height()
        return self._at(point) + QPointF(math.cos(angle), -math.sin(angle)) * gap

    def _name_line(self, line: QLineF, name: str, colour: str, shares: tuple[float, ...]) -> None:
        """Writes at the first free one of `shares` of the way along the line's visible part."""
        margin = 1.6 * self._painter.fontMetrics().height()
        start, stop = 0.0, 1.0
        for origin, change, side in zip(
            (line.x1(), line.y1()), (line.dx(), line.dy()), self._view.size, strict=True
        ):
            ends = sorted((edge - origin) / (change or 1e-9) for edge in (margin, side - margin))
            start, stop = max(start, ends[0]), min(stop, ends[1])
        for share in shares if start < stop else ():
            place = line.pointAt(start + share * (stop - start))
            if all(QLineF(place, other).length() > 1.4 * margin for other in self._taken):
                self._taken.append(place)
                self._labels.append((place, name, colour))
                return

    def _warning(self, text: str) -> None:
        flags = Align.AlignHCenter | Align.AlignBottom | Qt.TextFlag.TextWordWrap
        room = self._area.adjusted(8, 4, -8, -4)
        box = self._painter.fontMetrics().boundingRect(room, flags, text)
        banner = QRect(0, box.top() - 4, self._area.width(), box.height() + 8)
        self._painter.fillRect(banner, tint(self._theme.warning, 0.92))
        self._painter.setPen(pen(self._theme.text))
        self._painter.drawText(room, flags, text)
