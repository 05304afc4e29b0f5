"""The commands that choose and set up a source."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu

from bssgui.audio.output_file import check_outputs
from bssgui.core.errors import InputError
from bssgui.gui.asking import AUDIO_FILTER
from bssgui.gui.shell.devices import DeviceDialog, InputDialog
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring, choose_microphones
from bssgui.runtime.inputs.sources import FileSource, FrozenSource, SceneSource
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.live import output_path
from bssgui.runtime.session.tiles import HISTORY_SECONDS
from bssgui.runtime.storage.workspace import Workspace, save_workspace
from bssgui.runtime.studio import Source

if TYPE_CHECKING:
    from bssgui.gui.shell.window import Window


def _in_counting_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


class Sources:
    def __init__(self, window: "Window") -> None:
        self._window, self._studio, self._ask = window, window.studio, window.ask

    def begin(self, source: DeviceChoice | Sequence[Path], wiring: Wiring) -> None:
        """What the command line named, or else the first scene."""
        if isinstance(source, DeviceChoice):
            self.open(source, wiring)
        elif source:
            self.open_paths(source, wiring)
        if not self._studio.is_opening:
            self.open(SceneSource(), Wiring() if source else wiring)

    def open(
        self,
        source: Source,
        wiring: Wiring | None = None,
        then: Callable[[Session], None] | None = None,
    ) -> None:
        """`then` sets up the session in place of playing it from the start."""
        window, live = self._window, self._studio.live
        if live and live.raw_recorder and not self._ask.agrees("Stop the recording?"):
            return

        def start(session: Session) -> None:
            window.view.reset(session)
            if isinstance(session, FileSession):
                session.repeats = not isinstance(source, FileSource | FrozenSource)
            if isinstance(source, DeviceChoice):
                window.preferences.remember_device(source, wiring or Wiring())
            elif isinstance(source, FileSource):
                window.preferences.add_recent(list(source.paths))
            then(session) if then else session.play()

        window.banner.clear()
        self._studio.open(source, wiring or Wiring(), start)
        window.wake()

    def open_paths(self, paths: Sequence[Path], wiring: Wiring | None = None) -> None:
        if paths[0].suffix.lower() == ".json":
            self._window.documents.open(paths[0].absolute())
        else:
            self.open(FileSource(tuple(path.absolute() for path in paths)), wiring)

    def open_selection(self, paths: Sequence[Path]) -> None:
        """A selection has no order of its own, so names put the microphones in theirs."""
        if paths:
            self.open_paths(sorted(paths, key=_in_counting_order))

    def choose_files(self) -> None:
        title = "Open a recording, or one mono file per microphone"
        self.open_selection(self._ask.files(title, AUDIO_FILTER, many=True))

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for paths in self._window.preferences.recent:
            name = paths[0].name + f" and {len(paths) - 1} more" * (len(paths) > 1)
            action = menu.addAction(name.replace("&", "&&").replace("\t", " "))
            action.setStatusTip(str(paths[0]))
            action.triggered.connect(lambda _=False, paths=paths: self.open_paths(paths))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _file_source(self) -> tuple[FileSource, FileSession]:
        source, playback = self._studio.source, self._studio.playback
        if not (isinstance(source, FileSource) and playback):
            raise InputError("References belong to a file: open the mixture first.")
        return source, playback

    def choose_references(self) -> None:
        source, playback = self._file_source()
        if (speech := self._ask.files("The recording's speech alone", AUDIO_FILTER)) and (
            noise := self._ask.files("The recording's noise alone", AUDIO_FILTER)
        ):
            source = replace(source, speech=speech[0], noise=noise[0])
            self.open(source, playback.wiring, playback.hand_over)

    def choose_talker_references(self) -> None:
        source, playback = self._file_source()
        if talkers := self._ask.files("Each talker alone, a file each", AUDIO_FILTER, many=True):
            self.open(replace(source, talkers=tuple(talkers)), playback.wiring, playback.hand_over)

    def choose_input(self) -> None:
        preferences = self._window.preferences
        dialog = InputDialog(self._window, preferences)

        def accepted() -> None:
            last, wiring = preferences.device(dialog.choice.name)
            self.open(
                dialog.choice, wiring if last.n_channels == dialog.choice.n_channels else None
            )

        dialog.accepted.connect(accepted)
        self._window.show_dialog(dialog)

    def choose_output(self) -> None:
        dialog = DeviceDialog(self._window, "output", self._studio.monitor.device or "")
        dialog.accepted.connect(lambda: self._window.use_output(dialog.device.label))
        self._window.show_dialog(dialog)

    def edit_scene(self) -> None:
        from bssgui.gui.rooms.editor import SceneEditor

        editor = SceneEditor(self._window.theme, self._studio.source, self._window)
        editor.chosen.connect(self.open)
        self._window.show_dialog(editor)

    def edit_array(self) -> None:
        from bssgui.gui.rooms.array_editor import ArrayEditor

        window, session = self._window, self._studio.session
        if session:
            array = session.wiring.array
            current = None if array is None else str(array)
            folder = window.preferences.arrays
            editor = ArrayEditor(window.theme, session.n_channels, current, folder, window)
            editor.chosen.connect(partial(self._use_array, session.wiring.channels))
            window.show_dialog(editor)

    def _use_array(self, channels: tuple[int, ...] | None, array: str | None) -> None:
        self._rewire(Wiring(array, channels))

    def choose_channels(self) -> None:
        if session := self._studio.session:
            answer = self._ask.text(
                "Channels to use",
                f"Channels from 1 to {session.n_channels}, as in 1,2. Empty means automatic.",
                ",".join(map(str, session.wiring.channels or ())),
            )
            if answer is None:
                return
            words = answer.replace(",", " ").split()
            if not all(word.isdecimal() and len(word) < 9 for word in words):
                raise InputError(f"Give channel numbers as in 1,2, not {answer!r}.")
            self._rewire(replace(session.wiring, channels=tuple(map(int, words)) or None))

    def _rewire(self, wiring: Wiring) -> None:
        if session := self._studio.session:
            choose_microphones(wiring, session.n_channels)  # Refuses what cannot work.
            self._studio.rewire(wiring)
            if isinstance(self._studio.source, DeviceChoice):
                self._window.preferences.remember_device(self._studio.source, wiring)

    def record(self) -> None:
        live = self._studio.live
        if live is None:
            raise InputError("Recording needs a live input: choose a microphone first.")
        if live.raw_recorder:
            live.record(None)
        elif self._studio.enhancement is None:
            raise InputError("The enhancer is still getting ready: record in a moment.")
        elif raw := self._ask.new_file("Record the raw channels to", "WAV (*.wav)", "take.wav"):
            workspace = raw.with_name(f"{raw.stem}-workspace.json")
            check_outputs([raw, output_path(raw), workspace], overwrite=True)
            taken = " and ".join(p.name for p in (output_path(raw), workspace) if p.exists())
            if not taken or self._ask.agrees(f"This also replaces {taken}. Go on?"):
                # It knows the array and the settings, so opening it shows the same again.
                settings = self._window.tuning.settings
                save_workspace(workspace, Workspace(FileSource((raw,)), live.wiring, settings))
                live.record(raw, overwrite=True)

    def replay(self) -> None:
        live, enhancement = self._studio.live, self._studio.enhancement
        if live and live.replay:
            live.replay.cancel()
        elif live and enhancement and enhancement.live:
            live.replay = enhancement.replay()

    def freeze(self) -> None:
        live = self._studio.live
        if live is None:
            raise InputError("Only a live input can be frozen; a recording can be tuned as it is.")
        frozen = FrozenSource(f"Frozen: {live.source_name}", *live.recent(HISTORY_SECONDS))

        def look_at_the_end(session: Session) -> None:
            assert isinstance(session, FileSession)
            self._window.view.start = session.duration - self._window.view.span
            session.seek(self._window.view.start)

        self.open(frozen, live.wiring, look_at_the_end)
