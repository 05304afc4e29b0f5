"""Which channels of an input are used, and where those microphones stand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike, fspath

import numpy as np

from bssgui.audio.arrays import Array, choose_subset, resolve_array
from bssgui.audio.coordinates import check_positions
from bssgui.audio.soundcheck import MIN_CLIPPING_LEVEL, check_sound, clipping_advice
from bssgui.core.errors import InputError
from bssgui.core.settings import MAX_MICROPHONES

ArraySpec = str | PathLike[str] | np.ndarray | Sequence[Sequence[float]]


@dataclass(frozen=True)
class Wiring:
    """What the user says of an input: its geometry, and the channels to use, counted from 1."""

    array: ArraySpec | None = None
    channels: tuple[int, ...] | None = None


@dataclass(frozen=True, eq=False)
class Microphones:
    """The input's `channels`, counted from 0, with their `(n, 2)` positions in metres."""

    channels: tuple[int, ...]
    positions: np.ndarray | None = None
    messages: tuple[str, ...] = ()
    candidates: tuple[int, ...] = ()
    """The channels before any was left out."""
    clipping: tuple[int, ...] = ()
    """Those that `messages` say are clipping."""

    def at_least(self, count: int) -> "Microphones":
        """If leaving out bad channels left too few for a method, the good one fills in for them."""
        if len(self.channels) < count <= len(self.candidates):
            advice = "This method needs two, so it will change little: choose tracking."
            messages = (*self.messages, advice)
            return replace(self, channels=self.channels * count, positions=None, messages=messages)
        return self

    def pick(self, chunk: np.ndarray) -> np.ndarray:
        """`(n, n_streams, n_channels)` to these microphones, stream after stream."""
        takes_all = self.channels == tuple(range(chunk.shape[2]))
        picked = chunk if takes_all else np.take(chunk, self.channels, axis=2)
        return picked.reshape(len(chunk), chunk.shape[1] * len(self.channels))


class ClippingWatch:
    """Finds clipping that begins after the opening, from the chunk most often at its peak."""

    def __init__(self, microphones: Microphones) -> None:
        self._microphones = microphones
        self._worst: np.ndarray | None = None
        self._n_at_peak = 2

    def over(self, chunks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Pass on `(n, n_streams, n_channels)` chunks."""
        for chunk in chunks:
            levels = np.abs(self._microphones.pick(chunk[:, :1]))
            peak = levels.max(initial=MIN_CLIPPING_LEVEL)
            if (count := np.count_nonzero(levels == peak)) > self._n_at_peak:
                self._worst, self._n_at_peak = chunk[:, 0], int(count)
            yield chunk

    def messages(self) -> list[str]:
        if self._worst is None:
            return []
        found = check_sound(self._worst, self._microphones.channels).clipping
        unreported = [channel for channel in found if channel not in self._microphones.clipping]
        return [clipping_advice(unreported, device=False)] if unreported else []


def _described(wiring: Wiring, n_channels: int) -> tuple[tuple[int, ...], np.ndarray | None]:
    chosen = None
    if wiring.channels is not None:
        for number in wiring.channels:
            if not (isinstance(number, Integral) and 1 <= number <= n_channels):
                raise InputError(f"There is no channel {number}: the input has 1 to {n_channels}.")
        chosen = tuple(number - 1 for number in wiring.channels)
        if not 1 <= len(set(chosen)) == len(chosen) <= MAX_MICROPHONES:
            raise InputError(f"Choose 1 to {MAX_MICROPHONES} channels, each of them once.")
    channels = chosen or tuple(range(n_channels))
    if wiring.array is None:
        return channels, None
    if isinstance(wiring.array, str | PathLike):
        return resolve_array(fspath(wiring.array), n_channels, chosen)
    positions = np.asarray(wiring.array, float)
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
    device: bool = False,
    limit: int = MAX_MICROPHONES,
) -> Microphones:
    """Follow `wiring`, leave out what `opening` audio shows to be dead or doubled, keep `limit`."""
    candidates, positions = _described(wiring, n_channels)

    def positions_of(channels: tuple[int, ...]) -> np.ndarray | None:
        if positions is None or len(channels) < 2:
            return None
        return positions[[candidates.index(channel) for channel in channels]]

    usable: tuple[int, ...] = candidates
    messages: tuple[str, ...] = ()
    clipping: tuple[int, ...] = ()
    if opening is not None:
        findings = check_sound(opening, candidates, device)
        usable, messages, clipping = findings.usable, findings.messages, findings.clipping
    channels = choose_subset(usable, positions_of(usable), limit)
    if len(channels) < len(usable):
        numbers = ", ".join(str(channel + 1) for channel in channels)
        messages += (f"Of {len(usable)} microphones, channels {numbers} are used.",)
    return Microphones(channels, positions_of(channels), messages, candidates, clipping)
