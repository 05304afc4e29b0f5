"""Plays the signal that was clicked, and keeps it up to date while the axes move."""

import numpy as np
from PySide6.QtCore import QObject, QTimer

from bssgui.gui.lattice.tiles import SignalGrid
from bssgui.runtime.lattice.sketch import RESULTS, Sketch
from bssgui.runtime.session.monitor import Monitor

_TICK_MS, _TICKS_BETWEEN_SWAPS = 33, 4
_FADE_SAMPLES = 64


class Listening(QObject):
    """A result repeats for as long as its axes are the user's to move."""

    def __init__(self, grid: SignalGrid, monitor: Monitor) -> None:
        super().__init__(grid)
        self._grid, self._monitor = grid, monitor
        self._sketch: Sketch | None = None
        self._playing: tuple[int, int] | None = None
        self._heard: object = None
        self._start = self._duration = 0.0  # seconds, within the whole signal
        self._ticks = 0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._follow)
        grid.clicked.connect(self._switch)

    def show_sketch(self, sketch: Sketch) -> None:
        self._sketch = sketch
        if self._playing and self._playing[0] not in sketch.tiles:
            self.stop()

    def stop(self) -> None:
        if self._playing:
            self._monitor.stop_clip()
        self._playing = None
        self._timer.stop()
        for tile in self._grid.tiles.values():
            tile.setChecked(False)

    def _switch(self, row: int, column: int) -> None:
        was_playing = self._playing == (row, column)
        self.stop()
        if not was_playing:
            self._playing = row, column
            self._grid.tiles[row, column].setChecked(True)
            self._timer.start()
            self._play_from(0.0)

    def _sound(self) -> object:
        """What decides the sound. The window's own source is left to run to its end."""
        assert self._sketch and self._playing
        state, mixing = self._sketch.state, self._sketch.answer.mixing
        is_result = (
            self._playing[0] == RESULTS and mixing is not None and state.choice.kind != "feed"
        )
        return state.choice, is_result and mixing.tolist()  # type: ignore[union-attr]

    def _play_from(self, seconds: float) -> None:
        assert self._sketch and self._playing
        audio, rate = self._sketch.audio(*self._playing), self._sketch.mixture.rate
        if audio is None or not rate or not len(rest := audio[round(seconds * rate) :]):
            self.stop()
            return
        rest[:_FADE_SAMPLES] *= np.arange(min(len(rest), _FADE_SAMPLES)) / _FADE_SAMPLES
        self._start, self._duration, self._ticks = seconds, len(audio) / rate, 0
        self._heard = self._sound()
        self._monitor.play_clip(rest, rate)

    def _follow(self) -> None:
        assert self._sketch and self._playing
        self._ticks += 1
        if (position := self._monitor.clip_position) is None:
            # A clip that ends at once was never played, as without an output device.
            was_heard = self._ticks > 1 or self._start > 0
            if (
                was_heard
                and self._playing[0] == RESULTS
                and self._sketch.method in ("hand", "turn")
            ):
                self._play_from(0.0)
            else:
                self.stop()
            return
        tile = self._grid.tiles[self._playing]
        tile.progress = (self._start + position) / self._duration
        tile.update()
        if self._ticks >= _TICKS_BETWEEN_SWAPS and self._sound() != self._heard:
            self._play_from(self._start + position)
