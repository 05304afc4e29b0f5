"""Separating a live input for the window."""

import numpy as np

from bssgui.core.separate.options import SeparationOptions
from bssgui.core.stage import Alignment
from bssgui.runtime.inputs.microphones import Microphones
from bssgui.runtime.separate.cast import EVERYBODY
from bssgui.runtime.separate.diary import Diary
from bssgui.runtime.separate.stage import SeparateStage
from bssgui.runtime.separate.talkers import Talkers, mix
from bssgui.runtime.session.base import FADE_SECONDS, crossfade
from bssgui.runtime.session.consumers import Arrival, Processed
from bssgui.runtime.session.tiles import HISTORY_SECONDS, Strip, Tile, WaveformPainter

_SILENCE_SAMPLES = 256


class LiveTalkers(Talkers):
    """Separates and draws in `push`, on the capture thread. Overload stops the spectrograms."""

    online = True
    product = "talkers"

    def __init__(self, request: SeparationOptions, microphones: Microphones, rate: int) -> None:
        super().__init__(request, microphones)
        self.failed = False
        self.delay = 0.0
        self.n_outputs = self.n_tracks
        self.diary = Diary(rate, self.n_tracks, HISTORY_SECONDS)
        self._rate, self._microphones = rate, microphones
        self._strips = [Strip() for _ in range(self.n_tracks + 1)]
        self._stage: SeparateStage | None = None
        self._alignment = Alignment(0)
        self._n_inside = 0
        """Samples that the stage has taken and not yet given back."""
        self._silence = np.zeros((0, 0), np.float32)
        self._painter: WaveformPainter | None = None
        self._until = 0.0
        self._heard_gains = self.gains

    def tiles(self, row: int, start: float, end: float) -> list[Tile]:
        return self._strips[row].between(start, end)

    def stop(self) -> None:
        """There is no thread: it stops when it is no longer fed."""

    def replay_parts(self) -> dict[str, int | None]:
        heard = {self.names[k]: k for k, is_on in enumerate(self.audible) if is_on}
        return {EVERYBODY: None, **heard}

    def flush(self) -> np.ndarray:
        """Silence pushes the rest out. A stage that ended would forget who is on which track."""
        pieces = [np.zeros((0, self.n_tracks + 1), np.float32)]
        while self._stage and self._alignment.owed:
            pieces.append(self._separate(self._stage, self._silence, draws=True))
        self._alignment = Alignment(self._n_inside)
        return np.concatenate(pieces)[:, 1:]

    def push(self, arrival: Arrival) -> Processed:
        microphones, rate, outputs = arrival.microphones, arrival.rate, []
        if self._stage is None or microphones.channels != self._microphones.channels:
            outputs.append(self.flush())
            self._stage = self._begin(arrival)
        elif not microphones.stand_like(self._microphones):
            self.diary.place(self._until, microphones.positions)
        stage, self._microphones, sounds = self._stage, microphones, {}
        self._alignment.owed += len(arrival.samples)
        if len(rows := self._separate(stage, arrival.samples, draws=not arrival.overloaded)):
            before, self._heard_gains = self._heard_gains, self.gains
            leaving = mix(rows[: round(FADE_SECONDS * rate)], before)
            output = crossfade(leaving, mix(rows, self._heard_gains))
            sounds = {"input": rows[:, 0], "output": output}
        tracks = np.concatenate([*outputs, rows[:, 1:]])
        return Processed(tracks, sounds, rate, stage.messages(), stage.front.care.left_out)

    def _begin(self, arrival: Arrival) -> SeparateStage:
        stage = SeparateStage(self.request, self._rate, arrival.microphones, with_input=True)
        self.diary.begin(arrival.start, arrival.microphones.positions)
        self.delay, self.lag = stage.delay, stage.delay + self.diary.step_seconds
        self._alignment, self._n_inside = Alignment(0), 0
        self._silence = np.zeros((_SILENCE_SAMPLES, arrival.samples.shape[1]), np.float32)
        self._until, self._painter = arrival.start, None
        return stage

    def _separate(self, stage: SeparateStage, samples: np.ndarray, draws: bool) -> np.ndarray:
        """The first microphone and the tracks, as far as they are complete."""
        columns = stage.push(samples[:, None])
        self._n_inside += len(samples) - len(columns)
        columns = self._alignment.deliver(self._alignment.skip(columns))
        # During a take the number of tracks stays, even if other channels are chosen.
        rows, width = np.zeros((len(columns), self.n_tracks + 1), np.float32), stage.front.width
        if len(rows):
            tracks = columns[:, width : width + self.n_tracks]
            rows[:, 0], rows[:, 1 : 1 + tracks.shape[1]] = columns[:, 0], tracks
            self.occupied = (*stage.occupied, *[False] * self.n_tracks)[: self.n_tracks]
            left_out = stage.front.care.left_out  # The first would stand in another's place.
            in_use = [channel not in left_out for channel in self._microphones.channels]
            self.diary.push(columns[:, :width] * in_use, rows[:, 1:])
            self._draw(rows, draws)
        return rows

    def _draw(self, rows: np.ndarray, draws: bool) -> None:
        start, self._until = self._until, self._until + len(rows) / self._rate
        self.revision += 1
        if not draws:
            self._painter = None
            return
        self._painter = self._painter or WaveformPainter(self._rate, rows.shape[1], start)
        for strip, tile in zip(self._strips, self._painter.push(rows), strict=False):
            strip.append(tile)
