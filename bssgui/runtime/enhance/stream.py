"""The pipeline between an input's own rate and channels and an output aligned with it."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from bssgui.audio.resampling import Resampler
from bssgui.core.enhance.pipeline import Pipeline, Progress
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.spatial import METHOD_CLASSES, SpatialStage, choose_framing
from bssgui.core.settings import Settings
from bssgui.runtime.inputs.microphones import Microphones


def make_stage(
    settings: Settings, rate: int, microphones: Microphones, n_streams: int
) -> tuple[SpatialStage, Microphones]:
    """A spatial stage for an input at `rate`, and the microphones to feed it."""
    used = microphones.at_least(METHOD_CLASSES[settings.method].min_channels)
    framing = choose_framing(settings, rate)
    return SpatialStage(settings, framing, len(used.channels), used.positions, n_streams), used


class Stream:
    """Enhances `(n, n_streams, n_channels)` chunks. `observer` sees every step on the way."""

    def __init__(
        self,
        settings: Settings,
        rate: int,
        microphones: Microphones,
        n_streams: int = 1,
        observer: Callable[[Progress], None] = lambda progress: None,
    ) -> None:
        self.stage, self.microphones = make_stage(settings, rate, microphones, n_streams)
        self.blocks: list[Block] = []
        framing = self.stage.framing
        self._pipeline = Pipeline(self.stage)
        self._observer = observer
        self._down = Resampler(rate, framing.rate, n_streams * len(self.microphones.channels))
        self._up = Resampler(framing.rate, rate, 1)
        self._to_skip = framing.lag_frames * framing.hop
        self._owed = 0

    def push(self, chunk: np.ndarray) -> np.ndarray:
        self._owed += len(chunk)
        audio = self._emit(self._pipeline.push(self._down.push(self.microphones.pick(chunk))))
        self._owed -= len(audio)
        return audio

    def flush(self) -> np.ndarray:
        if not self._owed:
            return np.zeros(0, np.float32)
        steps = [*self._pipeline.push(self._down.flush()), self._pipeline.finish()]
        audio = np.concatenate([self._emit(steps), self._up.flush()])[: self._owed]
        self._owed = 0
        return audio

    def _emit(self, steps: Iterable[Progress]) -> np.ndarray:
        pieces = [np.zeros(0, np.float32)]
        for progress in steps:
            self._observer(progress)
            self.blocks += progress.blocks
            audio = progress.output.audio[:, 0]
            pieces.append(audio[self._to_skip :])
            self._to_skip = max(self._to_skip - len(audio), 0)
        return self._up.push(np.concatenate(pieces))


@cache
def warm_up(method: str) -> None:
    """Compile or load every kernel of a method, so that live audio never waits for one."""
    kind = METHOD_CLASSES[method]
    shape = (round(1.1 * kind.block_seconds * kind.default_rate), 1, 2)
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    stream = Stream(Settings(method), kind.default_rate, Microphones((0, 1)))
    for threshold in (1000, 0, 0):
        stream.stage.method.settings = Settings(method, threshold, iterations=1)
        stream.push(noise)
