"""One run over a recording, a few seconds at a time and in any order."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.noise_memory import NoiseShares
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import BlockEnd, Paths, PathSplitter, Step
from bssgui.runtime.enhance.drawing import LayerPainter, block_detail
from bssgui.runtime.enhance.views import Detail
from bssgui.runtime.inputs.decode_cache import DecodeCache
from bssgui.runtime.session.tiles import Tile

_SEGMENT_SECONDS = 3
LATE_LAYERS = frozenset(("output", "waveform"))
"""α and β change these, so segments do not hold them."""
_CHECKPOINTS_MEGABYTES = 40
_MOST_SEEDS, _JUDGED_BLOCKS = 14, 30


@dataclass(frozen=True, eq=False)
class Segment:
    """Whole blocks, ready for subtraction."""

    paths: Paths
    n_frames: int
    """Those of the paths that are its own. The rest only complete its last samples."""
    block_ends: list[BlockEnd]
    details: list[Detail]
    layers: frozenset[str]
    tiles: dict[str, list[Tile]]

    @cached_property
    def n_bytes(self) -> int:
        paths = self.paths
        arrays = [paths.primary, paths.noise_ratio, paths.microphone, paths.reference]
        arrays += [paths.shares.primary] if paths.shares else []
        arrays += [tile.pixels for tiles in self.tiles.values() for tile in tiles]
        return sum(array.nbytes for array in arrays)


def _joined(parts: Sequence[Paths]) -> Paths:
    """In one piece, since α and β are then applied in a quarter of the calls."""
    shares = None
    if any(part.shares for part in parts):
        known = [part.shares or _unknown_shares(part) for part in parts]
        primary, totals = zip(*((each.primary, each.totals) for each in known), strict=True)
        shares = NoiseShares(np.concatenate(primary), np.concatenate(totals))
    return Paths(
        parts[0].first_frame,
        np.concatenate([part.primary for part in parts]),
        np.concatenate([part.noise_ratio for part in parts]),
        np.concatenate([part.microphone.T for part in parts], axis=1).T,
        np.concatenate([part.reference.T for part in parts], axis=1).T,
        shares,
    )


def _unknown_shares(paths: Paths) -> NoiseShares:
    ratio = paths.noise_ratio
    return NoiseShares(np.full_like(ratio, np.nan), np.full((len(ratio), 4), np.nan))


class Speech(NamedTuple):
    """A stretch of microphone 1 and its clean speech, at the recording's own rate."""

    heard: np.ndarray
    clean: np.ndarray
    rate: int


class Excerpt(NamedTuple):
    """The segments that cover `span`, made with these spatial settings."""

    settings: Settings
    span: tuple[float, float]
    run: "SegmentedRun"
    segments: list[Segment]
    speech: Speech | None


@dataclass
class _Cursor:
    """A splitter that is about to do segment `index`, and the first step of it, already taken."""

    index: int
    splitter: PathSplitter
    begun: list[Step]
    labels: tuple[tuple[float, bool], ...] = ()
    """The score of each of the latest blocks, and whether it counted as speech."""


Seeds = dict[int, _Cursor]
"""Where exact runs stood before the segments in view. Runs that differ only in K_th share them."""


