"""The Enhance tab: one talker in noise."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.audio.labels import LABEL_SUFFIXES
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.gui.desk import Desk
from bssgui.gui.enhance import saving
from bssgui.gui.enhance.controls import MainControls, MoreControls, PinControls
from bssgui.gui.enhance.display import DisplayControls
from bssgui.gui.enhance.plots import LAYER_HELP, Plots
from bssgui.gui.enhance.polar import PolarPlot
from bssgui.gui.enhance.readout import Readout
from bssgui.gui.tab import Command, Menus, TimelineTab
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.row import Row
from bssgui.gui.tuning.marks import Marks
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.tuning.open_set import OpenSet
from bssgui.gui.widgets.controls import button, check_box, label
from bssgui.gui.widgets.fold import Fold
from bssgui.runtime.command import enhance_command
from bssgui.runtime.enhance.views import (
    LAYERS,
    MAIN,
    PINS,
    EnhanceRequest,
    EnhanceState,
    comparisons,
    spatial_part,
    summary,
)
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.session.base import Session
from bssgui.runtime.sets.pairing import Folders
from bssgui.runtime.storage.documents import load_preset

if TYPE_CHECKING:
    from bssgui.gui.tuning.pane import Workbench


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
        self._arranged: object = None
        self.plots = plots = Plots(desk, tuning)
        self.marks = marks = Marks(desk, self.history)
        self.set = OpenSet(desk, tuning, marks)
        self.timeline.offers_marks = True
        self.timeline.mark_begun.connect(marks.begin_drag)
        self.timeline.mark_dragged.connect(marks.drag_to)
        plots.marks.removal_wanted.connect(marks.remove_at)
        marks.changed.connect(desk.woken)
        plots.scores.threshold_dragged.connect(partial(tuning.slide, "kurtosis_threshold"))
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
        tuning, marks, folders = self.tuning, self.marks, self.set.folders
        others = {
            key: spans
            for key, spans in marks.value.items()
            if isinstance(key, Path) and key != marks.key and self.set.holds(key)
        }
        marks.saved |= {key: marks.value[key] for key in (*others, marks.key) if key in marks.value}
        return EnhanceState(
            tuning.settings, tuning.pins, {**tuning.thresholds}, tuple(sorted(self.layers)),
            self.workbench_button.isChecked(), self.pins.side_by_side.isChecked(),
            self.timeline.colours.display, marks.own, folders, tuple(others.items()),
        )  # fmt: skip

    def restore(self, state: EnhanceState) -> None:
        self.tuning.thresholds = {**state.thresholds}
        self.tuning.adopt(state.settings)
        self.tuning.set_pins(state.pins)
        self.pins.side_by_side.setChecked(state.side_by_side)
        self.timeline.set_display(state.display)
        self.marks.restore(state.marks, state.set_marks)
        self.set.open(state.set, shows=False) if state.set else self.set.close()
        self.show_layers(state.layers)
        self.show_workbench(state.workbench)

    def reset(self) -> None:
        self.tuning.reset()

    def open_document(self, path: Path) -> None:
        if path.suffix.lower() in LABEL_SUFFIXES:
            self.marks.read(path)
        else:
            self.tuning.adopt(load_preset(path))

    def open_folder(self, folder: Path, wiring: Wiring) -> None:
        self.set.open(Folders.around(folder), wiring)
        workbench = self._opened_workbench()
        workbench.setCurrentWidget(workbench.set_page)

    def caption(self) -> str:
        chosen = self._studio.request.users
        named = (f"{name}: " * (name in PINS) + summary(each) for name, each in chosen.items())
        return "\n".join([super().caption(), *named])

    def may_close(self) -> bool:
        question = "Your marks are not saved: File → Save workspace keeps them. Discard them?"
        return not self.marks.is_unsaved or self.desk.ask.agrees(question)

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
                Command("Export the workbench's plo&t…", self._export_workbench),
                None,
                Command("&Import labels as marks…", self.marks.choose_file),
                Command("Export the mar&ks…", self.marks.export),
                Command("Save a &report on the set…", self.set.save_report),
            ],
            "&Tune": [
                Command("Pin as &A", partial(tuning.pin, "A"), "Shift+A"),
                Command("Pin as &B", partial(tuning.pin, "B"), "Shift+B"),
                Command("S&witch between A and B", tuning.switch, "X"),
                Command("&Tuning workbench", self.workbench_button.click, "Ctrl+T"),
                Command("E&xpert strips while presenting", self._switch_strips, "E"),
            ],
        }

    def _export_workbench(self) -> None:
        if not (self.workbench and self.workbench.isVisible()):
            raise InputError("Open the tuning workbench first.")
        self.workbench.page.export()

    def steer(self, is_shown: bool) -> None:
        self.set.steer()
        if not self._studio.can_run(self.tuning.settings):
            self.tuning.choose_method(Settings.method)
            message = f"That method needs two microphones, so {Settings.method} is used."
            self._studio.notices.tell(message)

    def shut_down(self) -> None:
        put = self.desk.preferences.put
        put("folds", {name: fold.button.isChecked() for name, fold in self.folds.items()})
        put("layers", sorted(self.layers))
        put("workbench", self.workbench_button.isChecked())
        self.set.close()
        if self.workbench:
            self.workbench.map_page.tradeoff.stop()

    def _build_panel(self) -> None:
        tuning = self.tuning
        self.readout, self.polar = Readout(self.desk.theme), PolarPlot(self.desk.theme)
        self.controls, self.pins = MainControls(tuning), PinControls(tuning, self._compare)
        self.more, self.display = MoreControls(tuning), DisplayControls(self.timeline)
        self._no_geometry = (
            label("Needs to know where the microphones stand.", muted=True, wrap=True),
            button(
                "Describe the array…", "Choose a preset or draw it.", self.desk.array_wanted.emit
            ),
        )
        self.layer_boxes = {
            layer: check_box(title, LAYER_HELP[layer], lambda _: self._arrange())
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
                "Plots", "Choose what is drawn, and how.", *self.layer_boxes.values(),
                self.compares, self.display,
            ),
            "more": Fold("More settings", "Delay, rate and learning.", self.more),
        }  # fmt: skip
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
            from bssgui.gui.tuning.page import Bench
            from bssgui.gui.tuning.pane import Workbench

            self.workbench = Workbench(Bench(self.desk, self.tuning, self.marks, self.set))
            self._columns.insertWidget(1, self.workbench)
        self.workbench_button.setChecked(shown)
        if self.workbench:
            self.workbench.setVisible(shown and not self.desk.presenting)

    def _opened_workbench(self) -> "Workbench":
        self.show_workbench(True)
        assert self.workbench is not None
        return self.workbench

    def _compare(self, side_by_side: bool) -> None:
        if side_by_side:
            workbench = self._opened_workbench()
            workbench.setCurrentWidget(workbench.map_page)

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
    def _extras(self) -> tuple[bool, bool]:
        """Whether A and B are drawn side by side, and whether the marks are."""
        contrasts = self.pins.side_by_side.isChecked() and len(self.tuning.pins) == len(PINS)
        return contrasts, self.marks.is_marking or self.marks.spans is not None

    def _arrange(self) -> None:
        plots, is_plain = self.plots, self.desk.presenting and not self._for_experts
        self._arranged = extras = self._extras
        rows = plots.for_an_audience() if is_plain else plots.for_experts(self.layers, *extras)
        self.controls.simplify(self.desk.presenting, is_plain)
        self.folds["direction"].setVisible(not is_plain)
        self.timeline.set_rows(rows)
        self._ask()

    @property
    def _contrasts(self) -> bool:
        return self.plots.difference in self.timeline.rows

    def _ask(self) -> None:
        settings, pins = self.tuning.settings, self.tuning.pins
        others = pins or (comparisons(settings) if self.compares.isChecked() else {})
        matched = "A" if len(pins) > 1 and settings == pins["B"] else None
        request = self._studio.request = EnhanceRequest(
            {MAIN: settings, **others}, self.plots.drawn, matched, self._contrasts
        )
        # α and β change nothing on screen until their result is there.
        learnt = {lane: spatial_part(own) for lane, own in request.lanes.items()}
        self._asked = learnt, request.layers, [(pin, pin == settings) for pin in pins.values()]

    def _explain(self, row: Row, time: float) -> None:
        if row is self.plots.scores and not self.desk.presenting:
            self._opened_workbench().explain(time)

    def refresh(self) -> None:
        studio, view = self._studio, self._view
        session, enhancement = studio.session, studio.enhancement
        plots, colours = self.plots, self.timeline.colours
        if self._extras != self._arranged:
            self._arrange()
        self.timeline.is_marking, plots.marks.spans = self.marks.is_marking, self.marks.spans or ()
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
            plots.marks.spans,
            self._contrasts and (colours.top_db, colours.display.range_db),
        )
        if content != self._loaded:
            self._loaded = content
            plots.load_blocks(*stretch)
            plots.load_tiles(*stretch)
            if self._contrasts:
                plots.load_pins(*stretch, colours)
        elif not plots.relearns:
            plots.load_tiles(*stretch)
        self._show_present(session)
        self.timeline.refresh(session, content, plots.gauge() if self._contrasts else ())
        if self.display.isVisible():
            self.display.refresh()

    def _show_present(self, session: Session | None) -> None:
        settings, shown = self.tuning.settings, self.plots.present_block()
        threshold = settings.kurtosis_threshold
        self.readout.show_block(
            shown.block if shown else None,
            shown is not None and shown.voiced_at(threshold),
            self.plots.estimated,
            stale=shown is not None and shown.is_stale(settings),
        )
        if threshold is None and shown:
            threshold = shown.block.threshold
            self.controls.show_automatic_threshold(threshold)
        self.plots.scores.show_threshold(threshold)
        positions = session.microphones.positions if session else None
        lacks_geometry = session is not None and positions is None
        self.polar.setHidden(lacks_geometry)
        for widget in self._no_geometry:
            widget.setVisible(lacks_geometry)
        if self.polar.isVisible():
            self.polar.show_block(shown, positions)
        if self.workbench and self.workbench.isVisible():
            self.workbench.refresh(shown)
