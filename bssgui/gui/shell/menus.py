"""Every command of the window, as a table."""

from collections.abc import Callable, Iterator
from functools import partial
from html import escape

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar, QMessageBox, QWidget

from bssgui.gui.desk import Desk
from bssgui.gui.shell.documents import Documents
from bssgui.gui.shell.manual import ManualDialog
from bssgui.gui.shell.shortcut import create_shortcut
from bssgui.gui.shell.sources import Sources
from bssgui.gui.shell.tabs import TABS, Tabs
from bssgui.gui.shell.transport import Transport
from bssgui.gui.tab import Command, Menus, Tab
from bssgui.runtime.inputs.sources import SceneSource
from bssgui.scenes.builtin import SCENES

_MOUSE = {
    "Click a plot": "Move the cursor",
    "Click a score": "See why the block scored so",
    "Drag": "Pan",
    "Shift-drag": "Loop a stretch",
    "Ctrl-drag": "Mark speech",
    "Wheel": "Zoom",
    "Ctrl-wheel": "Zoom in frequency",
}


def _present_keys() -> str:
    """The platform's own for full screen, then the one that most programs take, and a clicker's."""
    own = [
        keys.toString() for keys in QKeySequence.keyBindings(QKeySequence.StandardKey.FullScreen)
    ]
    own = [keys for keys in own if " " not in keys]  # Not the key that is called "Full Screen".
    return " ".join(dict.fromkeys([*own, "F11", "F5", "Shift+F5"]))


def _source_commands(sources: Sources, documents: Documents) -> list[Command | None]:
    scenes = [
        Command(scene.title, partial(sources.open, SceneSource(key)), tip=scene.description)
        for key, scene in SCENES.items()
    ]
    return [
        Command("&Open audio…", documents.choose_audio, "Ctrl+O"),
        Command("Open a &folder of recordings…", documents.choose_folder),
        Command("&Microphone…", sources.choose_input, "Ctrl+M"),
        None,
        *scenes,
        Command("Scene &editor…", sources.edit_scene, "Ctrl+E"),
        None,
        Command("&Array geometry…", sources.edit_array),
        Command("&Channels to use…", sources.choose_channels),
        Command("C&lean speech…", sources.choose_clean_speech),
        Command("Speech and &noise references…", sources.choose_references),
        Command("&Talker references…", sources.choose_talker_references),
    ]


def shell_commands(
    desk: Desk, tabs: Tabs, sources: Sources, documents: Documents, transport: Transport
) -> Menus:
    """A tab's own commands go before the last separator of their menu."""

    def zoom(factor: float) -> None:
        session, view = desk.studio.session, desk.view
        in_view = session and view.start <= session.position <= view.end
        view.zoom(factor, session.position if session and in_view else view.start + view.span / 2)

    def copy_command() -> None:
        QApplication.clipboard().setText(command := tabs.current.command_line())
        desk.said.emit(f"Copied: {'; '.join(command.splitlines())}")

    def show_manual() -> None:
        desk.show_dialog(ManualDialog(TABS[tabs.name].manual, desk.window))

    def run_experiment() -> None:
        from bssgui.gui.rooms.experiment import ExperimentDialog

        desk.show_dialog(ExperimentDialog(desk.theme, desk.window, desk.studio.request.users))

    return {
        "&File": [
            Command("&Open workspace or preset…", documents.choose_document, "Ctrl+Shift+O"),
            Command("Save &workspace…", documents.save_workspace, "Ctrl+Shift+S"),
            None,
            Command("&Save the output…", lambda: tabs.current.save_output(), "Ctrl+S"),
            Command("Export the &figure…", lambda: tabs.current.export_figure()),
            Command("Copy the co&mmand line", copy_command, "Ctrl+Shift+C"),
            None,
            Command("&Quit", desk.window.close, "Ctrl+Q"),
        ],
        "&Source": _source_commands(sources, documents),
        "&Play": [
            # The window handles Space itself, so that a button with the focus can have it.
            Command("&Play or pause\tSpace", transport.play_or_pause),
            Command("&Stop", transport.halt, "Ctrl+."),
            Command("Back 5 s", partial(transport.skip, -5), "Ctrl+Left"),
            Command("On 5 s", partial(transport.skip, 5), "Ctrl+Right"),
            Command("&Loop", transport.switch_loop, "L"),
            None,
            Command("&Before or after", transport.before_or_after, "B"),
            Command("&Mute or listen", transport.mute_or_unmute, "M"),
            Command("Lou&der", partial(transport.turn_volume, 1), "Ctrl+Up"),
            Command("&Quieter", partial(transport.turn_volume, -1), "Ctrl+Down"),
            Command("&Output device…", sources.choose_output),
            None,
            Command("&Replay the last utterance", sources.replay, "R"),
            Command("Re&cord, or stop recording…", documents.record, "Ctrl+R"),
            Command("&Freeze the live history", sources.freeze, "Ctrl+F"),
        ],
        "&Tune": [
            Command("&Undo", lambda: tabs.current.history.undo(), "Ctrl+Z"),
            Command("&Redo", lambda: tabs.current.history.redo(), "Ctrl+Shift+Z Ctrl+Y"),
            Command("Reset all &settings", lambda: tabs.current.reset()),
            None,
            Command("The paper's &experiment…", run_experiment),
        ],
        "&View": [
            *(
                Command(f"{row.title} tab", partial(tabs.show, name), f"Ctrl+{number}")
                for number, (name, row) in enumerate(TABS.items(), 1)
            ),
            None,
            Command("Zoom &in", partial(zoom, 0.5), "Ctrl++ Ctrl+="),
            Command("Zoom &out", partial(zoom, 2), "Ctrl+-"),
            Command("Show &all", partial(zoom, 1000), "Ctrl+0"),
            None,
            Command("&Presenter mode", lambda: desk.present(not desk.presenting), _present_keys()),
            Command("Light or &dark", desk.switch_theme, "Ctrl+D"),
        ],
        "&Help": [
            Command("&Manual", show_manual, "Shift+F1"),
            Command("&Keyboard and mouse", partial(_show_keys, desk), "F1"),
            Command(
                "Create a &shortcut",
                partial(create_shortcut, desk),
                tip="Add an icon that starts bssgui without a console.",
            ),
            Command("&About bssgui", partial(_show_about, desk)),
        ],
    }


