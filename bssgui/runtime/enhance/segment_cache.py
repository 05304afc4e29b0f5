"""A recording's tracks, within a memory budget."""

import ctypes
import platform
import sys
import time
from collections.abc import Collection

from bssgui.core.settings import Settings
from bssgui.runtime.enhance.segments import Track
from bssgui.runtime.enhance.stream import make_stage
from bssgui.runtime.enhance.views import spatial_part
from bssgui.runtime.session.file import Playback

CACHE_BYTES = 330 << 20
_LONG_SECONDS = 600
_SPARE_TRACKS = 2
_RELEASE_SECONDS = 2.0
_IS_GLIBC = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"

Span = tuple[float, float]


class TrackCache:
    def __init__(self, playback: Playback) -> None:
        self.is_long = playback.duration > _LONG_SECONDS
        """Then it cannot be held whole anyway, and the room is needed for checkpoints."""
        self._playback = playback
        self._tracks: dict[Settings, Track] = {}
        self._released_at = 0.0

    def get(self, settings: Settings) -> Track:
        key, playback = spatial_part(settings), self._playback
        if key not in self._tracks:
            n_streams = playback.recording.n_streams
            stage, used = make_stage(key, playback.rate, playback.microphones, n_streams)
            tape = playback.tape(used.channels, stage.framing.rate)
            self._tracks[key] = Track(stage, tape, playback.duration)
        return self._tracks[key]

    def trim(
        self, heard: Settings, lanes: Collection[Settings], view: Span, excerpt: Span | None
    ) -> None:
        """Drop old tracks, and then the segments furthest from the view, but never the excerpt."""
        tracks, main, in_use = self._tracks, spatial_part(heard), set(map(spatial_part, lanes))
        unused = [key for key in reversed(tracks) if key not in in_use]
        for key in unused[0 if self.is_long else _SPARE_TRACKS :]:
            del tracks[key]
        if self.is_long:
            self._release_free_memory()
        budget = CACHE_BYTES // 3 if self.is_long else CACHE_BYTES
        held = sum(each.n_bytes for track in tracks.values() for each in track.segments.values())
        if held <= budget:
            return
        far: list[tuple[float, int, Track]] = []
        for key, track in tracks.items():
            handicap = 0 if key == main else 30 if key in in_use else 600
            for index in track.segments:
                seconds = track.first_sample(index) / track.framing.rate
                if not (key == main and excerpt and excerpt[0] - 4 <= seconds <= excerpt[1]):
                    away = max(view[0] - seconds, seconds - view[1], 0)
                    far.append((away + handicap, index, track))
        for _, index, track in sorted(far, key=lambda each: -each[0]):
            if held > 0.9 * budget:
                held -= track.segments.pop(index).n_bytes

    def _release_free_memory(self) -> None:
        """Left alone, glibc keeps hundreds of megabytes of dropped segments for each thread."""
        now = time.monotonic()
        if _IS_GLIBC and now > self._released_at + _RELEASE_SECONDS:
            self._released_at = now
            ctypes.CDLL(None).malloc_trim(0)
