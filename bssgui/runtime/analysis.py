"""Enhancing a recording ahead of its playback, and again whenever a setting changes."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from bssgui.core.settings import Settings
from bssgui.runtime.loudness import matching_gain
from bssgui.runtime.playback import Playback
from bssgui.runtime.rendering import Rendering, render
from bssgui.runtime.stream import make_stage
from bssgui.runtime.threads import Worker
from bssgui.runtime.tiles import Tile
from bssgui.runtime.track import Excerpt, Track
from bssgui.runtime.views import MAIN, Request, Shown, spatial_part

CACHE_BYTES = 330 << 20
_LONG_SECONDS = 600
"""A longer recording cannot be held whole anyway, and needs the room for checkpoints."""
_AHEAD_SECONDS = 4.0
_SPARE_TRACKS = 2
_TRIM_SECONDS = 0.1
_BATCH_SECONDS = 0.06


class _Want(NamedTuple):
    lane: str
    segment: int
    layers: frozenset[str] = frozenset()
    audible: bool = False


class Analysis(Worker):
    """Works in short steps on whatever is most urgent, so the newest request always wins.

    In order: what is about to be heard, what is in view, the other lanes' curves, and then the
    rest of the recording. Old results stay, as stale, until new ones replace them.
    """

    live: Literal[False] = False

    def __init__(self, playback: Playback, request: Request) -> None:
        super().__init__(playback.notices)
        self.revision = 0
        """Rises when there is something new to draw."""
        self.progress = 0.0
        """How much of the recording has been done with the current settings."""
        self.looks_ahead = True
        self.excerpt_span: tuple[float, float] | None = None
        self._excerpt: Excerpt | None = None
        self._playback = playback
        self._is_long = playback.duration > _LONG_SECONDS
        self._budget = CACHE_BYTES // 3 if self._is_long else CACHE_BYTES
        self._n_spare_tracks = 0 if self._is_long else _SPARE_TRACKS
        self._request = request
        self._span = (0.0, 0.0)
        self._tracks: dict[Settings, Track] = {}
        self._lanes: dict[str, dict[int, Rendering]] = {}
        self._served: dict[int, float] = {}
        self._unpublished_since: float | None = None
        self._done_until: tuple[Settings | None, int] = (None, 0)
        self._idle_request: Request | None = None
        self.start()

    def ask(self, request: Request) -> None:
        self._request = request
        self.nudge()

    def look_at(self, start: float, end: float) -> None:
        moved = (int(start), int(end)) != tuple(map(int, self._span))
        self._span = start, end
        if moved:
            self.nudge()

    def excerpt_of(self, span: tuple[float, float], settings: Settings) -> Excerpt | None:
        """Ask for the segments of `span`, and get them once they are there."""
        if span != self.excerpt_span:
            self.excerpt_span = span
            self.nudge()
        excerpt = self._excerpt
        return excerpt if excerpt and excerpt[:2] == (spatial_part(settings), span) else None

    @property
    def is_looking_ahead(self) -> bool:
        return self.looks_ahead and self.progress < 1 and not self.failed

    def stop_looking_ahead(self) -> None:
        """From now on, analyse only what is seen or heard."""
        self.looks_ahead = False

    @property
    def settled(self) -> bool:
        """Whether everything that was asked for is there."""
        return self.failed or (self._idle_request is self._request and not self._nudged.is_set())

    def _renderings(self, lane: str, start: float, end: float) -> list[Rendering]:
        found = self._lanes.get(lane, {}).copy().values()
        return sorted(
            (each for each in found if each.overlaps(start, end)),
            key=lambda each: each.first_sample / each.rate,
        )

    def tiles(self, layer: str, start: float, end: float) -> list[tuple[Tile, bool]]:
        """Each tile, and whether it is stale."""
        wanted = spatial_part(self._request.lanes[MAIN])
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
        lane = self._request.match_loudness_to
        if lane is None:
            return 1.0
        span = self._playback.loop or self._span
        other, own = (
            sum(each.loudness_in(*span) for each in self._renderings(name, *span))
            for name in (lane, MAIN)
        )
        return matching_gain(other, own)

    def work(self) -> None:
        trimmed_at, was_in_view = 0.0, False
        while not self.stopping.is_set():
            request = self._request
            if self._done_until[0] != self._goal(request.lanes[MAIN]):
                self._done_until, self.progress = (None, 0), 0.0
            want = next((w for w in self._wants(request) if not self._has(request, w)), None)
            is_in_view = self._is_in_view(want, request)
            self._publish(at_once=was_in_view and not is_in_view)
            was_in_view = is_in_view
            if want is not None:
                self._idle_request = None
                self._serve(request, want)
            elif not self._gather_excerpt(request) and not self._look_ahead(request):
                self._trim(request)
                self._publish(at_once=True)
                self._idle_request = request
                self.rest()
            if time.monotonic() > trimmed_at + _TRIM_SECONDS:
                self._trim(request)
                trimmed_at = time.monotonic()

    def _publish(self, at_once: bool) -> None:
        """In batches, because a window that redraws for every segment slows the next one down."""
        since = self._unpublished_since
        if since and (at_once or time.monotonic() > since + _BATCH_SECONDS):
            self.revision += 1
            self._unpublished_since = None

    def _is_in_view(self, want: _Want | None, request: Request) -> bool:
        in_view = self._indices(request.lanes[MAIN], *self._span)
        return want is not None and want.lane == MAIN and want.segment in in_view

    def _track(self, settings: Settings) -> Track:
        key = spatial_part(settings)
        if key not in self._tracks:
            playback = self._playback
            stage, used = make_stage(
                key, playback.rate, playback.microphones, playback.recording.n_streams
            )
            tape = playback.tape(used.channels, stage.framing.rate)
            self._tracks[key] = Track(stage, tape, playback.duration)
        return self._tracks[key]

    def _indices(self, settings: Settings, start: float, end: float) -> range:
        track = self._track(settings)
        return range(track.index_at(start), track.index_at(end) + 1)

    def _wants(self, request: Request) -> Iterator[_Want]:
        main, layers = request.lanes[MAIN], request.layers
        start, end = self._span
        position, loop = self._playback.position, self._playback.loop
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

    def _has(self, request: Request, want: _Want) -> bool:
        rendering = self._lanes.get(want.lane, {}).get(want.segment)
        return (
            rendering is not None
            and rendering.settings == request.lanes[want.lane]
            and want.layers <= rendering.tiles.keys()
            and (bool(rendering.sounds) or not want.audible)
        )

    def _serve(self, request: Request, want: _Want) -> None:
        settings = request.lanes[want.lane]
        track = self._track(settings)
        segment = track.fetch(want.segment, want.layers)
        if segment is not None:
            rendering = render(track, segment, settings, want.layers, want.audible)
            self._lanes.setdefault(want.lane, {})[want.segment] = rendering
            self._unpublished_since = self._unpublished_since or time.monotonic()
            if want.lane == MAIN:
                self._served[want.segment] = time.monotonic()
        if track.n_segments is not None:
            self._lanes.get(want.lane, {}).pop(track.n_segments, None)

    def _gather_excerpt(self, request: Request) -> bool:
        settings, span = spatial_part(request.lanes[MAIN]), self.excerpt_span
        if span is None or (self._excerpt and self._excerpt[:2] == (settings, span)):
            return False
        track = self._track(settings)
        segments = [track.segments.get(index) for index in self._indices(settings, *span)]
        if None in segments:
            track.fetch(self._indices(settings, *span)[segments.index(None)], request.layers)
        else:
            self._excerpt = Excerpt(settings, span, track, [each for each in segments if each])
        return True

    def _goal(self, settings: Settings) -> Settings:
        """A long recording is not run again for α or β: they are applied as it comes into view."""
        return spatial_part(settings) if self._is_long else settings

    def _look_ahead(self, request: Request) -> bool:
        """One step through the rest of the recording. False if there is none to take."""
        main = request.lanes[MAIN]
        track = self._track(main)
        goal = self._goal(main)
        index = self._done_until[1] if self._done_until[0] == goal else 0
        renderings = self._lanes.get(MAIN, {})
        while index in renderings and self._goal(renderings[index].settings) == goal:
            index += 1
        self._done_until = goal, index
        finished = track.n_segments is not None and index >= track.n_segments
        done = track.first_sample(index) / track.framing.rate
        self.progress = 1.0 if finished else min(done / max(self._playback.duration, 1), 0.999)
        if finished or not self.looks_ahead:
            return False
        self._serve(request, _Want(MAIN, index))
        return True

    def _trim(self, request: Request) -> None:
        """Keep memory bounded by dropping what lies furthest from the view."""
        in_use = [spatial_part(settings) for settings in request.lanes.values()]
        unused = [key for key in self._tracks if key not in in_use]
        for key in unused[::-1][self._n_spare_tracks :]:
            del self._tracks[key]
        for lane in self._lanes.keys() - request.lanes.keys():
            del self._lanes[lane]
        start, end = self._span[0] - 30, self._span[1] + 30
        position, loop = self._playback.position, self._playback.loop
        main = self._lanes.get(MAIN, {})
        for index, rendering in [item for item in main.items() if item[1].tiles]:
            if any(rendering.overlaps(at - 4, at + 8) for at in (position, loop[0] if loop else 0)):
                continue
            if not rendering.overlaps(start, end):
                main[index] = rendering.bare()
            elif rendering.sounds:
                main[index] = replace(rendering, sounds={})

        self._trim_segments(in_use, spatial_part(request.lanes[MAIN]))

    def _trim_segments(self, in_use: list[Settings], main: Settings) -> None:
        tracks = self._tracks
        held = sum(each.n_bytes for track in tracks.values() for each in track.segments.values())
        if held <= self._budget:
            return
        (start, end), excerpt = self._span, self.excerpt_span
        far: list[tuple[float, int, Track]] = []
        for key, track in tracks.items():
            handicap = 0 if key == main else 30 if key in in_use else 600
            for index in track.segments:
                seconds = track.first_sample(index) / track.framing.rate
                if not (key == main and excerpt and excerpt[0] - 4 <= seconds <= excerpt[1]):
                    far.append((max(start - seconds, seconds - end, 0) + handicap, index, track))
        for _, index, track in sorted(far, key=lambda each: -each[0]):
            if held > 0.9 * self._budget:
                held -= track.segments.pop(index).n_bytes
