"""Enhancing a live input, with the other methods following on a second thread."""

import queue
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import exp

import numpy as np

from bssgui.core.enhance.pipeline import Progress
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Step
from bssgui.runtime.enhance.drawing import LayerPainter, Sounds, block_detail
from bssgui.runtime.enhance.loudness import loudness, matching_gain
from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.enhance.views import (
    LAYERS,
    MAIN,
    PINS,
    Detail,
    Enhancement,
    EnhanceRequest,
    Shown,
)
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.consumers import Arrival, Processed
from bssgui.runtime.session.tiles import HISTORY_SECONDS, Strip, Tile

_BATCH_SECONDS = 0.1
_MOST_BEHIND_SECONDS = 3.0
_LOUDNESS_SECONDS = 10.0


def _fixed_part(settings: Settings) -> tuple[object, ...]:
    """What cannot change without starting again."""
    return settings.method, settings.processing_rate, settings.low_delay


def _can_run(settings: Settings, arrival: Arrival) -> bool:
    return settings.row.min_channels <= len(arrival.microphones.candidates)


class _Run:
    """One lane's stage since its last start."""

    def __init__(self, settings: Settings, first: Arrival) -> None:
        self.start = self.end = first.start
        self.steps: list[Progress] = []
        self._microphones = first.microphones
        self.stage = EnhanceStage(settings, first.rate, first.microphones, 1, self.steps.append)
        self.framing = self.stage.splitter.framing
        self.sounds = Sounds(self.framing)
        self.block: list[Step] = []
        self.details: list[Detail] = []
        self.loudness = 0.0

    def accepts(self, settings: Settings, arrival: Arrival) -> bool:
        return (
            _fixed_part(self.stage.splitter.method.settings) == _fixed_part(settings)
            and arrival.microphones.stand_like(self._microphones)
            and abs(arrival.start - self.end) < 1e-6
        )

    def follow_loudness(self) -> None:
        for progress in self.steps:
            audio, rate = progress.output.audio[:, 0], self.framing.rate
            kept = exp(-len(audio) / rate / _LOUDNESS_SECONDS)
            self.loudness = kept * self.loudness + float(loudness(audio, rate).sum())

    def push(self, settings: Settings, arrival: Arrival) -> np.ndarray:
        self.steps.clear()
        self.stage.blocks.clear()
        self.stage.splitter.method.settings = settings
        self.end = arrival.end
        return self.stage.push(arrival.samples[:, None])


class LiveEnhancement(Enhancement):
    """The main lane runs in `push`, on the capture thread, and does only what sound needs.

    This thread draws it and runs the other lanes, and skips both when it falls behind.
    """

    relearns = False
    product, n_outputs = "output", 1

    def __init__(self, notices: Notices, request: EnhanceRequest) -> None:
        super().__init__(notices, request)
        self.delay = 0.0
        self._matching_gain = 1.0
        self._main: _Run | None = None
        self._others: dict[str, _Run] = {}
        self._learner = ThreadPoolExecutor(1, "bssgui learner")
        self._backlog: queue.SimpleQueue[tuple[Arrival, _Run, list[Progress]]] = queue.SimpleQueue()
        self._strips = {layer: Strip() for layer in (*LAYERS, *PINS)}
        self._shown: dict[str, tuple[Shown, ...]] = {}
        self.start()

    def tiles(self, layer: str, start: float, end: float) -> list[tuple[Tile, bool]]:
        return [(tile, False) for tile in self._strips[layer].between(start, end)]

    def blocks(self, lane: str, start: float, end: float) -> list[Shown]:
        return [s for s in self._shown.get(lane, ()) if s.block.end > start and s.block.start < end]

    def replay_parts(self) -> dict[str, int | None]:
        return {"Before": None, "After": 0}

    def flush(self) -> np.ndarray:
        run, self._main = self._main, None
        return run.stage.flush()[:, None] if run else np.zeros((0, 1), np.float32)

    def push(self, arrival: Arrival) -> Processed:
        settings, outputs = self.request.lanes[MAIN], []
        if not _can_run(settings, arrival):
            settings = Settings()  # Rewired to one channel: the next request is on its way.
        if self._main is None or not self._main.accepts(settings, arrival):
            outputs.append(self.flush())
            self._main = _Run(settings, arrival)
            self._main.stage.splitter.method.learner = self._learner
            self.delay = self._main.stage.delay
        run, sounds = self._main, {}
        outputs.append(run.push(settings, arrival)[:, None])
        self._backlog.put((arrival, run, run.steps.copy()))
        if pieces := [run.sounds.push(each.step.paths, each.output) for each in run.steps]:
            sounds = {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}
            sounds["output"] *= self._matching_gain
            self.nudge()
        messages, left_out = run.stage.messages(), run.stage.front.care.left_out
        return Processed(np.concatenate(outputs), sounds, run.framing.rate, messages, left_out)

    def work(self) -> None:
        unfed: list[Arrival] = []
        try:
            while not self.stopping.is_set():
                request = self.request
                waiting = [self._backlog.get() for _ in range(self._backlog.qsize())]
                behind = waiting and waiting[-1][0].end - waiting[0][0].start > _MOST_BEHIND_SECONDS
                for arrival, run, steps in waiting:
                    for progress in steps:
                        if not behind:
                            self._draw(run, progress, request)
                        self._report(MAIN, run, progress)
                    if unfed and arrival.microphones is not unfed[0].microphones:
                        self._compare(request, unfed)
                        unfed = []
                    unfed = [] if behind or arrival.overloaded else [*unfed, arrival]
                if unfed and unfed[-1].start - unfed[0].start >= _BATCH_SECONDS:
                    self._compare(request, unfed)
                    unfed = []
                self.rest()
        finally:
            self._learner.shutdown(cancel_futures=True)

    def _draw(self, run: _Run, progress: Progress, request: EnhanceRequest) -> None:
        step = progress.step
        painter = LayerPainter(run.stage.splitter.method.settings, run.framing, run.start)
        run.block.append(step)
        tiles = painter.step_tiles(run.block, request.layers)
        tiles["output"] = painter.tile(progress.output.spectra, step.paths.first_frame)
        if "waveform" in request.layers:
            first = step.paths.first_frame - run.framing.lag_frames
            sounds = step.paths.microphone[:, 0], progress.output.audio[:, 0]
            tiles["waveform"] = painter.waveform(*sounds, first)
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

    def _compare(self, request: EnhanceRequest, unfed: list[Arrival]) -> None:
        arrival = unfed[0]._replace(samples=np.concatenate([each.samples for each in unfed]))
        self._others = {lane: run for lane, run in self._others.items() if lane in request.lanes}
        for lane, settings in request.lanes.items():
            if lane != MAIN and _can_run(settings, arrival):
                if lane not in self._others or not self._others[lane].accepts(settings, arrival):
                    self._others[lane] = _Run(settings, arrival)
                run = self._others[lane]
                run.push(settings, arrival)
                for progress in run.steps:
                    self._report(lane, run, progress)
                if lane in PINS:
                    run.follow_loudness()
        pinned = [self._others[name].loudness for name in PINS if name in self._others]
        matches = request.match_loudness_to is not None and len(pinned) == len(PINS)
        self._matching_gain = matching_gain(*pinned) if matches else 1.0
