"""What the window and its tabs share."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from bssgui.audio.output_file import check_outputs
from bssgui.core.errors import InputError
from bssgui.gui.asking import Asker
from bssgui.gui.preferences import Preferences
from bssgui.gui.theme import DARK, LIGHT, THEMES
from bssgui.gui.timeline.view import TimeView
from bssgui.runtime.inputs.sources import FileSource, Source
from bssgui.runtime.session.base import Session
from bssgui.runtime.storage.workspace import Workspace
from bssgui.runtime.studio import Studio


class Desk(QObject):
    """The parts reach the window only through these signals."""

    said = Signal(str)
    """A line for the status bar."""
    woken = Signal()
    """Something has changed, so draw at the full rate for a moment."""
    look_changed = Signal()
    """The theme, or presenter mode."""
    stepped = Signal(bool)
    """A presenter has pressed forward, or back, on a clicker."""
    source_wanted = Signal(object)
    wired_source_wanted = Signal(object, object)
    array_wanted = Signal()

    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        super().__init__(window)
        self.window, self.preferences = window, preferences
        self.studio, self.view, self.ask = Studio(), TimeView(), Asker(window, preferences)
        self.studio.monitor.device = preferences.get("output", "") or None
        is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        self.theme = THEMES.get(preferences.get("theme", ""), LIGHT if is_light else DARK)
        self.presenting = False

    def attempt(self, command: Callable[[], object]) -> None:
        """Run a user's command, and show why if it is refused."""
        try:
            command()
        except InputError as error:
            self.studio.notices.fail(error)
        self.woken.emit()

    def switch_theme(self) -> None:
        self.theme = LIGHT if self.theme is DARK else DARK
        self.preferences.put("theme", self.theme.name)
        self.look_changed.emit()

    def present(self, presenting: bool) -> None:
        if presenting != self.presenting:
            self.presenting = presenting
            self.look_changed.emit()

    def show_dialog(self, dialog: QDialog) -> None:
        """In place of any other of its kind. The plots run on behind it."""
        for other in self.window.findChildren(type(dialog)):
            if other is not dialog and type(other) is type(dialog):
                other.close()
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()

    def opened(self) -> tuple[Source, Session]:
        if self.studio.source is None or self.studio.session is None:
            raise InputError("Nothing is open yet.")
        return self.studio.source, self.studio.session

    def inputs(self) -> list[Path]:
        """The files that are open."""
        source, session = self.opened()
        return Workspace(source, session.wiring).files()

    def target(self, title: str, filters: str, ending: str) -> Path | None:
        """Ask for a file to write, which is none of the inputs and no take."""
        source, _ = self.opened()
        stem = f"{source.paths[0].stem}-" if isinstance(source, FileSource) else ""
        if path := self.ask.new_file(title, filters, stem + ending):
            check_outputs([path], self.inputs(), overwrite=True)  # The dialog has asked.
        return path
