"""Finding channels that are silent, dead, duplicated or clipping."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bssgui.audio.refusals import silence_remedy

FLOOR_DB = -120.0
FRAME = 512  # Samples over which the channels' levels are compared.
DEAD_DB = 30.0  # A channel that stays this far below its neighbours is dead.
LIVELY_SWING = 3.0  # The loudest frame over the mean. Hiss and hum stay below it.
# A copy leaves less than this share of its power unexplained. It is measured on the second
# difference, where even touching microphones differ by their own noise.
COPY_RESIDUAL = 1e-5
MIN_CLIPPING_LEVEL = 0.1  # Below this, flat tops come from coarse quantisation.
CLIPPED_SHARE = 1e-4


def levels_db(chunk: np.ndarray) -> np.ndarray:
    """Each channel's RMS level in dBFS, without its DC offset, for a meter."""
    return _decibels(chunk.var(axis=0) if len(chunk) else np.zeros(chunk.shape[1]))


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10)))


@dataclass(frozen=True)
class Findings:
    """Channels are the source's, from 0; the messages count them from 1.

    `usable` is never empty: when all is `silent`, nothing is left out. `duplicates` maps each copy
    to its original. `levels_db` follows the order of the channels that were checked.
    """

    usable: tuple[int, ...]
    silent: bool
    dead: tuple[int, ...]
    duplicates: dict[int, int]
    clipping: tuple[int, ...]
    levels_db: tuple[float, ...]
    faults: tuple[str, ...]
    alarms: tuple[str, ...]
    """Those of `faults` that leaving out a channel does not mend."""
    hints: tuple[str, ...]
    """What would make noise reduction better, though nothing is wrong."""

    @property
    def messages(self) -> tuple[str, ...]:
        return self.faults + self.hints


class SoundCheck:
    """Gathers evidence on `channels` (default: all) over any number of chunks.

    `device` words the messages for a live device instead of a file.
    """

    def __init__(
        self, n_channels: int, channels: Sequence[int] | None = None, device: bool = False
    ) -> None:
        self.channels = list(range(n_channels) if channels is None else channels)
        self.device = device
        n = len(self.channels)
        self._held: np.ndarray = np.empty((n, 0))
        self._n_frames = self._n_sounding = 0
        self._power, self._top, self._shortfall_db = np.zeros((3, n))
        self._products = np.zeros((n, n))
        self._peak, self._n_flat = np.zeros(n), np.zeros(n)

    def push(self, chunk: np.ndarray) -> None:
        for start in range(0, len(chunk), 16 * FRAME):
            piece = chunk[start : start + 16 * FRAME].T[self.channels]
            samples = np.concatenate([self._held, piece], axis=1, dtype=np.float64)
            n_whole = samples.shape[1] // FRAME * FRAME
            self._held = samples[:, n_whole:]
            if n_whole:
                self._measure(np.ascontiguousarray(samples[:, :n_whole]))

    def _measure(self, samples: np.ndarray) -> None:
        frames = samples.reshape(len(samples), -1, FRAME)
        power = (frames - frames[..., :1]).var(axis=2)  # Exactly 0 for any constant.
        self._n_frames += power.shape[1]
        self._power += power.sum(axis=1)
        self._top = np.maximum(self._top, power.max(axis=1))

        # Averaged in decibels, so that a tap on one microphone does not condemn the others.
        power = power[:, power.any(axis=0)]
        self._n_sounding += power.shape[1]
        ratio = np.clip(power / _typical(power), 1e-6, 1)
        self._shortfall_db -= 10 * np.log10(ratio).sum(axis=1)

        detail = np.diff(samples, 2)
        self._products += detail @ detail.T

        peak = np.maximum(self._peak, np.maximum(samples.max(axis=1), -samples.min(axis=1)))
        self._n_flat[peak > 1.02 * self._peak] = 0
        self._peak = peak
        flat = (detail == 0) & (samples[:, 1:-1] == samples[:, 2:])
        rows, columns = np.nonzero(flat & (peak >= MIN_CLIPPING_LEVEL)[:, None])
        at_peak = np.abs(samples[rows, columns]) >= 0.98 * peak[rows]
        self._n_flat += np.bincount(rows[at_peak], minlength=len(samples))

    def result(self) -> Findings:
        """The verdict so far. Fewer than 512 samples show nothing wrong."""
        power = self._power / max(self._n_frames, 1)
        silent = self._n_frames > 0 and not power.any()
        is_dead = np.zeros(len(power), bool)
        if power.any():
            # By its loudest moment, so that a guest who seldom speaks is not dead.
            is_faint = self._top < _typical(self._top[:, None]) * 10 ** (-DEAD_DB / 10)
            # Beside loud static, it is the faint channel that comes and goes with the room.
            swing = self._top / np.maximum(power, 1e-300)
            is_faint &= (swing < LIVELY_SWING) | (swing[power.argmax()] > LIVELY_SWING)
            is_dead = (power == 0) | is_faint & (self._shortfall_db > DEAD_DB * self._n_sounding)
        kept: list[int] = []
        duplicates = {}
        for row in np.flatnonzero(~is_dead).tolist():
            if originals := [other for other in kept if self._is_copy(row, other)]:
                duplicates[self.channels[row]] = self.channels[originals[0]]
            else:
                kept.append(row)
        enough = max(CLIPPED_SHARE * self._n_frames * FRAME, 3)
        usable = tuple(self.channels[row] for row in kept)
        dead = tuple(self.channels[row] for row in np.flatnonzero(is_dead))
        clipping = tuple(self.channels[r] for r in kept if self._n_flat[r] > enough and power[r])
        faults = _advice(self.device, silent, dead, duplicates, clipping)
        alarms = _advice(self.device, silent, (), {}, clipping)
        hints = (_lone_advice(self.device),) if len(usable) == 1 and not silent else ()
        levels = tuple(_decibels(power).tolist())
        return Findings(usable, silent, dead, duplicates, clipping, levels, faults, alarms, hints)

    def _is_copy(self, a: int, b: int) -> bool:
        products = self._products
        return products[a, b] ** 2 > (1 - COPY_RESIDUAL) * products[a, a] * products[b, b]


