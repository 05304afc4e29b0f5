"""Where the outputs of A and B differ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg

from bssgui.gui.theme import DARK
from bssgui.gui.timeline.colours import colour_table
from bssgui.gui.timeline.spectrogram import OwnScale
from bssgui.runtime.session.tiles import DB_PER_STEP, LOWEST_DB, Tile

_FULL_DB = 18
_SAME = 128


class DifferencePlot(OwnScale):
    def __init__(self) -> None:
        super().__init__(
            "Difference",
            "Where one pin's output is louder than the other's, in its colour. Black is alike. "
            "Only what is loud enough to show above counts.",
        )
        a, b = DARK.lime, DARK.violet  # Its ground is black in either theme.
        self.legend = (f"■ A louder by {_FULL_DB} dB", a), (f"■ B louder by {_FULL_DB} dB", b)
        shares = (np.arange(256) - _SAME) * DB_PER_STEP / (2 * _FULL_DB) + 0.5
        self.shades = colour_table(pg.ColorMap(None, (a, "#000004", b)), shares.clip(0, 1))
        self._made: dict[tuple[Tile, Tile, int], Tile] = {}

    def show_pins(self, a: Sequence[Tile], b: Sequence[Tile], lowest_db: float) -> None:
        """The tiles must lie on one grid."""
        floor = int(np.clip((lowest_db - LOWEST_DB) / DB_PER_STEP, 0, 255))
        keys = [
            (*pair, floor) for pair in zip(a, b, strict=False) if pair[0].start == pair[1].start
        ]
        self._made = {key: self._made.get(key) or _difference(*key) for key in keys}
        self.tiles = [(tile, False) for tile in self._made.values()]

    def _reading(self, pixel: int) -> str:
        return f"B minus A: {(pixel - _SAME) * DB_PER_STEP:+.0f} dB"


def _difference(a: Tile, b: Tile, floor: int) -> Tile:
    steps = np.maximum(b.pixels, floor).astype(np.int16) - np.maximum(a.pixels, floor)
    return replace(a, pixels=(steps + _SAME).clip(0, 255).astype(np.uint8))
