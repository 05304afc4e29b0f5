"""Separation while microphones come and go.

Filters fit only the microphones that they were learnt on, and a few seconds with one missing would
spoil the learning. So each line-up of good microphones is separated by itself, and the tracks are
matched on audio that two line-ups share. A lone microphone goes on the first track.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest

import numpy as np
from scipy.optimize import linear_sum_assignment

from bssgui.core.health.watch import Fault, Verdict
from bssgui.core.ring import Ring
from bssgui.core.separate.streaming import Chain

Lineup = tuple[int, ...]
Progress = Callable[[float], None]

_FADE_SECONDS = 0.016
# A fault has begun up to this long before it is found, and ended this long before it is cleared.
_HINDSIGHT_SECONDS = {Fault.DEAD: (0.4, 0.7), Fault.COPY: (0.6, 0.13), Fault.NOISY: (1.2, 0.7)}
_SHARED_SECONDS = 30
_PRIMING_SECONDS = 5


def lineup_spans(
    verdicts: Sequence[Verdict], late_starts: dict[int, int], n_samples: int, rate: int
) -> list[tuple[int, int, Lineup]]:
    """Start, stop and line-up of each stretch of a whole recording, judged with hindsight."""
    outages = [(0, until, k) for k, until in late_starts.items()]
    for k in range(len(verdicts[0].faults)):
        runs = [next(run) for _, run in groupby(verdicts, lambda each: each.faults[k])]  # noqa: B023
        for first, after in zip_longest(runs, runs[1:]):
            if fault := first.faults[k]:
                early, late = (int(seconds * rate) for seconds in _HINDSIGHT_SECONDS[fault])
                stop = max(after.start - late, first.start) if after else n_samples
                outages.append((max(first.start - early, 0), stop, k))
    out = np.array(outages, int).reshape(-1, 3)
    spans: list[tuple[int, int, Lineup]] = []
    for start, stop in pairwise(sorted({0, n_samples, *out[:, :2].ravel().tolist()})):
        missing = out[(out[:, 0] <= start) & (start < out[:, 1]), 2]
        lineup = tuple(k for k in range(len(verdicts[0].faults)) if k not in missing) or (0,)
        if spans and spans[-1][2] == lineup:
            start = spans.pop()[0]
        spans.append((start, stop, lineup))
    return spans


def separate_spans(
    audio: np.ndarray,
    spans: Sequence[tuple[int, int, Lineup]],
    n_sources: int,
    rate: int,
    separate: Callable[[np.ndarray, int, Progress], np.ndarray],
    progress: Progress,
) -> np.ndarray:
    """`separate` takes a line-up's audio, how many talkers to find, and its own progress."""
    if len(spans) == 1 and len(spans[0][2]) == audio.shape[1]:
        return separate(audio, n_sources, progress)
    fade = round(_FADE_SECONDS * rate)
    own: dict[Lineup, list[np.ndarray]] = defaultdict(list)
    for start, stop, lineup in spans:
        own[lineup].append(np.arange(max(start - fade, 0), stop, dtype=np.int32))
    tracks, n_done = np.zeros((len(audio), n_sources), np.float32), 0
    for lineup in sorted(own, key=len, reverse=True):
        times = np.unique(np.concatenate(own[lineup]))
        fuller = [piece for other in own if {*other} > {*lineup} for piece in own[other]]
        shared = np.setdiff1d(np.concatenate([times[:0], *fuller]), times)
        shared = shared[np.abs(shared - times[0]).argsort()[: _SHARED_SECONDS * rate]]
        heard = np.concatenate([np.sort(shared), times]) if len(lineup) > 1 else times
        found = audio[np.ix_(heard, np.array(lineup))]
        if len(lineup) > 1:
            first, share = n_done / len(audio), len(times) / len(audio)
            found = separate(
                found,
                min(n_sources, len(lineup)),
                lambda done: progress(min(first + share * done, 1)),  # noqa: B023
            )
        n_shared = len(heard) - len(times)
        places = _places(found[:n_shared], tracks[heard[:n_shared]])
        weights = _weights([(start, each) for start, _, each in spans], lineup, times + fade, fade)
        tracks[np.ix_(times, places)] += weights * found[n_shared:]
        n_done += len(times)
    return tracks


