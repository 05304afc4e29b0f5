"""Lays the tab out, sends its settings to the worker, and hands each frame to its panels."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QFont, QShowEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFileDialog,
    QHBoxLayout,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from bssgui.core.errors import InputError
from bssgui.core.lattice.options import LatticeOptions
from bssgui.gui.lattice.export import save_plot
from bssgui.gui.lattice.guide import LessonBar, StepBar
from bssgui.gui.lattice.inputs import MIXER, Inputs
from bssgui.gui.lattice.legend import Legend
from bssgui.gui.lattice.parts import (
    ScrollColumn,
    chain_tab_order,
    column,
    row,
)
from bssgui.gui.lattice.scatter import ScatterPlot
from bssgui.gui.lattice.scoreboard import Scoreboard
from bssgui.gui.lattice.tuning import Tuning
from bssgui.gui.lattice.unmixed import UnmixedPlot
from bssgui.gui.lattice.waveforms import Waveforms
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described, label
from bssgui.gui.widgets.figure import FIGURE_FILTER
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.jobs import Jobs
from bssgui.runtime.lattice.frames import Frame, Request
from bssgui.runtime.lattice.steps import STEPS
from bssgui.runtime.lattice.worker import FrameWorker
from bssgui.runtime.session.monitor import Monitor


class Page(QWidget):
    """One request is under way at a time, so frames never pile up behind a slow screen."""

    _delivered = Signal(object)

    def __init__(self, theme: Theme, jobs: Jobs, monitor: Monitor) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self._theme, self._jobs = theme, jobs
        self._stale = self._asking = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._worker = FrameWorker(jobs.notices, self._delivered.emit)
        self.lessons, self.inputs, self.tuning = (
            LessonBar(self.export_figure),
            Inputs(jobs),
            Tuning(),
        )
        self.scatter, self.legend, self.steps = ScatterPlot(theme), Legend(theme), StepBar()
        self.paper = described(
            QRadioButton("Paper's W"),
            "Unmix with the paper's W",
            "Unmix with the axes through P1 to P4.",
        )
        self.refined = described(
            QRadioButton("Refined W"),
            "Unmix with the refined W",
            "Unmix with the axes that balance the strips.",
        )
        self.refined.setChecked(True)
        self.board, self.unmixed = Scoreboard(theme), UnmixedPlot(theme)
        self.waveforms = Waveforms(theme, monitor)
        self.fold = Fold("Lattice", "Set the cells, the threshold and the circle.", self.tuning)
        self._lay_out()
        self._make_room()
        self._connect()
        self._show_step()

    @property
    def settled(self) -> bool:
        """Whether the frame on show answers the settings."""
        return not (self._stale or self._asking)

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        for panel in self.scatter, self.legend, self.board, self.unmixed, self.waveforms:
            panel.apply_theme(theme)

    def export_figure(self) -> None:
        frame = self.frame  # A moving window goes on while the dialog is open.
        path, kind = QFileDialog.getSaveFileName(self, "Save the figure", "lattice", FIGURE_FILTER)
        if not (path and frame):
            return
        target = Path(path)
        try:
            if not target.suffix:
                target = target.with_suffix(".svg" if "svg" in kind else ".png")
                if target.exists():  # The dialog has asked only about the name without it.
                    raise InputError(f"{target} exists: choose it by its full name to replace it.")
            save_plot(target, frame, self.legend.layers, self._theme)
            self._jobs.message.emit(f"Saved {target}.")
        except InputError as error:
            self._jobs.message.emit(str(error))

    def shutdown(self) -> None:
        self._worker.stop()
        self._asking = True  # for good
        for timer in self._soon, self.steps.timer, self.inputs.feed.timer:
            timer.stop()
        self.waveforms.silence()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _lay_out(self) -> None:
        method = row(label("Unmix with"), self.paper, self.refined, None)
        self._legend_places = column(None), column(None)
        self._legend_panel = ScrollColumn(self._legend_places[0])
        self._sides = (
            ScrollColumn(column(self.inputs, self.fold, self._legend_places[1], None), 32),
            ScrollColumn(column(method, self.board, self.unmixed, self.waveforms)),
        )
        middle = QHBoxLayout()
        middle.addWidget(self._sides[0])
        middle.addWidget(row(self.scatter, self._legend_panel), 2)
        middle.addWidget(self._sides[1], 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 6, 8, 6)
        layout.addWidget(self.lessons)
        layout.addLayout(middle, 1)
        layout.addWidget(self.steps)

    def _make_room(self) -> None:
        """Under a large font the plot comes first: the legend moves aside and the panels shrink."""
        n_chars = self.width() / self.fontMetrics().horizontalAdvance("0")
        smaller = QFont()
        if n_chars < 155:
            smaller.setPointSizeF(max(self.fontInfo().pointSizeF() * n_chars / 155, 8))
        for side in self._sides:
            side.setFont(smaller)
        roomy = n_chars > 160
        layout = self._legend_places[not roomy].layout()
        if isinstance(layout, QBoxLayout) and layout.indexOf(self.legend) < 0:
            layout.insertWidget(0, self.legend)
            self._legend_panel.setVisible(roomy)
            chain_tab_order(self)

    def _connect(self) -> None:
        for edit in (
            self.inputs.changed,
            self.inputs.feed.moved,
            self.tuning.changed,
            self.scatter.resized,
            self.scatter.view_changed,
            self.unmixed.resized,
            self.refined.toggled,
        ):
            edit.connect(self._refresh)
        self._soon.timeout.connect(self._ask)
        self.scatter.resized.connect(self._make_room, Qt.ConnectionType.QueuedConnection)
        self._delivered.connect(self._show_frame)
        self.inputs.swapped.connect(self._start_afresh)
        self.scatter.axis_moved.connect(self.inputs.mixer.move_axis)
        self.legend.changed.connect(self._show_layers)
        self.steps.stepped.connect(self._show_step)
        self.lessons.opened.connect(self._open_lesson)
        self.paper.clicked.connect(self._leave_other_step)
        self.refined.clicked.connect(self._leave_other_step)

    def _refresh(self) -> None:
        self._stale = True
        if not self._asking:
            self._soon.start()

    def _ask(self) -> None:
        if self._asking or not (self._stale and self.isVisible()):
            return
        self._stale, self._asking = False, True
        refined, big, small = self.steps.step.refined, self.scatter.area, self.unmixed.area
        request = Request(
            self.inputs.signal(),
            self.tuning.options,
            self.inputs.frequency(),
            self.refined.isChecked() if refined is None else refined,
            (big.width(), big.height()),
            (small.width(), small.height()),
            self.scatter.view,
            self.scatter.holds_view,
        )
        self._worker.ask(request)

    def _show_frame(self, frame: Frame | None) -> None:
        if self._worker.stopping.is_set():
            return
        self._asking = False
        if frame:
            self.frame = frame
            self.legend.boxes["truth"].setEnabled(frame.handles is not None)
            for panel in (
                self.scatter, self.board, self.unmixed, self.waveforms, self.steps, self.tuning,
                self.inputs.feed,
            ):  # fmt: skip
                panel.show_frame(frame)
        self._jobs.tell_notices()
        self._ask()

    def _show_step(self) -> None:
        step, part = self.steps.step, self.lessons.part
        self.legend.choose(step.layers - part.hidden if part and step is STEPS[-1] else step.layers)
        self._refresh()

    def _leave_other_step(self) -> None:
        if self.steps.step.refined not in (None, self.refined.isChecked()):
            self.steps.finish()

    def _show_layers(self) -> None:
        self.scatter.show_layers(self.legend.layers)

    def _start_afresh(self) -> None:
        self.scatter.reset_view()
        if part := self.lessons.part:
            # A lesson's lattice may be bad on purpose, and must not spoil the user's own data.
            if self.tuning.options == part.options:
                self.tuning.set_options(LatticeOptions())
            self.refined.setChecked(True)
        self.lessons.leave(self.inputs.kind.currentIndex() == MIXER)
        if part:
            self._show_step()

    def _open_lesson(self) -> None:
        if part := self.lessons.part:
            self.inputs.set_recipe(part.recipe, part.frequency)
            self.tuning.set_options(part.options)
            (self.refined if part.refined else self.paper).setChecked(True)
            self.legend.switched_off.clear()
            self.scatter.reset_view()
            self.steps.finish()
            self.fold.button.setChecked(self.lessons.lesson.controls == "lattice")
            self.inputs.medium.button.setChecked(self.lessons.lesson.controls == "medium")
        self._show_step()
