"""Separation as a stage: from an input's own channels to one track for each talker."""

from collections.abc import Callable
from math import inf

import numpy as np

from bssgui.core import compiling
from bssgui.core.separate.balance import Balanced, balanced
from bssgui.core.separate.batch import Progress, part_of
from bssgui.core.separate.bearings import Directions
from bssgui.core.separate.echo import Dried, without_echo
from bssgui.core.separate.framing import framing_of
from bssgui.core.separate.lineups import OnlineLineups, lineup_spans, separate_spans
from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import AUTO, DEFAULT_ITERATIONS, SeparationOptions, Sought
from bssgui.core.separate.streaming import Chain, Link, Through
from bssgui.core.stage import Stage
from bssgui.runtime.inputs.front import Front
from bssgui.runtime.inputs.microphones import Microphones
from bssgui.runtime.separate.cleaning import Cleaning

# Of a whole recording's time, for the progress bar.
_ECHO_SHARE, _CLEANING_SHARE = 0.25, 0.4


class SeparateStage(Stage):
    """Gives `(n, n_tracks)`, after the microphones in use if `with_input`.

    Unless it is online, the tracks all come from `flush`, which reports to `progress`, and they
    are in their `order`.
    """

    def __init__(
        self,
        options: SeparationOptions,
        rate: int,
        microphones: Microphones,
        progress: Callable[[float], None] = lambda done: None,
        with_input: bool = False,
    ) -> None:
        self._options, self._microphones, self._rate = options, microphones, rate
        self._progress, self._with_input = progress, with_input
        compiling.finish(compiling.SEPARATION)
        self.front = Front(microphones, rate)
        self._framing = framing_of(rate, options.n_fft)
        self.n_tracks = options.n_tracks(len(microphones.candidates))
        self.occupied = (True,) + (False,) * (self.n_tracks - 1)
        """Which tracks hold a talker so far. The others are silent."""
        self.directions = np.full(self.n_tracks, np.nan)
        """In degrees, after `flush`. NaN without geometry, and for a spare track."""
        self._n_possible = min(self.n_tracks, self.front.width)
        self._method = METHODS[options.method].load(options.online)
        self._chain, self._n_verdicts, self._is_over = None, 1, False
        self._held: list[np.ndarray] = []
        self._n_pushed = 0
        self._waiting: list[np.ndarray] = []
        """The input whose tracks are still to come."""
        self._compass = self._cleaning = None
        if microphones.positions is not None:
            self._compass = Directions(rate, self.n_tracks, microphones.positions)
        self.delay = inf
        if options.online or self.front.width == 1:
            self._chain = OnlineLineups(self._make_chain, self.front.width, self._n_possible, rate)
            self.delay = self.front.delay + self._chain.delay / rate
            if options.enhance:
                self._cleaning = Cleaning(rate, self._n_possible)
                self.delay += self._cleaning.delay

    @property
    def order(self) -> list[int]:
        """The tracks by direction, and then the spare ones, which `auto` leaves out."""
        order = np.lexsort([self.directions, np.logical_not(self.occupied)]).tolist()
        return order[: sum(self.occupied)] if self._options.sources == AUTO else order

    def push(self, chunk: np.ndarray) -> np.ndarray:
        self._held.append(chunk.copy())
        self._n_pushed += len(chunk)
        # Within one step no track can grow, so small chunks are saved their way through.
        if self._chain and self._n_pushed % self._chain.step >= max(len(chunk), 1):
            return np.zeros((0, self.front.width * self._with_input + self.n_tracks), np.float32)
        tracks = self._separate(self._pass_on())
        return self._lay_out(self._cleaning.push(tracks) if self._cleaning else tracks)

    def flush(self) -> np.ndarray:
        rest = [self._pass_on()] if self._held else []
        tracks, self._is_over = self._separate(np.concatenate([*rest, self.front.flush()])), True
        if self._chain:
            tracks = np.concatenate([tracks, self._chain.flush()])
            if self._cleaning:
                tracks = np.concatenate([*self._cleaning.over([tracks])])
        else:
            self._waiting = [np.concatenate(self._waiting)]
            tracks = self._separate_whole(self._waiting[0])
        output = self._lay_out(tracks)
        if self._compass:
            self.directions = np.where(self.occupied, self._compass.degrees, np.nan)
        if not self._chain:
            order = [*self.order, *(k for k in range(self.n_tracks) if k not in self.order)]
            if order != sorted(order):
                output[:, -self.n_tracks :] = output[:, -self.n_tracks :][:, order]
            self.directions = self.directions[order]
            self.occupied = tuple(self.occupied[k] for k in order)
        return output

    def messages(self) -> list[str]:
        messages = [*self._microphones.faults, *self.front.messages()]
        if self._options.sources == AUTO:
            return messages
        n_possible = min(self._n_possible, *(len(each.good) for each in self.front.care.verdicts))
        if n_possible < self.n_tracks:
            where = "track 1" if n_possible == 1 else f"the first {n_possible} tracks"
            where += " while they are missing" if n_possible < self._n_possible else ""
            messages.append(
                f"{self.n_tracks} talkers need as many working microphones, "
                f"so everything is on {where}."
            )
        if self._is_over and (n_found := sum(self.occupied)) < self._n_possible:
            messages.append(_spare_tracks(n_found, self.n_tracks))
        return messages

    def _pass_on(self) -> np.ndarray:
        held, self._held = self._held, []
        return self.front.push(np.concatenate(held))

    def _sought(self, count: int) -> Sought:
        return Sought(count, is_expected=self._options.sources != AUTO)

    def _make_chain(self, n_channels: int, count: int) -> Chain | None:
        link: Link = Through(self._rate)
        if n_channels > 1:
            link = self._method(self._framing, n_channels, self._sought(count))
        elif not self._options.dereverb or self.front.width > 1:
            return None
        if self._options.dereverb:
            link = Dried(link, self._rate, n_channels)
        return Chain(Balanced(link, n_channels), self._rate, n_channels)

    def _separate(self, samples: np.ndarray) -> np.ndarray:
        self._waiting.append(samples)
        if not self._chain:
            return samples[:0, : self._n_possible]
        verdicts = self.front.care.verdicts[self._n_verdicts :]
        self._n_verdicts += len(verdicts)
        return self._chain.push(samples, verdicts)

    def _separate_whole(self, audio: np.ndarray) -> np.ndarray:
        options, care, rate = self._options, self.front.care, self._rate
        iterations = options.iterations or DEFAULT_ITERATIONS
        dried, separated = _ECHO_SHARE * options.dereverb, 1 - _CLEANING_SHARE * options.enhance

        def separate(part: np.ndarray, count: int, progress: Progress) -> np.ndarray:
            part = balanced(part, rate)
            if options.dereverb:
                part = without_echo(part, rate, part_of(progress, 0, dried))
            sought = self._sought(count)
            found = self._method(
                part, self._framing, sought, iterations, part_of(progress, dried, 1)
            )
            return _widened(found, count)

        spans = lineup_spans(care.verdicts, care.watch.late_starts, len(audio), rate)
        progress = part_of(self._progress, 0, separated)
        tracks = separate_spans(audio, spans, self._n_possible, rate, separate, progress)
        if options.enhance and len(heard := np.flatnonzero(tracks.any(axis=0))):
            cleaning, n_done = Cleaning(rate, len(heard)), 0
            seconds = (tracks[start : start + rate, heard] for start in range(0, len(tracks), rate))
            for piece in cleaning.over(seconds):
                tracks[n_done : n_done + len(piece), heard] = piece
                n_done += len(piece)
                self._progress(separated + (1 - separated) * n_done / len(tracks))
        return tracks

    def _lay_out(self, tracks: np.ndarray) -> np.ndarray:
        tracks, heard = _widened(tracks, self.n_tracks), self._waiting[0][:0]
        if len(tracks):
            waiting = self._waiting[0] if len(self._waiting) == 1 else np.concatenate(self._waiting)
            heard, self._waiting = waiting[: len(tracks)], [waiting[len(tracks) :]]
            self.occupied = tuple(
                was or bool(track.any()) for was, track in zip(self.occupied, tracks.T, strict=True)
            )
            if self._compass:
                self._compass.push(heard, tracks)
        return np.hstack([heard, tracks]) if self._with_input else tracks


def _widened(tracks: np.ndarray, count: int) -> np.ndarray:
    return (
        np.pad(tracks, ((0, 0), (0, count - tracks.shape[1])))
        if count > tracks.shape[1]
        else tracks
    )


def _spare_tracks(n_found: int, n_tracks: int) -> str:
    found = "1 talker was" if n_found == 1 else f"{n_found} talkers were"
    spare = (
        f"tracks {n_found + 1} to {n_tracks} are"
        if n_tracks - n_found > 1
        else f"track {n_tracks} is"
    )
    return f"Only {found} found, so {spare} spare, and silent."
