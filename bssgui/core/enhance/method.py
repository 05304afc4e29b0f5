"""What an enhancement method must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np

from bssgui.core.enhance.records import Decision, Filters
from bssgui.core.enhance.settings import Settings
from bssgui.core.stft import Framing

Result = TypeVar("Result", covariant=True)


class Learning(Protocol[Result]):
    def done(self) -> bool: ...
    def result(self) -> Result: ...


class Learner(Protocol):
    """Where slow learning runs. Any `concurrent.futures.Executor` will do."""

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Learning[Result]: ...


@dataclass(frozen=True)
class _Finished(Generic[Result]):
    """Unlike a future, this can be copied into a checkpoint."""

    value: Result

    def done(self) -> bool:
        return True

    def result(self) -> Result:
        return self.value


class InlineLearner:
    """Learns at once, so it is never late and results do not depend on the machine."""

    def submit(self, function: Callable[..., Result], /, *arguments: Any) -> Learning[Result]:
        return _Finished(function(*arguments))


class Method(ABC):
    """A causal spatial filter, and the gain rule that follows it.

    α and β reach only `gain`, which has no memory, so they can change without learning again.
    Results do not depend on how frames are grouped into calls, and `copy.deepcopy` of a method
    is a checkpoint that can be resumed.
    """

    default_rate: ClassVar[int]
    block_seconds: ClassVar[float]
    removes_bursts: ClassVar[bool] = False
    """Whether its gain tells clatter from speech, so that a loud bin which it keeps is speech."""
    learner: Learner = InlineLearner()

    def __init__(
        self, settings: Settings, framing: Framing, n_channels: int, positions: np.ndarray | None
    ) -> None:
        self.settings = settings
        """Swapped whole when K_th changes during a run."""
        self.framing = framing
        self.n_channels = n_channels
        self.positions = positions
        """`(n_channels, 2)` in metres, if known."""

    @staticmethod
    @abstractmethod
    def choose_framing(rate: int, low_delay: bool) -> Framing:
        """The frame sizes at this processing rate."""

    @abstractmethod
    def filter_frames(self, streams: np.ndarray) -> Filters:
        """Take in frames of the current block, `(n_frames, n_streams, n_channels, n_bins)`.

        Only the first stream, the mixture, may decide anything.
        """

    @abstractmethod
    def close_block(self) -> Decision:
        """Judge the frames since the last call. The last block of a run may be short."""

    @staticmethod
    @abstractmethod
    def gain(noise_ratio: np.ndarray, oversubtraction: float, floor: float) -> np.ndarray:
        """The float32 gain that turns the primary path into the output."""

    @staticmethod
    def explain(kurtosis: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, str]:
        """The bins of `Decision.kurtosis` to mark, and what they have to do with the score."""
        return np.zeros(0, int), ""
