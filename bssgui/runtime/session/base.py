"""The one protocol through which the window uses a recording or a live device."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.core.errors import InputError
from bssgui.runtime.inputs.microphones import Microphones, Wiring
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.inputs.sources import FrozenSource
from bssgui.runtime.jobs.threads import Notices, Worker
from bssgui.runtime.session.consumers import Consumer
from bssgui.runtime.session.monitor import Monitor
from bssgui.runtime.session.replay import Replay
from bssgui.runtime.session.tiles import Tile
from bssgui.runtime.tuning.measures import Known

FADE_SECONDS = 0.01


def crossfade(leaving: np.ndarray, entering: np.ndarray) -> np.ndarray:
    """`entering`, with its start blended out of `leaving`. Mono becomes stereo if either is."""
    if leaving.ndim != entering.ndim and len(leaving):
        leaving, entering = (np.c_[x, x] if x.ndim == 1 else x for x in (leaving, entering))
    count = min(len(leaving), len(entering))
    if not count:
        return entering
    ramp = np.linspace(0, 1, count + 2, dtype=np.float32)[1:-1]
    blend = leaving[:count] + (ramp * (entering[:count] - leaving[:count]).T).T
    return np.concatenate([blend, entering[count:]])


class Session(Worker, ABC):
    """An open source. No method waits. The fields without a value here are set once `ready`."""

    live: bool
    """Whether the present is the end of the time axis. Only a recording can seek and loop."""
    rate: int
    n_channels: int
    microphones: Microphones
    known = Known.NOTHING
    """What its references tell."""
    spoken: Sequence[tuple[float, float]] | None = None
    """When somebody talks, if clean speech tells that."""
    spoken_until = np.inf
    """Where that clean speech ends."""
    n_talkers = 0
    """How many are known apart."""
    preview: Sequence[Tile] = ()
    """The input's first seconds, to look at until a method is ready."""
    replay: Replay | None = None
    recorded: Consumer | None = None
    """From the moment that a take is asked for, until it is whole."""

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
        self.repeats = False
        """Whether the end leads back to the start."""
        self.left_out: Sequence[int] = ()
        """Channels that are failing at present."""
        self._told: set[str] = set()

    @property
    def channels_in_use(self) -> list[int]:
        working = list(self.microphones.working)
        return [each for each in working if each not in self.left_out] or working

    def tell_once(self, *texts: str) -> None:
        """Every method that runs on this input finds the same faults in it."""
        news = [text for text in texts if text not in self._told]
        self._told.update(news)
        self.notices.tell(*news)

    @property
    @abstractmethod
    def position(self) -> float:
        """The present, in seconds on the time axis."""

    @property
    def cursor(self) -> float:
        """What is being heard, in seconds on the time axis."""
        replay = self.replay
        return replay.position if replay else self.position

    @abstractmethod
    def connect(self, workers: Sequence[Any], heard: Any) -> None:
        """Keep `workers` supplied, and play `heard`: one of them, or None for the input."""

    @abstractmethod
    def set_aside(self, aside: bool) -> None:
        """While no tab shows it, a recording waits and a microphone is not heard."""

    def release(self) -> None:
        """Let go of any device, which another session is about to open."""

    def seek(self, seconds: float) -> None:
        """Move the present."""

    def jump(self, seconds: float) -> None:
        """Seek, and give up a loop that would lead back from there."""
        if self.loop and not self.loop[0] <= seconds <= self.loop[1]:
            self.loop = None
        self.seek(seconds)

    def set_loop(self, loop: tuple[float, float] | None) -> None:
        """Repeat what there is of this stretch."""

    def hand_over(self, successor: "Session") -> None:
        """Let another session of the same input carry on from here."""
        successor.set_loop(self.loop)
        successor.repeats = self.repeats
        successor.seek(self.position)
        if self.playing:
            successor.play()

    def newly_saved(self) -> list[Path]:
        """Its files that another program has saved again. Each change is told once."""
        return []

    def health(self) -> list[str]:
        """How well it keeps up, in a few words each."""
        return []

    @abstractmethod
    def play(self) -> None: ...

    @abstractmethod
    def pause(self) -> None: ...

    @abstractmethod
    def halt(self) -> None:
        """The transport's stop button."""

    def switch_replay(self) -> None:
        """Play the last utterance through what is heard, or stop doing so."""
        raise InputError("Replay is for a live input; B switches between before and after.")

    def frozen(self) -> FrozenSource:
        """Its history, as a recording."""
        raise InputError("Only a live input can be frozen; a recording can be tuned as it is.")

    @abstractmethod
    def recent(self, seconds: float) -> tuple[np.ndarray, int]:
        """All channels of the mixture up to the present, and their rate. May be shorter."""

    @abstractmethod
    def snapshot(self) -> Recording:
        """All the audio that there is, for an export."""
