"""Which channels of an input are used, and where those microphones stand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath

import numpy as np

from bssgui.audio.arrays import Array, choose_subset, resolve_array
from bssgui.audio.coordinates import check_positions
from bssgui.audio.soundcheck import Findings, SoundCheck
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.core.settings import MAX_MICROPHONES, whole_number

ArraySpec = str | PathLike[str] | np.ndarray | Sequence[Sequence[float]]

_MOST_CHECKED_SAMPLES = 2 * 48000 * 300  # A second or two of decoding.
_UNCHECKED = Findings((), False, (), {}, (), (), (), (), ())


@dataclass(frozen=True)
class Wiring:
    """What the user says of an input: its geometry, and the channels to use, counted from 1."""

    array: ArraySpec | None = None
    channels: tuple[int, ...] | None = None

    @classmethod
    def of(cls, array: ArraySpec | None, channels: Sequence[int] | None) -> "Wiring":
        """From a caller's arguments."""
        if channels is None:
            return cls(array)
        numbers = channels if np.iterable(channels) else [channels]
        return cls(array, tuple(whole_number(number, "A channel") for number in numbers))


@dataclass(frozen=True, eq=False)
class Microphones:
    """The input's `channels`, counted from 0, with their `(n, 2)` positions in metres."""

    channels: tuple[int, ...]
    positions: np.ndarray | None = None
    faults: tuple[str, ...] = ()
    candidates: tuple[int, ...] = ()
    """The channels before any was left out."""
    hints: tuple[str, ...] = ()
    """What would make noise reduction better. They do not concern separation."""
    idle: tuple[int, ...] = ()
    """Those of `channels` that `faults` say are dead or doubled, but which may yet come alive."""
    findings: Findings = _UNCHECKED

    @property
    def messages(self) -> tuple[str, ...]:
        return self.faults + self.hints

    @property
    def verdict(self) -> tuple[object, ...]:
        """Two checks agree if this is equal."""
        found = self.findings
        return self.channels, found.silent, found.dead, found.duplicates, found.clipping

    @property
    def working(self) -> tuple[int, ...]:
        return tuple(each for each in self.channels if each not in self.idle)

    def stand_like(self, other: "Microphones") -> bool:
        """Whether what was learnt from `other` holds for these."""
        own, others = np.asarray(self.positions), np.asarray(other.positions)
        return self is other or (self.channels == other.channels and np.array_equal(own, others))

    def at_least(self, count: int) -> "Microphones":
        """If leaving out bad channels left too few for a method, the good one fills in for them."""
        if len(self.channels) < count <= len(self.candidates):
            advice = f"This method needs two, so it will change little: choose {Settings.method}."
            hints = (*self.hints, advice)
            return replace(self, channels=self.channels * count, positions=None, hints=hints)
        return self

    def pick(self, chunk: np.ndarray) -> np.ndarray:
        """`(n, n_streams, n_channels)` to `(n, n_streams, n_microphones)`."""
        takes_all = self.channels == tuple(range(chunk.shape[2]))
        return chunk if takes_all else np.take(chunk, self.channels, axis=2)


def _described(wiring: Wiring, n_channels: int) -> tuple[tuple[int, ...], np.ndarray | None]:
    chosen = None
    if wiring.channels is not None:
        for number in wiring.channels:
            if not 1 <= number <= n_channels:
                raise InputError(f"There is no channel {number}: the input has 1 to {n_channels}.")
        chosen = tuple(number - 1 for number in wiring.channels)
        if not 1 <= len(set(chosen)) == len(chosen) <= MAX_MICROPHONES:
            raise InputError(f"Choose 1 to {MAX_MICROPHONES} channels, each of them once.")
    channels = chosen or tuple(range(n_channels))
    if wiring.array is None:
        return channels, None
    if isinstance(wiring.array, str | PathLike):
        return resolve_array(fspath(wiring.array), n_channels, chosen)
    try:
        positions = np.asarray(wiring.array, float)
    except (TypeError, ValueError):
        positions = np.zeros(0)
    if positions.shape not in ((n_channels, 2), (len(channels), 2)):
        raise InputError(f"The array must give (x, y) for each of the {n_channels} channels.")
    check_positions(positions, "The array")
    every = channels if len(positions) < n_channels else tuple(range(n_channels))
    return Array(every, positions).select(channels)


def choose_microphones(
    wiring: Wiring,
    n_channels: int,
    opening: np.ndarray | None = None,
    *,
    rest: Iterable[np.ndarray] = (),
    device: bool = False,
    limit: int = MAX_MICROPHONES,
) -> Microphones:
    """Follow `wiring`, check the `opening` audio, and keep `limit` microphones.

    A channel is left out for good only if it is dead or doubled in all the `rest` too, which for a
    device is never known. Otherwise it is for `ChannelCare` to say when it is used.
    """
    candidates, positions = _described(wiring, n_channels)

    def positions_of(channels: tuple[int, ...]) -> np.ndarray | None:
        if positions is None or len(channels) < 2:
            return None
        return positions[[candidates.index(channel) for channel in channels]]

    findings, is_settled = _UNCHECKED, not device
    if opening is not None:
        check = SoundCheck(n_channels, candidates, device)
        check.push(opening)
        findings, n_checked = check.result(), 0
        for chunk in rest:
            if not (findings.dead or findings.duplicates):
                break
            if (n_checked := n_checked + chunk.size) > _MOST_CHECKED_SAMPLES:
                is_settled = False
                break
            check.push(chunk)
            findings = check.result()
    usable, faults = findings.usable or candidates, findings.faults
    channels = choose_subset(usable, positions_of(usable), limit)
    if len(channels) < len(usable):
        numbers = ", ".join(str(channel + 1) for channel in channels)
        faults += (f"Of {len(usable)} microphones, channels {numbers} are used.",)
    idle: tuple[int, ...] = ()
    if not is_settled:
        idle = tuple(each for each in candidates if each not in usable)[: limit - len(channels)]
    if idle:
        channels = tuple(each for each in candidates if each in channels + idle)
    return Microphones(
        channels, positions_of(channels), faults, candidates, findings.hints, idle, findings
    )
