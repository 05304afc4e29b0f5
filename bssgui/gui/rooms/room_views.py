"""The scene editor's two drawings: the room from above, and who speaks when."""

from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from bssgui.gui.rooms.plan import Marker, Plan, write
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described
from bssgui.runtime.ticks import tick_text, ticks
from bssgui.scenes.editing import Thing, things
from bssgui.scenes.layout import Layout

_TALKER_COLOURS = "blue", "green", "purple", "red"
_EDGE = 6  # pixels at each end of a turn that stretch it
_SHORTEST_TURN = 0.2


def _colour(talker: int) -> str:
    return _TALKER_COLOURS[talker % len(_TALKER_COLOURS)]


class RoomPlan(Plan):
    """Its markers are `things(layout)`, in order."""

    def __init__(self, theme: Theme, layout: Layout) -> None:
        super().__init__(theme, "m", 0.01)
        self._room = layout
        described(
            self, "The room from above",
            "Drag the array, a talker or a noise source.\n"
            "Space selects the next; the arrow keys move it by 10 cm, or 1 cm with Shift.",
        )  # fmt: skip

    def show_layout(self, layout: Layout, selected: Thing) -> None:
        self._room = layout
        markers = []
        for thing, point in things(layout).items():
            angle = tick_text(round(layout.angle_of(point)))
            where = f"{angle}°" + f", {layout.distance_of(point):.1f} m" * (thing == selected)
            count = len(layout.microphones)
            text, colour, caption = {
                "Array": ("A", "text", f"{count} microphone{'s' * (count > 1)}"),
                "Talker": (str(thing.number + 1), _colour(thing.number), where),
                "Noise source": (f"N{thing.number + 1}", "orange", where),
            }[thing.kind]
            markers.append(Marker(*point[:2], text, colour, caption))
        index = list(things(layout)).index(selected)
        self.show_markers(markers, index, QRectF(0, 0, *layout.size[:2]))

    def paint_scenery(self, painter: QPainter) -> None:
        layout, theme = self._room, self.theme
        painter.setPen(QPen(QColor(theme.muted), 3))
        painter.drawRect(QRectF(self.pixel(0, 0), self.pixel(*layout.size[:2])))
        centre = self.pixel(*layout.centre[:2])
        for marker in self.markers[1:]:
            painter.setPen(QPen(QColor(getattr(theme, marker.colour)), 1, Qt.PenStyle.DashLine))
            painter.drawLine(centre, self.pixel(marker.x, marker.y))
        painter.setPen(Qt.PenStyle.NoPen)
        for number, talker in enumerate(layout.talkers):
            painter.setBrush(QColor(getattr(theme, _colour(number))))
            for x, y, _ in layout.route(talker)[1:]:
                painter.drawEllipse(self.pixel(x, y), 2, 2)
        painter.setBrush(QColor(theme.orange))
        for x, y, _ in layout.loudspeakers[: layout.ring]:
            painter.drawEllipse(self.pixel(x, y), 3.5, 3.5)
        painter.setBrush(QColor(theme.text))
        for x, y, _ in layout.microphones:
            painter.drawEllipse(self.pixel(x, y), 2, 2)
        if layout.ring > 2:
            x, y, _ = layout.centre
            foot = self.pixel(x, y - layout.ring_radius)
            if foot.y() - centre.y() > 80:
                write(painter, foot - QPointF(0, 24), "Noise ring", theme.orange)


class TurnChart(QWidget):
    """One lane for each talker. A turn slides by its middle and stretches by its ends."""

    picked = Signal(int)
    turns_changed = Signal(int, object)
    released = Signal()

    def __init__(self, theme: Theme, layout: Layout) -> None:
        super().__init__()
        self._theme, self._room = theme, layout
        self._held: tuple[int, int, float, bool, bool] | None = None
        self._before: list[tuple[float, float]] = []
        self.setMouseTracking(True)
        described(
            self, "Who speaks when",
            "Drag a turn or one of its ends, or type a talker's turns under Turns.",
        )  # fmt: skip

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_layout(self, layout: Layout) -> None:
        self._room = layout
        lines = 2.4 + min(max(len(layout.talkers), 1) * 1.6, 9)
        self.setFixedHeight(round(lines * self.fontMetrics().height()))
        self.update()

    def _area(self) -> QRectF:
        line = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(4.5 * line, 0, -line, -2.4 * line)

    def box(self, talker: int, start: float, end: float) -> QRectF:
        """Where this stretch of a talker's lane is drawn."""
        area = self._area()
        scale, lane = area.width() / self._room.duration, area.height() / len(self._room.talkers)
        return QRectF(
            area.left() + start * scale, talker * lane + 2, (end - start) * scale, lane - 4
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, layout, area = self._theme, self._room, self._area()
        line = self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(area, QColor(theme.plot))
            for time in ticks(0, layout.duration, area.width() / 55):
                x = area.left() + area.width() * time / layout.duration
                painter.setPen(QColor(theme.grid))
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
                write(painter, QPointF(x, area.bottom() + 0.7 * line), tick_text(time), theme.muted)
            below = QPointF(area.center().x(), area.bottom() + 1.7 * line)
            write(painter, below, "Time (s)", theme.muted)
            if not layout.talkers:
                write(painter, area.center(), "Nobody speaks", theme.text)
            for number, talker in enumerate(layout.talkers):
                name = QPointF(area.left() / 2, self.box(number, 0, 1).center().y())
                write(painter, name, f"Talker {number + 1}", theme.text)
                for turn in talker.turns:
                    box = self.box(number, *turn)
                    painter.fillRect(box, QColor(getattr(theme, _colour(number))))
                    voice = self.fontMetrics().elidedText(
                        Path(talker.voice).name, Qt.TextElideMode.ElideRight, int(box.width()) - 6
                    )
                    write(painter, box.center(), voice, theme.plot)

    def _grip_at(self, place: QPointF) -> tuple[int, int, float, bool, bool] | None:
        """The talker, the turn, the pointer's x, and whether its start and its end are held."""
        for number, talker in enumerate(self._room.talkers):
            for index, turn in enumerate(talker.turns):
                box, x = self.box(number, *turn), place.x()
                if box.adjusted(-_EDGE, 0, _EDGE, 0).contains(place):
                    edge = min(_EDGE, box.width() / 4)
                    return number, index, x, x < box.right() - edge, x > box.left() + edge
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            grip := self._grip_at(event.position())
        ):
            self._held, self._before = grip, list(self._room.talkers[grip[0]].turns)
            self.picked.emit(grip[0])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is None:
            shapes, grip = Qt.CursorShape, self._grip_at(event.position())
            over = shapes.OpenHandCursor if grip and all(grip[3:]) else shapes.SizeHorCursor
            self.setCursor(over if grip else shapes.ArrowCursor)
            return
        number, index, x, with_start, with_end = self._held
        turns = list(self._before)
        start, end = turns[index]
        earliest = turns[index - 1][1] if index else 0
        latest = turns[index + 1][0] if index + 1 < len(turns) else self._room.duration
        slack = max(end - start - _SHORTEST_TURN, 0)
        shift = round((event.position().x() - x) / self._area().width() * self._room.duration, 1)
        shift = max(shift, earliest - start if with_start else -slack)
        shift = min(shift, latest - end if with_end else slack)
        turns[index] = round(start + shift * with_start, 6), round(end + shift * with_end, 6)
        self.turns_changed.emit(number, tuple(turns))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held:
            self._held = None
            self.released.emit()
