"""The Enhance tab: one talker in noise."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.core.enhance.settings import Settings
from bssgui.gui.desk import Desk
from bssgui.gui.enhance import saving
from bssgui.gui.enhance.controls import MainControls, MoreControls, PinControls
from bssgui.gui.enhance.polar import PolarPlot
from bssgui.gui.enhance.readout import Readout
from bssgui.gui.enhance.rows import Curve, FilterRow, NrrRow, ScoreRow, block_at
from bssgui.gui.tab import Command, Menus, TimelineTab
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import MaskPlot, Spectrogram
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.widgets.controls import button, check_box, label
from bssgui.gui.widgets.fold import Fold
from bssgui.runtime.command import enhance_command
from bssgui.runtime.enhance.views import (
    LAYERS,
    MAIN,
    EnhanceRequest,
    EnhanceState,
    Shown,
    comparisons,
    spatial_part,
)
from bssgui.runtime.session.base import Session
from bssgui.runtime.storage.documents import load_preset

if TYPE_CHECKING:
    from bssgui.gui.tuning.pane import Workbench

_LAYER_HELP = {
    "input": "What the first microphone hears.",
    "mask": "What is taken for speech. With tracking, this is the network's answer, and it steers "
    "the filter. With the paper's methods, it is what subtraction keeps. α and β do not change it.",
    "noise": "The reference path: the talker is cancelled, which leaves the noise.",
    "output": "The primary path after the noise estimate is subtracted.",
    "primary": "The microphones combined towards the talker, before subtraction.",
    "second-order speech": "The closed-form ICA's output with the higher kurtosis.",
    "second-order noise": "The rest of the closed-form ICA's outputs.",
}
_FOR_AN_AUDIENCE = {"input": "Before", "output": "After"}


class EnhanceTab(TimelineTab):
    State = EnhanceState
    offers_sounds = True

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.tuning = tuning = Tuning(self.history)
        self.workbench: Workbench | None = None
        self._for_experts = False
        self._loaded: object = None
        self._asked: object = None
        self._main = Curve("", "", (), ())

        self.spectrograms = {
            layer: (MaskPlot if layer == "mask" else Spectrogram)(title, _LAYER_HELP[layer])
            for layer, title in LAYERS.items()
        }
        for layer, title in _FOR_AN_AUDIENCE.items():
            self.spectrograms[layer].replayed_as = title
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
        tuning.changed.connect(self._ask)
        tuning.changed.connect(desk.woken)
        tuning.changed.connect(self._studio.pass_on_request)
        remembered = desk.preferences.get
        for name, opened in remembered("folds", dict[str, bool](), dict[str, bool]).items():
            if name in self.folds:
                self.folds[name].button.setChecked(opened)
        self.show_layers(remembered("layers", list[str](), list[str]) or EnhanceState.layers)
        self.show_workbench(remembered("workbench", False))

    def state(self, workspace: Path) -> EnhanceState:
        tuning, layers = self.tuning, tuple(sorted(self.layers))
        workbench = self.workbench_button.isChecked()
        return EnhanceState(tuning.settings, tuning.pins, {**tuning.thresholds}, layers, workbench)

    def restore(self, state: EnhanceState) -> None:
        self.tuning.thresholds = {**state.thresholds}
        self.tuning.adopt(state.settings)
        self.tuning.set_pins(state.pins)
        self.show_layers(state.layers)
        self.show_workbench(state.workbench)

    def reset(self) -> None:
        self.tuning.reset()

    def open_document(self, path: Path) -> None:
        self.tuning.adopt(load_preset(path))

    def save_output(self) -> None:
        saving.save_output(self.desk, self.tuning.settings)

    def command_line(self) -> str:
        source, session = self.desk.opened()
        return enhance_command(source, session.wiring, self.tuning.settings)

    def commands(self) -> Menus:
        desk, tuning = self.desk, self.tuning

        def export(name: str) -> None:
            saving.export_report(desk, tuning.settings, name)

        return {
            "&File": [
                Command("Save &preset…", lambda: saving.save_preset(desk, tuning.settings)),
                Command("Export blocks as &CSV…", partial(export, "blocks.csv")),
                Command("Export blocks as &JSON…", partial(export, "blocks.json")),
                Command("Export Audacity &labels…", partial(export, "speech.txt")),
            ],
            "&Tune": [
                Command("Pin as &A", partial(tuning.pin, "A"), "Shift+A"),
                Command("Pin as &B", partial(tuning.pin, "B"), "Shift+B"),
                Command("S&witch between A and B", tuning.switch, "X"),
                Command("&Tuning workbench", self.workbench_button.click, "Ctrl+T"),
                Command("E&xpert strips while presenting", self._switch_strips, "E"),
            ],
        }

    def steer(self, is_shown: bool) -> None:
        if not self._studio.can_run(self.tuning.settings):
            self.tuning.choose_method(Settings.method)
            message = f"That method needs two microphones, so {Settings.method} is used."
            self._studio.notices.tell(message)

    def shut_down(self) -> None:
        put = self.desk.preferences.put
        put("folds", {name: fold.button.isChecked() for name, fold in self.folds.items()})
        put("layers", sorted(self.layers))
        put("workbench", self.workbench_button.isChecked())
        if self.workbench:
            self.workbench.map_page.tradeoff.stop()

    def _build_panel(self) -> None:
        tuning = self.tuning
        self.readout, self.polar = Readout(self.desk.theme), PolarPlot(self.desk.theme)
        self.controls, self.pins = MainControls(tuning), PinControls(tuning)
        self.more = MoreControls(tuning)
        self._no_geometry = (
            label("Needs to know where the microphones stand.", muted=True, wrap=True),
            button(
                "Describe the array…", "Choose a preset or draw it.", self.desk.array_wanted.emit
            ),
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
            lambda: self.show_workbench(self.workbench_button.isChecked()), checkable=True,
        )  # fmt: skip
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
        self.add_panel(self.readout, self.controls, self.workbench_button, *self.folds.values())

    @property
    def layers(self) -> frozenset[str]:
        return frozenset(layer for layer, box in self.layer_boxes.items() if box.isChecked())

    def show_layers(self, layers: Collection[str]) -> None:
        for layer, box in self.layer_boxes.items():
            box.setChecked(layer in layers)
        self._arrange()

    def show_workbench(self, shown: bool) -> None:
        if shown and self.workbench is None:
            from bssgui.gui.tuning.pane import Workbench

            self.workbench = Workbench(self._studio, self.tuning, self.desk.theme)
            self._columns.insertWidget(1, self.workbench)
        self.workbench_button.setChecked(shown)
        if self.workbench:
            self.workbench.setVisible(shown and not self.desk.presenting)

    def present(self, presenting: bool) -> None:
        super().present(presenting)
        for widget in (self.workbench_button, *(self.folds[n] for n in ("pins", "plots", "more"))):
            widget.setVisible(not presenting)
        self.show_workbench(self.workbench_button.isChecked())
        self._arrange()

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self._loaded = None
        for part in (self.readout, self.polar, self.workbench):
            if part is not None:
                part.apply_theme(theme)

    def _switch_strips(self) -> None:
        self._for_experts = self.desk.presenting and not self._for_experts
        self._arrange()

    @property
    def _drawn(self) -> frozenset[str]:
        return frozenset(
            name for name, row in self.spectrograms.items() if row in self.timeline.rows
        )

    def _arrange(self) -> None:
        rows: list[Row] = [row for layer, row in self.spectrograms.items() if layer in self.layers]
        rows += [self.scores, self.filters, self.output_nrr]
        is_plain = self.desk.presenting and not self._for_experts
        if is_plain:
            rows = [self.spectrograms[layer] for layer in _FOR_AN_AUDIENCE]
        for layer, title in _FOR_AN_AUDIENCE.items():
            self.spectrograms[layer].title = title if is_plain else LAYERS[layer]
        self.controls.simplify(self.desk.presenting, is_plain)
        self.folds["direction"].setVisible(not is_plain)
        self.timeline.set_rows(rows if self.desk.presenting else [*rows, self.reference_nrr])
        self._ask()

    def _ask(self) -> None:
        settings, pins = self.tuning.settings, self.tuning.pins
        others = pins or (comparisons(settings) if self.compares.isChecked() else {})
        matched = "A" if len(pins) > 1 and settings == pins["B"] else None
        request = self._studio.request = EnhanceRequest(
            {MAIN: settings, **others}, self._drawn, matched
        )
        # α and β change nothing on screen until their result is there.
        learnt = {lane: spatial_part(own) for lane, own in request.lanes.items()}
        self._asked = learnt, request.layers, [pin == settings for pin in pins.values()]

    def _explain(self, row: Row, time: float) -> None:
        if row is self.scores and not self.desk.presenting:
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
        elif not self._relearns:
            self._load_tiles(*stretch)
        self._show_present(session)
        self.timeline.refresh(session, content)

    def _load_tiles(self, start: float, end: float) -> None:
        enhancement, session = self._studio.enhancement, self._studio.session
        for layer in self._drawn:
            row = self.spectrograms[layer]
            row.tiles = enhancement.tiles(layer, start, end) if enhancement else ()
            if layer == "input" and session and not row.tiles:
                row.tiles = [(tile, False) for tile in session.preview if tile.end > start]
            is_coming = session or self._studio.is_opening
            row.note = "Getting ready…" if is_coming else "Choose a source above"

    @property
    def _estimated(self) -> bool:
        return not (self._studio.session and self._studio.session.has_references)

    @property
    def _relearns(self) -> bool:
        return self._studio.enhancement is None or self._studio.enhancement.relearns

    def _curve(self, lane: str, settings: Settings, start: float, end: float) -> Curve:
        studio, theme = self._studio, self.desk.theme
        blocks = studio.enhancement.blocks(lane, start, end) if studio.enhancement else []
        name, colour = settings.method, getattr(theme, settings.row.colour)
        if self.tuning.pins:
            name = "now" if lane == MAIN else lane
            colour = {"now": theme.blue, "A": theme.orange, "B": theme.purple}[name]
        stale = [self._relearns and each.is_stale(settings) for each in blocks]
        return Curve(name, colour, blocks, stale)

    def _load_blocks(self, start: float, end: float) -> None:
        studio, settings = self._studio, self.tuning.settings
        curves = {
            lane: self._curve(lane, own, start, end)
            for lane, own in studio.request.lanes.items()
            if lane == MAIN or studio.can_run(own)
        }
        self._main = curves[MAIN]
        if settings in self.tuning.pins.values():
            in_use = next(name for name, pin in self.tuning.pins.items() if pin == settings)
            pinned = curves.pop(in_use, self._main)
            curves[MAIN] = self._main._replace(name=f"{in_use} (heard)", colour=pinned.colour)
        # A live history shows what was decided at the time.
        self.scores.show_blocks(self._main, settings.kurtosis_threshold, self._relearns)
        self.filters.show_blocks(self._main)
        for row in (self.output_nrr, self.reference_nrr):
            row.show_curves(list(curves.values()), self._estimated)

    def _present_block(self, session: Session | None) -> Shown | None:
        enhancement = self._studio.enhancement
        if session is None or enhancement is None:
            return None
        now = session.cursor
        if shown := block_at(self._main.blocks, now):
            return shown
        before = [s for s in enhancement.blocks(MAIN, now - 3.5, now) if s.block.start <= now]
        return before[-1] if before else None

    def _show_present(self, session: Session | None) -> None:
        settings, shown = self.tuning.settings, self._present_block(session)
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
