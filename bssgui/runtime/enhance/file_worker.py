"""Enhancing a recording ahead of its playback, and again whenever a setting changes."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.runtime.enhance.loudness import matching_gain
from bssgui.runtime.enhance.rendering import Rendering, render
from bssgui.runtime.enhance.segment_cache import SegmentCache
from bssgui.runtime.enhance.segments import Excerpt, SegmentedRun
from bssgui.runtime.enhance.views import MAIN, Enhancement, EnhanceRequest, Shown, spatial_part
from bssgui.runtime.jobs.threads import Activity
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.tiles import Tile

_AHEAD_SECONDS = 4.0
_MOST_AT_ONCE = 12
_MOST_THREADS = 4
# In segments: a draft's run-in, and how far away the exact run must be for a draft to be worth it.
_RUN_IN, _FAR = 3, 5
_TRIM_SECONDS = 0.1
_BATCH_SECONDS = 0.06
_PAINT_SECONDS = 0.025


class _Want(NamedTuple):
    lane: str
    segment: int
    layers: frozenset[str] = frozenset()
    audible: bool = False


class FileEnhancement(Enhancement):
    """Works in short steps on whatever is most urgent, so the newest request always wins.

    In order: what is about to be heard, what is in view, the other lanes' curves, and then the
    rest of the recording. Old results stay, as stale, until new ones replace them. Far into a
    recording, what is heard and seen is first drafted from a short run-in.
    """

    relearns = True

    def __init__(self, session: FileSession, request: EnhanceRequest) -> None:
        super().__init__(session.notices, request)
        self.progress = 0.0
        """How much of the recording has been done with the current settings."""
        self.looks_ahead = True
        self._excerpt_span: tuple[float, float] | None = None
        self._excerpt: Excerpt | None = None
        self._session = session
        self._span = (0.0, 0.0)
        self._runs = SegmentCache(session)
        self._draft: tuple[Settings, SegmentedRun] | None = None
        self._lanes: dict[str, dict[int, Rendering]] = {}
        n_threads = min(os.cpu_count() or 1, _MOST_THREADS)
        self._renderers = ThreadPoolExecutor(n_threads, "bssgui renderer")
        self._served: dict[int, float] = {}
        self._unpublished_since: float | None = None
        self._done_until: tuple[Settings | None, int] = (None, 0)
        self._idle_request: EnhanceRequest | None = None
        self.start()

    def look_at(self, start: float, end: float) -> None:
        moved = (int(start), int(end)) != tuple(map(int, self._span))
        self._span = start, end
        if moved:
            self.nudge()

    def excerpt_of(self, span: tuple[float, float] | None, settings: Settings) -> Excerpt | None:
        if span != self._excerpt_span:
            self._excerpt_span = span
            self.nudge()
        excerpt = self._excerpt
        return excerpt if excerpt and excerpt[:2] == (spatial_part(settings), span) else None

    @property
    def activity(self) -> Activity | None:
        is_busy = self.looks_ahead and self.progress < 1 and not self.failed
        return Activity("Analysing", self.progress, self.stop_looking_ahead) if is_busy else None

    def stop_looking_ahead(self) -> None:
        """From now on, analyse only what is seen or heard."""
        self.looks_ahead = False

    @property
    def settled(self) -> bool:
        return self.failed or (self._idle_request is self.request and not self._nudged.is_set())

    def _renderings(self, lane: str, start: float, end: float) -> list[Rendering]:
        found = self._lanes.get(lane, {}).copy().values()
        return sorted(
            (each for each in found if each.overlaps(start, end)),
            key=lambda each: each.first_sample / each.rate,
        )

    def tiles(self, layer: str, start: float, end: float) -> list[tuple[Tile, bool]]:
        wanted = spatial_part(self.request.lanes[MAIN])
        return [
            (tile, layer != "input" and spatial_part(rendering.settings) != wanted)
            for rendering in self._renderings(MAIN, start, end + 0.2)
            for tile in rendering.tiles.get(layer, ())
        ]

    def blocks(self, lane: str, start: float, end: float) -> list[Shown]:
        return [shown for each in self._renderings(lane, start, end) for shown in each.blocks]

    def sound(self, name: str, start: float, seconds: float) -> tuple[np.ndarray, int] | None:
        """For the player. Old audio plays on until the new is there, so there is no gap."""
        pieces: list[np.ndarray] = []
        rate = at = 0
        for rendering in self._renderings(MAIN, start, start + seconds):
            if not pieces:
                rate, at = rendering.rate, round(start * rendering.rate)
            if (
                name not in rendering.sounds
                or rendering.rate != rate
                or at < rendering.first_sample
            ):
                break
            wanted = round((start + seconds) * rate) - at
            pieces.append(rendering.sounds[name][at - rendering.first_sample :][:wanted])
            at += len(pieces[-1])
        if not sum(map(len, pieces)):
            self.nudge()
            return None
        if int(start) != int(start + seconds):
            self.nudge()
        samples = np.concatenate(pieces)
        return samples * (self._matching_gain() if name == "output" else 1.0), rate

    def _matching_gain(self) -> float:
        lane = self.request.match_loudness_to
        if lane is None:
            return 1.0
        span = self._session.loop or self._span
        other, own = (
            sum(each.loudness_in(*span) for each in self._renderings(name, *span))
            for name in (lane, MAIN)
        )
        return matching_gain(other, own)

    def work(self) -> None:
        trimmed_at = 0.0
        with self._renderers:
            while not self.stopping.is_set():
                request = self.request
                if not self._step(request):
                    self._trim(request)
                    self._publish(at_once=True)
                    self._idle_request = request
                    self.rest()
                if time.monotonic() > trimmed_at + _TRIM_SECONDS:
                    self._trim(request)
                    trimmed_at = time.monotonic()

    def _step(self, request: EnhanceRequest) -> bool:
        """Do what is most urgent. False if nothing is left."""
        main = request.lanes[MAIN]
        if self._done_until[0] != self._goal(main):
            self._done_until, self.progress = (None, 0), 0.0
        wants = [want for want in self._wants(request) if not self._has(request, want)]
        if wants:
            self._idle_request = None
            run, in_view = self._runs.get(main), self._indices(main, *self._span)
            reach = _FAR + len(in_view)
            far = [
                want for want in wants if want.lane == MAIN and run.steps_to(want.segment) > reach
            ]
            undrafted = [want for want in far if not self._has(request, want, or_draft=True)]
            if undrafted:
                run, wants = self._draft_run(main, undrafted[0].segment, far), undrafted
            else:
                run = self._runs.get(request.lanes[wants[0].lane])
            seen = [want for want in wants if want.lane == MAIN and want.segment in in_view]
            self._serve(request, run, wants[0], *(seen if wants[0] in seen else wants))
            is_view_done = bool(seen) and all(self._has(request, w, bool(undrafted)) for w in seen)
            self._publish(at_once=is_view_done)
            if is_view_done:
                self.rest(_PAINT_SECONDS)  # What is out of sight must not hold up the painting.
            return True
        self._draft = None
        self._publish(at_once=False)
        return self._gather_excerpt(request) or self._look_ahead(request)

    def _draft_run(self, settings: Settings, index: int, far: list[_Want]) -> SegmentedRun:
        """One that soon reaches this segment, and passes the other wanted ones near it."""
        key, wanted = spatial_part(settings), {want.segment for want in far}
        first = min(each for each in wanted if each > index - _MOST_AT_ONCE)
        held = self._draft
        if not held or held[0] != key or held[1].steps_to(index) > _RUN_IN + _MOST_AT_ONCE:
            held = self._draft = key, self._runs.get(settings).joined_at(first - _RUN_IN)
        run = held[1]
        run.segments = {i: segment for i, segment in run.segments.items() if i in wanted}
        return run

    def _publish(self, at_once: bool) -> None:
        """In batches, because a window that redraws for every segment slows the next one down."""
        since = self._unpublished_since
        if since and (at_once or time.monotonic() > since + _BATCH_SECONDS):
            self.revision += 1
            self._unpublished_since = None

    def _indices(self, settings: Settings, start: float, end: float) -> range:
        run = self._runs.get(settings)
        return range(run.index_at(start), run.index_at(end) + 1)

    def _wants(self, request: EnhanceRequest) -> Iterator[_Want]:
        main, layers = request.lanes[MAIN], request.layers
        start, end = self._span
        position, loop = self._session.position, self._session.loop
        for index in self._indices(main, position, position + 0.5):
            yield _Want(MAIN, index, layers, audible=True)
        # Longest unserved first, so that a slider that keeps moving starves no part of the view.
        for index in sorted(self._indices(main, start, end), key=lambda i: self._served.get(i, 0)):
            yield _Want(MAIN, index, layers)
        for moment in (position, loop[0] if loop else 0.0):
            for index in self._indices(main, moment, moment + 2):
                yield _Want(MAIN, index, layers, audible=True)
        for lane, settings in request.lanes.items():
            for index in self._indices(settings, start, end + _AHEAD_SECONDS):
                yield _Want(lane, index, layers if lane == MAIN else frozenset())
        if loop and request.match_loudness_to:
            for lane in (MAIN, request.match_loudness_to):
                yield from (_Want(lane, i) for i in self._indices(request.lanes[lane], *loop))

    def _has(self, request: EnhanceRequest, want: _Want, or_draft: bool = False) -> bool:
        rendering = self._lanes.get(want.lane, {}).get(want.segment)
        return (
            rendering is not None
            and (or_draft or not rendering.is_draft)
            and rendering.settings == request.lanes[want.lane]
            and want.layers <= rendering.tiles.keys()
            and (bool(rendering.sounds) or not want.audible)
        )

    def _serve(
        self, request: EnhanceRequest, run: SegmentedRun, first: _Want, *others: _Want
    ) -> None:
        """A step towards `first`. Others of its lane that need only α and β go along with it."""
        settings, renderings = request.lanes[first.lane], self._lanes.setdefault(first.lane, {})
        exact = self._runs.get(settings)
        run.fetch(first.segment, first.layers)
        wants = [w for w in (first, *others) if (w.lane, w.layers) == (first.lane, first.layers)]
        ready = [w.segment for w in wants if run.holds(w.segment, w.layers)]
        indices = list(dict.fromkeys(ready))[:_MOST_AT_ONCE]
        heard = {want.segment for want in wants if want.audible}

        def render_one(index: int) -> Rendering:
            return render(run, run.segments[index], settings, first.layers, index in heard)

        for index, rendering in zip(indices, self._renderers.map(render_one, indices), strict=True):
            renderings[index] = replace(rendering, is_draft=run is not exact)
            self._unpublished_since = self._unpublished_since or time.monotonic()
            if first.lane == MAIN:
                self._served[index] = time.monotonic()
        if run.n_segments is not None:
            exact.n_segments = run.n_segments
            renderings.pop(run.n_segments, None)

    def _gather_excerpt(self, request: EnhanceRequest) -> bool:
        settings, span = spatial_part(request.lanes[MAIN]), self._excerpt_span
        if span is None or (self._excerpt and self._excerpt[:2] == (settings, span)):
            return False
        run = self._runs.get(settings)
        segments = [run.segments.get(index) for index in self._indices(settings, *span)]
        if None in segments:
            run.fetch(self._indices(settings, *span)[segments.index(None)], request.layers)
        else:
            self._excerpt = Excerpt(settings, span, run, [each for each in segments if each])
        return True

    def _goal(self, settings: Settings) -> Settings:
        """A long recording is not run again for α or β: they are applied as it comes into view."""
        return spatial_part(settings) if self._runs.is_long else settings

    def _look_ahead(self, request: EnhanceRequest) -> bool:
        """One step through the rest of the recording. False if there is none to take."""
        main = request.lanes[MAIN]
        run = self._runs.get(main)
        goal, index = self._goal(main), self._done_until[1]
        renderings = self._lanes.get(MAIN, {})
        while (done := renderings.get(index)) and not done.is_draft:
            if self._goal(done.settings) != goal:
                break
            index += 1
        self._done_until = goal, index
        finished = run.n_segments is not None and index >= run.n_segments
        seconds = run.first_sample(index) / run.framing.rate
        self.progress = 1.0 if finished else min(seconds / max(self._session.duration, 1), 0.999)
        if finished or not self.looks_ahead:
            return False
        self._serve(request, run, _Want(MAIN, index))
        return True

    def _trim(self, request: EnhanceRequest) -> None:
        """Keep memory bounded by dropping what lies furthest from the view."""
        self._runs.trim(request.lanes[MAIN], request.lanes.values(), self._span, self._excerpt_span)
        for lane in self._lanes.keys() - request.lanes.keys():
            del self._lanes[lane]
        start, end = self._span[0] - 30, self._span[1] + 30
        position, loop = self._session.position, self._session.loop
        main = self._lanes.get(MAIN, {})
        for index, rendering in [item for item in main.items() if item[1].tiles]:
            if any(rendering.overlaps(at - 4, at + 8) for at in (position, loop[0] if loop else 0)):
                continue
            if not rendering.overlaps(start, end):
                main[index] = rendering.bare()
            elif rendering.sounds:
                main[index] = replace(rendering, sounds={})