class SegmentedRun:
    """Segments can be dropped at any time: checkpoints bring them back exactly as they were."""

    def __init__(
        self, splitter: PathSplitter, decoded: DecodeCache, duration: float, seeds: Seeds
    ) -> None:
        self.seeds = seeds
        self.framing = splitter.framing
        self.painter = LayerPainter(splitter.method.settings, splitter.framing)
        self.positions = splitter.method.positions
        self.n_streams = splitter.n_streams
        self.decoded = decoded
        self.segments: dict[int, Segment] = {}
        self.n_segments: int | None = None
        """Known once the end has been reached."""
        self._blocks_each = max(round(_SEGMENT_SECONDS / splitter.method.block_seconds), 1)
        self._seconds_each = self._blocks_each * splitter.method.block_seconds
        self.run_in = ceil(splitter.method.settings.row.run_in_seconds / self._seconds_each)
        """The segments that a draft hears before its first."""
        self.is_draft, self._first = False, 0
        self._block_start = splitter.block_start
        self._cursor: _Cursor | None = None
        self._checkpoints = [_Cursor(0, splitter, [])]
        megabytes_each = 0.6 + 0.07 * splitter.method.n_channels**2
        megabytes = megabytes_each * duration / self._seconds_each
        self._checkpoint_every = max(5, int(megabytes / _CHECKPOINTS_MEGABYTES))

    def first_sample(self, index: int) -> int:
        return self._block_start(index * self._blocks_each) * self.framing.hop

    def index_at(self, seconds: float) -> int:
        index = max(int(seconds / self._seconds_each), 0)
        index += self.first_sample(index + 1) <= seconds * self.framing.rate
        return index if self.n_segments is None else min(index, self.n_segments - 1)

    def holds(self, index: int, layers: Collection[str]) -> bool:
        return index in self.segments and {*layers} <= self.segments[index].layers | LATE_LAYERS

    def steps_to(self, index: int) -> float:
        """How many segments must be run before this one. Infinite if the run starts later."""
        cursors = *self._checkpoints, *filter(None, [self._cursor])
        behind = (index - cursor.index for cursor in cursors if cursor.index <= index)
        return 0 if index in self.segments else min(behind, default=inf)

    def seed_at(self, index: int) -> _Cursor | None:
        """Another K_th's state before this segment, if of late it labelled as this one would."""
        threshold = self._checkpoints[0].splitter.method.settings.kurtosis_threshold
        if (seed := self.seeds.get(index)) is None or threshold is None:
            return None
        agrees = all((score >= threshold) == voiced for score, voiced in seed.labels)
        return seed if agrees else None

    def joined_at(self, index: int) -> "SegmentedRun":
        """A draft from this segment on: from a seed, or else knowing only its run-in."""
        origin = self._checkpoints[0]
        cursor = deepcopy(self.seed_at(index) or origin)
        cursor.splitter.method.settings = origin.splitter.method.settings
        if cursor.index != index:
            cursor.index = max(index - self.run_in, 0)
            cursor.splitter.start_at(cursor.index * self._blocks_each)
        run = SegmentedRun(cursor.splitter, self.decoded, 0, {})
        run._checkpoints, run._first, run.is_draft = [cursor], index, True
        return run

    def fetch(self, index: int, layers: Collection[str]) -> None:
        """Take one short step towards holding the segment, drawn in `layers`."""
        if self.holds(index, layers):
            return
        nearest = self._checkpoints[
            bisect_right(self._checkpoints, index, key=lambda c: c.index) - 1
        ]
        if self._cursor is None or not nearest.index <= self._cursor.index <= index:
            self._cursor = deepcopy(nearest)
        self._advance(self._cursor, frozenset(layers), index)

    def _advance(self, cursor: _Cursor, layers: frozenset[str], goal: int) -> None:
        lag = self.framing.lag_frames * self.framing.hop
        stop = self.first_sample(cursor.index + 1) + lag
        if not self.decoded.decode_towards(stop):
            return
        has_room = goal in self.seeds or len(self.seeds) < _MOST_SEEDS
        if layers and cursor.index == goal and has_room and not self.is_draft:
            self.seeds[goal] = deepcopy(cursor)
        chunk = self.decoded.read(cursor.splitter.n_frames * self.framing.hop, stop)
        steps = [*cursor.begun, *cursor.splitter.push(chunk)]
        if self.decoded.n_samples < stop:
            steps.append(cursor.splitter.finish())
            self.n_segments, self._cursor = cursor.index + 1, None
        if cursor.index >= self._first:
            self.segments[cursor.index] = self._segment(steps, layers)
        cursor.index, cursor.begun = cursor.index + 1, steps[-1:]
        decisions = (step.block_end.decision for step in steps if step.block_end)
        labels = ((decision.score, decision.voiced) for decision in decisions)
        cursor.labels = (*cursor.labels, *labels)[-_JUDGED_BLOCKS:]
        if self._cursor and cursor.index >= self._checkpoints[-1].index + self._checkpoint_every:
            self._checkpoints.append(deepcopy(cursor))

    def _segment(self, steps: list[Step], layers: frozenset[str]) -> Segment:
        tiles: dict[str, list[Tile]] = {layer: [] for layer in layers}
        block: list[Step] = []
        own = steps if self._cursor is None else steps[:-1]
        for step in own:
            block.append(step)
            drawn = self.painter.step_tiles(block, layers)
            for layer in drawn.keys() & layers:
                tiles[layer].append(drawn[layer])
        return Segment(
            _joined([step.paths for step in steps]),
            sum(len(step.spectra) for step in own),
            [step.block_end for step in steps if step.block_end],
            [block_detail(step, self.framing) for step in steps if step.block_end],
            layers,
            tiles,
        )
