"""What the parts of a timeline share: where time lies on screen, and what marks it."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen

from bssgui.gui.theme import Theme
from bssgui.gui.timeline.colours import ColourScale
from bssgui.gui.timeline.view import TimeView
from bssgui.runtime.session.base import Session


class TimeCanvas:
    """The timeline keeps it up to date, and its rows and axis read it."""

    def __init__(self, view: TimeView, theme: Theme) -> None:
        self.view, self.theme = view, theme
        self.session: Session | None = None
        self.colours = ColourScale()
        self.font = QFont()
        self.pixels_per_second = 1.0
        self.cursor = 0.0
        self.is_figure = False
        """While it is exported: nothing is drawn that only serves the user at the screen."""
        self._origin = 0

    @property
    def line_height(self) -> int:
        return QFontMetrics(self.font).height()

    def fit(self, width: float) -> None:
        self.pixels_per_second = max(width, 1) / self.view.span
        # Whole pixels, so that pictures are copied and not resampled.
        self._origin = round(self.view.start * self.pixels_per_second)

    def x_of(self, time: float) -> float:
        return time * self.pixels_per_second - self._origin

    def time_at(self, x: float) -> float:
        return (x + self._origin) / self.pixels_per_second

    def draw_marks(
        self, painter: QPainter, area: QRectF, ink: QColor, veil: QColor, names_gaps: bool
    ) -> None:
        """The loop, the gaps and the cursor."""
        if self.session is None:
            return
        theme, height = self.theme, area.height()

        def line(time: float, pen: QPen) -> None:
            painter.setPen(pen)
            painter.drawLine(QLineF(self.x_of(time), 0, self.x_of(time), height))

        replay = self.session.replay
        if loop := replay.span if replay else self.session.loop:
            veil.setAlphaF(0.3)
            left, right = map(self.x_of, loop)
            painter.fillRect(area.intersected(QRectF(0, 0, max(left, 0), height)), veil)
            painter.fillRect(area.intersected(QRectF(right, 0, area.width(), height)), veil)
            for edge in loop:
                line(edge, QPen(QColor(theme.green), 2))
        for time, reason in self.session.gaps:
            if self.view.start <= time <= self.view.end + 0.1:
                line(time, QPen(QColor(theme.red), 2, Qt.PenStyle.DashLine))
                if names_gaps:
                    width = painter.fontMetrics().horizontalAdvance(reason)
                    painter.drawText(QPointF(self.x_of(time) - width - 4, height - 4), reason)
        if not self.is_figure:
            line(self.cursor, QPen(ink, 3 if replay else 1))

    def draw_blanks(
        self,
        painter: QPainter,
        area: QRectF,
        spans: Sequence[tuple[float, float]],
        wordings: Sequence[str],
        ink: QColor,
    ) -> None:
        """Shade the spans, and say in the first wording that fits why they are empty."""
        shade, flags = QColor(ink), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        shade.setAlphaF(0.16)
        painter.setPen(ink)
        for start, end in spans:
            left, right = self.x_of(start), self.x_of(end)
            box = area.intersected(QRectF(left, 0, right - left, area.height()))
            painter.fillRect(box, shade)
            room = box.adjusted(4, self.line_height + 2, -4, 0)
            fitting = (w for w in wordings if room.contains(painter.boundingRect(room, flags, w)))
            painter.drawText(room, flags, next(fitting, "") if room.isValid() else "")

    def draw_words(self, painter: QPainter, area: QRectF) -> None:
        """What a replay is playing, for the back of the hall."""
        replay = self.session.replay if self.session else None
        if replay and not self.is_figure and (words := replay.title):
            font = QFont(self.font)
            font.setBold(True)
            font.setPixelSize(round(min(3 * self.line_height, 0.6 * area.height())))
            painter.setFont(font)
            box = painter.boundingRect(area, Qt.AlignmentFlag.AlignCenter, f" {words} ")
            is_late = self.x_of(sum(replay.span) / 2) > area.width() / 2
            box.moveLeft(0 if is_late else area.width() - box.width())  # Clear of what is played.
            painter.fillRect(box, QColor(0, 0, 0, 190))
            painter.setPen(QColor("white"))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, words)
