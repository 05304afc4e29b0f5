"""The whole enhancer at its processing rate: one synchronous, causal `push`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bssgui.core.enhance.meter import Meter, measure
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.spatial import PathSplitter, Step
from bssgui.core.enhance.subtraction import Subtracted, Subtractor


@dataclass(frozen=True)
class Progress:
    """Some frames, all the way through."""

    step: Step
    output: Subtracted
    blocks: list[Block]


class Pipeline:
    """Splitting into paths, subtraction and meter in a row."""

    def __init__(self, splitter: PathSplitter) -> None:
        self.splitter = splitter
        self._subtractor = Subtractor(splitter.framing, splitter.n_streams)
        self._meter = Meter(splitter.framing, splitter.method.positions)

    def push(self, chunk: np.ndarray) -> Iterator[Progress]:
        return map(self._complete, self.splitter.push(chunk))

    def finish(self) -> Progress:
        return self._complete(self.splitter.finish())

    def _complete(self, step: Step) -> Progress:
        output = self._subtractor.push(step.paths, self.splitter.method.settings)
        return Progress(step, output, self._meter.push(measure(step.paths, output), step.block_end))
