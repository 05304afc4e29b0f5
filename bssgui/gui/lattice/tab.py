"""The LatticeICA tab as the window sees it. Imports nothing slow: the page loads behind it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QProgressBar, QPushButton, QStackedLayout, QVBoxLayout, QWidget

from bssgui.core import compiling
from bssgui.core.errors import InputError
from bssgui.gui.desk import Desk
from bssgui.gui.tab import Command, Menus, Tab
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described, label
from bssgui.gui.widgets.jobs import Jobs

if TYPE_CHECKING:
    from bssgui.gui.lattice.page import LatticePage


def _warm_up() -> None:
    compiling.begin(compiling.LATTICE)
    from bssgui.runtime.lattice.lessons import built_in_lessons
    from bssgui.runtime.lattice.sketch import SketchRequest, make_sketch

    compiling.finish(compiling.LATTICE)
    # This step needs every kernel.
    make_sketch(SketchRequest(built_in_lessons()["microphones"].steps[1].state, hurried=True))


@dataclass(frozen=True)
class LatticeWorkspace:
    """A `Lectern` as plain values. Its sounds and pictures lie in a folder beside `document`."""

    lectern: dict[str, Any] = field(default_factory=dict)
    media: dict[str, Any] = field(default_factory=dict)
    document: Path | None = None


class LatticeTab(Tab):
    State = LatticeWorkspace
    shows_source = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.page: LatticePage | None = None
        self._restored = LatticeWorkspace()
        self._lesson_to_open: Path | None = None
        self._waiting = label(
            "Preparing LatticeICA… The first time, it is compiled for this computer.", wrap=True
        )
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._busy = QProgressBar(maximum=0)
        self._busy.setAccessibleName("Preparing LatticeICA")
        self._busy.setMaximumWidth(300)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(waiting := QWidget())
        column = QVBoxLayout(waiting)
        column.addWidget(self._waiting, 1, Qt.AlignmentFlag.AlignBottom)
        column.addWidget(self._busy, 1, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        self.jobs = Jobs(self)
        self.jobs.message.connect(self._tell)
        self.jobs.run(_warm_up, self._open_page, self._busy.hide)

    def state(self, workspace: Path) -> LatticeWorkspace:
        if not self.page:
            return self._restored
        return LatticeWorkspace(*self.page.model.stored(workspace), workspace)

    def restore(self, state: LatticeWorkspace) -> None:
        self._restored = state
        if page := self.page:
            self.desk.attempt(
                lambda: page.model.restore(state.lectern, state.media, state.document)
            )

    def save_output(self) -> None:
        self._ready().exporter.signals(results=True)

    def export_figure(self) -> None:
        self._ready().exporter.figure()

    def command_line(self) -> str:
        return self._ready().exporter.command_line()

    def commands(self) -> Menus:
        return {"&File": [*self._exports()[2:], None, *self._lesson_commands()[:2]]}

    def open_document(self, path: Path) -> None:
        if self.page:
            self.page.author.open(path)
        else:
            self._lesson_to_open = path

    def refresh(self) -> None:
        if self.page:
            self.page.follow(self.desk.studio.session)

    def apply_theme(self, theme: Theme) -> None:
        if self.page:
            self.page.apply_theme(theme)

    def present(self, presenting: bool) -> None:
        if self.page:
            self.page.present(presenting)

    def may_close(self) -> bool:
        return not self.page or self.page.author.may_drop("Quit")

    def shut_down(self) -> None:
        self.jobs.stop()
        if self.page:
            self.page.shut_down()

    def _ready(self) -> "LatticePage":
        if not self.page:
            raise InputError("LatticeICA is still getting ready: try again in a moment.")
        return self.page

    def _exports(self) -> list[Command | None]:
        return [
            Command("Save the &results…", self.save_output),
            Command("Export this &step as a figure…", self.export_figure),
            Command("Export the mi&xtures…", lambda: self._ready().exporter.signals(results=False)),
            Command("Export all steps as s&lides…", lambda: self._ready().exporter.slides()),
            Command("Export the &animation…", lambda: self._ready().exporter.animation()),
        ]

    def _lesson_commands(self) -> list[Command | None]:
        def author(name: str, *arguments: int) -> Callable[[], object]:
            return lambda: getattr(self._ready().author, name)(*arguments)

        return [
            Command("Open a l&esson…", author("choose")),
            Command("Save &your lesson…", author("save")),
            None,
            Command("&Add this view as a step…", author("add_step")),
            Command("Start from this &lesson", author("copy")),
            None,
            Command("&Store this view and new words in the step…", author("edit_step")),
            Command("Move the step ea&rlier", author("move_step", -1)),
            Command("Move the step la&ter", author("move_step", 1)),
            Command("&Delete the step", author("delete_step")),
        ]

    def _menu_button(self, title: str, effect: str, commands: list[Command | None]) -> QPushButton:
        made = described(QPushButton(title), title, effect)
        made.setMenu(menu := QMenu(made))
        for command in commands:
            if command:
                menu.addAction(command.text, partial(self.desk.attempt, command.run))
            else:
                menu.addSeparator()
        return made

    def _tell(self, text: str) -> None:
        self._waiting.setText(text)
        self.desk.studio.notices.fail(text)
        self.desk.woken.emit()

    def _open_page(self, _: None) -> None:
        from bssgui.gui.lattice.model import LatticeModel
        from bssgui.gui.lattice.page import LatticePage

        self._busy.hide()
        model = LatticeModel(self.desk, self.history, self.jobs)
        self.page = page = LatticePage(
            model,
            self._menu_button(
                "Your lesson", "Make, open or save a lesson.", self._lesson_commands()
            ),
            self._menu_button("Export", "Save slides, sounds or pictures.", self._exports()),
        )
        model.watch(lambda now: now.state.choice.kind == "feed", self._want_source)
        self.restore(self._restored)
        self.history.clear()
        self._stack.setCurrentIndex(self._stack.addWidget(page))
        page.present(self.desk.presenting)
        page.apply_theme(self.desk.theme)
        # The first scores would otherwise wait a second for FastICA.
        self.jobs.run(partial(import_module, "sklearn.decomposition"), lambda _: None)
        if self._lesson_to_open:
            self.desk.attempt(partial(page.author.open, self._lesson_to_open))

    def _want_source(self) -> None:
        self.shows_source = self._ready().model.choice.kind == "feed"
        self.desk.woken.emit()
