"""Separation as a stage: from an input's own channels to one track for each talker."""

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from bssgui.core import compiling
from bssgui.core.separate.framing import framing_of
from bssgui.core.separate.lineups import OnlineLineups, lineup_spans, separate_spans
from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import DEFAULT_ITERATIONS, SeparationOptions
from bssgui.core.stage import Stage
from bssgui.runtime.inputs.front import Front
from bssgui.runtime.inputs.microphones import Microphones


class SeparateStage(Stage):
    """Gives `(n, sources)` tracks, after the microphones in use if `with_input`.

    Unless it is online, they all come from `flush`, which reports to `progress`.
    """

    def __init__(
        self,
        options: SeparationOptions,
        rate: int,
        microphones: Microphones,
        progress: Callable[[float], None] = lambda done: None,
        with_input: bool = False,
    ) -> None:
        self._options, self._microphones = options, microphones
        self._progress, self._with_input = progress, with_input
        compiling.finish(compiling.SEPARATION)
        self.front = Front(microphones, rate)
        self._framing = framing_of(rate, options.n_fft)
        self.n_tracks = options.n_tracks(len(microphones.candidates))
        self.occupied = (True,) * self.n_tracks
        """Which tracks hold a talker so far. The others are silent."""
        self._n_found = min(self.n_tracks, self.front.width)
        self._method = METHODS[options.method].load(options.online)
        self._chain, self._n_verdicts = None, 1
        self._waiting: list[np.ndarray] = []
        """The input whose tracks are still to come."""
        self.delay = self.front.delay if self._n_found == 1 else inf
        if options.online and self._n_found > 1:
            make_chain = partial(self._method, self._framing)
            self._chain = OnlineLineups(make_chain, self.front.width, self._n_found, rate)
            self.delay = self.front.delay + self._chain.delay / rate

    def push(self, chunk: np.ndarray) -> np.ndarray:
        return self._lay_out(self._separate(self.front.push(chunk)))

    def flush(self) -> np.ndarray:
        tracks = self._separate(self.front.flush())
        if self._chain:
            tracks = np.concatenate([tracks, self._chain.flush()])
        elif self._n_found > 1:
            self._waiting = [np.concatenate(self._waiting)]
            tracks = self._separate_whole(self._waiting[0])
        return self._lay_out(tracks)

    def messages(self) -> list[str]:
        messages = [*self._microphones.faults, *self.front.messages()]
        n_found = min(self._n_found, *(len(each.good) for each in self.front.care.verdicts))
        if n_found < self.n_tracks:
            where = "track 1" if n_found == 1 else f"the first {n_found} tracks"
            where += " while they are missing" if n_found < self._n_found else ""
            messages.append(
                f"{self.n_tracks} talkers need as many working microphones, "
                f"so everything is on {where}."
            )
        return messages

    def _separate(self, samples: np.ndarray) -> np.ndarray:
        if self._with_input or self.delay == inf:
            self._waiting.append(samples)
        if self._chain:
            verdicts = self.front.care.verdicts[self._n_verdicts :]
            self._n_verdicts += len(verdicts)
            return self._chain.push(samples, verdicts)
        return samples if self._n_found == 1 else samples[:0, : self._n_found]

    def _separate_whole(self, audio: np.ndarray) -> np.ndarray:
        framing, care = self._framing, self.front.care
        iterations = self._options.iterations or DEFAULT_ITERATIONS

        def separate(part: np.ndarray, count: int, progress: Callable[[float], None]) -> np.ndarray:
            return self._method(part, framing, count, iterations, progress)

        spans = lineup_spans(care.verdicts, care.watch.late_starts, len(audio), framing.rate)
        return separate_spans(audio, spans, self._n_found, framing.rate, separate, self._progress)

    def _lay_out(self, tracks: np.ndarray) -> np.ndarray:
        if n_empty := self.n_tracks - self._n_found:
            tracks = np.pad(tracks, ((0, 0), (0, n_empty)))
        if not self._with_input:
            return tracks
        heard = self._waiting[0][:0]
        if len(tracks):
            heard, rest = np.split(np.concatenate(self._waiting), [len(tracks)])
            self._waiting = [rest]
        return np.hstack([heard, tracks])