class MenuBar(QMenuBar):
    """The shell's commands, and those of the tab that is shown."""

    def __init__(self, desk: Desk, commands: Menus) -> None:
        super().__init__()
        self._desk = desk
        self.menus = {title: self.addMenu(title) for title in commands}
        self._of_tabs: dict[Tab, list[QAction]] = {}
        for title, entries in commands.items():
            self.menus[title].addActions(list(map(self._action, entries)))

    def add_recent(self, fill: Callable[[QMenu], None]) -> None:
        menu = self.menus["&Source"]
        recent = QMenu("Open &recent", menu)
        recent.aboutToShow.connect(lambda: fill(recent))
        menu.insertMenu(menu.actions()[1], recent)

    def show_tab(self, tab: Tab) -> None:
        if tab not in self._of_tabs:
            self._of_tabs[tab] = []
            for title, entries in tab.commands().items():
                menu, actions = self.menus[title], list(map(self._action, [None, *entries]))
                menu.insertActions([a for a in menu.actions() if a.isSeparator()][-1], actions)
                self._of_tabs[tab] += actions
        for owner, actions in self._of_tabs.items():
            for action in actions:
                action.setVisible(owner is tab)  # That also switches its keys.

    def _action(self, command: Command | None) -> QAction:
        action = QAction(self)
        action.setSeparator(command is None)
        if command:
            action.setText(command.text)
            action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
            action.setStatusTip(command.tip)
            action.triggered.connect(lambda: self._desk.attempt(command.run))
            self._desk.window.addAction(action)  # Keys work while the menu bar is hidden.
        return action


def offered(window: QWidget) -> dict[str, QAction]:
    """The commands that can be given now, by their plain names."""
    actions = (action for action in window.actions() if action.isVisible())
    return {a.text().replace("&", "").rstrip("…").partition("\t")[0]: a for a in actions}


def _keys(desk: Desk) -> Iterator[tuple[str, str]]:
    yield "Space", "Play or pause"
    for name, action in offered(desk.window).items():
        if keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield keys, name
    yield "PgDown, PgUp", "Presenting: After or Replay, and Before"
    yield "Esc", "Leave presenter mode"
    yield from _MOUSE.items()


def _show_keys(desk: Desk) -> None:
    cells = [
        f"<td><b>{escape(keys)}</b>&nbsp;&nbsp;</td><td>{name}&nbsp;&nbsp;&nbsp;&nbsp;</td>"
        for keys, name in _keys(desk)
    ]
    half = (len(cells) + 1) // 2
    rows = (f"<tr>{''.join(cells[row::half])}</tr>" for row in range(half))
    _show_text(
        desk, "Keyboard and mouse", f"<table style='white-space:pre'>{''.join(rows)}</table>"
    )


def _show_about(desk: Desk) -> None:
    from importlib.metadata import version  # It is slow to load.

    _show_text(
        desk,
        "About bssgui",
        f"<h3>bssgui {version('bssgui')}</h3><p>See and hear blind source separation at work. "
        "MIT licence. The sample voices and the station are synthetic.</p>"
        f"<p>Unexpected errors are logged in {escape(str(desk.preferences.log))}</p>",
    )


def _show_text(desk: Desk, title: str, html: str) -> None:
    desk.show_dialog(QMessageBox(QMessageBox.Icon.NoIcon, title, html, parent=desk.window))
