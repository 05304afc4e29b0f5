"""A recording's segments, within a memory budget."""

import ctypes
import platform
import sys
import time
from collections.abc import Collection
from dataclasses import replace

from bssgui.core.enhance.settings import Settings
from bssgui.runtime.enhance.segments import Seeds, SegmentedRun, Speech
from bssgui.runtime.enhance.stage import make_splitter
from bssgui.runtime.enhance.views import spatial_part
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.tuning.measures import Known

CACHE_BYTES = 330 << 20
_LONG_SECONDS = 600
_SPARE_RUNS = 2
_AHEAD_SECONDS = 8
_RELEASE_SECONDS = 2.0
_IS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"

Span = tuple[float, float]


class SegmentCache:
    def __init__(self, session: FileSession) -> None:
        self.is_long = session.duration > _LONG_SECONDS
        """Then it cannot be held whole anyway, and the room is needed for checkpoints."""
        self._session = session
        self._runs: dict[Settings, SegmentedRun] = {}
        self._seeds: dict[Settings, Seeds] = {}
        self._released_at = 0.0

    def get(self, settings: Settings) -> SegmentedRun:
        key, session = spatial_part(settings), self._session
        if key not in self._runs:
            n_streams = session.recording.n_streams
            splitter, used = make_splitter(key, session.rate, session.microphones, n_streams)
            decoded = session.decoded(used, splitter.framing.rate)
            seeds = self._seeds.setdefault(replace(key, kurtosis_threshold=None), {})
            self._runs[key] = SegmentedRun(splitter, decoded, session.duration, seeds)
        return self._runs[key]

    def decode_speech_towards(self, seconds: float) -> bool:
        """Take a step towards what `speech` needs. True once that is there."""
        session = self._session
        if session.known < Known.CLEAN:
            return True
        decoded = session.decoded(session.microphones, session.rate)
        return decoded.decode_towards(round(seconds * session.rate))

    def speech(self, span: Span) -> Speech | None:
        session = self._session
        if session.known < Known.CLEAN:
            return None
        start, end = (round(seconds * session.rate) for seconds in span)
        streams = session.decoded(session.microphones, session.rate).read(start, end)
        if clean := session.recording.clean:
            spoken = clean.audio[start:end][: len(streams)]
        else:
            spoken = streams[:, len(session.microphones.channels)].copy()
        return Speech(streams[:, 0].copy(), spoken, session.rate)

    def trim(
        self,
        heard: Settings,
        lanes: Collection[Settings],
        view: Span,
        excerpt: tuple[Settings, Span] | None,
    ) -> None:
        """Drop old runs, and then the segments furthest from the view, but never the excerpt."""
        runs, main, in_use = self._runs, spatial_part(heard), set(map(spatial_part, lanes))
        unused = [key for key in reversed(runs) if key not in in_use]
        for key in unused[0 if self.is_long else _SPARE_RUNS :]:
            del runs[key]
        own = self.get(main)
        near = range(own.index_at(view[0]), own.index_at(view[1] + _AHEAD_SECONDS) + 1)
        for seeds in self._seeds.values():
            for index in [index for index in seeds if seeds is not own.seeds or index not in near]:
                del seeds[index]
        if self.is_long:
            self._release_free_memory()
        budget = CACHE_BYTES // 3 if self.is_long else CACHE_BYTES
        held = sum(each.n_bytes for run in runs.values() for each in run.segments.values())
        if held <= budget:
            return
        kept, (first, last) = excerpt or (None, view)
        far: list[tuple[float, int, SegmentedRun]] = []
        for key, run in runs.items():
            handicap = 0 if key == main else 30 if key in in_use else 600
            for index in run.segments:
                seconds = run.first_sample(index) / run.framing.rate
                if not (key == kept and first - 4 <= seconds <= last):
                    away = max(view[0] - seconds, seconds - view[1], 0)
                    far.append((away + handicap, index, run))
        for _, index, run in sorted(far, key=lambda each: -each[0]):
            if held > 0.9 * budget:
                held -= run.segments.pop(index).n_bytes

    def _release_free_memory(self) -> None:
        """Left alone, glibc keeps hundreds of megabytes of dropped segments for each thread."""
        now = time.monotonic()
        if _IS_GLIBC and now > self._released_at + _RELEASE_SECONDS:
            self._released_at = now
            ctypes.CDLL(None).malloc_trim(0)
