"""The main window: its tabs, and the timer that keeps them in step with the studio."""

import time
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QFont, QIcon, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QMainWindow,
    QMenu,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.gui.asking import Asker
from bssgui.gui.enhance.tab import EnhanceTab
from bssgui.gui.preferences import Preferences
from bssgui.gui.shell.banner import Banner
from bssgui.gui.shell.documents import Documents
from bssgui.gui.shell.live_bar import LiveBar
from bssgui.gui.shell.menus import build_menus
from bssgui.gui.shell.sources import Sources
from bssgui.gui.shell.status import Status
from bssgui.gui.shell.transport import Transport
from bssgui.gui.theme import DARK, LIGHT, THEMES, Theme, apply_to_application
from bssgui.gui.timeline.view import TimeView
from bssgui.gui.timeline.widget import Timeline
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.widgets.controls import side_by_side
from bssgui.runtime.studio import Studio

if TYPE_CHECKING:
    from bssgui.gui.lattice.tab import LatticeTab
    from bssgui.gui.separate.tab import SeparateTab

_TABS = {
    "Enhance": "One talker in noise: see the noise estimated and subtracted.",
    "Separate": "Several talkers at once: each gets a track of their own.",
    "LatticeICA": "Geometric ICA, step by step.",
}
_ENHANCE, _SEPARATE, _LATTICE = range(3)
_EAGER_MS, _FRAME_MS, _SPARING_MS, _IDLE_MS = 5, 15, 60, 250
_AWAKE_SECONDS = 1.0
_STATUS_SECONDS = 0.15
_STAGE_LINES = 34
"""In presenter mode, type is so large that the screen is this many lines high."""


