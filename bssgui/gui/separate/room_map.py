"""The room from above, with a spot for each talker. Without geometry, they are a row of lamps."""

from collections.abc import Sequence
from functools import partial
from math import inf, isnan
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPaintEngine, QPainter, QPen, QPixmap, QRadialGradient

from bssgui.gui.separate.floor import NIGHT, Floor
from bssgui.gui.separate.people import Person, angle_text, colour_of
from bssgui.gui.theme import DARK, Theme
from bssgui.gui.timeline.row import Row

if TYPE_CHECKING:
    from bssgui.runtime.separate.diary import Moment

_SWELLING = 0.75
_LONGEST_STRIDE_DEGREES = 4  # In one step of the diary.
_NAME_LINES = 9
_UNHEARD_OPACITY = 0.4
_BACKING = QColor(7, 9, 13, 190)


class RoomMap(Row):
    """It is always dark, so that sound can glow."""

    picked = Signal(object)
    """The track whose spot was clicked, or None for the floor."""
    naming = Signal(int)
    pointed_at = Signal(str)
    follows_time = False

    def __init__(self) -> None:
        super().__init__(
            "", "",
            "Where sound comes from, and who speaks. Click a talker to hear only them, click the "
            "floor to hear everybody, and double-click to give a name. Only directions are known, "
            "not distances.",
            stretch=10,
        )  # fmt: skip
        self.people: Sequence[Person] = ()
        self.moment: Moment | None = None
        self.note = self.words = ""
        self._positions: np.ndarray | None = None
        self._floor: Floor | None = None
        self._grid: QPixmap | None = None
        self._shown: object = None
        self.setAcceptHoverEvents(True)
        self.sigResized.connect(self._lay_out)

    def apply_theme(self, theme: Theme) -> None:
        self._lay_out()

    def place(self, positions: np.ndarray | None) -> None:
        if positions is not self._positions:
            self._positions = positions
            self._lay_out()

    def _lay_out(self) -> None:
        self._floor = self._grid = None
        if self._positions is not None:
            self._floor = Floor(self.rect(), self._positions, self.canvas.line_height)
        self.update()

    def show_moment(
        self, moment: "Moment | None", people: Sequence[Person], note: str, words: str
    ) -> None:
        """`note` is small print, and `words` say what a replay plays."""
        shown = moment and [part.tobytes() for part in moment], people, note, words
        if shown != self._shown:
            self._shown = shown
            self.moment, self.people, self.note, self.words = moment, people, note, words
            self.update()

    @property
    def _radius(self) -> float:
        if self._floor:
            return max(min(self._floor.width / 13, self._floor.depth / 7), 4)
        return max(min(self.height() / 7, self.width() / (5 * len(self.people) + 1)), 4)

    def spots(self) -> dict[int, QPointF]:
        """Where each talker is drawn, by track."""
        if self.moment is None:
            return {}
        if self._floor is None:
            gap, middle = self.width() / (len(self.people) + 1), 0.45 * self.height()
            return {p.track: QPointF(gap * n, middle) for n, p in enumerate(self.people, 1)}
        degrees = self.moment.trails[-1].tolist()
        placed = (person.track for person in self.people if not isnan(degrees[person.track]))
        return {track: self._floor.point(degrees[track]) for track in placed}

    def paint(self, painter: QPainter, *_: Any) -> None:
        area, moment, spots = self.rect(), self.moment, self.spots()
        painter.save()
        painter.setClipRect(area)
        painter.setFont(self.canvas.font)
        painter.fillRect(area, NIGHT)
        if self._floor:
            self._draw_floor(painter, self._floor, spots)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        placed = [person for person in self.people if person.track in spots]
        if moment and self._floor:
            for person in placed:
                self._draw_trail(painter, self._floor, person, moment.trails[:, person.track])
        names: list[QRectF] = []
        for draw in self._draw_spot, partial(self._draw_name, taken=names):
            for person in placed:
                painter.setOpacity(1 if person.is_heard else _UNHEARD_OPACITY + 0.2)
                draw(painter, person, spots[person.track])
        painter.setOpacity(1)
        self._draw_words(painter, area)
        painter.restore()

    def _level(self, track: int) -> float:
        return float(self.moment.levels[track]) if self.moment else 0.0

    def _draw_floor(self, painter: QPainter, floor: Floor, spots: dict[int, QPointF]) -> None:
        moment = self.moment
        tints = [
            (moment.trails[-1, k], self._level(k), colour_of(k, DARK)) for k in spots if moment
        ]
        floor.draw_glow(painter, moment.glow if moment else np.zeros(1), tints)
        if (
            painter.paintEngine().type() != QPaintEngine.Type.Raster
            or painter.transform().m11() > 1
        ):
            floor.draw_grid(painter)  # A figure that is being saved.
            return
        density = self.getViewWidget().devicePixelRatioF()
        if self._grid is None or self._grid.devicePixelRatio() != density:
            self._grid = QPixmap((self.size() * density).toSize())
            self._grid.setDevicePixelRatio(density)
            self._grid.fill(Qt.GlobalColor.transparent)
            with QPainter(self._grid) as still:
                still.setRenderHint(QPainter.RenderHint.Antialiasing)
                still.setFont(self.canvas.font)
                floor.draw_grid(still)
        painter.drawPixmap(0, 0, self._grid)

    def _draw_trail(
        self, painter: QPainter, floor: Floor, person: Person, trail: np.ndarray
    ) -> None:
        """Beads, which shrink and fade with age. Standing still or a leap leaves none."""
        radius, trail = self._radius, trail[::-1]
        strides = np.abs((np.diff(trail) + 180) % 360 - 180)
        ages = 1 + np.flatnonzero((strides > 0.15) & (strides < _LONGEST_STRIDE_DEGREES))
        painter.setPen(Qt.PenStyle.NoPen)
        colour, last = colour_of(person.track, DARK), floor.point(trail[0])
        for age, degrees in zip(ages.tolist(), trail[ages].tolist(), strict=True):
            place, youth = floor.point(degrees), 1 - age / max(len(trail), 100)
            size = radius * (0.08 + 0.32 * youth)
            if (place - last).manhattanLength() > 0.7 * size:
                colour.setAlphaF(0.5 * youth * (1 if person.is_heard else _UNHEARD_OPACITY))
                painter.setBrush(colour)
                painter.drawEllipse(last := place, size, size)

    def _draw_spot(self, painter: QPainter, person: Person, centre: QPointF) -> None:
        level, colour = self._level(person.track), colour_of(person.track, DARK)
        radius = self._radius * (1 - _SWELLING / 3 + _SWELLING * level)
        painter.setPen(Qt.PenStyle.NoPen)
        if level > 0.02:
            halo = QRadialGradient(centre, 2.1 * radius)
            halo.setColorAt(0.4, colour_of(person.track, DARK, 0.6 * min(level, 1)))
            halo.setColorAt(1, colour_of(person.track, DARK, 0))
            painter.setBrush(halo)
            painter.drawEllipse(centre, 2.1 * radius, 2.1 * radius)
        painter.setPen(QPen(colour, max(radius / 10, 1.5)))
        painter.setBrush(
            colour.darker(round(330 - 230 * min(2 * level, 1))) if person.is_heard else NIGHT
        )
        painter.drawEllipse(centre, radius, radius)

    def _draw_name(
        self, painter: QPainter, person: Person, centre: QPointF, taken: list[QRectF]
    ) -> None:
        font, line = QFont(self.canvas.font), self.canvas.line_height
        font.setBold(True)
        font.setPixelSize(round(max(0.8 * line, min(0.62 * self._radius, 1.6 * line))))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        widest = _NAME_LINES * metrics.height()
        if self._floor is None:
            widest = min(widest, round(self.width() / (len(self.people) + 1)))
        name = metrics.elidedText(person.name, Qt.TextElideMode.ElideRight, widest)
        box = QRectF(0, 0, metrics.horizontalAdvance(name) + line / 2, metrics.height())
        box.moveCenter(centre + QPointF(0, 1.55 * self._radius + box.height() / 2))
        box.moveLeft(min(max(box.left(), 0), self.width() - box.width()))
        if box.bottom() > self.height() or any(map(box.intersects, taken)):
            box.moveBottom(centre.y() - 1.55 * self._radius)
        while any(map(box.intersects, taken)):
            box.translate(0, -box.height())
        taken.append(box)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_BACKING)
        painter.drawRoundedRect(box, line / 4, line / 4)
        painter.setPen(colour_of(person.track, DARK).lighter(120))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)

    def _draw_words(self, painter: QPainter, area: QRectF) -> None:
        font, line = QFont(self.canvas.font), self.canvas.line_height
        inside, flags = area.adjusted(line / 2, line / 3, -line / 2, -line / 3), Qt.AlignmentFlag
        painter.setFont(font)
        painter.setPen(QColor(DARK.muted))
        is_empty = not (self._floor or self.people)
        painter.drawText(inside, flags.AlignCenter if is_empty else flags.AlignRight, self.note)
        font.setBold(True)
        font.setPixelSize(round(max(min(2.2 * line, area.height() / 7), line)))
        painter.setFont(font)
        painter.setPen(QColor("white"))
        words = painter.fontMetrics().elidedText(
            self.words, Qt.TextElideMode.ElideRight, round(inside.width())
        )
        if words:
            painter.fillRect(painter.boundingRect(inside, flags.AlignTop, words), _BACKING)
            painter.drawText(inside, flags.AlignTop, words)

    def track_at(self, place: QPointF) -> int | None:
        """A spot's name is part of it."""
        below = QPointF(0, self._radius / 2)
        apart = {k: QLineF(place, spot + below).length() for k, spot in self.spots().items()}
        is_near = min(apart.values(), default=inf) < 1.5 * self._radius + self.canvas.line_height
        return min(apart, key=apart.__getitem__) if is_near else None

    def describe_place(self, place: QPointF) -> str:
        track = self.track_at(place)
        if self.moment is None or track is None:
            return ""
        name = next(person.name for person in self.people if person.track == track)
        where = f" at {angle_text(self.moment.trails[-1, track])}" if self._floor else ""
        return f"{name}{where}: click to hear only them, double-click to name them."

    def hoverEvent(self, event: Any) -> None:
        text = "" if event.isExit() else self.describe_place(event.pos())
        self.setCursor(Qt.CursorShape.PointingHandCursor if text else Qt.CursorShape.ArrowCursor)
        self.pointed_at.emit(text)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            track = self.track_at(event.pos())
            if not event.double():
                self.picked.emit(track)
            elif track is not None:
                self.naming.emit(track)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.ignore()

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        event.ignore()
