"""The pipeline between an input's own rate and channels and an output aligned with it."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from bssgui.audio.limits import MIN_RATE
from bssgui.audio.resampling import Resampler
from bssgui.core.enhance.pipeline import Pipeline, Progress
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import PathSplitter, choose_framing
from bssgui.core.stage import Alignment, Stage
from bssgui.runtime.inputs.front import Front
from bssgui.runtime.inputs.microphones import Microphones


def make_splitter(
    settings: Settings, rate: int, microphones: Microphones, n_streams: int
) -> tuple[PathSplitter, Microphones]:
    """A splitter for an input at `rate`, and the microphones to feed it."""
    used = microphones.at_least(settings.row.min_channels)
    framing = choose_framing(settings, rate)
    return PathSplitter(settings, framing, len(used.channels), used.positions, n_streams), used


class EnhanceStage(Stage):
    """The whole enhancer, which gives mono audio. `observer` sees every step on the way."""

    def __init__(
        self,
        settings: Settings,
        rate: int,
        microphones: Microphones,
        n_streams: int = 1,
        observer: Callable[[Progress], None] = lambda progress: None,
    ) -> None:
        self.splitter, self.microphones = make_splitter(settings, rate, microphones, n_streams)
        self.blocks: list[Block] = []
        framing = self.splitter.framing
        self._pipeline = Pipeline(self.splitter)
        self._observer = observer
        self.front = Front(self.microphones, rate, n_streams, framing.rate)
        self._up = Resampler(framing.rate, rate, 1)
        self._alignment = Alignment(framing.lag_frames * framing.hop)
        self.delay = self.front.delay + framing.span / framing.rate

    def push(self, chunk: np.ndarray) -> np.ndarray:
        self._alignment.owed += len(chunk)
        return self._alignment.deliver(self._emit(self._pipeline.push(self.front.push(chunk))))

    def flush(self) -> np.ndarray:
        if not self._alignment.owed:
            return np.zeros(0, np.float32)
        steps = [*self._pipeline.push(self.front.flush()), self._pipeline.finish()]
        return self._alignment.deliver(np.concatenate([self._emit(steps), self._up.flush()]))

    def messages(self) -> list[str]:
        return [*self.microphones.messages, *self.front.messages()]

    def _emit(self, steps: Iterable[Progress]) -> np.ndarray:
        pieces = [np.zeros(0, np.float32)]
        for progress in steps:
            self._observer(progress)
            self.blocks += progress.blocks
            pieces.append(self._alignment.skip(progress.output.audio[:, 0]))
        return self._up.push(np.concatenate(pieces))


@cache
def warm_up(method: str) -> None:
    """Compile or load every kernel of a method, so that live audio never waits for one."""
    shape = (round(1.1 * Settings(method).row.code.block_seconds * MIN_RATE), 1, 2)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    stage = EnhanceStage(Settings(method), MIN_RATE, Microphones((0, 1)))
    for threshold in (1000, 0, 0):
        stage.splitter.method.settings = Settings(method, threshold, iterations=1)
        stage.push(noise)
