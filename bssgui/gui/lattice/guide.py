"""The lesson buttons above the plot, and the steps below it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFontInfo, QFontMetrics, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QVBoxLayout, QWidget

from bssgui.gui.lattice.ink import Align, minus
from bssgui.gui.lattice.parts import (
    choice,
    paragraph,
    row,
    toggle,
)
from bssgui.gui.widgets.controls import button, label
from bssgui.runtime.lattice.frames import Frame
from bssgui.runtime.lattice.lessons import LESSONS, Lesson, Part
from bssgui.runtime.lattice.steps import STEPS, Step

STEP_MILLISECONDS = 5000
_INVITATION = (
    "Drag the purple handles a₁ and a₂ to mix two sources, and watch the axes being found. "
    "Choose a lesson, or press Animate to see each step."
)
_ABOUT_RECORDINGS = (
    "Sounds panned on a mixing desk draw sharp arms and can be unmixed. "
    "Spaced microphones draw loops: try One frequency bin, under Delay."
)


class LessonBar(QWidget):
    """`part` is the part of a lesson that is open, if any."""

    opened = Signal()

    def __init__(self, save: Callable[[], None]) -> None:
        super().__init__()
        self.part: Part | None = None
        self.lesson = LESSONS[0]
        self.lessons = [
            toggle(each.title, f"{each.summary}.", partial(self._choose, each)) for each in LESSONS
        ]
        self.parts = [
            toggle("", "Set up this part of the lesson.", partial(self._open, index))
            for index in range(max(len(each.parts) for each in LESSONS))
        ]
        self.note = paragraph()
        self.save = button("Save figure…", "Save the plots and the figures as PNG or SVG.", save)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(label("Lessons"), *self.lessons, None, self.save))
        layout.addWidget(row(*self.parts, self.note))
        self.leave()

    def leave(self, mixing: bool = True) -> None:
        """`mixing` is whether the mixture is made here, and not recorded."""
        self.part = None
        self._show(())
        self.note.setText(_INVITATION if mixing else _ABOUT_RECORDINGS)

    def _choose(self, lesson: Lesson) -> None:
        if self.part not in lesson.parts:
            self.lesson = lesson
            self._open(0)
        else:
            self.leave()
            self.opened.emit()

    def _open(self, index: int) -> None:
        self.part = self.lesson.parts[index]
        self._show(self.lesson.parts)
        self.note.setText(self.part.text)
        self.opened.emit()

    def _show(self, parts: tuple[Part, ...]) -> None:
        for each, lesson in zip(self.lessons, LESSONS, strict=True):
            each.setChecked(lesson.parts == parts)
        for index, each in enumerate(self.parts):
            each.setVisible(index < len(parts))
        for number, (each, part) in enumerate(zip(self.parts, parts, strict=False), 1):
            each.setText(f"{number}. {part.title}")
            each.setAccessibleName(f"Part {number}: {part.title}")
            each.setChecked(part is self.part)


class Numbers(QWidget):
    """One bold line. Unlike a label, it does not disturb the layout as it changes."""

    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("This step's numbers")

    def say(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setAccessibleDescription(text)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        font, room = self.font(), self.rect().adjusted(8, 0, 0, 0)
        font.setBold(True)
        if (needed := QFontMetrics(font).horizontalAdvance(self.text) * 1.05) > room.width() > 0:
            font.setPointSizeF(QFontInfo(font).pointSizeF() * room.width() / needed)
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(room, Align.AlignVCenter, self.text)


class Sentences(QLabel):
    """As tall as the longest step's text needs, so that the plot keeps still from step to step."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, alignment=Align.AlignTop)

    def heightForWidth(self, width: int) -> int:
        longest, room = max((step.text for step in STEPS), key=len), QRect(0, 0, width - 10, 0)
        return self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, longest).height()

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())


class StepBar(QWidget):
    stepped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.back = button("◂ Back", "Go back one step of the algorithm.", partial(self._walk, -1))
        self.next = button(
            "Next ▸", "Go on one step; after the last one, start again.", partial(self._walk, 1)
        )
        self.animate = toggle(
            "Animate", "Go through the steps by themselves, or stop.", lambda: None
        )
        self.list = choice("Step", "Go to any step of the algorithm.")
        self.list.setMaxVisibleItems(len(STEPS))
        self.list.addItems([f"Step {k}: {s.title}" for k, s in enumerate(STEPS, 1)])
        self.numbers, self.sentences = Numbers(), Sentences()
        self.list.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.list.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.timer = QTimer(self, interval=STEP_MILLISECONDS)
        self._frame: Frame | None = None
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(row(self.back, self.list, self.next, self.animate, self.numbers))
        layout.addWidget(self.sentences)
        self.finish()
        self.list.activated.connect(lambda: self.animate.setChecked(False))
        self.list.currentIndexChanged.connect(self._changed)
        self.animate.toggled.connect(self._animate)
        self.timer.timeout.connect(self._advance)

    @property
    def step(self) -> Step:
        return STEPS[self.list.currentIndex()]

    def finish(self) -> None:
        self.animate.setChecked(False)
        self.list.setCurrentIndex(len(STEPS) - 1)

    def show_frame(self, frame: Frame) -> None:
        self._frame = frame
        self.sentences.setText(self.step.text)
        self.numbers.say(minus(self.step.numbers(frame)))

    def hideEvent(self, event: QHideEvent) -> None:
        self.animate.setChecked(False)

    def _walk(self, stride: int) -> None:
        self.animate.setChecked(False)
        self.list.setCurrentIndex(max(self.list.currentIndex() + stride, 0) % len(STEPS))

    def _changed(self) -> None:
        if self._frame:
            self.show_frame(self._frame)
        self.stepped.emit()

    def _animate(self, running: bool) -> None:
        if not running:
            self.timer.stop()
            return
        if self.step is STEPS[-1]:
            self.list.setCurrentIndex(0)
        self.timer.start()

    def _advance(self) -> None:
        self.list.setCurrentIndex(self.list.currentIndex() + 1)
        if self.step is STEPS[-1]:
            self.animate.setChecked(False)
