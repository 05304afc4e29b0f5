"""What a tab must do. The window knows no more of any tab than this."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from PySide6.QtGui import QKeySequence, QShortcut, QUndoStack
from PySide6.QtWidgets import QWidget

from bssgui.core.errors import InputError
from bssgui.gui.desk import Desk
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.widget import Timeline
from bssgui.gui.widgets.controls import row
from bssgui.gui.widgets.figure import FIGURE_FILTER
from bssgui.gui.widgets.side_panel import SidePanel
from bssgui.runtime.inputs.microphones import Wiring


class Command(NamedTuple):
    """An entry of a menu. `run` may raise `InputError`."""

    text: str
    run: Callable[[], object]
    keys: str = ""
    tip: str = ""


Menus = dict[str, list[Command | None]]
"""Commands by the title of their menu. None is a separator."""


class Tab(QWidget):
    """It is built when it is first shown."""

    State: ClassVar[type]
    """A frozen dataclass whose defaults are a fresh tab's. A workspace stores it as JSON."""
    shows_source = True
    """Whether it uses the window's source. If not, the transport hides and the source waits."""
    offers_sounds = False
    """Whether After can play the enhancer's other sounds."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.history = QUndoStack(self)
        """What Undo and Redo act on while it is shown. See `Undoable`."""

    def state(self, workspace: Path) -> Any:
        """To be stored in this file. A `Path` in it that lies in its folder moves with it."""
        raise NotImplementedError

    def restore(self, state: Any) -> None:
        raise NotImplementedError

    def reset(self) -> None:
        self.restore(self.State())

    def save_output(self) -> None:
        raise InputError("This tab has no output to save.")

    def export_figure(self) -> None:
        raise InputError("This tab has no figure to export.")

    def command_line(self) -> str:
        """What gives the same output without the window."""
        raise InputError("No command does what this tab does.")

    def commands(self) -> Menus:
        """Its own entries for the menus "&File" and "&Tune"."""
        return {}

    def open_document(self, path: Path) -> None:
        """Open a file of a kind that its row in the table names."""
        raise NotImplementedError

    def open_folder(self, folder: Path, wiring: Wiring) -> None:
        """Open a folder of recordings, if its row in the table says that it can."""
        raise NotImplementedError

    def steer(self, is_shown: bool) -> None:
        """Tell the studio what to run. It is called before every poll, shown or not."""

    def refresh(self) -> None:
        """Draw what the studio has. It is called after every poll, while it is shown."""

    def apply_theme(self, theme: Theme) -> None:
        """The font may have changed too."""

    def present(self, presenting: bool) -> None:
        """Leave only what an audience needs."""

    def may_close(self) -> bool:
        """Ask the user, if quitting would lose something."""
        return True

    def shut_down(self) -> None:
        """Remember its layout and stop its workers."""


class TimelineTab(Tab):
    """A tab whose plots follow the source's time axis, with a panel of controls beside them."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._studio, self._view = desk.studio, desk.view
        self.timeline = Timeline(desk.view, desk.theme)
        self.timeline.touched.connect(desk.woken)
        self.timeline.hovered.connect(desk.said)
        self.setFocusProxy(self.timeline)
        self._columns = row(self, self.timeline, spacing=0)
        self._columns.setStretchFactor(self.timeline, 1)
        self._clicker = []
        for keys, forward in (("PgDown", "Right"), True), (("PgUp", "Left"), False):
            self._clicker.append(shortcut := QShortcut(self))
            shortcut.setKeys([QKeySequence(key) for key in keys])
            shortcut.activated.connect(partial(self.step, forward))

    def step(self, forward: bool) -> None:
        """A clicker's key."""
        self.desk.stepped.emit(forward)

    def add_panel(self, *contents: QWidget) -> None:
        self.panel = SidePanel(*contents)
        self._columns.addWidget(self.panel)

    def apply_theme(self, theme: Theme) -> None:
        self.panel.fit_font()
        self.timeline.apply_theme(theme)

    def present(self, presenting: bool) -> None:
        for shortcut in self._clicker:
            shortcut.setEnabled(presenting)  # Otherwise sliders have these keys.

    def export_figure(self) -> None:
        if path := self.desk.target("Export the plots", FIGURE_FILTER, "plots.png"):
            self.timeline.save(path, self.caption())
            self.desk.said.emit(f"Saved {path}.")

    def caption(self) -> str:
        """What a figure of the plots says of where they come from."""
        return self.desk.opened()[1].source_name
