"""The main window: its tabs, and the timer that keeps them in step with the studio."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QFont,
    QFontMetrics,
    QIcon,
    QKeyEvent,
    QWindowStateChangeEvent,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QMainWindow, QWidget

from bssgui.gui.desk import Desk
from bssgui.gui.preferences import Preferences
from bssgui.gui.shell.banner import Banner
from bssgui.gui.shell.documents import Documents
from bssgui.gui.shell.live_bar import LiveBar
from bssgui.gui.shell.menus import MenuBar, offered, shell_commands
from bssgui.gui.shell.shortcut import ICON
from bssgui.gui.shell.sources import Sources
from bssgui.gui.shell.status import Status
from bssgui.gui.shell.tabs import Tabs
from bssgui.gui.shell.transport import Transport
from bssgui.gui.tab import Tab
from bssgui.gui.theme import apply_to_application
from bssgui.gui.widgets.controls import column, side_by_side

_EAGER_MS, _FRAME_MS, _SPARING_MS, _IDLE_MS = 5, 15, 60, 250
_AWAKE_SECONDS = 1.0
_STATUS_SECONDS = 0.15
_SETTLING_MS = 300  # A window manager passes through other states on its way to full screen.
_PRESENTER_LINES = 34
"""In presenter mode, type is so large that the screen is this many lines high."""


class Window(QMainWindow):
    settled = Signal()
    """Nothing is being waited for any more."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.desk = desk = Desk(self, preferences)
        self.preferences, self.studio = preferences, desk.studio
        apply_to_application(desk.theme)
        self.tabs, self.sources = Tabs(desk), Sources(desk)
        self.documents = Documents(desk, self.tabs, self.sources)
        self._font = QApplication.font()
        self._was_presenting = self._was_busy = self._closed = False
        self._awake_until = self._status_due = 0.0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._build()
        self._connect()
        if not self.restoreGeometry(QByteArray.fromHex(preferences.get("geometry", "").encode())):
            room = self.screen().availableSize()
            self.resize(min(1500, room.width() - 16), min(940, room.height() - 40))
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
        self._spread_theme()
        self.tabs.show(self.tabs.name)
        self.tabs.current.setFocus()

    @property
    def commands(self) -> dict[str, QAction]:
        return offered(self)

    def _build(self) -> None:
        self.setWindowTitle("bssgui")
        self.setWindowIcon(QIcon(ICON))
        self.setAcceptDrops(True)
        desk, sources, documents = self.desk, self.sources, self.documents
        self.transport = Transport(self.studio, desk.view)
        top = side_by_side(self.tabs.bar, self.transport, stretched=1)
        top.setContentsMargins(6, 4, 8, 2)
        keeps_room = self.transport.sizePolicy()
        keeps_room.setRetainSizeWhenHidden(True)
        self.transport.setSizePolicy(keeps_room)
        live_commands = documents.record, sources.replay, sources.freeze
        self.live_bar = LiveBar(*(partial(desk.attempt, each) for each in live_commands))
        self.banner, self.status = Banner(self, self.tabs.pages), Status(self.studio)
        central, pages = QWidget(), self.tabs.pages
        self.setCentralWidget(central)
        column(central, top, self.live_bar, pages, spacing=0).setStretchFactor(pages, 1)
        self.setStatusBar(self.status)
        commands = shell_commands(desk, self.tabs, sources, documents, self.transport)
        self._menu_bar = MenuBar(desk, commands)
        self._menu_bar.add_recent(documents.fill_recent)
        self.setMenuBar(self._menu_bar)
        self.transport.source.setMenu(self._menu_bar.menus["&Source"])

    def _connect(self) -> None:
        self.desk.woken.connect(self.wake)
        self.desk.said.connect(lambda text: self.status.showMessage(text, 8000))
        self.desk.look_changed.connect(self._change_look)
        self.desk.stepped.connect(self.transport.step)
        self.sources.opening.connect(self.banner.clear)
        self.tabs.added.connect(self._dress)
        self.tabs.switched.connect(lambda: self._menu_bar.show_tab(self.tabs.current))
        self.tabs.switched.connect(self.wake)
        self.transport.seeker.valueChanged.connect(self.wake)
        for control in self.transport.findChildren(QAbstractButton):
            control.clicked.connect(self.wake)

    def _dress(self, tab: Tab) -> None:
        tab.present(self.desk.presenting)
        tab.apply_theme(self.desk.theme)

    def _spread_theme(self) -> None:
        for part in (self.transport, self.live_bar, self.banner, *self.findChildren(QDialog)):
            if hasattr(part, "apply_theme"):
                part.apply_theme(self.desk.theme)

    def _change_look(self) -> None:
        presenting, font = self.desk.presenting, QFont(self._font)
        if presenting:
            line = QFontMetrics(font).height()
            scale = self.screen().size().height() / _PRESENTER_LINES / line
            font.setPointSizeF(font.pointSizeF() * max(scale, 1))
            self.transport.present(True)  # All of it, in large type, would outgrow the screen.
        apply_to_application(self.desk.theme)
        QApplication.setFont(font)
        QApplication.sendPostedEvents()  # Widgets measure the new font below.
        self.menuBar().setVisible(not presenting)
        self.status.setVisible(not presenting)
        self._spread_theme()
        self.transport.present(presenting)
        for tab in self.tabs.built.values():
            self._dress(tab)
        if presenting != self._was_presenting:
            self._was_presenting = presenting
            full, state = Qt.WindowState.WindowFullScreen, self.windowState()
            self.setWindowState(state | full if presenting else state & ~full)

    def wake(self) -> None:
        """Draw at the full rate for a moment."""
        self._awake_until = time.monotonic() + _AWAKE_SECONDS
        if not self._closed and self._timer.interval() in (0, _IDLE_MS):
            self._timer.start(0)

    def _tick(self) -> None:
        self._timer.setInterval(self._pace())
        studio, shown = self.studio, self.tabs.current
        for tab in self.tabs.built.values():
            tab.steer(tab is shown)
        studio.poll()
        for notice in studio.notices.take():
            self.banner.add(notice)
        if studio.session:
            self.desk.view.keep_up(studio.session)
        shown = self.tabs.current  # A workspace that has just opened names its own.
        self.transport.refresh(shown.shows_source, shown.offers_sounds)
        self.live_bar.refresh(studio.live)
        shown.refresh()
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

    def shut_down(self) -> None:
        """Remember the layout and stop everything. It does no harm to call this twice."""
        if self._closed:
            return
        self._closed = True
        self.desk.present(False)
        self._timer.stop()
        self.preferences.put("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        for dialog in self.findChildren(QDialog):
            dialog.close()
        for tab in self.tabs.built.values():
            tab.shut_down()
        self.studio.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        question = "A file is being saved. Quit without it?"
        may_drop = not self.studio.is_writing or self.desk.ask.agrees(question)
        tabs = self.tabs.built.values()
        if may_drop and self.sources.may_leave() and all(tab.may_close() for tab in tabs):
            self.shut_down()
        else:
            event.ignore()

    def changeEvent(self, event: QEvent) -> None:
        full = Qt.WindowState.WindowFullScreen
        if isinstance(event, QWindowStateChangeEvent) and event.oldState() & full:
            QTimer.singleShot(_SETTLING_MS * event.spontaneous(), self, self._follow_system)
        super().changeEvent(event)

    def _follow_system(self) -> None:
        """The system can end full screen too, as macOS's green button does."""
        if not self.isFullScreen() and not self.isMinimized():
            self.desk.present(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.transport.play.isVisible():
            self.desk.attempt(self.transport.play_or_pause)
        elif event.key() == Qt.Key.Key_Escape:
            self.desk.attempt(lambda: self.desk.present(False))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        paths = [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
        self.desk.attempt(lambda: self.documents.open_selection(paths))
