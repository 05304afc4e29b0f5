"""The enhancer, on each separated track by itself."""

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.core.stage import Stage
from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.inputs.microphones import Microphones


class Cleaning(Stage):
    """Takes and gives `(n, n_tracks)`."""

    def __init__(self, rate: int, n_tracks: int) -> None:
        self._stages = [EnhanceStage(Settings(), rate, Microphones((0,))) for _ in range(n_tracks)]
        self._ready = [np.zeros(0, np.float32)] * n_tracks
        self.delay = self._stages[0].delay

    def push(self, chunk: np.ndarray) -> np.ndarray:
        for stage in self._stages:
            stage.blocks.clear()  # Nobody reads them, and a live input never ends.
        return self._join([x.push(chunk[:, None, k, None]) for k, x in enumerate(self._stages)])

    def flush(self) -> np.ndarray:
        return self._join([stage.flush() for stage in self._stages])

    def _join(self, pieces: list[np.ndarray]) -> np.ndarray:
        ready = [np.concatenate(pair) for pair in zip(self._ready, pieces, strict=True)]
        count = min(map(len, ready))
        self._ready = [track[count:] for track in ready]
        return np.column_stack([track[:count] for track in ready])
