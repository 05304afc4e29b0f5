"""Which runs make the wanted segments soonest: the exact one, or drafts from a short run-in."""

from collections.abc import Collection, Mapping, Sequence
from math import ceil
from typing import NamedTuple

from bssgui.core.enhance.settings import Settings
from bssgui.runtime.enhance.segments import SegmentedRun

_MOST_PARTS = 3  # A third of the work holds the GIL.


class _Part(NamedTuple):
    run: SegmentedRun
    segments: range


class Drafts:
    """A stretch is cut into a part for each thread. Each starts from a seed or a run-in."""

    def __init__(self, n_threads: int) -> None:
        self._n_parts = min(n_threads, _MOST_PARTS)
        self._parts: dict[Settings, list[_Part]] = {}

    def plan(
        self, exact: SegmentedRun, settings: Settings, wanted: Sequence[int]
    ) -> list[tuple[SegmentedRun, list[int]]]:
        """Runs to advance side by side, with their segments. The first wanted one is among them."""
        if wanted[0] in exact.segments:
            return [(exact, list(wanted))]
        parts = self._parts.get(settings, [])
        if parts and 0 <= wanted[0] - parts[-1].segments.stop <= exact.run_in:
            run, segments = parts[-1]  # The view has moved on a little.
            parts[-1] = _Part(run, range(segments.start, wanted[0] + 1))
        if not any(wanted[0] in part.segments for part in parts):
            parts = self._parts[settings] = self._cut(exact, _stretch(wanted, exact.segments))
        shares = ((run, [i for i in wanted if i in segments]) for run, segments in parts)
        return [(run, own) for run, own in shares if own]

    def _cut(self, exact: SegmentedRun, stretch: range) -> list[_Part]:
        size = ceil(len(stretch) / self._n_parts)
        if exact.steps_to(stretch[-1]) <= size + exact.run_in:
            return [_Part(exact, stretch)]
        parts = []
        for start in stretch[::size]:
            run_in = 0 if exact.seed_at(start) else exact.run_in
            is_near = start == stretch[0] and exact.steps_to(start) <= run_in
            run = exact if is_near else exact.joined_at(start)
            parts.append(_Part(run, range(start, min(start + size, stretch.stop))))
        return parts

    def keep(self, wanted: Mapping[Settings, Collection[int]]) -> None:
        """Let go of every other draft."""
        self._parts = {key: parts for key, parts in self._parts.items() if key in wanted}
        for key, parts in self._parts.items():
            for run in (part.run for part in parts if part.run.is_draft):
                run.segments = {i: each for i, each in run.segments.items() if i in wanted[key]}


def _stretch(wanted: Sequence[int], held: Collection[int]) -> range:
    """The missing segments that lie in a row with the first."""
    missing = {*wanted}.difference(held)
    first = last = wanted[0]
    while first - 1 in missing:
        first -= 1
    while last + 1 in missing:
        last += 1
    return range(first, last + 1)
