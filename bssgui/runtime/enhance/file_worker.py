"""Enhancing a recording ahead of its playback, and again whenever a setting changes."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.runtime.enhance.contrast import CONTRASTED, REACH_SECONDS, Contrast
from bssgui.runtime.enhance.drafts import Drafts
from bssgui.runtime.enhance.loudness import matching_gain
from bssgui.runtime.enhance.rendering import Rendering, render
from bssgui.runtime.enhance.segment_cache import SegmentCache
from bssgui.runtime.enhance.segments import Excerpt, SegmentedRun
from bssgui.runtime.enhance.views import (
    MAIN,
    PINS,
    Enhancement,
    EnhanceRequest,
    Shown,
    spatial_part,
)
from bssgui.runtime.jobs.threads import Activity
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.tiles import Tile

_AHEAD_SECONDS = 4.0
_MOST_AT_ONCE = 12
_MOST_THREADS = 4
_TRIM_SECONDS = 0.1
_BATCH_SECONDS = 0.06
_DRAFT_BATCH_SECONDS = 0.3
_PAINT_SECONDS = 0.025

_Plan = Sequence[tuple[SegmentedRun, Sequence[int]]]


class _Want(NamedTuple):
    lane: str
    segment: int
    layers: frozenset[str] = frozenset()
    audible: bool = False


class FileEnhancement(Enhancement):
    """Works in short steps on whatever is most urgent, so the newest request always wins.

    In order: what is about to be heard, what is in view, the other lanes' curves, and then the
    rest of the recording. Old results stay, as stale, until new ones replace them. Where
    that is quicker, what is heard and seen is first drafted from a short run-in.
    """

    relearns = True

    def __init__(self, session: FileSession, request: EnhanceRequest) -> None:
        super().__init__(session.notices, request)
        self.progress = 0.0
        """How much of the recording has been done with the current settings."""
        self.looks_ahead = True
        self._excerpt_wanted: tuple[Settings, tuple[float, float]] | None = None
        self._excerpt: Excerpt | None = None
        self._session = session
        self._span = (0.0, 0.0)
        self._runs = SegmentCache(session)
        self._contrast = Contrast()
        self._lanes: dict[str, dict[int, Rendering]] = {}
        n_threads = min(os.cpu_count() or 1, _MOST_THREADS)
        self._renderers = ThreadPoolExecutor(n_threads, "bssgui renderer")
        self._drafts = Drafts(n_threads)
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
        wanted = span and (spatial_part(settings), span)
        if wanted != self._excerpt_wanted:
            self._excerpt_wanted = wanted
            self.nudge()
        excerpt = self._excerpt
        return excerpt if excerpt and excerpt[:2] == wanted else None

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
        contrasted = self._contrast.tiles(layer, start, end) if layer in CONTRASTED else []
        if contrasted or layer in PINS:
            return [(tile, False) for tile in contrasted]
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
                    self._publish(0)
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
        every = list(self._wants(request))
        wants = [want for want in every if not self._has(request, want)]
        undrafted = [want for want in wants if not self._has(request, want, or_draft=True)]
        kept: dict[Settings, set[int]] = {spatial_part(request.lanes[w.lane]): set() for w in wants}
        for want in every:
            kept.get(spatial_part(request.lanes[want.lane]), set()).add(want.segment)
        self._drafts.keep(kept)
        if not wants:
            self._draw_contrast(request)
            self._publish()
            return self._gather_excerpt(request) or self._look_ahead(request)
        self._idle_request = None
        self._nudged.clear()  # Or an old one would cut short the rest below.
        first, *_ = wants = undrafted or wants
        settings = request.lanes[first.lane]
        wants = [want for want in wants if (want.lane, want.layers) == (first.lane, first.layers)]
        in_view = self._indices(settings, *self._span)
        seen = [want for want in wants if want.segment in in_view]
        wants = seen if first in seen else wants
        exact, indices = self._runs.get(settings), [*dict.fromkeys(w.segment for w in wants)]
        plan = self._drafts.plan(exact, spatial_part(settings), indices) if undrafted else None
        self._serve(request, plan or [(exact, indices)], wants)
        if first.lane != MAIN or not seen:
            self._draw_contrast(request)
            self._publish()
        elif all(self._has(request, want, bool(undrafted)) for want in seen):
            self._publish(0)
            self.rest(_PAINT_SECONDS)  # What is out of sight must not hold up the painting.
        else:
            is_drafting = any(run.is_draft for run, _ in plan or ())
            self._publish(_DRAFT_BATCH_SECONDS if is_drafting else _BATCH_SECONDS)
        return True

    def _publish(self, after: float = _BATCH_SECONDS) -> None:
        """In batches, because a window that redraws for every segment slows the next one down."""
        since = self._unpublished_since
        if since and time.monotonic() >= since + after:
            self.revision += 1
            self._unpublished_since = None

    def _draw_contrast(self, request: EnhanceRequest) -> None:
        def renderings(pin: str, start: float, end: float) -> list[Rendering] | None:
            wants = [
                _Want(pin, i, audible=True) for i in self._indices(request.lanes[pin], start, end)
            ]
            is_whole = all(self._has(request, want, or_draft=True) for want in wants)
            return [self._lanes[pin][want.segment] for want in wants] if is_whole else None

        if not request.contrasts:
            self._contrast.clear()
        elif self._contrast.update(renderings, *self._span):
            self._unpublished_since = self._unpublished_since or time.monotonic()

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
        for pin in PINS if request.contrasts else ():
            around = self._indices(request.lanes[pin], start - REACH_SECONDS, end + REACH_SECONDS)
            yield from (_Want(pin, index, audible=True) for index in around)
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

    def _serve(self, request: EnhanceRequest, plan: _Plan, wants: Sequence[_Want]) -> None:
        """A step of each run towards its segments. Those that need only α and β go along with it.

        The wants are all of one lane, and for the same layers.
        """
        lane, _, layers, _ = wants[0]
        settings, renderings = request.lanes[lane], self._lanes.setdefault(lane, {})
        heard = {want.segment for want in wants if want.audible}

        def advance(run: SegmentedRun, indices: Sequence[int]) -> None:
            if not run.holds(indices[0], layers):
                before = range(indices[0], -1, -1)
                missing = takewhile(lambda i: i in indices and not run.holds(i, layers), before)
                run.fetch(min(missing), layers)

        def render_one(run: SegmentedRun, index: int) -> Rendering:
            made = render(run, run.segments[index], settings, layers, index in heard)
            if lane != MAIN and made.sounds:  # Only drawn.
                made = replace(made, sounds={n: made.sounds[n].copy() for n in ("input", "output")})
            return replace(made, is_draft=run.is_draft)

        list(self._renderers.map(lambda part: advance(*part), plan))
        ready = [(run, i) for run, indices in plan for i in indices if run.holds(i, layers)]
        ready = ready[:_MOST_AT_ONCE]
        made = self._renderers.map(lambda part: render_one(*part), ready)
        for (_, index), rendering in zip(ready, made, strict=True):
            renderings[index] = rendering
            self._unpublished_since = self._unpublished_since or time.monotonic()
            if lane == MAIN:
                self._served[index] = time.monotonic()
        # A run that joined after the end overrates the length.
        exact = self._runs.get(settings)
        if counts := [run.n_segments for run in (exact, *dict(plan)) if run.n_segments]:
            exact.n_segments = min(counts)
            for index in [index for index in renderings if index >= exact.n_segments]:
                del renderings[index]

    def _gather_excerpt(self, request: EnhanceRequest) -> bool:
        wanted = self._excerpt_wanted
        if self._excerpt and self._excerpt[:2] == wanted:
            return False
        self._excerpt = None
        if wanted is None or wanted[0] not in map(spatial_part, request.lanes.values()):
            return False
        (settings, span), run = wanted, self._runs.get(wanted[0])
        segments = [run.segments.get(index) for index in self._indices(settings, *span)]
        if None in segments:
            run.fetch(self._indices(settings, *span)[segments.index(None)], request.layers)
        elif self._runs.decode_speech_towards(span[1]):
            held, speech = [each for each in segments if each], self._runs.speech(span)
            self._excerpt = Excerpt(settings, span, run, held, speech)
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
        self._serve(request, [(run, [index])], [_Want(MAIN, index)])
        return True

    def _trim(self, request: EnhanceRequest) -> None:
        """Keep memory bounded by dropping what lies furthest from the view."""
        lanes = request.lanes
        self._runs.trim(lanes[MAIN], lanes.values(), self._span, self._excerpt_wanted)
        for lane in self._lanes.keys() - request.lanes.keys():
            del self._lanes[lane]
        start, end = self._span[0] - 30, self._span[1] + 30
        position, loop = self._session.position, self._session.loop
        for pinned in (self._lanes.get(pin, {}) for pin in PINS):
            for index, rendering in list(pinned.items()):
                if rendering.sounds and not (request.contrasts and rendering.overlaps(start, end)):
                    pinned[index] = rendering.bare()
        main = self._lanes.get(MAIN, {})
        for index, rendering in [item for item in main.items() if item[1].tiles]:
            if any(rendering.overlaps(at - 4, at + 8) for at in (position, loop[0] if loop else 0)):
                continue
            if not rendering.overlaps(start, end):
                main[index] = rendering.bare()
            elif rendering.sounds:
                main[index] = replace(rendering, sounds={})
