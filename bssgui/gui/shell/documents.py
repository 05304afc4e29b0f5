"""The commands that save, open and export files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from bssgui.audio.output_file import check_outputs
from bssgui.core.errors import InputError
from bssgui.gui.timeline.view import LONGEST_SPAN, SHORTEST_SPAN
from bssgui.gui.widgets.figure import FIGURE_FILTER
from bssgui.runtime.enhance.command import equivalent_command
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.sources import FileSource
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.storage.documents import load_document, load_preset, save_preset
from bssgui.runtime.storage.workspace import View, Workspace, load_workspace, save_workspace

if TYPE_CHECKING:
    from bssgui.gui.shell.window import Window

_JSON = "bssgui file (*.json)"
_AUDIO = "WAV (*.wav);;FLAC (*.flac)"
REPORTS = {".csv": "Table (*.csv)", ".json": "JSON (*.json)", ".txt": "Audacity labels (*.txt)"}


class Documents:
    def __init__(self, window: "Window") -> None:
        self._window, self._studio, self._ask = window, window.studio, window.ask

    def choose(self) -> None:
        for path in self._ask.files("Open a workspace, a preset or a scene", _JSON):
            self.open(path)

    def open(self, path: Path) -> None:
        window = self._window
        try:
            kind = load_document(path, "workspace", "preset", "scene")["format"]
            if kind == "bssgui preset":
                window.tuning.adopt(load_preset(path))
            elif kind == "bssgui scene":
                window.sources.open(RoomSource.load(path))
            else:
                self._open_workspace(load_workspace(path))
        except InputError as error:
            self._studio.notices.fail(error)
        else:
            window.preferences.add_recent([path])

    def _open_workspace(self, workspace: Workspace) -> None:
        folder: Path | None = None
        for missing in [file for file in workspace.files() if not file.exists()]:
            found = [folder / missing.name] if folder and (folder / missing.name).exists() else []
            found = found or self._ask.files(f"{missing.name} has moved. Where is it now?", "")
            if not found:
                raise InputError(f"The workspace needs {missing}, which is no longer there.")
            workspace, folder = workspace.with_file_moved(missing, found[0]), found[0].parent
        source = workspace.source
        if isinstance(source, DeviceChoice) and not self._ask.agrees(
            f"This workspace listens to {source.name}. Open the microphone?"
        ):
            self._restore_tuning(workspace)
        else:
            self._window.sources.open(source, workspace.wiring, partial(self._restore, workspace))

    def _restore_tuning(self, workspace: Workspace) -> None:
        self._window.tuning.adopt(workspace.settings)
        self._window.tuning.set_pins(workspace.pins)

    def _restore(self, workspace: Workspace, session: Session) -> None:
        window, view = self._window, workspace.view
        self._restore_tuning(workspace)
        window.tabs.setCurrentIndex(min(max(view.tab, 0), window.tabs.count() - 1))
        window.enhance.show_layers(frozenset(view.layers))
        window.enhance.show_workbench(view.workbench)
        window.view.span = min(max(view.span, SHORTEST_SPAN), LONGEST_SPAN)
        if isinstance(session, FileSession):
            window.view.start, window.view.follows = view.start, False
            if view.loop and view.loop[0] < session.duration:
                session.loop = view.loop
            session.seek(view.position)

    def _session(self) -> Session:
        if self._studio.session is None:
            raise InputError("Nothing is open yet.")
        return self._studio.session

    def _workspace(self) -> Workspace:
        window, session = self._window, self._session()
        assert self._studio.source is not None
        view = View(
            window.tabs.currentIndex(), window.view.start, window.view.span, session.position,
            session.loop, tuple(sorted(window.enhance.layers)),
            window.enhance.workbench_button.isChecked(),
        )  # fmt: skip
        tuning = window.tuning
        return Workspace(self._studio.source, session.wiring, tuning.settings, tuning.pins, view)

    def _target(self, title: str, filters: str, ending: str) -> Path | None:
        """A file to write, which is none of the inputs."""
        workspace = self._workspace()
        stem = workspace.source.paths[0].stem if isinstance(workspace.source, FileSource) else ""
        path = self._ask.new_file(title, filters, f"{stem}-{ending}" if stem else ending)
        if path:
            check_outputs([path], workspace.files(), overwrite=True)  # The dialog has asked.
        return path

    def save_workspace(self) -> None:
        if path := self._target("Save the workspace", _JSON, "workspace.json"):
            save_workspace(path, self._workspace())
            self._window.preferences.add_recent([path])
            self._window.say(f"Saved {path}.")

    def save_preset(self) -> None:
        if path := self._target("Save the settings as a preset", _JSON, "preset.json"):
            save_preset(path, self._window.tuning.settings)
            self._window.say(f"Saved {path}.")

    def copy_command(self) -> None:
        workspace = self._workspace()
        command = equivalent_command(workspace.source, workspace.wiring, workspace.settings)
        QApplication.clipboard().setText(command)
        self._window.say(f"Copied: {command}")

    def save_audio(self) -> None:
        if self._studio.separating:
            self._save_tracks()
        elif path := self._target("Save the output", _AUDIO, "enhanced.wav"):
            self._enhance_into(path, None)

    def export_report(self, suffix: str) -> None:
        name = "speech" if suffix == ".txt" else "blocks"
        if path := self._target("Export", REPORTS[suffix], name + suffix):
            self._enhance_into(None, path)

    def _enhance_into(self, output: Path | None, report: Path | None) -> None:
        """A fresh run over the whole source, as the command line makes."""
        session, settings = self._session(), self._window.tuning.settings
        recording, wiring, duration = session.snapshot(), session.wiring, session.duration

        def job(progress: Callable[[float], None]) -> list[str]:
            from bssgui.runtime.enhance.export import enhance_recording

            total = recording.duration or duration
            messages = enhance_recording(
                recording, wiring, settings, output, report, lambda done: progress(done / total)
            )
            return [*messages, f"Saved {output or report}."]

        self._studio.run("Saving", job)

    def _save_tracks(self) -> None:
        talkers = self._studio.talkers
        if talkers is None or talkers.live or not talkers.complete:
            raise InputError("Wait until the talkers are separated; freeze a live input first.")
        if path := self._target("Save one channel per talker", _AUDIO, "talkers.wav"):
            self._studio.run(
                "Saving", lambda report: [*talkers.save(path, report), f"Saved {path}."]
            )

    def export_figure(self) -> None:
        window = self._window
        if window.lattice and window.tabs.currentIndex() == 2:
            window.lattice.export_figure()
        elif path := self._target("Export the plots", FIGURE_FILTER, "plots.png"):
            tab = window.separate if window.tabs.currentIndex() == 1 else window.enhance
            assert tab is not None
            tab.timeline.save(path)
            window.say(f"Saved {path}.")