def _places(new: np.ndarray, old: np.ndarray) -> np.ndarray:
    """The track of `old` that each one of `new` continues. Envelopes ignore which microphone."""
    if len(new) < 1024 or new.shape[1] == 1:
        return np.arange(new.shape[1])
    envelopes = []
    for tracks in (new, old):
        envelope = np.abs(tracks[: len(new) // 512 * 512]).reshape(-1, 512, tracks.shape[1]).mean(1)
        envelope -= envelope.mean(axis=0)
        envelopes.append(envelope / (np.linalg.norm(envelope, axis=0) + 1e-30))
    return linear_sum_assignment(envelopes[0].T @ envelopes[1], maximize=True)[1]


def _weights(
    changes: Sequence[tuple[int, Lineup]], lineup: Lineup, times: np.ndarray, fade: int
) -> np.ndarray:
    """`(len(times), 1)`: the line-up's share, which fades in after each change. All add up to 1."""
    starts = np.array([start for start, _ in changes])
    is_on = np.array([each == lineup for _, each in changes])
    # The share is the time that it has been on, out of the last `fade` samples.
    knots = np.r_[starts[0] - fade, starts[1:], 2**52]
    on_for = np.r_[0, np.cumsum(np.diff(knots) * is_on)]
    share = np.interp(times, knots, on_for) - np.interp(times - fade, knots, on_for)
    return (share / fade).astype(np.float32)[:, None]


@dataclass
class _Lane:
    chain: Chain | None
    places: np.ndarray
    waiting: np.ndarray
    """Its tracks from the first sample that is still to be given."""

    def hear(self, samples: np.ndarray) -> None:
        self.add(self.chain.push(samples) if self.chain else samples)

    def add(self, tracks: np.ndarray) -> None:
        self.waiting = np.concatenate([self.waiting, tracks])


class OnlineLineups:
    """A `Chain` that follows the line-up. That of all microphones keeps its filters meanwhile."""

    def __init__(
        self,
        make_chain: Callable[[int, int], Chain | None],
        n_channels: int,
        n_sources: int,
        rate: int,
    ) -> None:
        self._make_chain, self._n_sources = make_chain, n_sources
        self._everyone = tuple(range(n_channels))
        self._fade = round(_FADE_SECONDS * rate)
        self._changes = [(0, self._everyone)]
        self._n_heard = self._n_given = 0
        self._good_since = np.zeros(n_channels, int)
        self._is_spoilt = False
        self._lanes = {self._everyone: (first := self._new_lane(self._everyone))}
        self.delay, self.step = (first.chain.delay, first.chain.step) if first.chain else (0, 1)
        # In whole steps, so that all lanes' frames end together.
        self._priming = (max(_PRIMING_SECONDS * rate, self.delay) // self.step + 1) * self.step
        self._heard = Ring(self._priming + self.step, n_channels)
        self._given = Ring(self._priming + self.step, n_sources)

    def push(self, samples: np.ndarray, verdicts: Sequence[Verdict]) -> np.ndarray:
        """`verdicts` are those that these samples have brought."""
        pieces = []
        for verdict in verdicts:
            before, samples = np.split(samples, [verdict.start - self._n_heard])
            pieces.append(self._push(before))
            self._change(verdict.good)
        return np.concatenate([*pieces, self._push(samples)])

    def flush(self) -> np.ndarray:
        for lane in self._lanes.values():
            if lane.chain:
                lane.add(lane.chain.flush())
        return self._give()

    def _new_lane(self, lineup: Lineup) -> _Lane:
        n_found = min(self._n_sources, len(lineup))
        chain = self._make_chain(len(lineup), n_found)
        return _Lane(chain, np.arange(n_found), np.zeros((0, n_found), np.float32))

    def _change(self, lineup: Lineup) -> None:
        while len(self._changes) > 1 and self._changes[1][0] + self._fade < self._n_given:
            del self._changes[0]
        before = self._changes[-1][1]
        self._changes.append((self._n_heard, lineup))
        wanted = {self._everyone, *(each for _, each in self._changes)}
        self._lanes = {each: lane for each, lane in self._lanes.items() if each in wanted}
        self._good_since[[k not in before for k in self._everyone]] = self._n_heard
        if before == self._everyone and self._n_heard < self._priming / 4:
            self._is_spoilt = True  # It has heard little but the fault.
        if lineup == self._everyone and self._is_spoilt:
            self._is_spoilt = False
        elif lineup in self._lanes:
            return
        # The new filters learn from the last seconds, so that they separate at once.
        lane = self._lanes[lineup] = self._new_lane(lineup)
        past = self._heard.last(min(self._n_heard, self._priming + self._n_heard % self.step))
        past[: max(self._good_since[[*lineup]].max() - self._n_heard + len(past), 0)] = 0
        lane.hear(past[:, lineup])
        n_given = len(past) - (self._n_heard - self._n_given)
        lane.places = _places(lane.waiting[:n_given], self._given.last(n_given))
        lane.waiting = lane.waiting[n_given:]

    def _push(self, samples: np.ndarray) -> np.ndarray:
        for lineup, lane in self._lanes.items():
            if len(self._changes) == 1 == len(self._lanes):
                lane.hear(samples)
            else:  # Silence teaches nothing, so a lane at rest forgets nothing.
                times = self._n_heard + np.arange(len(samples))
                is_on = _weights(self._changes, lineup, times + 1, self._fade) > 0
                lane.hear(samples[:, lineup] * is_on)
        self._n_heard += len(samples)
        self._heard.append(samples)
        return self._give()

    def _give(self) -> np.ndarray:
        count = min(len(lane.waiting) for lane in self._lanes.values())
        tracks = np.zeros((count, self._n_sources), np.float32)
        for lineup, lane in self._lanes.items():
            ready, lane.waiting = np.split(lane.waiting, [count])
            if len(self._lanes) > 1:
                times = self._n_given + np.arange(count)
                ready = ready * _weights(self._changes, lineup, times, self._fade)
            tracks[:, lane.places] += ready
        self._n_given += count
        self._given.append(tracks)
        return tracks
