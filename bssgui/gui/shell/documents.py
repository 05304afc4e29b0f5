"""Opening the user's files, and saving workspaces and takes."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from bssgui.audio.labels import LABEL_SUFFIXES
from bssgui.audio.output_file import check_outputs
from bssgui.core.errors import InputError
from bssgui.gui.asking import AUDIO_FILTER, DOCUMENT_FILTER
from bssgui.gui.desk import Desk
from bssgui.gui.shell.sources import Sources
from bssgui.gui.shell.tabs import TABS, Tabs, state_of
from bssgui.gui.tab import Tab
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource, SceneSource
from bssgui.runtime.rooms.source import RoomSource
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.take import output_path
from bssgui.runtime.storage.documents import load_document
from bssgui.runtime.storage.workspace import Viewpoint, Workspace, load_workspace, save_workspace

_OWNERS = {kind: name for name, row in TABS.items() for kind in row.opens}


def _in_counting_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


class Documents:
    def __init__(self, desk: Desk, tabs: Tabs, sources: Sources) -> None:
        self._desk, self._tabs, self._sources = desk, tabs, sources
        self._studio, self._ask = desk.studio, desk.ask

    def begin(self, source: DeviceChoice | Sequence[Path], wiring: Wiring) -> None:
        """What the command line named, or else the first scene."""
        if isinstance(source, DeviceChoice):
            self._sources.open(source, wiring)
        elif source:
            self.open(source, wiring)
        if not self._studio.is_opening:
            self._sources.open(SceneSource(), Wiring() if source else wiring)

    def open(self, paths: Sequence[Path], wiring: Wiring | None = None) -> None:
        """A document, a folder, labels, a recording, or one mono file per microphone."""
        if paths[-1].is_dir():  # Of a clean and a noisy folder, the noisy one sorts last.
            self._owner("folder").open_folder(paths[-1].absolute(), wiring or Wiring())
        elif paths[0].suffix.lower() in LABEL_SUFFIXES:
            self._desk.attempt(partial(self._owner("labels").open_document, paths[0]))
        elif paths[0].suffix.lower() == ".json":
            self._desk.attempt(partial(self._open_document, paths[0].absolute()))
        else:
            self._sources.open(FileSource(tuple(path.absolute() for path in paths)), wiring)

    def open_selection(self, paths: Sequence[Path]) -> None:
        """A selection has no order of its own, so names put the microphones in theirs."""
        if paths:
            self.open(sorted(paths, key=_in_counting_order))

    def choose_audio(self) -> None:
        title = "Open a recording, or one mono file per microphone"
        self.open_selection(self._ask.files(title, AUDIO_FILTER, many=True))

    def choose_folder(self) -> None:
        if folder := self._ask.folder("Open a folder of recordings"):
            self.open([folder])

    def choose_document(self) -> None:
        for path in self._ask.files("Open a workspace, a preset or a scene", DOCUMENT_FILTER):
            self._open_document(path)

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for paths in self._desk.preferences.recent:
            name = paths[0].name + f" and {len(paths) - 1} more" * (len(paths) > 1)
            action = menu.addAction(name.replace("&", "&&").replace("\t", " "))
            action.setStatusTip(str(paths[0]))
            action.triggered.connect(lambda _=False, paths=paths: self.open(paths))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _owner(self, kind: str) -> Tab:
        """The tab that opens this kind of file, which is then shown."""
        self._tabs.show(_OWNERS[kind])
        return self._tabs.current

    def _open_document(self, path: Path) -> None:
        kind = load_document(path, "workspace", "scene", *_OWNERS)["format"].removeprefix("bssgui ")
        if kind in _OWNERS:
            self._owner(kind).open_document(path)
        elif kind == "scene":
            self._sources.open(RoomSource.load(path))
        else:
            self._open_workspace(load_workspace(path, state_of))
        self._desk.preferences.add_recent([path])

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
            self._tabs.restore(workspace.tabs)
        else:
            self._sources.open(source, workspace.wiring, partial(self._restore, workspace))

    def _restore(self, workspace: Workspace, session: Session) -> None:
        view = workspace.view
        self._tabs.restore(workspace.tabs)
        self._tabs.show(view.tab)
        self._desk.view.show(view.start, view.span)
        session.set_loop(view.loop)
        session.seek(view.position)

    def save_workspace(self) -> None:
        desk = self._desk
        if path := desk.target("Save the workspace", DOCUMENT_FILTER, "workspace.json"):
            (source, session), view = desk.opened(), desk.view
            seen = Viewpoint(self._tabs.name, view.start, view.span, session.position, session.loop)
            save_workspace(path, Workspace(source, session.wiring, self._tabs.states(path), seen))
            self._sources.saved = source
            desk.preferences.add_recent([path])
            desk.said.emit(f"Saved {path}.")

    def record(self) -> None:
        """Start or stop a take of the raw channels and of what the tab makes of them."""
        live = self._studio.live
        if live is None:
            raise InputError("Recording needs a live input: choose a microphone first.")
        if live.recorded:
            live.stop_recording()
        elif (heard := live.heard) is None:
            raise InputError("This tab is still getting ready: record in a moment.")
        elif raw := self._ask.new_file("Record the raw channels to", "WAV (*.wav)", "take.wav"):
            beside = raw.with_name(f"{raw.stem}-workspace.json")
            check_outputs([raw, output_path(raw, heard), beside], overwrite=True)
            taken = " and ".join(p.name for p in (output_path(raw, heard), beside) if p.exists())
            if not taken or self._ask.agrees(f"This also replaces {taken}. Go on?"):
                states, seen = self._tabs.states(beside), Viewpoint(self._tabs.name)
                save_workspace(beside, Workspace(FileSource((raw,)), live.wiring, states, seen))
                live.record(raw, live.heard or heard, overwrite=True)
