"""The lesson buttons above the plot, and the steps below it."""

from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QVBoxLayout, QWidget

from bssgui.gui.lattice.ink import Align, minus
from bssgui.gui.lattice.parts import button, choice, plain, row
from bssgui.runtime.lattice import Frame
from bssgui.runtime.lattice_lessons import LESSONS, Lesson, Part
from bssgui.runtime.lattice_steps import STEPS, Step

STEP_MILLISECONDS = 3500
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


class Caption(QWidget):
    """A step's sentences and its numbers. Unlike a label, it keeps its size as they change."""

    def __init__(self) -> None:
        super().__init__()
        self.text = self.numbers = ""
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Explanation of the step")

    def say(self, text: str, numbers: str) -> None:
        if (text, numbers) != (self.text, self.numbers):
            self.text, self.numbers = text, numbers
            self.setAccessibleDescription(f"{text} {numbers}")
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 3 * self.fontMetrics().height())

    def heightForWidth(self, width: int) -> int:
        metrics, longest = self.fontMetrics(), max((step.text for step in STEPS), key=len)
        room = QRect(0, 0, max(width - 20, 200), 0)
        return (
            metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, longest).height()
            + metrics.height()
            + 2
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            below = self.rect().adjusted(0, self.fontMetrics().height() + 2, 0, 0)
            painter.drawText(below, Align.AlignTop | Qt.TextFlag.TextWordWrap, self.text)
            font = painter.font()
            font.setBold(True)
            if (
                needed := painter.fontMetrics().horizontalAdvance(self.numbers) * 1.2
            ) > self.width():
                font.setPointSizeF(font.pointSizeF() * self.width() / needed)
            painter.setFont(font)
            painter.drawText(self.rect(), Align.AlignTop, self.numbers)


class StepBar(QWidget):
    stepped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.back = button("◂ Back", "Go back one step of the algorithm.")
        self.next = button("Next ▸", "Go on one step; after the last one, start again.")
        self.animate = button("Animate", "Go through the steps by themselves, or stop.", True)
        self.list = choice("Step", "Go to any step of the algorithm.")
        self.list.setMaxVisibleItems(len(STEPS))
        self.list.addItems([f"Step {k} of {len(STEPS)}: {s.title}" for k, s in enumerate(STEPS, 1)])
        self.caption = Caption()
        self.timer = QTimer(self, interval=STEP_MILLISECONDS)
        self._frame: Frame | None = None
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(row(self.back, self.list, self.next, self.animate), 0, 0)
        layout.addWidget(self.caption, 1, 0)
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
        self.caption.say(self.step.text, minus(self.step.numbers(frame)))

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