class Window(QMainWindow):
    settled = Signal()
    """Nothing is being waited for any more."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences, self.studio = preferences, Studio()
        self.ask, self.tuning, self.view = Asker(self, preferences), Tuning(), TimeView()
        self.sources, self.documents = Sources(self), Documents(self)
        is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        self.theme = THEMES.get(preferences.get("theme", ""), LIGHT if is_light else DARK)
        apply_to_application(self.theme)
        self.presenting = False
        self.separate: SeparateTab | None = None
        self.lattice: LatticeTab | None = None
        self._font = QApplication.font()
        self._feeds_lattice = self._was_busy = self._closed = False
        self._fed: object = None
        self._awake_until = self._status_due = 0.0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._build()
        self._restore_layout()
        self._spread_theme()
        self.wake()

    def _build(self) -> None:
        self.setWindowTitle("bssgui")
        self.setWindowIcon(QIcon(str(files("bssgui.resources") / "icon.svg")))
        self.setAcceptDrops(True)
        sources, source_menu = self.sources, QMenu(self)
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Tabs")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for name, purpose in _TABS.items():
            self.tabs.setTabToolTip(self.tabs.addTab(name), purpose)
        self.transport = Transport(self.studio, self.view, source_menu)
        top = side_by_side(self.tabs, self.transport, stretched=1)
        top.setContentsMargins(6, 4, 8, 2)
        keeps_room = self.transport.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.transport.setSizePolicy(keeps_room)
        self.live_bar = LiveBar(
            *(
                partial(self.attempt, each)
                for each in (sources.record, sources.replay, sources.freeze)
            )
        )
        self.banner, self.status = Banner(), Status(self.studio)
        self.enhance = EnhanceTab(self.studio, self.tuning, self.view, self.theme)
        self.enhance.array_wanted.connect(sources.edit_array)
        self._pages = QStackedWidget()
        self._add_page(self.enhance, self.enhance.timeline)
        central = QWidget()
        self.setCentralWidget(central)
        column = QVBoxLayout(central)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget in (top, self.live_bar, self.banner, self._pages):
            column.addWidget(widget, int(widget is self._pages))
        self.setStatusBar(self.status)
        self.commands = build_menus(self, source_menu)
        self.tabs.currentChanged.connect(self._show_tab)
        self.tuning.changed.connect(self.wake)
        self.tuning.changed.connect(self.studio.pass_on_request)
        self.transport.seeker.valueChanged.connect(self.wake)
        for control in self.transport.findChildren(QAbstractButton):
            control.clicked.connect(self.wake)
        self.enhance.timeline.setFocus()

    def _add_page(self, page: QWidget, timeline: Timeline | None = None) -> None:
        self._pages.addWidget(page)
        for control in page.findChildren(QAbstractButton) if timeline else ():
            control.clicked.connect(self.wake)
        if timeline:
            timeline.touched.connect(self.wake)
            timeline.hovered.connect(lambda text: self.status.showMessage(text, 4000))

    def _show_tab(self, index: int) -> None:
        if index == _SEPARATE and self.separate is None:
            from bssgui.gui.separate.tab import SeparateTab

            self.separate = SeparateTab(self.studio, self.view, self.theme)
            self.separate.source_wanted.connect(self.sources.open)
            self.separate.save_wanted.connect(self.documents.save_audio)
            self.separate.present(self.presenting)
            self._add_page(self.separate, self.separate.timeline)
        if index == _LATTICE and self.lattice is None:
            from bssgui.gui.lattice.tab import LatticeTab

            self.lattice = LatticeTab(self.theme)
            self.lattice.message.connect(self.say)
            self.lattice.feed_wanted.connect(self._feed_lattice)
            self.lattice.set_output_device(self.studio.monitor.device)
            self._add_page(self.lattice)
        page = (self.enhance, self.separate, self.lattice)[index]
        assert page is not None
        self._pages.setCurrentWidget(page)
        self._feed_lattice(self._feeds_lattice)

    def _feed_lattice(self, wanted: bool) -> None:
        self._feeds_lattice = wanted
        self.transport.set_in_use(wanted or self.tabs.currentIndex() != _LATTICE)
        self.wake()

    def attempt(self, command: Callable[[], object]) -> None:
        try:
            command()
        except InputError as error:
            self.studio.notices.fail(error)
        self.wake()

    def say(self, text: str) -> None:
        self.status.showMessage(text, 8000)

    def show_dialog(self, dialog: QDialog) -> None:
        """In place of any other of its kind. The plots run on behind it."""
        for other in self.findChildren(type(dialog)):
            if other is not dialog and type(other) is type(dialog):
                other.close()
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()

    def run_experiment(self) -> None:
        from bssgui.gui.rooms.experiment import ExperimentDialog

        self.show_dialog(ExperimentDialog(self.theme, self))

    def use_output(self, name: str | None) -> None:
        self.studio.monitor.device = name
        self.preferences.put("output", name or "")
        if self.lattice:
            self.lattice.set_output_device(name)

    def switch_theme(self) -> None:
        self.use_theme(LIGHT if self.theme is DARK else DARK)

    def use_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.preferences.put("theme", theme.name)
        apply_to_application(theme)
        self._spread_theme()

    def _spread_theme(self) -> None:
        parts = (
            self.transport,
            self.live_bar,
            self.banner,
            self.enhance,
            self.separate,
            self.lattice,
        )
        for part in (*parts, *self.findChildren(QDialog)):
            if part is not None and hasattr(part, "apply_theme"):
                part.apply_theme(self.theme)

    def present(self, presenting: bool) -> None:
        if presenting == self.presenting:
            return
        self.presenting, font = presenting, QFont(self._font)
        if presenting:
            scale = self.screen().size().height() / _STAGE_LINES / self.fontMetrics().height()
            font.setPointSizeF(font.pointSizeF() * max(scale, 1))
        QApplication.setFont(font)
        QApplication.sendPostedEvents()  # Widgets measure the new font below.
        self.menuBar().setVisible(not presenting)
        self.status.setVisible(not presenting)
        for part in (self.transport, self.enhance, self.separate):
            if part is not None:
                part.present(presenting)
        self._spread_theme()
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def wake(self) -> None:
        """Draw at the full rate for a moment."""
        self._awake_until = time.monotonic() + _AWAKE_SECONDS
        if not self._closed and self._timer.interval() in (0, _IDLE_MS):
            self._timer.start(0)

    def _tick(self) -> None:
        self._timer.setInterval(self._pace())
        studio, index = self.studio, self.tabs.currentIndex()
        studio.separating = (
            self.separate.request() if self.separate and index == _SEPARATE else None
        )
        studio.poll()
        if not studio.can_run(self.tuning.settings):
            self.tuning.choose_method(Settings.method)
            studio.notices.tell(f"That method needs two microphones, so {Settings.method} is used.")
        for notice in studio.notices.take():
            self.banner.add(notice)
        if studio.session:
            self.view.keep_up(studio.session)
        self.transport.refresh(offers_stages=index == _ENHANCE)
        self.live_bar.refresh(studio.live)
        if index == _ENHANCE:
            self.enhance.refresh()
        elif index == _SEPARATE and self.separate:
            self.separate.refresh()
        if self.lattice and self._fed is not studio.session:
            self._fed = studio.session
            self.lattice.set_feed(studio.session)
        if time.monotonic() > self._status_due:
            self._status_due = time.monotonic() + _STATUS_SECONDS
            self.status.refresh()
            was_busy, self._was_busy = self._was_busy, studio.activity is not None
            if was_busy and not self._was_busy:
                self.settled.emit()

    def _pace(self) -> int:
        """Drawing gives way to loading, and to a live input that is falling behind."""
        studio, session = self.studio, self.studio.session
        if session is None or studio.enhancement is None:
            return _SPARING_MS if studio.activity else _IDLE_MS
        if session.overloaded or self.isMinimized():
            return _IDLE_MS - 1
        if session.playing:
            return _FRAME_MS
        if time.monotonic() < self._awake_until:
            return _FRAME_MS if studio.enhancement.settled else _EAGER_MS
        return _SPARING_MS if studio.activity or not studio.enhancement.settled else _IDLE_MS

    def _restore_layout(self) -> None:
        preferences = self.preferences
        if not self.restoreGeometry(QByteArray.fromHex(preferences.get("geometry", "").encode())):
            room = self.screen().availableSize()
            self.resize(min(1500, room.width() - 16), min(940, room.height() - 40))
        opened = preferences.get("folds", dict[str, bool]())
        for name, fold in self.enhance.folds.items():
            fold.button.setChecked(opened.get(name, fold.button.isChecked()))
        if layers := preferences.get("layers", list[str]()):
            self.enhance.show_layers(frozenset(layers))
        self.enhance.show_workbench(preferences.get("workbench", False))
        self.studio.monitor.device = preferences.get("output", "") or None

    def shut_down(self) -> None:
        """Remember the layout and stop everything. It does no harm to call this twice."""
        if self._closed:
            return
        self._closed = True
        self.present(False)
        self._timer.stop()
        enhance, put = self.enhance, self.preferences.put
        put("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        put("folds", {name: fold.button.isChecked() for name, fold in enhance.folds.items()})
        put("layers", sorted(enhance.layers))
        put("workbench", enhance.workbench_button.isChecked())
        for dialog in self.findChildren(QDialog):
            dialog.close()
        if self.lattice:
            self.lattice.shutdown()
        if enhance.workbench:
            enhance.workbench.map_page.tradeoff.stop()
        self.studio.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.studio.is_writing and not self.ask.agrees(
            "A file is being saved. Quit without it?"
        ):
            event.ignore()
        else:
            self.shut_down()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.transport.play.isVisible():
            self.attempt(self.transport.play_or_pause)
        elif event.key() == Qt.Key.Key_Escape:
            self.attempt(lambda: self.present(False))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        paths = [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
        self.attempt(lambda: self.sources.open_selection(paths))
