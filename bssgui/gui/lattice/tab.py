"""The LatticeICA tab as the window sees it. Imports nothing slow: the page loads behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStackedLayout

from bssgui.gui.desk import Desk
from bssgui.gui.lattice.parts import column, row
from bssgui.gui.tab import Tab
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import label
from bssgui.gui.widgets.jobs import Jobs

if TYPE_CHECKING:
    from bssgui.gui.lattice.page import Page
    from bssgui.runtime.session.base import Session


def _warm_up() -> None:
    from bssgui.runtime.lattice.frames import Request, make_frame
    from bssgui.scenes.teaching import Recipe

    make_frame(Request(Recipe(delay=1e-4)))


@dataclass(frozen=True)
class LatticeState:
    """What a workspace holds of this tab."""


class LatticeTab(Tab):
    State = LatticeState
    shows_source = False

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.page: Page | None = None
        self._theme = desk.theme
        self._feed: Session | None = None
        self._waiting = label(
            "Preparing LatticeICA… The first time, it is compiled for this computer.", wrap=True
        )
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._busy = QProgressBar(maximum=0)
        self._busy.setAccessibleName("Preparing LatticeICA")
        self._busy.setMaximumWidth(300)
        self._stack = QStackedLayout(self)
        self._stack.addWidget(column(None, self._waiting, row(None, self._busy, None), None))
        self._jobs = Jobs(self)
        self._jobs.message.connect(desk.said)
        self._jobs.message.connect(self._waiting.setText)
        self._jobs.run(_warm_up, self._open_page, self._busy.hide)

    def state(self, workspace: Path) -> LatticeState:
        return LatticeState()

    def restore(self, state: LatticeState) -> None:
        pass

    def steer(self, is_shown: bool) -> None:
        if self._feed is not self.desk.studio.session:
            self.set_feed(self.desk.studio.session)

    def _show_source(self, wanted: bool) -> None:
        self.shows_source = wanted
        self.desk.woken.emit()

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._forward(lambda page: page.apply_theme(theme))

    def set_feed(self, feed: "Session | None") -> None:
        self._feed = feed
        self._forward(lambda page: page.inputs.feed.set_feed(feed))

    def export_figure(self) -> None:
        self._forward(lambda page: page.export_figure())

    def shut_down(self) -> None:
        self._jobs.stop()
        self._forward(lambda page: page.shutdown())

    def _forward(self, call: Callable[["Page"], None]) -> None:
        if self.page:
            call(self.page)

    def _open_page(self, _: None) -> None:
        from bssgui.gui.lattice.page import Page

        self._busy.hide()
        self.page = Page(self._theme, self._jobs, self.desk.studio.monitor)
        self.page.inputs.feed_wanted.connect(self._show_source)
        self.set_feed(self._feed)
        self._stack.setCurrentIndex(self._stack.addWidget(self.page))
