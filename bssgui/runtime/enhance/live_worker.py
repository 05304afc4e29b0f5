"""Enhancing a live input, with the other methods following on a second thread."""

import queue
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import exp
from typing import Literal

import numpy as np

from bssgui.core.enhance.pipeline import Progress
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Step
from bssgui.runtime.enhance.drawing import (
    SECOND_ORDER,
    Sounds,
    block_detail,
    second_order_tiles,
    step_tiles,
)
from bssgui.runtime.enhance.loudness import loudness, matching_gain
from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.enhance.views import LAYERS, MAIN, PINS, Detail, EnhanceRequest, Shown
from bssgui.runtime.jobs.threads import Worker
from bssgui.runtime.session.live import LiveSession
from bssgui.runtime.session.replay import REPLAY_SECONDS, Replay
from bssgui.runtime.session.ring import Ring
from bssgui.runtime.session.tiles import HISTORY_SECONDS, Strip, Tile, make_tile

_BATCH_SECONDS = 0.1
_MOST_BEHIND_SECONDS = 3.0
_LOUDNESS_SECONDS = 10.0


def _fixed_part(settings: Settings) -> tuple[object, ...]:
    """What cannot change without starting again."""
    return settings.method, settings.processing_rate, settings.low_delay


class _Run:
    """One lane's stream since its last start."""

    def __init__(self, live: LiveSession, settings: Settings, start: float) -> None:
        self.start = self.end = start
        self.steps: list[Progress] = []
        self.stage = EnhanceStage(settings, live.rate, live.microphones, observer=self.steps.append)
        self.framing = self.stage.splitter.framing
        self.sounds = Sounds(self.framing)
        self.block: list[Step] = []
        self.details: list[Detail] = []
        self.loudness = 0.0

    def accepts(self, settings: Settings, start: float) -> bool:
        own = self.stage.splitter.method.settings
        return _fixed_part(own) == _fixed_part(settings) and abs(start - self.end) < 1e-6

    def follow_loudness(self) -> None:
        for progress in self.steps:
            audio, rate = progress.output.audio[:, 0], self.framing.rate
            kept = exp(-len(audio) / rate / _LOUDNESS_SECONDS)
            self.loudness = kept * self.loudness + float(loudness(audio, rate).sum())

    def push(self, chunk: np.ndarray, seconds: float, settings: Settings) -> np.ndarray:
        self.steps.clear()
        self.stage.blocks.clear()
        self.stage.splitter.method.settings = settings
        self.end += seconds
        return self.stage.push(chunk[:, None])


