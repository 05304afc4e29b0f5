"""Lays the tab out, sends its state to the worker, and hands each sketch to its panels."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, QVariantAnimation, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QFont,
    QHideEvent,
    QKeyEvent,
    QResizeEvent,
    QShortcut,
    QShowEvent,
)
from PySide6.QtWidgets import (
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from bssgui.gui.lattice.authoring import Author
from bssgui.gui.lattice.exhibit import Exhibit
from bssgui.gui.lattice.exporting import Exporter
from bssgui.gui.lattice.guide import Caption, LessonBar
from bssgui.gui.lattice.inputs import Inputs
from bssgui.gui.lattice.listening import Listening
from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.parts import Numbers, ScrollColumn, chain_tab_order, toggle
from bssgui.gui.lattice.scatter import ARROWS
from bssgui.gui.lattice.unmixer import UnmixerControls
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.diagram import Handle
from bssgui.runtime.lattice.dragging import with_axis, with_viewpoint
from bssgui.runtime.lattice.lectern import Lectern
from bssgui.runtime.lattice.lessons import MOVE_SECONDS
from bssgui.runtime.lattice.readouts import readout
from bssgui.runtime.lattice.sketch import Sketch, SketchRequest, is_moving
from bssgui.runtime.lattice.state import between
from bssgui.runtime.lattice.worker import SketchWorker
from bssgui.runtime.session.base import Session

_STEP_KEYS = {"PgDown": 1, "Right": 1, "Down": 1, "PgUp": -1, "Left": -1, "Up": -1}
_REST_MS = 150  # without a change, after which the slow scores are worked out
_SIDE_CHARS = 36  # what the panels beside the plot need across


class LatticePage(QWidget):
    """One request is under way at a time, so sketches never pile up behind a slow screen."""

    _delivered = Signal(object)

    def __init__(self, model: LatticeModel, *menus: QWidget) -> None:
        super().__init__()
        self.model = model
        self.sketch: Sketch | None = None
        self._feed: Session | None = None
        self._feed_seen: object = None
        self._stale = self._asking = self._rested = False
        self._newest_move: tuple[Handle, np.ndarray] | None = None
        self._n_shown = 0
        self._before_drag = self._last = model.value
        self._start = model.state  # of the move from one step to the next
        self._move = QVariantAnimation(self, duration=round(1000 * MOVE_SECONDS))
        self._move.setStartValue(0.0)
        self._move.setEndValue(1.0)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._worker = SketchWorker(model.jobs.notices, self._delivered.emit)
        self.inputs, self.unmixer = Inputs(model), UnmixerControls(model)
        self._left = ScrollColumn(self.inputs, 30)
        self.controls = toggle(
            "Controls", "Show or hide the inputs and layers.",
            lambda: self._left.setVisible(self.controls.isChecked()),
        )  # fmt: skip
        self.menus, self.bar = menus, LessonBar(model, *menus, self.controls)
        self.caption, self.numbers = Caption(model), Numbers()
        self.exhibit = Exhibit(model.desk.theme, self.unmixer)
        self.listening = Listening(self.exhibit.grid, model.desk.studio.monitor)
        self.author = Author(model, self.inputs.channels.hold)
        self.exporter = Exporter(model, self._request)
        self._lay_out()
        self._connect()

    @property
    def settled(self) -> bool:
        """Whether the sketch on show is all that the state calls for."""
        waiting = self._rest.isActive() or self._is_moving
        return not (self._stale or self._asking or waiting)

    def apply_theme(self, theme: Theme) -> None:
        self.exhibit.apply_theme(theme)
        self.inputs.apply_theme(theme)
        self._fit_side()
        self._refresh()

    def present(self, presenting: bool) -> None:
        if presenting != self.controls.isHidden():
            return
        self.controls.setVisible(presenting)
        self.controls.setChecked(False)
        for each in self._left, *self.menus:
            each.setVisible(not presenting)

    def follow(self, feed: Session | None) -> None:
        """Called on the window's timer, to keep up with its source."""
        if feed is not self._feed:
            self._feed, self._feed_seen = feed, None
            self.inputs.channels.set_feed(feed)
        if is_moving(self.model.choice) and (seen := (feed and feed.position,)) != self._feed_seen:
            self._feed_seen = seen
            self._refresh()

    def shut_down(self) -> None:
        self._worker.stop()
        self._asking = True  # for good
        for each in self._soon, self._rest, self._move, self.bar, self.listening:
            each.stop()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.listening.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Dropped files are mixtures, but for documents, which the window opens."""
        urls = event.mimeData().urls()
        are_files = all(
            url.isLocalFile() and not url.path().lower().endswith(".json") for url in urls
        )
        event.setAccepted(bool(urls) and are_files and self.model.choice.kind != "feed")

    def dropEvent(self, event: QDropEvent) -> None:
        paths = (Path(url.toLocalFile()) for url in event.mimeData().urls())
        self.inputs.channels.open_files(sorted(paths))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_side()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A slider, box or list with the focus keeps the arrows. Page Down steps even then."""
        is_offer = event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent)
        if is_offer and event.key() in ARROWS:  # type: ignore[attr-defined]
            event.accept()
            return True
        return False

    @property
    def _is_moving(self) -> bool:
        return self._move.state() == QVariantAnimation.State.Running

    def _lay_out(self) -> None:
        middle = QHBoxLayout()
        middle.addWidget(self._left)
        middle.addWidget(self.exhibit, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(4)
        layout.addWidget(self.bar)
        layout.addLayout(middle, 1)
        layout.addWidget(self.caption)
        layout.addWidget(self.numbers)
        self.controls.hide()
        self.setAcceptDrops(True)
        for view in self.findChildren(QGraphicsView):
            view.setAcceptDrops(False)
        chain_tab_order(self)

    def _connect(self) -> None:
        model, scatter = self.model, self.exhibit.scatter
        model.changed.connect(self._notice_change)
        for signal in self.exhibit.resized, self._move.valueChanged, self._move.finished:
            signal.connect(self._refresh)
        self.inputs.cell_fold.button.clicked.connect(self._refresh)
        self.controls.clicked.connect(self._fit_side)
        self._soon.timeout.connect(self._ask)
        self._rest.timeout.connect(lambda: self._refresh(rested=True))
        self._delivered.connect(self._show_sketch)
        scatter.gripped.connect(self._grip)
        scatter.released.connect(self._release)
        scatter.axis_moved.connect(self._move_axis)
        scatter.turned.connect(self._turn_space)
        scatter.zoomed.connect(lambda zoom: model.edit(zoom=zoom))
        self.exhibit.curves.turned.connect(self._turn_axes)
        for keys, stride in _STEP_KEYS.items():
            QShortcut(keys, self, lambda stride=stride: self.bar.walk(stride))
        for kind in QAbstractSlider, QAbstractSpinBox, QComboBox:
            for control in self.findChildren(kind):
                if control.focusPolicy() != Qt.FocusPolicy.NoFocus:
                    control.installEventFilter(self)

    def _fit_side(self) -> None:
        """Under a large font the plot comes first, and the panels' lettering shrinks."""
        room = 0.27 * (
            self.width() - (0 if self._left.isHidden() else self._left.sizeHint().width())
        )
        share, font = room / self.fontMetrics().horizontalAdvance("0" * _SIDE_CHARS), QFont()
        if share < 1:
            font.setPointSizeF(max(self.fontInfo().pointSizeF() * share, 8))
        self.exhibit.side.setFont(font)

    def _notice_change(self) -> None:
        last, now = self._last, self.model.value
        self._last, self.exhibit.scatter.zoom = now, now.state.zoom
        self._move.stop()
        is_next = now.lesson_name == last.lesson_name and now.index != last.index
        if is_next and between(last.state, now.state, 0) != now.state:
            self._start = last.state
            self._move.start()
        self._refresh()

    def _grip(self) -> None:
        self.bar.stop()
        self._before_drag = self.model.value

    def _release(self) -> None:
        """However long it paused, a drag is one step to undo."""
        dragged, self.model.value = self._moved(), self._before_drag
        self.model.adopt(dragged)
        self.model.put(dragged)  # A drag back to its start is no step, but is still to be shown.

    def _move_axis(self, handle: Handle, by: np.ndarray) -> None:
        """A mouse reports more often than a screen can show, so only its newest move counts."""
        self._newest_move = handle, by
        if self.exhibit.scatter.is_gripped:
            self._refresh()
        else:
            self.model.adopt(self._moved(), "arrow keys")

    def _moved(self) -> Lectern:
        move, self._newest_move = self._newest_move, None
        if not (move and self.sketch):
            return self.model.value
        return self.model.value.changed(**with_axis(self.model.state, self.sketch, *move))

    def _turn_space(self, right: float, down: float) -> None:
        self.model.put(self.model.value.changed(**with_viewpoint(self.model.state, right, down)))

    def _turn_axes(self, angle: float) -> None:
        self.model.adopt(self.model.value.unmixing_with("turn").changed(turn=angle), "turn")

    def _request(self, hurried: bool = False) -> SketchRequest:
        room = self.exhibit.room(self.exhibit.scatter.is_gripped)
        state, feed = self.model.state, self._feed.recent if self._feed else None
        if hurried and self._is_moving:
            state = between(self._start, state, self._move.currentValue())
        return SketchRequest(state, self.model.library, room, feed, hurried)

    def _refresh(self, *_: object, rested: bool = False) -> None:
        self._stale, self._rested = True, rested
        self._rest.stop()
        if not self._asking:
            self._soon.start()

    def _ask(self) -> None:
        if not self._asking and self._stale and self.isVisible():
            self._asking = True
            if self._newest_move:
                self.model.put(self._moved())
            self._stale = False
            self._worker.ask(self._request(hurried=not self._rested))

    def _show_sketch(self, sketch: Sketch | None) -> None:
        if self._worker.stopping.is_set():
            return
        self._asking = False
        if self.exhibit.scatter.is_gripped:
            self._ask()  # The next one is made while this one is painted.
        if sketch:
            self.sketch = sketch
            self._n_shown += 1
            # Nobody reads numbers at 60 a second, and they cost as much to paint as the plot.
            with_figures = not self._asking or self._n_shown % 3 == 0
            self.exhibit.show_sketch(sketch, with_figures)
            for panel in self.unmixer, self.inputs, self.listening:
                panel.show_sketch(sketch)
            if with_figures:
                self.numbers.say(readout(sketch))
            self.bar.offer_hand(sketch.n_sources <= 3)
            if sketch.pending and not (self._stale or self._asking):
                self._rest.start()
        self.model.jobs.tell_notices()
        self._ask()
