"""The floor of the room map: where a direction lies on screen, its grid, and the glow on it."""

from collections.abc import Sequence
from functools import cache
from math import cos, radians, sin

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from bssgui.gui.separate.people import angle_text
from bssgui.gui.theme import DARK

NIGHT = QColor("#07090d")
RING = 0.68
"""The share of the radius at which everybody is drawn, since distance is not known."""
_GROUND, _PLAIN_SOUND = np.array([19.0, 24, 33]), np.array([200.0, 205, 220])
_FLATTEST = 2.3  # Width over depth. A wide window sees the floor at a slant.
_SIDE, _N_ANGLES, _N_RADII = 160, 360, 48
_TINT_DEGREES = 22


@cache
def _polar_index() -> tuple[np.ndarray, np.ndarray]:
    """Where each pixel of a square lies in a table by angle and radius, and the glow by radius."""
    x, y = np.meshgrid(*[(np.arange(_SIDE) + 0.5) * 2 / _SIDE - 1] * 2)
    angles = np.rint(np.degrees(np.arctan2(x, -y)) + 180).astype(int) % _N_ANGLES
    radii = np.rint(np.hypot(x, y).clip(0, 1) * (_N_RADII - 1)).astype(int)
    along = np.linspace(0, 1, _N_RADII, dtype=np.float32)
    return angles * _N_RADII + radii, 0.95 * np.sin(np.pi * along**1.3).clip(0) ** 1.2


class Floor:
    """A whole circle about the array, or the half in front of a line, which is then put upright."""

    def __init__(self, area: QRectF, positions: np.ndarray, line: int) -> None:
        from bssgui.core.direction import candidate_angles  # SciPy loads after the window shows.

        angles = candidate_angles(positions)
        self.is_half = len(angles) < 360
        self._up = float(np.median(angles)) if self.is_half else 0.0
        self._positions, self._line = positions - positions.mean(axis=0), line
        room = area.adjusted(3 * line, 1.3 * line, -3 * line, -1.3 * line)
        self.depth = max(room.height() / (1 if self.is_half else 2), 1)
        flattest = 1.4 if self.is_half else _FLATTEST
        self.width = max(min(room.width() / 2, flattest * self.depth), 1)
        self.depth = min(self.depth, self.width)
        self.centre = room.center() + QPointF(0, self.is_half * self.depth / 2)

    def point(self, degrees: float, share: float = RING) -> QPointF:
        angle = radians(degrees - self._up)
        return self.centre + QPointF(self.width * sin(angle), -self.depth * cos(angle)) * share

    def _box(self, share: float) -> QRectF:
        corner = QPointF(self.width, self.depth) * share
        return QRectF(self.centre - corner, self.centre + corner)

    def draw_glow(
        self, painter: QPainter, glow: np.ndarray, tints: Sequence[tuple[float, float, QColor]]
    ) -> None:
        """`glow` runs evenly from −180°. A tint is a talker's degrees, level and colour."""
        degrees = np.arange(-180.0, 180.0) + self._up
        shine = np.interp(degrees, np.linspace(-180, 180, len(glow), False), glow, period=360)
        colours, total = np.tile(0.05 * _PLAIN_SOUND, (_N_ANGLES, 1)), np.full(_N_ANGLES, 0.05)
        for direction, level, colour in tints:
            apart = ((degrees - direction + 180) % 360 - 180) / _TINT_DEGREES
            weight = (level + 0.3) * np.exp(-apart * apart / 2)
            colours += weight[:, None] * (colour.red(), colour.green(), colour.blue())
            total += weight
        index, by_radius = _polar_index()
        light = ((colours / total[:, None] - _GROUND) * shine[:, None]).astype(np.float32)
        table = np.full((_N_ANGLES, _N_RADII, 4), 255, np.uint8)
        for channel, ground in enumerate(_GROUND.tolist()):
            table[..., channel] = ground + light[:, channel, None] * by_radius
        pixels = table.view(np.uint32).ravel()[index[: _SIDE // (1 + self.is_half)]]
        image = QImage(pixels.data, _SIDE, len(pixels), QImage.Format.Format_RGBX8888)
        box = self._box(1)
        box.setHeight(box.height() / (1 + self.is_half))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(box, image.convertToFormat(QImage.Format.Format_RGB32))

    def draw_grid(self, painter: QPainter) -> None:
        """All that stands still. It hides the corners of the glow's picture."""
        line, arc = self._line, 16 * (180 if self.is_half else 360)
        outside = QPainterPath()
        outside.addRect(self._box(1).adjusted(-2, -2, 2, 2))
        outside.addEllipse(self._box(1))
        painter.fillPath(outside, NIGHT)
        painter.setPen(QPen(QColor(255, 255, 255, 26), 1))
        spokes = self._up + (np.arange(-90, 91, 30) if self.is_half else np.arange(-150, 181, 30))
        painter.drawLines([QLineF(self.point(a, 0.2), self.point(a, 1)) for a in spokes.tolist()])
        painter.drawArc(self._box(RING), 0, arc)
        painter.setPen(QPen(QColor(255, 255, 255, 60), 1.5))
        painter.drawArc(self._box(1), 0, arc)
        painter.setPen(QColor(DARK.muted))
        for degrees in spokes[:: 1 if self.depth > 5 * line else 3].tolist():
            angle, box = radians(degrees - self._up), QRectF(0, 0, 4 * line, line)
            box.moveCenter(
                self.point(degrees, 1) + QPointF(1.5 * sin(angle), -0.7 * cos(angle)) * line
            )
            painter.drawText(
                box, Qt.AlignmentFlag.AlignCenter, angle_text(180 - (180 - degrees) % 360)
            )
        self._draw_array(painter)

    def _draw_array(self, painter: QPainter) -> None:
        reach = np.hypot(*self._positions.T)
        angles = np.degrees(np.arctan2(*self._positions.T))
        size = max(min(self.width, 2 * self.depth) / 90, 2)
        board = self._box(0.13)
        if self.is_half:
            board = QRectF(board.left(), self.centre.y() - 2.2 * size, board.width(), 4.4 * size)
        painter.setPen(QPen(QColor(DARK.grid), 1.5))
        painter.setBrush(QColor(DARK.panel))
        painter.drawRoundedRect(
            board, board.width() / 2 / (1 + 4 * self.is_half), board.height() / 2
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(DARK.text))
        for degrees, share in zip(
            angles.tolist(), (0.09 * reach / reach.max()).tolist(), strict=True
        ):
            painter.drawEllipse(self.point(degrees, share), size, size)
