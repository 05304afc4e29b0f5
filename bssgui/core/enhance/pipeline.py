"""The whole enhancer at its processing rate: one synchronous, causal `push`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bssgui.core.enhance.meter import Meter, measure
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.spatial import SpatialStage, Step
from bssgui.core.enhance.subtraction import Output, Subtractor


@dataclass(frozen=True)
class Progress:
    """Some frames, all the way through."""

    step: Step
    output: Output
    blocks: list[Block]


class Pipeline:
    """Spatial stage, subtraction and meter in a row."""

    def __init__(self, spatial: SpatialStage) -> None:
        self.spatial = spatial
        self._subtractor = Subtractor(spatial.framing, spatial.n_streams)
        self._meter = Meter(spatial.framing, spatial.method.positions)

    def push(self, chunk: np.ndarray) -> Iterator[Progress]:
        return map(self._complete, self.spatial.push(chunk))

    def finish(self) -> Progress:
        return self._complete(self.spatial.finish())

    def _complete(self, step: Step) -> Progress:
        output = self._subtractor.push(step.paths, self.spatial.method.settings)
        return Progress(step, output, self._meter.push(measure(step.paths, output), step.block_end))
