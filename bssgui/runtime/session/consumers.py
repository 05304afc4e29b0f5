"""What passes between a live session and the workers that it feeds. They never call it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bssgui.runtime.inputs.microphones import Microphones


class Arrival(NamedTuple):
    """A chunk of all the device's channels, from `start` seconds on the time axis."""

    samples: np.ndarray
    start: float
    rate: int
    microphones: Microphones
    overloaded: bool

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.rate


class Processed(NamedTuple):
    """What an arrival completed."""

    output: np.ndarray
    """`(n, n_outputs)` at the device's rate. Joined, they are aligned with the arrivals."""
    sounds: dict[str, np.ndarray]
    """What can be listened to, by name, at `rate`. It is empty while there is nothing new."""
    rate: int
    messages: Sequence[str]
    left_out: Sequence[int] = ()


class Consumer(Protocol):
    """It is called on the capture thread, and starts afresh when the microphones change."""

    delay: float
    failed: bool
    product: str
    """The last word of its recordings' names."""
    n_outputs: int

    def push(self, arrival: Arrival) -> Processed: ...

    def flush(self) -> np.ndarray:
        """The rest of the output. Whatever arrives next is not its continuation."""

    def replay_parts(self) -> dict[str, int | None]:
        """What a replay plays, by title: an output, or None for the first microphone."""
