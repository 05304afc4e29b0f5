"""Speech enhancement for programs: `enhance` and `Enhancer`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bssgui.audio.limits import check_limits
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.core.settings import whole_number
from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.inputs.microphones import ArraySpec, Microphones, Wiring, choose_microphones
from bssgui.runtime.inputs.recording import MemoryRecording, as_streams, stack_streams


@dataclass(frozen=True)
class Enhanced:
    """`audio` is float32 `(n_samples,)`, aligned with the input. `messages` are for the user."""

    audio: np.ndarray
    blocks: list[Block]
    messages: tuple[str, ...]


def enhance(
    audio: ArrayLike,
    rate: int,
    method: str = Settings.method,
    *,
    array: ArraySpec | None = None,
    channels: Sequence[int] | None = None,
    speech: ArrayLike | None = None,
    noise: ArrayLike | None = None,
    **settings: Any,
) -> Enhanced:
    """Reduce the noise around a talker in `(n_samples, n_channels)` audio.

    `array` is a preset, `linear:D`, `circular:R`, a coordinates file or `(n, 2)` positions in
    metres. `channels` count from 1. With the `speech` and `noise` that add up to the audio, the
    blocks carry true NRR. Other keywords are fields of `Settings`.
    """
    chosen = Settings(method, **settings)
    recording = MemoryRecording("The audio", rate, as_streams(audio, speech, noise))
    microphones = recording.microphones(Wiring.of(array, channels))
    stage = EnhanceStage(chosen, recording.rate, microphones, recording.n_streams)
    output = np.concatenate(list(recording.through(stage)))
    return Enhanced(output, stage.blocks, tuple(stage.messages()))


class Enhancer:
    """`enhance` for audio that arrives in chunks of any size.

    Joined, the results of every `push` and of `flush` are aligned with the input and as long.
    """

    def __init__(
        self,
        rate: int,
        n_channels: int | None = None,
        method: str = Settings.method,
        *,
        array: ArraySpec | None = None,
        channels: Sequence[int] | None = None,
        **settings: Any,
    ) -> None:
        self.rate = whole_number(rate, "The sample rate")
        if n_channels is not None:
            n_channels = whole_number(n_channels, "The number of channels")
        check_limits("The audio", self.rate, 1 if n_channels is None else n_channels)
        self.settings = Settings(method, **settings)
        self._wiring = Wiring.of(array, channels)
        self._n_channels = n_channels
        self._stage: EnhanceStage | None = None
        self._flushed = False
        if n_channels is not None:
            self._open(n_channels, n_streams=1)  # Refuses at once what a push would refuse.

    @property
    def blocks(self) -> list[Block]:
        """The blocks that have ended so far."""
        return self._stage.blocks if self._stage else []

    @property
    def messages(self) -> tuple[str, ...]:
        """What the user should be told so far, such as a channel left out."""
        return tuple(self._stage.messages()) if self._stage else ()

    @property
    def delay(self) -> float:
        """The algorithmic delay in seconds. Changing the rate adds up to 12 ms."""
        return (self._stage or EnhanceStage(self.settings, self.rate, Microphones((0, 1)))).delay

    def push(
        self, chunk: ArrayLike, speech: ArrayLike | None = None, noise: ArrayLike | None = None
    ) -> np.ndarray:
        """Take `(n, n_channels)` samples and return the mono output that they complete."""
        if self._flushed:
            raise InputError("This enhancer has been flushed: make a new one.")
        streams = stack_streams(as_streams(chunk, speech, noise))
        _, n_streams, n_channels = streams.shape
        if self._n_channels not in (None, n_channels):
            raise InputError(f"A chunk has {n_channels} channels, not {self._n_channels}.")
        self._stage = self._stage or self._open(n_channels, n_streams)
        self._n_channels = n_channels
        if n_streams != self._stage.splitter.n_streams:
            raise InputError("Give the speech and the noise with every chunk or with none.")
        return self._stage.push(streams)

    def flush(self) -> np.ndarray:
        """End the input and return the rest of the output."""
        self._flushed = True
        return self._stage.flush() if self._stage else np.zeros(0, np.float32)

    def _open(self, n_channels: int, n_streams: int) -> EnhanceStage:
        microphones = choose_microphones(self._wiring, n_channels)
        return EnhanceStage(self.settings, self.rate, microphones, n_streams)
