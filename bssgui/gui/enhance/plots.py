"""The Enhance tab's rows, and filling them from the studio."""

from collections.abc import Collection

from bssgui.core.enhance.settings import Settings
from bssgui.gui.desk import Desk
from bssgui.gui.enhance.difference import DifferencePlot
from bssgui.gui.enhance.rows import (
    NO_ESTIMATE,
    Curve,
    FilterRow,
    MarkRow,
    NrrRow,
    ScoreRow,
    block_at,
    without_estimate,
)
from bssgui.gui.theme import DARK
from bssgui.gui.timeline.colours import ColourScale
from bssgui.gui.timeline.row import Row
from bssgui.gui.timeline.spectrogram import MaskPlot, Spectrogram
from bssgui.gui.timeline.waveform import Waveform
from bssgui.gui.tuning.model import Tuning
from bssgui.runtime.enhance.views import LAYERS, MAIN, PINS, Shown, summary
from bssgui.runtime.session.tiles import Tile
from bssgui.runtime.tuning.measures import Known

LAYER_HELP = {
    "waveform": "The samples of the first microphone, and of the output in front of them.",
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


class Plots:
    def __init__(self, desk: Desk, tuning: Tuning) -> None:
        self._desk, self._studio, self._tuning = desk, desk.studio, tuning
        self.drawn: frozenset[str] = frozenset()
        """The layers that have a row."""
        self._main = Curve("", "", (), ())

        self.spectrograms = {
            layer: (MaskPlot if layer == "mask" else Spectrogram)(title, LAYER_HELP[layer])
            for layer, title in LAYERS.items()
            if layer != "waveform"
        }
        self.spectrograms["noise"].why_blank = NO_ESTIMATE
        self.waveform = Waveform(LAYERS["waveform"], LAYER_HELP["waveform"])
        self._layers: dict[str, Waveform | Spectrogram]
        self._layers = {"waveform": self.waveform, **self.spectrograms}
        self.pinned = {
            pin: Spectrogram("", f"The output with the settings of {pin}.") for pin in PINS
        }
        self.difference = DifferencePlot()
        for layer, title in _FOR_AN_AUDIENCE.items():
            self.spectrograms[layer].replayed_as = title
        self.marks, self.scores, self.filters = MarkRow(), ScoreRow(), FilterRow()
        self.output_nrr = NrrRow(
            "NRR of the output", "nrr",
            "The output's SNR minus the input's, for each block with speech. Higher is better.", 10,
        )  # fmt: skip
        self.reference_nrr = NrrRow(
            "NRR of the reference path", "reference_nrr",
            "How far the talker is cancelled in the noise estimate. Higher is better.", 7,
        )  # fmt: skip

    def for_an_audience(self) -> list[Row]:
        self.drawn = frozenset(_FOR_AN_AUDIENCE)
        for layer, title in _FOR_AN_AUDIENCE.items():
            self.spectrograms[layer].title = title
        return [self.spectrograms[layer] for layer in _FOR_AN_AUDIENCE]

    def for_experts(self, layers: Collection[str], contrasts: bool, has_marks: bool) -> list[Row]:
        """Side by side, A and B take the place of the mask, the output and the last curve."""
        self.drawn = frozenset(layers) - ({"mask", "output"} if contrasts else set())
        for layer in _FOR_AN_AUDIENCE:
            self.spectrograms[layer].title = LAYERS[layer]
        rows: list[Row] = [row for layer, row in self._layers.items() if layer in self.drawn]
        rows += [*self.pinned.values(), self.difference] if contrasts else []
        rows += [*[self.marks] * has_marks, self.scores, self.filters, self.output_nrr]
        return rows if contrasts or self._desk.presenting else [*rows, self.reference_nrr]

    def load_tiles(self, start: float, end: float) -> None:
        enhancement, session = self._studio.enhancement, self._studio.session
        is_coming = session or self._studio.is_opening
        for layer in self.drawn:
            row = self._layers[layer]
            row.tiles = enhancement.tiles(layer, start, end) if enhancement else ()
            if layer == "input" and session and not row.tiles:
                row.tiles = [(tile, False) for tile in session.preview if tile.end > start]
            row.note = "Getting ready…" if is_coming else "Choose a source above"

    def load_pins(self, start: float, end: float, colours: ColourScale) -> None:
        studio, pins = self._studio, self._tuning.pins
        note = "Freeze the live history to compare" if studio.live else "Getting ready…"
        if not all(map(studio.can_run, pins.values())):
            note = "One of the pins needs two microphones"
        for pin, row in self.pinned.items():
            row.tiles = studio.enhancement.tiles(pin, start, end) if studio.enhancement else ()
            row.title, row.note = "Output", note
            row.legend = [(f"■ {pin}: {summary(pins[pin])}", DARK.of_pin(pin))]
        a, b = ([tile for tile, _ in row.tiles] for row in self.pinned.values())
        self.difference.show_pins(a, b, colours.top_db - colours.display.range_db)

    def gauge(self) -> list[Tile]:
        """What the band and the colours fit side by side, so that switching changes neither."""
        return [tile for row in self.pinned.values() for tile, _ in row.tiles]

    @property
    def estimated(self) -> bool:
        return not (self._studio.session and self._studio.session.known is Known.PARTS)

    @property
    def relearns(self) -> bool:
        return self._studio.enhancement is None or self._studio.enhancement.relearns

    def _curve(self, lane: str, settings: Settings, start: float, end: float) -> Curve:
        studio, theme = self._studio, self._desk.theme
        blocks = studio.enhancement.blocks(lane, start, end) if studio.enhancement else []
        name, colour = settings.method, getattr(theme, settings.row.colour)
        if self._tuning.pins:
            name = "now" if lane == MAIN else lane
            colour = theme.of_pin(name)
        stale = [self.relearns and each.is_stale(settings) for each in blocks]
        return Curve(name, colour, blocks, stale)

    def load_blocks(self, start: float, end: float) -> None:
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
        self.scores.show_blocks(self._main, settings.kurtosis_threshold, self.relearns)
        self.spectrograms["noise"].blanks = without_estimate(self._main.blocks)
        self.reference_nrr.blanks = self.spectrograms["noise"].blanks
        self.filters.show_blocks(self._main)
        for row in (self.output_nrr, self.reference_nrr):
            row.show_curves(list(curves.values()), self.estimated)

    def present_block(self) -> Shown | None:
        session, enhancement = self._studio.session, self._studio.enhancement
        if session is None or enhancement is None:
            return None
        now = session.cursor
        if shown := block_at(self._main.blocks, now):
            return shown
        before = [s for s in enhancement.blocks(MAIN, now - 3.5, now) if s.block.start <= now]
        return before[-1] if before else None
