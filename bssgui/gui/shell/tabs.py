"""The tabs, a row each."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QStackedWidget, QTabBar

from bssgui.gui.desk import Desk
from bssgui.gui.tab import Tab


class TabRow(NamedTuple):
    title: str
    loader: str
    """Its subclass of `Tab`, as `module:name` below `bssgui.gui`."""
    help: str
    manual: str = "window.md"
    """The page that Help opens on it."""
    opens: tuple[str, ...] = ()
    """The kinds of document that are its own."""

    @property
    def code(self) -> type[Tab]:
        return resolve_name(f"bssgui.gui.{self.loader}")


# By the names that workspaces store. The window opens on the first.
TABS = {
    "enhance": TabRow(
        "Enhance", "enhance.tab:EnhanceTab",
        "One talker in noise: see the noise estimated and subtracted.",
        opens=("preset", "labels", "folder"),
    ),
    "separate": TabRow(
        "Separate", "separate.tab:SeparateTab",
        "Several talkers at once: each gets a track of their own.", "separation.md",
    ),
    "lattice": TabRow(
        "LatticeICA", "lattice.tab:LatticeTab", "Geometric ICA, step by step.", "teaching.md",
        opens=("lesson",),
    ),
}  # fmt: skip


def state_of(name: str) -> type | None:
    return TABS[name].code.State if name in TABS else None


class Tabs(QObject):
    """The bar and the pages. A tab is built when it is first asked for."""

    added = Signal(object)
    switched = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk
        self.built: dict[str, Tab] = {}
        self._waiting: dict[str, Any] = {}
        """States from a workspace, for tabs that are not built yet."""
        self.pages, self.bar = QStackedWidget(), QTabBar(expanding=False, drawBase=False)
        self.bar.setAccessibleName("Tabs")
        self.bar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for row in TABS.values():
            self.bar.setTabToolTip(self.bar.addTab(row.title), row.help)
        self.bar.currentChanged.connect(lambda: self.show(self.name))

    @property
    def name(self) -> str:
        """Of the one that is shown."""
        return list(TABS)[self.bar.currentIndex()]

    @property
    def current(self) -> Tab:
        return self[self.name]

    def __getitem__(self, name: str) -> Tab:
        if name not in self.built:
            tab = self.built[name] = TABS[name].code(self._desk)
            self.pages.addWidget(tab)
            tab.history.indexChanged.connect(self._desk.woken)
            for control in tab.findChildren(QAbstractButton):
                control.clicked.connect(self._desk.woken)
            if name in self._waiting:
                tab.restore(self._waiting.pop(name))
            self.added.emit(tab)
        return self.built[name]

    def show(self, name: str) -> None:
        self.bar.setCurrentIndex(list(TABS).index(name))
        self.pages.setCurrentWidget(self[name])
        self.switched.emit()

    def states(self, workspace: Path) -> dict[str, Any]:
        return self._waiting | {name: tab.state(workspace) for name, tab in self.built.items()}

    def restore(self, states: dict[str, Any]) -> None:
        self._waiting = {name: state for name, state in states.items() if name not in self.built}
        for name, tab in self.built.items():
            tab.restore(states.get(name, tab.State()))
