"""The lesson buttons above the plot, and the steps below it."""

from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFontInfo, QFontMetrics, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSizePolicy, QVBoxLayout, QWidget

from bssgui.gui.lattice.ink import Align, minus
from bssgui.gui.lattice.parts import button, choice, plain, row
from bssgui.runtime.lattice import Frame
from bssgui.runtime.lattice_lessons import LESSONS, Lesson, Part
from bssgui.runtime.lattice_steps import STEPS, Step

STEP_MILLISECONDS = 5000
_INVITATION = (
    "Drag the purple handles a₁ and a₂ to mix two sources, and watch the axes being found. "
    "Choose a lesson, or press Animate to see each step."
)


class LessonBar(QWidget):
    """`part` is the part of a lesson that is open, if any."""

    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.part: Part | None = None
        self.lesson = LESSONS[0]
        self.lessons = [button(each.title, f"{each.summary}.", True) for each in LESSONS]
        self.parts = [button("", "", True) for _ in range(max(len(one.parts) for one in LESSONS))]
        self.note = plain(wrap=True)
        self.save = button("Save figure…", "Save the plots and the figures as PNG or SVG.")
        for each, lesson in zip(self.lessons, LESSONS, strict=True):
            each.clicked.connect(partial(self._choose, lesson))
        for index, each in enumerate(self.parts):
            each.clicked.connect(partial(self._open, index))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(row(plain("Lessons"), *self.lessons, None, self.save))
        layout.addWidget(row(*self.parts, self.note))
        self.leave()

    def leave(self) -> None:
        self.part = None
        self._show(())
        self.note.setText(_INVITATION)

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
            each.setToolTip(f"Set up part {number} of this lesson.")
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
        self.back = button("◂ Back", "Go back one step of the algorithm.")
        self.next = button("Next ▸", "Go on one step; after the last one, start again.")
        self.animate = button("Animate", "Go through the steps by themselves, or stop.", True)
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
        self.back.clicked.connect(partial(self._walk, -1))
        self.next.clicked.connect(partial(self._walk, 1))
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
