"""Where the talker is, and what each path hears from every direction."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described
from bssgui.runtime.enhance.views import Shown

_DEPTH_DB = 20
_EASING = 0.3


class PolarPlot(QWidget):
    """Seen from above, with the array's y axis up."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        described(
            self, "Direction plot",
            "The array from above. The primary path listens to the talker; the reference path "
            f"turns a null on them, so it hears only noise. Rings are {_DEPTH_DB // 2} dB apart. "
            "A line array cannot tell front from back, so both directions are drawn.",
        )  # fmt: skip
        self.directions: tuple[float, ...] = ()
        self._detail: object = None
        self._positions: np.ndarray | None = None
        self._radii = self._target = self._angles = np.zeros((2, 0))
        self.apply_theme(theme)

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.setFixedHeight(14 * self.fontMetrics().height())
        self.update()

    def show_block(self, shown: Shown | None, positions: np.ndarray | None) -> None:
        """Call in every frame: the patterns glide to each new block's."""
        detail = shown and shown.detail
        if positions is not self._positions or detail is not self._detail:
            self._detail, self._positions = detail, positions
            self._aim(shown, positions)
            self.update()
        if self._radii.shape != self._target.shape:
            self._radii = self._target
        elif np.abs(self._target - self._radii).max(initial=0) > 0.005:
            self._radii = self._radii + _EASING * (self._target - self._radii)
            self.update()

    def _aim(self, shown: Shown | None, positions: np.ndarray | None) -> None:
        self.directions = ()
        if shown is None or shown.detail is None or positions is None:
            self._target = self._target[:, : 0 if positions is None else None]
            return
        from bssgui.core.direction import line_axis
        from bssgui.runtime.enhance.patterns import ANGLES, pattern_db

        detail = shown.detail
        if len(detail.primary) == len(positions):
            paths = detail.primary, detail.reference
            levels = np.array([pattern_db(path, detail.framing, positions) for path in paths])
            self._angles, self._target = np.radians(ANGLES), (1 + levels / _DEPTH_DB).clip(0)
        if (direction := shown.block.direction) is not None:
            self.directions = (direction,)
            if (axis := line_axis(positions)) is not None:
                mirrored = 2 * np.degrees(np.arctan2(*axis)) - direction
                self.directions += ((mirrored + 180) % 360 - 180,)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self._theme, self.fontMetrics().height()
        centred = Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            talker = " or ".join(f"{angle:.0f}°".replace("-", "−") for angle in self.directions)
            legend = (
                (f"● talker at {talker}" if talker else "no talker", theme.green, 0, 1, 2),
                ("━ primary path", theme.blue, 0, 0.5, 1),
                ("━ reference path", theme.orange, 0.5, 0.5, 1),
            )
            for text, colour, left, share, row in legend:
                painter.setPen(QColor(colour))
                box = QRectF(left * self.width(), self.height() - row * line, 0, line)
                painter.drawText(box.adjusted(0, 0, share * self.width(), 0), centred, text)
            radius = (self.height() - 4.2 * line) / 2
            painter.translate(self.width() / 2, radius + line)
            self._draw_grid(painter, radius, line)
            self._draw_findings(painter, radius)

    def _draw_grid(self, painter: QPainter, radius: float, line: int) -> None:
        theme = self._theme
        painter.setPen(QColor(theme.grid))
        painter.setBrush(QColor(theme.plot))
        for share in (1, 0.5):
            painter.drawEllipse(QPointF(), radius * share, radius * share)
        painter.drawLines([QLineF(-radius, 0, radius, 0), QLineF(0, -radius, 0, radius)])
        painter.setPen(QColor(theme.muted))
        across, up = radius + 1.2 * line, radius + line / 2
        for text, x, y in ("0°", 0, -up), ("90°", across, 0), ("180°", 0, up), ("−90°", -across, 0):
            box = QRectF(x - 2 * line, y - line, 4 * line, 2 * line)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _draw_findings(self, painter: QPainter, radius: float) -> None:
        theme = self._theme
        for radii, colour in zip(self._radii, (theme.blue, theme.orange), strict=True):
            if len(radii):
                x, y = radius * radii * (np.sin(self._angles), -np.cos(self._angles))
                painter.setPen(QPen(QColor(colour), 2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawPolygon(QPolygonF(list(map(QPointF, x.tolist(), y.tolist()))))
        for number, angle in enumerate(np.radians(self.directions)):
            tip = QPointF(radius * np.sin(angle), -radius * np.cos(angle))
            style = Qt.PenStyle.DotLine if number else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(theme.green), 2, style))
            painter.drawLine(QPointF(), tip)
            painter.setPen(QPen(QColor(theme.green), 2))
            painter.setBrush(QColor(theme.plot if number else theme.green))
            painter.drawEllipse(tip, radius / 14, radius / 14)
        if self._positions is not None:
            around = self._positions - self._positions.mean(axis=0)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.text))
            for x, y in 0.2 * radius * around / np.abs(around).max():
                painter.drawEllipse(QPointF(x, -y), radius / 32, radius / 32)
