"""Questions to the user, in dialogs that remember their folder."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from bssgui.gui.preferences import Preferences

AUDIO_FILTER = "Audio (*.wav *.flac *.aif *.aiff *.ogg *.opus *.mp3 *.m4a *.rf64 *.w64 *.caf)"
OUTPUT_FILTER = "WAV (*.wav);;FLAC (*.flac)"
DOCUMENT_FILTER = "bssgui file (*.json)"
ANY_FILTER = "All files (*)"


def agrees(parent: QWidget, question: str) -> bool:
    buttons = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Question, "bssgui", question, buttons.Yes | buttons.No, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    answer = box.exec()
    box.deleteLater()
    return answer == buttons.Yes


class Asker:
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        self._parent, self._preferences = parent, preferences

    def files(self, title: str, filters: str, *, many: bool = False) -> list[Path]:
        dialog = self._dialog(title, f"{filters};;{ANY_FILTER}" if filters else ANY_FILTER)
        modes = QFileDialog.FileMode
        dialog.setFileMode(modes.ExistingFiles if many else modes.ExistingFile)
        return self._answer(dialog)

    def folder(self, title: str) -> Path | None:
        dialog = self._dialog(title, "")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        return next(iter(self._answer(dialog)), None)

    def new_file(self, title: str, filters: str, name: str) -> Path | None:
        """The dialog adds the ending, so that it asks before it overwrites the right file."""
        dialog = self._dialog(title, filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(name).suffix)
        dialog.filterSelected.connect(lambda f: dialog.setDefaultSuffix(f.split("*.")[1][:-1]))
        dialog.selectFile(name)
        return next(iter(self._answer(dialog)), None)

    def agrees(self, question: str) -> bool:
        return agrees(self._parent, question)

    def text(self, title: str, question: str, present: str) -> str | None:
        answer, accepted = QInputDialog.getText(self._parent, title, question, text=present)
        return answer if accepted else None

    def _dialog(self, title: str, filters: str) -> QFileDialog:
        return QFileDialog(self._parent, title, self._preferences.get("folder", ""), filters)

    def _answer(self, dialog: QFileDialog) -> list[Path]:
        paths = list(map(Path, dialog.selectedFiles())) if dialog.exec() else []
        dialog.deleteLater()
        if paths:
            self._preferences.put("folder", str(paths[0].parent))
        return paths
