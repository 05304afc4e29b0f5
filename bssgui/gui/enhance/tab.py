"""The Enhance tab: one talker in noise."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from bssgui.core.enhance.settings import Settings
from bssgui.gui.enhance.controls import MainControls, MoreControls, PinControls
from bssgui.gui.enhance.polar import PolarPlot
from bssgui.gui.enhance.readout import Readout
from bssgui.gui.enhance.rows import Curve, FilterRow, NrrRow, ScoreRow, block_at
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import Spectrogram
from bssgui.gui.timeline.view import TimeView
from bssgui.gui.timeline.widget import Timeline
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.widgets.controls import button, check_box, label
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.side_panel import SidePanel
from bssgui.runtime.enhance.views import (
    LAYERS,
    MAIN,
    EnhanceRequest,
    Shown,
    comparisons,
    spatial_part,
)
from bssgui.runtime.session.base import Session
from bssgui.runtime.studio import Studio

if TYPE_CHECKING:
    from bssgui.gui.tuning.pane import Workbench

_LAYER_HELP = {
    "input": "What the first microphone hears.",
    "noise": "The reference path: the talker is cancelled, which leaves the noise.",
    "output": "The primary path after the noise estimate is subtracted.",
    "primary": "The microphones combined towards the talker, before subtraction.",
    "second-order speech": "The closed-form ICA's output with the higher kurtosis.",
    "second-order noise": "The rest of the closed-form ICA's outputs.",
}


class EnhanceTab(QWidget):
    array_wanted = Signal()

    def __init__(self, studio: Studio, tuning: Tuning, view: TimeView, theme: Theme) -> None:
        super().__init__()
        self._studio, self._tuning, self._view, self._theme = studio, tuning, view, theme
        self.workbench: Workbench | None = None
        self._presenting = False
        self._loaded: object = None
        self._asked: object = None
        self._main = Curve("", "", (), ())

        self.timeline = Timeline(view, theme)
        self.spectrograms = {
            layer: Spectrogram(title, _LAYER_HELP[layer]) for layer, title in LAYERS.items()
        }
        self.scores, self.filters = ScoreRow(), FilterRow()
        self.output_nrr = NrrRow(
            "NRR of the output", "nrr",
            "The output's SNR minus the input's, for each block with speech. Higher is better.", 10,
        )  # fmt: skip
        self.reference_nrr = NrrRow(
            "NRR of the reference path", "reference_nrr",
            "How far the talker is cancelled in the noise estimate. Higher is better.", 7,
        )  # fmt: skip
        self.scores.threshold_dragged.connect(partial(tuning.slide, "kurtosis_threshold"))
        self.timeline.clicked.connect(self._explain)
        self._build_panel()

        self._columns = QHBoxLayout(self)
        self._columns.setContentsMargins(0, 0, 0, 0)
        self._columns.setSpacing(0)
        self._columns.addWidget(self.timeline, 1)
        self._columns.addWidget(self.panel)
        tuning.changed.connect(self._ask)
        self.show_layers(EnhanceRequest.layers)

    def _build_panel(self) -> None:
        tuning = self._tuning
        self.readout, self.polar = Readout(self._theme), PolarPlot(self._theme)
        self.controls, self.pins = MainControls(tuning), PinControls(tuning)
        self.more = MoreControls(tuning)
        self._no_geometry = (
            label("Needs to know where the microphones stand.", muted=True, wrap=True),
            button("Describe the array…", "Choose a preset or draw it.", self.array_wanted.emit),
        )
        self.layer_boxes = {
            layer: check_box(title, _LAYER_HELP[layer], lambda _: self._arrange())
            for layer, title in LAYERS.items()
        }
        self.compares = check_box(
            "Other methods' NRR", "Run the other methods too, and draw their curves.",
            lambda _: self._ask(),
        )  # fmt: skip
        self.compares.setChecked(True)
        self.workbench_button = button(
            "Tuning workbench", "Show what α, β and K_th gain and cost, and suggest values.",
            lambda: self.show_workbench(self.workbench_button.isChecked()),
        )  # fmt: skip
        self.workbench_button.setCheckable(True)
        self.folds = {
            "direction": Fold(
                "Direction", "Where the talker is.", self.polar, *self._no_geometry, opened=True
            ),
            "pins": Fold("Compare A and B", "Keep two settings and switch.", self.pins),
            "plots": Fold(
                "Plots", "Choose what is drawn.", *self.layer_boxes.values(), self.compares
            ),
            "more": Fold("More settings", "Delay, rate and learning.", self.more),
        }
        self.panel = SidePanel(
            self.readout, self.controls, self.workbench_button, *self.folds.values()
        )

    @property
    def layers(self) -> frozenset[str]:
        return frozenset(layer for layer, box in self.layer_boxes.items() if box.isChecked())

    def show_layers(self, layers: frozenset[str]) -> None:
        for layer, box in self.layer_boxes.items():
            box.setChecked(layer in layers)
        self._arrange()

    def show_workbench(self, shown: bool) -> None:
        if shown and self.workbench is None:
            from bssgui.gui.tuning.pane import Workbench

            self.workbench = Workbench(self._studio, self._tuning, self._theme)
            self._columns.insertWidget(1, self.workbench)
        self.workbench_button.setChecked(shown)
        if self.workbench:
            self.workbench.setVisible(shown and not self._presenting)

    def present(self, presenting: bool) -> None:
        """Leave only what an audience needs."""
        self._presenting = presenting
        for widget in (self.workbench_button, *(self.folds[n] for n in ("pins", "plots", "more"))):
            widget.setVisible(not presenting)
        self.controls.show_sliders(not presenting)
        self.show_workbench(self.workbench_button.isChecked())
        self._arrange()

    def apply_theme(self, theme: Theme) -> None:
        self._theme, self._loaded = theme, None
        self.panel.fit_font()
        for part in (self.timeline, self.readout, self.polar, self.workbench):
            if part is not None:
                part.apply_theme(theme)

    def _arrange(self) -> None:
        rows: list[Row] = [row for layer, row in self.spectrograms.items() if layer in self.layers]
        rows += [self.scores, self.filters, self.output_nrr]
        self.timeline.set_rows(rows if self._presenting else [*rows, self.reference_nrr])
        self._ask()

    def _ask(self) -> None:
        settings, pins = self._tuning.settings, self._tuning.pins
        others = pins or (comparisons(settings) if self.compares.isChecked() else {})
        matched = "A" if len(pins) > 1 and settings == pins["B"] else None
        request = self._studio.request = EnhanceRequest(
            {MAIN: settings, **others}, self.layers, matched
        )
        # α and β change nothing on screen until their result is there.
        learnt = {lane: spatial_part(own) for lane, own in request.lanes.items()}
        self._asked = learnt, request.layers, [pin == settings for pin in pins.values()]

    def _explain(self, row: Row, time: float) -> None:
        if row is self.scores and not self._presenting:
            self.show_workbench(True)
            assert self.workbench is not None
            self.workbench.explain(time)

    def refresh(self) -> None:
        studio, view = self._studio, self._view
        session, enhancement = studio.session, studio.enhancement
        if enhancement:
            enhancement.look_at(view.start, view.end)
        stretch = int(view.start), int(view.end) + 1
        content = (
            session,
            enhancement,
            enhancement and enhancement.revision,
            self._asked,
            studio.is_opening,
            stretch,
        )
        if content != self._loaded:
            self._loaded = content
            self._load_blocks(*stretch)
            self._load_tiles(*stretch)
        elif studio.live:
            self._load_tiles(*stretch)
        self._show_present(session)
        self.timeline.refresh(session, content)

    def _load_tiles(self, start: float, end: float) -> None:
        enhancement, playback = self._studio.enhancement, self._studio.playback
        for layer in self.layers:
            row = self.spectrograms[layer]
            row.tiles = enhancement.tiles(layer, start, end) if enhancement else ()
            if layer == "input" and playback and not row.tiles:
                row.tiles = [(tile, False) for tile in playback.preview if tile.end > start]
            is_coming = self._studio.session or self._studio.is_opening
            row.note = "Getting ready…" if is_coming else "Choose a source above"

    @property
    def _estimated(self) -> bool:
        playback = self._studio.playback
        return playback is None or playback.recording.n_streams == 1

    def _curve(self, lane: str, settings: Settings, start: float, end: float) -> Curve:
        studio, theme = self._studio, self._theme
        blocks = studio.enhancement.blocks(lane, start, end) if studio.enhancement else []
        name, colour = settings.method, getattr(theme, settings.row.colour)
        if self._tuning.pins:
            name = "now" if lane == MAIN else lane
            colour = {"now": theme.blue, "A": theme.orange, "B": theme.purple}[name]
        stale = [studio.live is None and each.is_stale(settings) for each in blocks]
        return Curve(name, colour, blocks, stale)

    def _load_blocks(self, start: float, end: float) -> None:
        studio, settings = self._studio, self._tuning.settings
        curves = {
            lane: self._curve(lane, own, start, end)
            for lane, own in studio.request.lanes.items()
            if lane == MAIN or studio.can_run(own)
        }
        self._main = curves[MAIN]
        if settings in self._tuning.pins.values():
            in_use = next(name for name, pin in self._tuning.pins.items() if pin == settings)
            pinned = curves.pop(in_use, self._main)
            curves[MAIN] = self._main._replace(name=f"{in_use} (heard)", colour=pinned.colour)
        # A live history shows what was decided at the time.
        self.scores.show_blocks(self._main, settings.kurtosis_threshold, studio.live is None)
        self.filters.show_blocks(self._main)
        for row in (self.output_nrr, self.reference_nrr):
            row.show_curves(list(curves.values()), self._estimated)

    def _present_block(self, session: Session | None) -> Shown | None:
        enhancement = self._studio.enhancement
        if session is None or enhancement is None:
            return None
        now = session.position
        if not session.live and (shown := block_at(self._main.blocks, now)):
            return shown
        before = [s for s in enhancement.blocks(MAIN, now - 3.5, now) if s.block.start <= now]
        return before[-1] if before else None

    def _show_present(self, session: Session | None) -> None:
        settings, shown = self._tuning.settings, self._present_block(session)
        threshold = settings.kurtosis_threshold
        self.readout.show_block(
            shown.block if shown else None,
            shown is not None and shown.voiced_at(threshold),
            self._estimated,
            stale=shown is not None and shown.is_stale(settings),
        )
        if threshold is None and shown:
            threshold = shown.block.threshold
            self.controls.show_automatic_threshold(threshold)
        self.scores.show_threshold(threshold)
        positions = session.microphones.positions if session else None
        lacks_geometry = session is not None and positions is None
        self.polar.setHidden(lacks_geometry)
        for widget in self._no_geometry:
            widget.setVisible(lacks_geometry)
        if self.polar.isVisible():
            self.polar.show_block(shown, positions)
        if self.workbench and self.workbench.isVisible():
            self.workbench.refresh(shown)
