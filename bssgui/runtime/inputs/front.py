"""What happens to an input before it is enhanced or separated, from a file or live."""

from collections.abc import Callable, Sequence

import numpy as np

from bssgui.audio.resampling import Resampler
from bssgui.audio.soundcheck import FRAME, MIN_CLIPPING_LEVEL, check_sound, clipping_advice
from bssgui.core.stage import Stage
from bssgui.runtime.inputs.channel_care import ChannelCare
from bssgui.runtime.inputs.microphones import Microphones

MakeStage = Callable[[Microphones, int, int], Stage]
"""From the microphones, the rate and the number of streams."""


class ClippingWatch(Stage):
    """Finds clipping that begins after the opening, from the chunk most often at its peak."""

    def __init__(self, microphones: Microphones, rate: int, n_streams: int) -> None:
        self._microphones = microphones
        self._worst = np.zeros((0, n_streams, len(microphones.channels)), np.float32)
        self._n_at_peak = 2
        self._unreported: list[int] = []

    def push(self, chunk: np.ndarray) -> np.ndarray:
        if len(chunk) < FRAME:  # Too short to judge.
            return chunk
        levels = np.abs(chunk[:, 0])
        peak = levels.max(initial=0)
        if peak >= MIN_CLIPPING_LEVEL and (count := np.sum(levels == peak)) > self._n_at_peak:
            self._worst, self._n_at_peak = chunk, int(count)
        return chunk

    def flush(self) -> np.ndarray:
        found = (self._microphones.channels[k] for k in check_sound(self._worst[:, 0]).clipping)
        known = self._microphones.findings.clipping
        self._unreported = [each for each in found if each not in known]
        return self._worst[:0]

    def messages(self) -> list[str]:
        return [clipping_advice(self._unreported, device=False)] if self._unreported else []


# In order. Each takes and gives the chosen microphones, at the input's rate.
STAGES: list[MakeStage] = [ClippingWatch, ChannelCare]


class Front(Stage):
    """Picks the microphones, runs `stages` on them, and resamples them to `to_rate`.

    The output is `(n, n_streams * n_microphones)`, stream after stream.
    """

    def __init__(
        self,
        microphones: Microphones,
        rate: int,
        n_streams: int = 1,
        to_rate: int | None = None,
        stages: Sequence[MakeStage] = STAGES,
    ) -> None:
        self._microphones, self._n_streams = microphones, n_streams
        self._stages = [make(microphones, rate, n_streams) for make in stages]
        self.width = n_streams * len(microphones.channels)
        self._resampler = Resampler(rate, to_rate or rate, self.width)
        self.delay = sum(stage.delay for stage in self._stages)

    @property
    def care(self) -> ChannelCare:
        return next(stage for stage in self._stages if isinstance(stage, ChannelCare))

    def push(self, chunk: np.ndarray) -> np.ndarray:
        chunk = self._microphones.pick(chunk[:, : self._n_streams])
        for stage in self._stages:
            chunk = stage.push(chunk)
        return self._resampler.push(chunk.reshape(len(chunk), self.width))

    def flush(self) -> np.ndarray:
        rest = np.zeros((0, self._n_streams, len(self._microphones.channels)), np.float32)
        for stage in self._stages:
            rest = np.concatenate([stage.push(rest), stage.flush()])
        last = self._resampler.push(rest.reshape(len(rest), self.width))
        return np.concatenate([last, self._resampler.flush()])

    def messages(self) -> list[str]:
        return [message for stage in self._stages for message in stage.messages()]
