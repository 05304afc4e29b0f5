"""Making, opening and saving the lecturer's own lesson."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from bssgui.core.errors import InputError
from bssgui.gui.asking import DOCUMENT_FILTER
from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.widgets.controls import described, label
from bssgui.runtime.lattice.lectern import OWN
from bssgui.runtime.lattice.lessons import MAX_TEXT, MAX_TITLE, load_lesson, save_lesson


class StepDialog(QDialog):
    def __init__(self, parent: QWidget, heading: str, lesson: str, title: str, text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(heading)
        self.lesson = described(QLineEdit(lesson), "Lesson", "The name of your whole lesson.")
        self.title = described(QLineEdit(title), "Title", "Stands in the list and above the slide.")
        self.text = described(QPlainTextEdit(text), "Text", "Stands under the plot, as plain text.")
        self.text.setTabChangesFocus(True)
        self._count, kinds = label(muted=True), QDialogButtonBox.StandardButton
        self._buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        form = QFormLayout(self)
        for line in self.lesson, self.title:
            line.setMaxLength(MAX_TITLE)
        for each in self.lesson, self.title, self.text:
            form.addRow(each.accessibleName(), each)
        form.addRow("", self._count)
        form.addRow(self._buttons)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        self.text.textChanged.connect(self._measure)
        self.title.setFocus()
        self.resize(70 * self.fontMetrics().averageCharWidth(), 0)
        self._measure()

    def _measure(self) -> None:
        length = len(self.text.toPlainText())
        self._count.setText(f"{length} of at most {MAX_TEXT} characters")
        self._buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(length <= MAX_TEXT)


class Author:
    """`hold` freezes a moving input, which a step could not store."""

    def __init__(self, model: LatticeModel, hold: Callable[[], None]) -> None:
        self._model, self._hold = model, hold

    def may_drop(self, doing: str) -> bool:
        own = self._model.value.own
        question = f"Your lesson has changes that are not saved as a lesson. {doing} without them?"
        return own in (None, self._model.saved_lesson) or self._model.desk.ask.agrees(question)

    def choose(self) -> None:
        for path in self._model.desk.ask.files("Open a lesson", DOCUMENT_FILTER):
            self.open(path)

    def open(self, path: Path) -> None:
        lesson, library = load_lesson(path)
        if self.may_drop("Open another"):
            self._model.library |= library
            self._model.adopt(self._model.value.with_own(lesson))
            self._model.saved_lesson = lesson

    def save(self) -> None:
        model = self._model
        if not (lesson := model.value.own):
            raise InputError("You have no lesson yet: add a step, or start from a built-in lesson.")
        if path := model.desk.ask.new_file("Save your lesson", DOCUMENT_FILTER, "lesson.json"):
            save_lesson(path, lesson, model.library)
            self._model.saved_lesson = lesson
            model.desk.preferences.add_recent([path])
            model.desk.said.emit(f"Saved {path}.")

    def copy(self) -> None:
        if self._model.value.lesson_name != OWN and self.may_drop("Start again"):
            self._hold()
            self._model.adopt(self._model.value.copied())

    def add_step(self) -> None:
        self._ask_words(adding=True)

    def edit_step(self) -> None:
        self._require_own()
        self._ask_words(adding=False)

    def move_step(self, stride: int) -> None:
        self._require_own()
        self._model.adopt(self._model.value.with_step_moved(stride))

    def delete_step(self) -> None:
        self._require_own()
        self._model.adopt(self._model.value.without_step())

    def _require_own(self) -> None:
        if self._model.value.lesson_name != OWN:
            raise InputError('This lesson is built in. Choose "Start from this lesson" to edit it.')

    def _ask_words(self, adding: bool) -> None:
        self._hold()
        model, now = self._model, self._model.value
        words = ("", "") if adding else (now.step.title, now.step.text)
        heading = "Add this view as a step" if adding else "Store this view in the step"
        dialog = StepDialog(
            model.desk.window, heading, now.own.title if now.own else "My lesson", *words
        )
        dialog.accepted.connect(partial(model.desk.attempt, partial(self._store, dialog, adding)))
        dialog.setModal(True)
        model.desk.show_dialog(dialog)

    def _store(self, dialog: StepDialog, adding: bool) -> None:
        now = self._model.value
        change = now.with_step_added if adding else now.with_step_replaced
        now = change(dialog.title.text(), dialog.text.toPlainText())
        assert now.own
        self._model.adopt(replace(now, own=replace(now.own, title=dialog.lesson.text())))
