"""The commands that choose and set up a source."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from bssgui.core.errors import InputError
from bssgui.gui.asking import AUDIO_FILTER
from bssgui.gui.desk import Desk
from bssgui.gui.shell.devices import DeviceDialog, InputDialog
from bssgui.runtime.inputs.microphones import Wiring, choose_microphones
from bssgui.runtime.inputs.sources import FileSource, FrozenSource, Source
from bssgui.runtime.session.base import Session


class Sources(QObject):
    opening = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._studio, self._ask = desk, desk.studio, desk.ask
        self.saved: Source | None = None
        """The source that a workspace was last saved with."""
        desk.source_wanted.connect(self.open)
        desk.wired_source_wanted.connect(self.open)
        desk.array_wanted.connect(self.edit_array)

    def may_leave(self) -> bool:
        """Ask before the present source is closed, if that ends or loses something."""
        source, session = self._studio.source, self._studio.session
        if isinstance(source, FrozenSource) and source is not self.saved:
            return self._ask.agrees(
                "The frozen history is not saved: File → Save workspace keeps it. Discard it?"
            )
        return not (session and session.recorded) or self._ask.agrees("Stop the recording?")

    def open(
        self,
        source: Source,
        wiring: Wiring | None = None,
        then: Callable[[Session], None] | None = None,
    ) -> None:
        """`then` sets up the session in place of playing it from the start."""
        desk, wiring = self._desk, wiring or Wiring()
        if not self.may_leave():
            return

        def start(session: Session) -> None:
            desk.view.reset()
            session.repeats = not isinstance(source, FileSource | FrozenSource)
            desk.preferences.remember(source, wiring)
            then(session) if then else session.play()

        self.opening.emit()
        self._studio.open(source, wiring, start)
        desk.woken.emit()

    def _file_source(self) -> tuple[FileSource, Session]:
        source, session = self._studio.source, self._studio.session
        if not (isinstance(source, FileSource) and session):
            raise InputError("References belong to a file: open the mixture first.")
        return source, session

    def choose_clean_speech(self) -> None:
        source, session = self._file_source()
        for path in self._ask.files("The clean speech, at any rate or level", AUDIO_FILTER):
            self.open(replace(source, speech=path, noise=None), session.wiring, session.hand_over)

    def choose_references(self) -> None:
        source, session = self._file_source()
        if (speech := self._ask.files("The recording's speech alone", AUDIO_FILTER)) and (
            noise := self._ask.files("The recording's noise alone", AUDIO_FILTER)
        ):
            source = replace(source, speech=speech[0], noise=noise[0])
            self.open(source, session.wiring, session.hand_over)

    def choose_talker_references(self) -> None:
        source, session = self._file_source()
        if talkers := self._ask.files("Each talker alone, a file each", AUDIO_FILTER, many=True):
            self.open(replace(source, talkers=tuple(talkers)), session.wiring, session.hand_over)

    def choose_input(self) -> None:
        preferences = self._desk.preferences
        dialog = InputDialog(self._desk.window, preferences)

        def accepted() -> None:
            last, wiring = preferences.device(*dialog.device.names)
            self.open(
                dialog.choice, wiring if last.n_channels == dialog.choice.n_channels else None
            )

        dialog.accepted.connect(accepted)
        self._desk.show_dialog(dialog)

    def choose_output(self) -> None:
        dialog = DeviceDialog(self._desk.window, "output", self._studio.monitor.device or "")

        def accepted() -> None:
            self._studio.monitor.device = dialog.device.label
            self._desk.preferences.put("output", dialog.device.label)

        dialog.accepted.connect(accepted)
        self._desk.show_dialog(dialog)

    def edit_scene(self) -> None:
        from bssgui.gui.rooms.editor import SceneEditor

        editor = SceneEditor(self._desk.theme, self._studio.source, self._desk.window)
        editor.chosen.connect(self.open)
        self._desk.show_dialog(editor)

    def edit_array(self) -> None:
        from bssgui.gui.rooms.array_editor import ArrayEditor

        desk, session = self._desk, self._studio.session
        if session:
            array = session.wiring.array
            current = None if array is None else str(array)
            folder = desk.preferences.arrays
            editor = ArrayEditor(desk.theme, session.n_channels, current, folder, desk.window)
            editor.chosen.connect(partial(self._use_array, session.wiring.channels))
            desk.show_dialog(editor)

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
        source, session = self._desk.opened()
        choose_microphones(wiring, session.n_channels)  # Refuses what cannot work.
        self._studio.rewire(wiring)
        self._desk.preferences.remember(source, wiring)

    def replay(self) -> None:
        self._desk.opened()[1].switch_replay()

    def freeze(self) -> None:
        _, live = self._desk.opened()

        def look_at_the_end(session: Session) -> None:
            self._desk.view.start = session.duration - self._desk.view.span
            session.seek(self._desk.view.start)

        self.open(live.frozen(), live.wiring, look_at_the_end)
