"""Every command of the window, as a table."""

from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from bssgui.runtime.inputs.sources import SceneSource
from bssgui.runtime.session.replay import REPLAY_SECONDS
from bssgui.scenes.builtin import SCENES

if TYPE_CHECKING:
    from bssgui.gui.shell.window import Window

_MOUSE = {
    "Click a plot": "Move the cursor",
    "Click a score": "See why the block scored so",
    "Drag": "Pan",
    "Shift-drag": "Loop a stretch",
    "Wheel": "Zoom",
}


class Command(NamedTuple):
    text: str
    run: Callable[[], object]
    keys: str = ""
    tip: str = ""


def _source_commands(window: "Window") -> list[Command | None]:
    sources = window.sources
    scenes = [
        Command(scene.title, partial(sources.open, SceneSource(key)), tip=scene.description)
        for key, scene in SCENES.items()
    ]
    return [
        Command("&Open audio…", sources.choose_files, "Ctrl+O"),
        Command("&Microphone…", sources.choose_input, "Ctrl+M"),
        None,
        *scenes,
        Command("Scene &editor…", sources.edit_scene, "Ctrl+E"),
        None,
        Command("&Array geometry…", sources.edit_array),
        Command("&Channels to use…", sources.choose_channels),
        Command("Speech and &noise references…", sources.choose_references),
        Command("&Talker references…", sources.choose_talker_references),
    ]


def _commands(window: "Window") -> dict[str, list[Command | None]]:
    files, sources, tuning = window.documents, window.sources, window.tuning
    transport, view = window.transport, window.view

    def zoom(factor: float) -> None:
        session = window.studio.session
        in_view = session and view.start <= session.position <= view.end
        view.zoom(factor, session.position if session and in_view else view.start + view.span / 2)

    def workbench() -> None:
        window.tabs.setCurrentIndex(0)
        window.enhance.workbench_button.click()

    return {
        "&File": [
            Command("&Open workspace or preset…", files.choose, "Ctrl+Shift+O"),
            Command("Save &workspace…", files.save_workspace, "Ctrl+Shift+S"),
            Command("Save &preset…", files.save_preset),
            None,
            Command("&Save the output…", files.save_audio, "Ctrl+S"),
            Command("Export blocks as &CSV…", partial(files.export_report, ".csv")),
            Command("Export blocks as &JSON…", partial(files.export_report, ".json")),
            Command("Export Audacity &labels…", partial(files.export_report, ".txt")),
            Command("Export the &figure…", files.export_figure),
            Command("Copy the co&mmand line", files.copy_command, "Ctrl+Shift+C"),
            None,
            Command("&Quit", window.close, "Ctrl+Q"),
        ],
        "&Source": _source_commands(window),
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
            Command("&Output device…", sources.choose_output),
            None,
            Command(f"&Replay the last {REPLAY_SECONDS} s, before and after", sources.replay, "R"),
            Command("Re&cord, or stop recording…", sources.record, "Ctrl+R"),
            Command("&Freeze the live history", sources.freeze, "Ctrl+F"),
        ],
        "&Tune": [
            Command("&Undo", tuning.history.undo, "Ctrl+Z"),
            Command("&Redo", tuning.history.redo, "Ctrl+Shift+Z Ctrl+Y"),
            Command("Reset all &settings", tuning.reset),
            None,
            Command("Pin as &A", partial(tuning.pin, "A"), "Shift+A"),
            Command("Pin as &B", partial(tuning.pin, "B"), "Shift+B"),
            Command("S&witch between A and B", tuning.switch, "X"),
            None,
            Command("&Tuning workbench", workbench, "Ctrl+T"),
            Command("The paper's &experiment…", window.run_experiment),
        ],
        "&View": [
            *(
                Command(f"{name} tab", partial(window.tabs.setCurrentIndex, i), f"Ctrl+{i + 1}")
                for i, name in enumerate(map(window.tabs.tabText, range(window.tabs.count())))
            ),
            None,
            Command("Zoom &in", partial(zoom, 0.5), "Ctrl++ Ctrl+="),
            Command("Zoom &out", partial(zoom, 2), "Ctrl+-"),
            Command("Show &all", partial(zoom, 1000), "Ctrl+0"),
            None,
            Command("&Presenter mode", lambda: window.present(not window.presenting), "F11"),
            Command("Light or &dark", window.switch_theme, "Ctrl+D"),
        ],
        "&Help": [
            Command("&Keyboard and mouse", partial(_show_keys, window), "F1"),
            Command("&About bssgui", partial(_show_about, window)),
        ],
    }


def build_menus(window: "Window", source_menu: QMenu) -> dict[str, QAction]:
    """Fill the menu bar, and return its actions by their plain names."""
    actions = {}
    for title, commands in _commands(window).items():
        menu = source_menu if title == "&Source" else QMenu(window)
        menu.setTitle(title)
        window.menuBar().addMenu(menu)
        for command in commands:
            if command is None:
                menu.addSeparator()
                continue
            action = menu.addAction(command.text)
            action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
            action.setStatusTip(command.tip)
            action.triggered.connect(lambda _=False, run=command.run: window.attempt(run))
            window.addAction(action)  # Keys work while the menu bar is hidden.
            actions[command.text.replace("&", "").rstrip("…").partition("\t")[0]] = action
    recent = QMenu("Open &recent", source_menu)
    recent.aboutToShow.connect(lambda: window.sources.fill_recent(recent))
    source_menu.insertMenu(source_menu.actions()[1], recent)
    return actions


def _keys(window: "Window") -> Iterator[tuple[str, str]]:
    yield "Space", "Play or pause"
    for name, action in window.commands.items():
        if keys := action.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
            yield keys, name
    yield "Esc", "Leave presenter mode"
    yield from _MOUSE.items()


def _show_keys(window: "Window") -> None:
    cells = [
        f"<td><b>{escape(keys)}</b>&nbsp;&nbsp;</td><td>{name}&nbsp;&nbsp;&nbsp;&nbsp;</td>"
        for keys, name in _keys(window)
    ]
    half = (len(cells) + 1) // 2
    rows = (f"<tr>{''.join(cells[row::half])}</tr>" for row in range(half))
    _show_text(
        window, "Keyboard and mouse", f"<table style='white-space:pre'>{''.join(rows)}</table>"
    )


def _show_about(window: "Window") -> None:
    _show_text(
        window,
        "About bssgui",
        f"<h3>bssgui {version('bssgui')}</h3><p>See and hear blind source separation at work. "
        "MIT licence. The sample voices and the station are synthetic.</p>"
        f"<p>Unexpected errors are logged in {escape(str(window.preferences.log))}</p>",
    )


def _show_text(window: "Window", title: str, html: str) -> None:
    window.show_dialog(QMessageBox(QMessageBox.Icon.NoIcon, title, html, parent=window))
