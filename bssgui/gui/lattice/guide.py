"""The bar that steps through a lesson, and the words under the plot."""

from PySide6.QtCore import QRect, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QWidget

from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.parts import narrow, toggle
from bssgui.gui.widgets.controls import Choice, button
from bssgui.runtime.lattice.lectern import OWN

_MOST_LINES = 10


class LessonBar(QWidget):
    def __init__(self, model: LatticeModel, *more: QWidget) -> None:
        super().__init__()
        self._model = model
        self.lessons = narrow(Choice("Lesson", "Open a lesson.", {}, self._open))
        self.steps = narrow(Choice("Step", "Go to any step of the lesson.", {}, self._go))
        self.back = button("◂ Back", "Go back one step (Page Up, ←).", lambda: self.walk(-1))
        self.next = button("Next ▸", "Go on one step (Page Down, →).", lambda: self.walk(1))
        self.animate = toggle("Animate", "Go through the steps by themselves, or stop.", self._run)
        self.by_hand = toggle("By hand", "Unmix with axes that you drag yourself.", self._hand_over)
        self.challenge = toggle(
            "Challenge",
            "Mix with a new matrix and hide the truth until you reveal it.",
            lambda: model.adopt(model.value.challenged(not model.state.challenge)),
        )
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self._advance)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for each in self.lessons, self.back, self.steps, self.next, self.animate:
            layout.addWidget(each, int(isinstance(each, Choice)))
        layout.addSpacing(16)
        for mode in self.by_hand, self.challenge, *more:
            layout.addWidget(mode)
        model.watch(lambda now: (now.lesson_name, now.index, now.own), self._show_lesson)
        model.watch(lambda now: (now.state.method, now.state.challenge), self._show_mode)

    def walk(self, stride: int) -> None:
        self._go(self._model.value.index + stride)

    def offer_hand(self, possible: bool) -> None:
        """Axes can be dragged in a plane or a space, but not among pairs."""
        challenged = self._model.state.challenge
        self.by_hand.setEnabled(possible and not challenged)
        self.challenge.setEnabled(possible or challenged)

    def stop(self) -> None:
        self.timer.stop()
        self.animate.setChecked(False)

    def hideEvent(self, event: QHideEvent) -> None:
        self.stop()

    def _show_lesson(self) -> None:
        now = self._model.value
        titles = {
            name: "Yours: " * (name == OWN) + each.title for name, each in now.lessons.items()
        }
        steps = {k: f"{k + 1}. {step.title}" for k, step in enumerate(now.lesson.steps)}
        for choice, labels, value in (
            (self.lessons, titles, now.lesson_name),
            (self.steps, steps, now.index),
        ):
            choice.set_labels(labels)
            choice.setMaxVisibleItems(20)
            choice.show_value(value)
        self.back.setEnabled(now.index > 0)
        self.next.setEnabled(now.index < len(steps) - 1)

    def _show_mode(self) -> None:
        state = self._model.state
        self.by_hand.setChecked(state.method == "hand")
        self.challenge.setChecked(state.challenge)
        self.challenge.setText("Reveal" if state.challenge else "Challenge")

    def _open(self, name: str) -> None:
        self.stop()
        self._model.adopt(self._model.value.opened(name))

    def _go(self, index: int) -> None:
        self.stop()
        if 0 <= index < len(self._model.value.lesson.steps):
            self._model.adopt(self._model.value.at(index), "step")

    def _hand_over(self) -> None:
        self._model.adopt(self._model.value.by_hand(self.by_hand.isChecked()))

    def _run(self) -> None:
        if not self.animate.isChecked():
            self.stop()
        elif self.next.isEnabled():
            self._advance()
        else:
            self._advance(0)

    def _advance(self, index: int | None = None) -> None:
        self._go(self._model.value.index + 1 if index is None else index)
        if self.next.isEnabled():
            self.animate.setChecked(True)
            self.timer.start(round(1000 * self._model.value.step.seconds))


class Caption(QLabel):
    """As tall as the lesson's longest text needs, so that the plot keeps still between steps."""

    def __init__(self, model: LatticeModel) -> None:
        super().__init__(wordWrap=True, alignment=Qt.AlignmentFlag.AlignTop)
        self._model = model
        self.setTextFormat(Qt.TextFormat.PlainText)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        model.watch(lambda now: now.caption, lambda: self.setText(model.value.caption))

    def heightForWidth(self, width: int) -> int:
        metrics, room = self.fontMetrics(), QRect(0, 0, width - 10, 0)
        texts = self.text(), max((step.text for step in self._model.value.lesson.steps), key=len)
        boxes = (metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text) for text in texts)
        return min(max(box.height() for box in boxes), _MOST_LINES * metrics.height())

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())
