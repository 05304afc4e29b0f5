"""What runs beneath the map: who spoke when, and each talker's spectrogram."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from bssgui.gui.separate.people import Person, colour_of
from bssgui.gui.theme import DARK, Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import STALE_OPACITY, Spectrogram

if TYPE_CHECKING:
    from bssgui.runtime.separate.diary import Diary

_LANE_LINES = 1.15


def shades_of(colour: QColor) -> pg.ColorMap:
    """From black to white through `colour`, so that one grey bar is the scale for all."""
    return pg.ColorMap([0, 0.3, 0.72, 1], ["#000004", colour.darker(450), colour, "w"])


GREYS = shades_of(QColor("#a8a8a8"))


class TrackSpectrogram(Spectrogram):
    def __init__(self, track: int) -> None:
        super().__init__("", "One talker, separated blindly. Louder is lighter.")
        self._colour = colour_of(track, DARK)
        self._shades = shades_of(self._colour)
        self._made: tuple[int, list[int]] | None = None

    def caption_colours(self) -> tuple[QColor, QColor]:
        return self._colour.lighter(125), super().caption_colours()[1]

    def _table(self) -> list[int]:
        scale = self.canvas.colours
        if self._made is None or self._made[0] != scale.top_db:
            self._made = scale.top_db, scale.table_of(self._shades)
        return self._made[1]


class TurnStrip(Row):
    """A lane for each talker, filled while they have the floor."""

    def __init__(self) -> None:
        super().__init__("", "Turns", "Who spoke when. File → Export the turns saves it.", 0)
        self.axis.setTicks([])
        self.diary: Diary | None = None
        self.people: Sequence[Person] = ()

    def show_people(self, diary: "Diary | None", people: Sequence[Person]) -> None:
        self.diary, self.people = diary, people
        height = round(_LANE_LINES * self.canvas.line_height * max(len(people), 2.4))
        if height != self.maximumHeight():
            self.setFixedHeight(height)
            self.axis.setMaximumHeight(height)

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self.show_people(self.diary, self.people)

    def draw(self, painter: QPainter, area: QRectF) -> None:
        canvas, theme, metrics = self.canvas, self.canvas.theme, painter.fontMetrics()
        painter.fillRect(area, QColor(theme.plot))
        if self.diary is None:
            return
        backing = QColor(theme.plot)
        backing.setAlphaF(0.7)
        for lane, person in enumerate(self.people):
            height = area.height() / len(self.people)
            box = QRectF(0, lane * height + 2, area.width(), height - 4)
            painter.fillRect(box, colour_of(person.track, theme, 0.1))
            colour = colour_of(person.track, theme, 1 if person.is_heard else STALE_OPACITY)
            for turn in self.diary.turns(person.track, canvas.view.start, canvas.view.end):
                left, right = map(canvas.x_of, turn)
                painter.fillRect(
                    QRectF(left, box.top(), max(right - left, 1), box.height()), colour
                )
            name = metrics.elidedText(
                person.name, Qt.TextElideMode.ElideRight, 8 * metrics.height()
            )
            box.setWidth(metrics.horizontalAdvance(name) + 12)
            painter.fillRect(box, backing)
            painter.setPen(QColor(theme.text))
            painter.drawText(box.adjusted(0, -4, 0, 4), Qt.AlignmentFlag.AlignCenter, name)

    def describe(self, time: float, level: float) -> str:
        diary = self.diary
        return ", ".join(p.name for p in self.people if diary and diary.turns(p.track, time, time))
