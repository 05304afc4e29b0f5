"""The input and pins A and B as spectrograms on one grid, so that they can be subtracted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bssgui.audio.resampling import resample
from bssgui.runtime.enhance.rendering import Rendering
from bssgui.runtime.enhance.views import PINS
from bssgui.runtime.session.tiles import Tile, WaveformPainter

CONTRASTED = (*PINS, "input")
_RATE, _HOP = 16000, 256
_COLUMNS, _MARGIN = 188, 6
_SECONDS = _COLUMNS * _HOP / _RATE
REACH_SECONDS = _SECONDS + 0.2
"""How far around the view the pins' sound is needed."""


class Contrast:
    """Drawn from the outputs' waveforms, since each method has frames of its own."""

    def __init__(self) -> None:
        self._pieces: dict[int, tuple[list[object], list[Tile]]] = {}

    def tiles(self, layer: str, start: float, end: float) -> list[Tile]:
        pieces = self._pieces.copy()
        return [pieces[n][1][CONTRASTED.index(layer)] for n in _numbers(start, end) if n in pieces]

    def clear(self) -> None:
        self._pieces = {}

    def update(
        self,
        renderings: Callable[[str, float, float], Sequence[Rendering] | None],
        start: float,
        end: float,
    ) -> bool:
        """Draw what has changed. `renderings` gives a pin's, or None until all are there."""
        numbers, is_changed = _numbers(start, end), False
        self._pieces = {n: piece for n, piece in self._pieces.items() if n in numbers}
        for number in numbers:
            first = (number * _COLUMNS - _MARGIN) * _HOP / _RATE
            last = first + (_COLUMNS + 2 * _MARGIN) * _HOP / _RATE
            found = [renderings(pin, first, last) for pin in PINS]
            made_of: list[object] = [
                (each.first_sample, each.settings, each.is_draft)
                for own in found
                for each in own or ()
            ]
            if all(found) and made_of != self._pieces.get(number, [None])[0]:
                pins = [own for own in found if own]
                sounds = [_sound(own, "output", first, last) for own in pins]
                sounds.append(_sound(max(pins, key=lambda own: own[0].rate), "input", first, last))
                tiles = WaveformPainter(_RATE, len(sounds), first).push(np.column_stack(sounds))
                self._pieces[number] = made_of, list(map(_without_margins, tiles))
                is_changed = True
        return is_changed


def _numbers(start: float, end: float) -> range:
    return range(int(max(start, 0) / _SECONDS), int(end / _SECONDS) + 1)


def _sound(renderings: Sequence[Rendering], name: str, first: float, last: float) -> np.ndarray:
    rate = renderings[0].rate
    begin, audio = round(first * rate), np.zeros(round((last - first) * rate) + _HOP, np.float32)
    for each in renderings:
        at = each.first_sample - begin
        piece = each.sounds[name][max(-at, 0) : max(len(audio) - at, 0)]
        audio[max(at, 0) :][: len(piece)] = piece
    return resample(audio, rate, _RATE)[: (_COLUMNS + 2 * _MARGIN) * _HOP]


def _without_margins(tile: Tile) -> Tile:
    start = tile.start + _MARGIN * _HOP / _RATE
    return replace(tile, start=start, end=start + _SECONDS, pixels=tile.pixels[_MARGIN:-_MARGIN])
