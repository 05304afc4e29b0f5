"""What the Separate tab stores, and how names, solo and mute follow people and not tracks.

A new separator may put the same people on other tracks. So the state holds a cue for each track,
by which its talker is found again. Importing this loads nothing heavy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from msgspec import Meta

from bssgui.core.errors import InputError
from bssgui.core.separate.options import AUTO, SeparationOptions, Sources
from bssgui.core.settings import MAX_MICROPHONES

if TYPE_CHECKING:
    from bssgui.runtime.separate.diary import Diary

EVERYBODY = "Everybody"
LONGEST_NAME = 40
_SLOTS = range(MAX_MICROPHONES)
_SAME_PLACE_DEGREES = 40
_UNDECIDED, _STAYING = 0.25, 0.01


@dataclass(frozen=True)
class Cue:
    """A time up to which a talker spoke most nearly alone, and where they last stood."""

    seconds: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None
    degrees: Annotated[float, Meta(ge=-360, le=360)] | None = None


def default_name(track: int) -> str:
    return f"Talker {track + 1}"


@dataclass(frozen=True)
class SeparateState:
    """`sources` and `online` of None follow the source. `solo` and `mute` count tracks from 1."""

    sources: Sources | None = AUTO
    method: str = SeparationOptions.method
    online: bool | None = None
    solo: tuple[int, ...] = ()
    mute: tuple[int, ...] = ()
    dereverb: bool = False
    enhance: bool = False
    names: tuple[str, ...] = ()
    cues: tuple[Cue | None, ...] = ()

    def __post_init__(self) -> None:
        SeparationOptions(2 if self.sources is None else self.sources, self.method)
        if max(len(self.names), len(self.cues)) > MAX_MICROPHONES:
            raise InputError(f"There are at most {MAX_MICROPHONES} talkers to name.")

    def audible(self, occupied: Sequence[bool]) -> list[bool]:
        """The solo of somebody who is not there silences nobody."""
        soloed = [is_there and k + 1 in self.solo for k, is_there in enumerate(occupied)]
        unmuted = [is_there and k + 1 not in self.mute for k, is_there in enumerate(occupied)]
        return soloed if any(soloed) else unmuted

    def name(self, track: int) -> str:
        """As it was typed, or "" for none."""
        return self.names[track] if track < len(self.names) else ""

    def cue(self, track: int) -> Cue | None:
        return self.cues[track] if track < len(self.cues) else None

    def named(self, track: int, name: str) -> Self:
        names = [
            name if k == track else self.name(k) for k in range(max(len(self.names), track + 1))
        ]
        return replace(self, names=tuple(names) if any(names) else ())

    def titles(self) -> list[str]:
        """A line of text for every track, unlike any other even where spaces become underscores."""
        taken, titles = {EVERYBODY}, []
        for track in _SLOTS:
            title = " ".join(self.name(track).split())[:LONGEST_NAME] or default_name(track)
            while title.replace(" ", "_") in taken:
                title += f" ({track + 1})"
            taken.add(title.replace(" ", "_"))
            titles.append(title)
        return titles

    def shifted(self, seconds: float | None) -> Self:
        """For a time axis that starts `seconds` later. None is an axis that is unrelated."""

        def moved(cue: Cue) -> Cue:
            is_lost = seconds is None or cue.seconds is None
            return replace(cue, seconds=None if is_lost else (cue.seconds or 0) - (seconds or 0))

        return replace(self, cues=tuple(cue and moved(cue) for cue in self.cues))

    def reseated(self, order: Sequence[int]) -> Self:
        """Track k now holds the person who was on `order[k]`."""
        if list(order) == list(_SLOTS):
            return self
        return replace(
            self,
            solo=tuple(k + 1 for k in _SLOTS if order[k] + 1 in self.solo),
            mute=tuple(k + 1 for k in _SLOTS if order[k] + 1 in self.mute),
            names=tuple(map(self.name, order)) if self.names else (),
            cues=tuple(map(self.cue, order)),
        )


class Cast:
    """Keeps a state in step with the tracks of whichever separator is running."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        """The next state is not about the tracks that were last followed."""
        self._cues: Sequence[Cue | None] = ()
        self._seated: set[int] = set()
        """The tracks that are known to hold the people whom the state has on them."""
        self._is_settled = False
        self._tried: object = None

    def stamped(self, state: SeparateState) -> SeparateState:
        """With the latest cues, if there is anything of anybody's to keep."""
        if not (state.names or state.solo or state.mute):
            return replace(state, cues=())
        if self._is_settled:  # Where nobody is awaited, the state is about whoever is there.
            self._seated |= {k for k, cue in enumerate(self._cues) if cue and not state.cue(k)}
        cues = [self._cues[k] if k in self._seated else state.cue(k) for k in _SLOTS]
        while cues and cues[-1] is None:
            cues.pop()
        return replace(state, cues=tuple(cues))

    def follow(self, state: SeparateState, diary: "Diary", is_settled: bool) -> SeparateState:
        """Move people to the tracks that they are heard on, once those are `is_settled`."""
        if diary.cues is not self._cues:
            state = self.stamped(state)
            self._cues, self._seated = diary.cues, set()
        self._is_settled, known = is_settled, {k for k, cue in enumerate(self._cues) if cue}
        tried, self._tried = self._tried, (diary, is_settled, state, tuple(self._cues))
        if not (is_settled and any(state.cues)) or known <= self._seated or tried == self._tried:
            return state
        from scipy.optimize import linear_sum_assignment

        free, order = [k for k in _SLOTS if k not in self._seated], list(_SLOTS)
        fits = np.array([self._fits(state.cue(k), diary) for k in free])[:, free]
        people, tracks = linear_sum_assignment(fits + _STAYING * np.eye(len(free)), maximize=True)
        for person, track in zip(people, tracks, strict=True):
            order[free[track]] = free[person]
            # A new separator mixes its talkers at first, so an unclaimed track may yet be theirs.
            if fits[person, track] > _UNDECIDED:
                self._seated.add(free[track])
        return state.reseated(order)

    def _fits(self, cue: Cue | None, diary: "Diary") -> list[float]:
        """How likely each track is to hold this cue's talker, from 0 to 1."""
        fits = [_UNDECIDED] * MAX_MICROPHONES
        shares = diary.shares(cue.seconds) if cue and cue.seconds is not None else None
        for k, heard in enumerate(self._cues):
            if heard and shares is not None:
                fits[k] = float(shares[k])
            elif heard and cue and heard.degrees is not None and cue.degrees is not None:
                apart = abs((heard.degrees - cue.degrees + 180) % 360 - 180)
                fits[k] = max(1 - apart / _SAME_PLACE_DEGREES, 0)
        return fits
