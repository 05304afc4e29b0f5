"""The scene editor: lay out a room, then hear it in every tab."""

from collections.abc import Callable
from math import inf
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QShortcut, QUndoStack
from PySide6.QtWidgets import QFileDialog, QGridLayout, QWidget

from bssgui.gui.rooms.forms import Dialog, choice, embolden
from bssgui.gui.rooms.room_views import RoomPlan, TurnChart
from bssgui.gui.rooms.scene_controls import SceneControls
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import button, side_by_side
from bssgui.gui.widgets.side_panel import Scrolled
from bssgui.gui.widgets.undo import Undoable
from bssgui.runtime.inputs.sources import SceneSource
from bssgui.runtime.rooms.export import export_room
from bssgui.runtime.rooms.source import RoomSource
from bssgui.scenes import editing
from bssgui.scenes.builtin import SCENES
from bssgui.scenes.editing import Thing
from bssgui.scenes.samples import SAMPLE_RATE

_SCENE_FILTER = "bssgui scene (*.json)"
_HINT = "Drag the array, the talkers, the noise and the turns, then press Use this scene."


class SceneEditor(Dialog):
    """Starts from `source` if that is a simulated room. `chosen` carries a `RoomSource`."""

    chosen = Signal(object)

    def __init__(self, theme: Theme, source: object = None, parent: QWidget | None = None) -> None:
        super().__init__("Scene editor", theme, parent)
        if not isinstance(source, RoomSource):
            key = (source if isinstance(source, SceneSource) else SceneSource()).key
            source = RoomSource(SCENES[key].layout)
        history = QUndoStack(self)
        self._scene = Undoable(source, history, patience=inf)
        self._scene.changed.connect(self._show)
        self._kept = {source, *(RoomSource(scene.layout) for scene in SCENES.values())}
        self._thing = Thing("Talker") if source.layout.talkers else Thing("Array")
        self._n_gestures = 0

        self.plan = RoomPlan(theme, source.layout)
        self.timeline = TurnChart(theme, source.layout)
        self.controls = SceneControls(source)
        self.controls.edited.connect(self._edit)
        self.controls.picked.connect(self._pick)
        self.plan.picked.connect(self._pick)
        self.plan.moved.connect(self._move)
        self.timeline.picked.connect(lambda number: self._pick(number + 1))
        self.timeline.turns_changed.connect(self._change_turns)
        for drawing in self.plan, self.timeline:
            drawing.released.connect(self._end_gesture)

        self.templates = choice(
            "Start from", "Replaces the room with a built-in one.", self._restart
        )
        self.templates.setPlaceholderText("Start from…")
        for key, scene in SCENES.items():
            self.templates.addItem(scene.title, key)
        self.templates.view().setMinimumWidth(self.templates.view().sizeHintForColumn(0) + 30)
        self.open_button = button("&Open…", "Loads a scene file.", self._open)
        self.save_button = button("&Save…", "Keeps this layout as a scene file.", self._save)
        self.export_button = button(
            "&Write audio…", "Writes the mixture and its parts into a folder.", self._export
        )
        self.undo_button = button("Undo", "Takes back the last change (Ctrl+Z).", history.undo)
        self.redo_button = button("Redo", "Makes the change again (Ctrl+Shift+Z).", history.redo)
        QShortcut(QKeySequence.StandardKey.Undo, self).activated.connect(history.undo)
        QShortcut(QKeySequence.StandardKey.Redo, self).activated.connect(history.redo)
        self.use_button = button(
            "&Use this scene", "Simulates the room and plays it, with true NRR and SDR.", self._use
        )
        embolden(self.use_button)
        for control, can in (
            (self.undo_button, history.canUndoChanged),
            (self.redo_button, history.canRedoChanged),
        ):
            control.setEnabled(False)
            can.connect(control.setEnabled)
        self._lay_out()
        self._show()
        self.say(_HINT)

    @property
    def source(self) -> RoomSource:
        return self._scene.value

    def _lay_out(self) -> None:
        column = Scrolled(self.controls)
        bar = column.verticalScrollBar().sizeHint().width()
        column.setFixedWidth(self.controls.minimumSizeHint().width() + 2 * bar)
        files = side_by_side(
            self.templates, self.open_button, self.save_button, self.export_button, None,
            self.undo_button, self.redo_button,
        )  # fmt: skip
        close = button("Close", "The scene that is playing stays as it is.", self._leave)
        grid = QGridLayout(self)
        grid.addWidget(files, 0, 0, 1, 2)
        grid.addWidget(self.plan, 1, 0)
        grid.addWidget(self.timeline, 2, 0)
        grid.addWidget(column, 1, 1, 2, 1)
        grid.addWidget(self.message, 3, 0)
        grid.addWidget(side_by_side(None, self.use_button, close), 3, 1)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 1)
        self.resize(980, 670)
        self.plan.setFocus()

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self.plan.apply_theme(theme)
        self.timeline.apply_theme(theme)

    def _show(self) -> None:
        layout = self.source.layout
        if self._thing not in editing.things(layout):
            self._thing = Thing("Array")
        self.plan.show_layout(layout, self._thing)
        self.timeline.show_layout(layout)
        self.controls.show_source(self.source, self._thing)

    def _edit(self, gesture: str, change: Callable[[RoomSource], RoomSource]) -> None:
        """Edits in a row that belong to one named `gesture` are undone together."""
        with self.reporting():
            old, new = self.source, change(self.source)
            new.layout.check_size(SAMPLE_RATE)
            added = editing.things(new.layout).keys() - editing.things(old.layout).keys()
            self._thing = max(added, default=self._thing)
            self._scene.adopt(new, gesture and f"{gesture} {self._n_gestures}")
            self.say(_HINT)
        self._show()

    def _end_gesture(self) -> None:
        self._n_gestures += 1

    def _pick(self, index: int) -> None:
        self._thing = list(editing.things(self.source.layout))[index]
        self._end_gesture()
        self._show()

    def _move(self, index: int, x: float, y: float) -> None:
        thing, (*_, z) = list(editing.things(self.source.layout).items())[index]
        self.controls.edit("drag", editing.move, thing, (x, y, z))

    def _change_turns(self, number: int, turns: tuple[tuple[float, float], ...]) -> None:
        self.controls.edit("drag turn", editing.with_talker, number, turns=turns)

    def _restart(self) -> None:
        layout = SCENES[self.templates.currentData()].layout
        self.templates.setCurrentIndex(-1)
        self._edit("", lambda old: RoomSource(layout))

    def _open(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a scene", "", _SCENE_FILTER)[0]:
            with self.reporting():
                source = RoomSource.load(Path(name))
                self._kept.add(source)
                self._edit("", lambda old: source)

    def _save(self) -> None:
        name = QFileDialog.getSaveFileName(self, "Save the scene", "room.json", _SCENE_FILTER)[0]
        if not name:
            return
        path = Path(name if name.lower().endswith(".json") else f"{name}.json")
        if path == Path(name) or not path.exists() or self.confirm(f"Replace {path}?"):
            with self.reporting():
                self.source.save(path)
                self._keep(self.source, f"Saved {path}.")

    def _export(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder for the audio"):
            source = self.source
            self.say("Simulating…")
            self.start_task(
                lambda progress: export_room(source, Path(folder), progress=progress),
                lambda names: self._keep(source, f"Wrote {', '.join(names)} into {folder}."),
            )

    def _keep(self, source: RoomSource, message: str) -> None:
        self._kept.add(source)
        self.say(message)

    def show_task(self) -> None:
        self.export_button.setEnabled(self.task is None)

    def _use(self) -> None:
        if missing := [path for path in self.source.files() if not path.is_file()]:
            self.say(f"{missing[0]} is no longer there: choose it again.", is_error=True)
        else:
            self._keep(self.source, "The window opens this scene. Change it and use it again.")
            self.chosen.emit(self.source)

    def _leave(self) -> None:
        """The user's ways out ask before work is lost. The program's `close` never does."""
        if self._may_leave():
            self.close()

    def _may_leave(self) -> bool:
        if self.task:
            return self.confirm("Close, and stop writing the audio?")
        return self.source in self._kept or self.confirm("Discard your changes to the scene?")

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self._may_leave():
            event.ignore()
        else:
            super().closeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Cancel):
            self._leave()
        else:
            super().keyPressEvent(event)
