"""What a playing recording and a live device have in common."""

from abc import ABC, abstractmethod

import numpy as np

from bssgui.runtime.inputs.microphones import Microphones, Wiring
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.jobs.threads import Notices, Worker
from bssgui.runtime.session.monitor import Monitor

FADE_SECONDS = 0.01


def crossfade(leaving: np.ndarray, entering: np.ndarray) -> np.ndarray:
    """`entering`, with its start blended out of `leaving`."""
    count = min(len(leaving), len(entering))
    ramp = np.linspace(0, 1, count + 2, dtype=np.float32)[1:-1]
    blend = leaving[:count] + ramp * (entering[:count] - leaving[:count])
    return np.concatenate([blend, entering[count:]])


class Session(Worker, ABC):
    """An open source. No method waits. The fields without a value here are set once `ready`."""

    live: bool
    rate: int
    n_channels: int
    microphones: Microphones

    def __init__(self, name: str, wiring: Wiring, monitor: Monitor, notices: Notices) -> None:
        super().__init__(notices)
        self.source_name = name
        self.wiring = wiring
        self.monitor = monitor
        self.ready = False
        self.playing = False
        self.overloaded = False
        self.duration = 0.0
        self.gaps: list[tuple[float, str]] = []
        """Where input is missing from the time axis, and why."""
        self.loop: tuple[float, float] | None = None
        self._told: set[str] = set()

    def tell_once(self, *texts: str) -> None:
        """Every method that runs on this input finds the same faults in it."""
        news = [text for text in texts if text not in self._told]
        self._told.update(news)
        self.notices.tell(*news)

    @property
    @abstractmethod
    def position(self) -> float:
        """The present, in seconds on the time axis."""

    @abstractmethod
    def play(self) -> None: ...

    @abstractmethod
    def pause(self) -> None: ...

    @abstractmethod
    def halt(self) -> None:
        """The transport's stop button."""

    @abstractmethod
    def recent(self, seconds: float) -> tuple[np.ndarray, int]:
        """All channels of the mixture up to the present, and their rate. May be shorter."""

    @abstractmethod
    def snapshot(self) -> Recording:
        """All the audio that there is, for an export."""