class LiveEnhancement(Worker):
    """The main lane runs in `push`, on the capture thread, and does only what sound needs.

    This thread draws it and runs the other lanes, and skips both when it falls behind.
    """

    live: Literal[True] = True

    def __init__(self, live: LiveSession, request: EnhanceRequest) -> None:
        super().__init__(live.notices)
        self.revision = 0
        self.settled = True
        self.delay = 0.0
        self._matching_gain = 1.0
        self._live = live
        self._request = request
        self._main: _Run | None = None
        self._others: dict[str, _Run] = {}
        self._learner = ThreadPoolExecutor(1, "bssgui learner")
        self._backlog: queue.SimpleQueue[tuple[np.ndarray, float, _Run, list[Progress]]]
        self._backlog = queue.SimpleQueue()
        self._strips = {layer: Strip() for layer in LAYERS}
        self._shown: dict[str, tuple[Shown, ...]] = {}
        self._before_and_after: Ring | None = None
        self.start()

    def ask(self, request: EnhanceRequest) -> None:
        self._request = request
        self.nudge()

    def look_at(self, start: float, end: float) -> None:
        """All of a live history is drawn already."""

    def tiles(self, layer: str, start: float, end: float) -> list[tuple[Tile, bool]]:
        return [(tile, False) for tile in self._strips[layer].between(start, end)]

    def blocks(self, lane: str, start: float, end: float) -> list[Shown]:
        return [s for s in self._shown.get(lane, ()) if s.block.end > start and s.block.start < end]

    def replay(self) -> Replay | None:
        ring = self._before_and_after
        if ring is None or not len(audio := ring.last(ring.capacity)):
            return None
        return Replay(audio, ring.capacity // REPLAY_SECONDS)

    def restart(self) -> None:
        run, self._main = self._main, None
        if run is not None and self._live.output_recorder:
            self._live.output_recorder.write(run.stage.flush())

    def push(self, chunk: np.ndarray, start: float) -> None:
        live, settings = self._live, self._request.lanes[MAIN]
        if self.stopping.is_set():
            return
        if settings.row.min_channels > len(live.microphones.candidates):
            settings = Settings()  # Rewired to one channel: the next request is on its way.
        if self._main is None or not self._main.accepts(settings, start):
            self.restart()
            self._main = _Run(live, settings, start)
            self._main.stage.splitter.method.learner = self._learner
            self.delay = self._main.stage.delay
        run = self._main
        rate = run.framing.rate
        output = run.push(chunk, len(chunk) / live.rate, settings)
        run.end = start + len(chunk) / live.rate
        live.tell_once(*run.stage.messages())
        if live.output_recorder:
            live.output_recorder.write(output)
        if (
            self._before_and_after is None
            or self._before_and_after.capacity != REPLAY_SECONDS * rate
        ):
            self._before_and_after = Ring(REPLAY_SECONDS * rate, 2)
        for progress in run.steps:
            sounds = run.sounds.push(progress.step.paths, progress.output)
            live.offer(self, sounds | {"output": self._matching_gain * sounds["output"]}, rate)
            self._before_and_after.append(np.stack([sounds["input"], sounds["output"]], axis=1))
        self._backlog.put((chunk, start, run, run.steps.copy()))
        if run.steps:
            self.nudge()

    def work(self) -> None:
        unfed: list[tuple[np.ndarray, float]] = []
        try:
            while not self.stopping.is_set():
                request = self._request
                waiting = [self._backlog.get() for _ in range(self._backlog.qsize())]
                behind = waiting and self._live.duration - waiting[0][1] > _MOST_BEHIND_SECONDS
                for chunk, start, run, steps in waiting:
                    for progress in steps:
                        if not behind:
                            self._draw(run, progress, request)
                        self._report(MAIN, run, progress)
                    unfed.append((chunk, start))
                if behind or self._live.overloaded:
                    unfed = []
                elif unfed and unfed[-1][1] - unfed[0][1] >= _BATCH_SECONDS:
                    self._compare(request, np.concatenate([c for c, _ in unfed]), unfed[0][1])
                    unfed = []
                self.rest()
        finally:
            self.stopping.set()
            self._learner.shutdown(cancel_futures=True)

    def _draw(self, run: _Run, progress: Progress, request: EnhanceRequest) -> None:
        step, framing = progress.step, run.framing
        tiles = step_tiles(step, framing, request.layers, run.start)
        tiles["output"] = make_tile(
            progress.output.spectra, step.paths.first_frame, framing, run.start
        )
        run.block.append(step)
        if step.block_end:
            whole = run.block[0].paths.first_frame == step.block_end.first_frame
            if whole and not request.layers.isdisjoint(SECOND_ORDER):
                tiles |= second_order_tiles(run.block, framing, run.start)
            run.block = []
        for layer, tile in tiles.items():
            self._strips[layer].append(tile)

    def _report(self, lane: str, run: _Run, progress: Progress) -> None:
        if progress.step.block_end and lane == MAIN:
            run.details.append(block_detail(progress.step, run.framing))
        for block in progress.blocks:
            moved = replace(block, start=run.start + block.start, end=run.start + block.end)
            detail = run.details.pop(0) if run.details else None
            kept = [
                s for s in self._shown.get(lane, ()) if s.block.end > moved.end - HISTORY_SECONDS
            ]
            self._shown[lane] = (*kept, Shown(moved, run.stage.splitter.method.settings, detail))
            self.revision += 1

    def _compare(self, request: EnhanceRequest, chunk: np.ndarray, start: float) -> None:
        self._others = {lane: run for lane, run in self._others.items() if lane in request.lanes}
        for lane, settings in request.lanes.items():
            if lane != MAIN and settings.row.min_channels <= len(self._live.microphones.candidates):
                if lane not in self._others or not self._others[lane].accepts(settings, start):
                    self._others[lane] = _Run(self._live, settings, start)
                run = self._others[lane]
                run.push(chunk, len(chunk) / self._live.rate, settings)
                for progress in run.steps:
                    self._report(lane, run, progress)
                if lane in PINS:
                    run.follow_loudness()
        pinned = [self._others[name].loudness for name in PINS if name in self._others]
        matches = request.match_loudness_to is not None and len(pinned) == len(PINS)
        self._matching_gain = matching_gain(*pinned) if matches else 1.0
