"""The one form that every step from audio to audio takes."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable

import numpy as np


class Stage(ABC):
    """Causal: the output is the same for any chunk size, and later input never changes it.

    Chunks are float32 `(n, n_streams, n_channels)`, may be empty, and stay the caller's: copy
    what you change or hold back. The streams are the mixture and then any references. A stage
    decides from the mixture alone, and does the same to every stream. Joined, the results of every
    `push` and of `flush` are aligned with the input and last as long.
    """

    delay = 0.0
    """The most seconds by which the output trails the input."""

    @abstractmethod
    def push(self, chunk: np.ndarray) -> np.ndarray:
        """The output that `chunk` completes."""

    @abstractmethod
    def flush(self) -> np.ndarray:
        """End the input, and give the rest of the output."""

    def messages(self) -> list[str]:
        """All that the user should be told so far. A live input asks after every chunk."""
        return []

    def over(self, chunks: Iterable[np.ndarray]) -> Generator[np.ndarray, None, None]:
        """The output of a whole input, piece by piece."""
        yield from map(self.push, chunks)
        yield self.flush()


class Alignment:
    """Lines up an output that runs `lag` samples late with its input, and ends them together."""

    def __init__(self, lag: int) -> None:
        self._to_skip = lag
        self.owed = 0
        """Add the length of each input to this."""

    def skip(self, audio: np.ndarray) -> np.ndarray:
        """Without what comes before the input's first sample."""
        kept, self._to_skip = audio[self._to_skip :], max(self._to_skip - len(audio), 0)
        return kept

    def deliver(self, audio: np.ndarray) -> np.ndarray:
        """Without what comes after the input's last sample."""
        kept, self.owed = audio[: self.owed], max(self.owed - len(audio), 0)
        return kept