def check_sound(
    audio: np.ndarray, channels: Sequence[int] | None = None, device: bool = False
) -> Findings:
    """Check `(n_samples, n_channels)` audio in one go."""
    check = SoundCheck(audio.shape[1], channels, device)
    check.push(audio)
    return check.result()


def _typical(power: np.ndarray) -> np.ndarray:
    """In each column, the upper median of the values that are not zero."""
    n_zero = np.count_nonzero(power == 0, axis=0)
    return np.sort(power, axis=0)[(n_zero + len(power)) // 2, np.arange(power.shape[1])]


def _subject(channels: Sequence[int]) -> str:
    *others, last = (str(channel + 1) for channel in channels)
    return f"Channels {', '.join(others)} and {last} are" if others else f"Channel {last} is"


def clipping_advice(channels: Sequence[int], device: bool) -> str:
    remedy = "turn the input gain down" if device else "record with less gain if you can"
    return f"{_subject(channels)} clipping, which spoils separation: {remedy}."


def _advice(
    device: bool,
    silent: bool,
    dead: Sequence[int],
    duplicates: dict[int, int],
    clipping: Sequence[int],
) -> tuple[str, ...]:
    if silent and device:
        return (f"The device sends only silence: {silence_remedy()}.",)
    if silent:
        return ("The recording is silent: check that it is the right file.",)
    messages = []
    if dead:
        remedy = "check the cable and the mixer" if device else "check the recorder's inputs"
        messages.append(f"{_subject(dead)} dead and left out: {remedy}.")
    for original in sorted(set(duplicates.values())):
        copies = [copy for copy in duplicates if duplicates[copy] == original]
        remedy = (
            "turn off the system's voice processing, or set the device's true number of channels"
            if device
            else "use a recording with each microphone on its own channel"
        )
        messages.append(
            f"{_subject(copies)} the same as channel {original + 1} and left out: {remedy}."
        )
    if clipping:
        messages.append(clipping_advice(clipping, device))
    return tuple(messages)


def _lone_advice(device: bool) -> str:
    remedy = "plug in an array" if device else "open a recording with two or more"
    return (
        "There is only one usable microphone, so less noise can be removed. A second "
        f"one would tell the talker from the noise by direction: {remedy}."
    )
