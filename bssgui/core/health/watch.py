"""Deciding from the evidence which channels to use."""

from collections import deque
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from bssgui.core.health.evidence import BLOCK_FRAMES, FRAME_SECONDS, Comparer, Frame, Survey

# Evidence of static adds up and fades. Three frames are enough, so one knock is not. A single
# other channel is a poorer witness, because a head between two microphones shades the treble.
_STATIC_FADE, _ENOUGH_STATIC = 0.98, 2.5
_LONE_WITNESS_WEIGHTS = np.array([0, 0.15, 0.25, 0.8])
# Voiced frames that show a channel to have a talker of its own, and as many beside an array.
_ENOUGH_VOICE, _ENOUGH_VOICE_IN_ARRAY = 2, 24
_NARROW_LEAD_WEIGHT = 0.25  # A head's shadow can give that much for a moment.
# A channel comes back after this long in good order, which is longer if it has failed before.
_TRIAL_SECONDS = np.array([1.0, 8.0, 20.0])
_PARDON_SECONDS = 60  # Each such time in use wipes out one failure.
_FLOOR_RISE, _SUNK = 1.05, 4.0  # As ratios of power, the first for each block.
_BLOCK_SECONDS = BLOCK_FRAMES * FRAME_SECONDS


class Fault(Enum):
    DEAD = auto()
    NOISY = auto()
    COPY = auto()


@dataclass(frozen=True)
class Verdict:
    """What holds from sample `start` on. Channels are places in the input, from 0.

    `reference` adds up to the signal that talkers are heard in: the first good channel, and any
    that carry a voice which it lacks.
    """

    start: int
    faults: tuple[Fault | None, ...]
    reference: tuple[int, ...]
    voices: tuple[int, ...]
    """Channels with a talker of their own."""

    @property
    def good(self) -> tuple[int, ...]:
        return tuple(k for k, fault in enumerate(self.faults) if fault is None)


class HealthWatch:
    """Judges every channel from what has been heard so far. One is always left good."""

    def __init__(self, rate: int, n_channels: int) -> None:
        self._comparer = Comparer(rate, n_channels)
        self._n_frames = 0
        self._faults: list[Fault | None] = [None] * n_channels
        self._good = np.ones(n_channels, bool)
        self._others = ~np.eye(n_channels, dtype=bool)
        self._agrees = np.zeros_like(self._others)
        self._in_array, self._has_voice, self._mixed_in = np.zeros((3, n_channels), bool)
        self._is_uneven = np.zeros(n_channels, bool)
        self._static, self._n_voiced, self._well_for = np.zeros((3, n_channels))
        self._n_failures = np.zeros(n_channels)
        self._static_at = 0
        self._floors: deque[np.ndarray] = deque(maxlen=4)  # The oldest predates a new fault.
        self._quietest = np.full(n_channels, np.nan)
        self._has_sunk = np.zeros(n_channels, bool)
        self._is_settled = False  # Whether another calm survey would change nothing.
        self._unheard_until = np.zeros(n_channels, int)
        self.late_starts: dict[int, int] = {}
        """Microphones that proved to have been dead, and not just unspoken to, until a sample."""
        self.verdict, self._last_state = self._verdict(), self._state()

    def push(self, samples: np.ndarray) -> list[Verdict]:
        """Hear `(n, n_channels)`. Returns each change that it brings, from the next sample on."""
        changes = []
        for n_frames, frame, survey in self._comparer.push(samples):
            self._n_frames = n_frames
            if frame:
                self._hear(frame)
            if survey:
                self._review(survey)
            if (state := self._state()) != self._last_state:
                self._last_state, new, old = state, self._verdict(), self.verdict
                if new != replace(old, start=new.start):
                    changes.append(new)
                    self.verdict = new
        return changes

    def _state(self) -> tuple[bytes, ...]:
        """Much quicker to make and compare than a verdict."""
        return self._good.tobytes(), self._mixed_in.tobytes(), self._has_voice.tobytes()

    def _verdict(self) -> Verdict:
        first = self._faults.index(None)
        mixed_in = np.flatnonzero(self._mixed_in & self._good).tolist()
        reference = (first, *(k for k in mixed_in if k != first))
        voices = tuple(np.flatnonzero(self._has_voice).tolist())
        return Verdict(self._n_frames * self._comparer.hop, tuple(self._faults), reference, voices)

    def _hear(self, frame: Frame) -> None:
        self._is_settled = False
        self._well_for[frame.silent | frame.fell] = 0
        gone = self._good & self._in_array & (frame.silent | frame.fell)
        if gone.any():
            witnesses = np.array([fault is not Fault.NOISY for fault in self._faults])
            dead = gone & (frame.faint & witnesses).any(axis=1)
            if (dead == self._good).all():  # Those left out are all that there is now.
                self._restore(frame.faint[dead].any(axis=0) & witnesses & ~dead)
            self._condemn(dead, Fault.DEAD)
        peers = self._others & self._good
        first = self._faults.index(None)
        if frame.silent[first] and not self._mixed_in.any():  # Adding to silence harms nothing.
            self._mixed_in[np.flatnonzero(self._good & ~frame.silent)[:1]] = True
        if frame.swells.any() and not self._in_array.any():  # Sooner than a voice can be proved.
            self._mixed_in |= frame.swells & _against_all(frame.faint.T, peers)
        if frame.voiced.any():
            speaking = frame.voiced & _against_all(frame.leads, peers)
            self._follow_voices(speaking, _against_all(frame.faint.T, peers))
        if frame.static.any():
            strength = np.where(peers, frame.static, 3).min(axis=1) * peers.any(axis=1)
            alone = peers.sum(axis=1) == 1
            weight = np.where(alone, _LONE_WITNESS_WEIGHTS[strength] * self._in_array, strength > 0)
            weight *= ~_against_all(self._has_sunk[None], peers)
            weight *= ~alone | (strength > 1) | self._is_uneven
            weight *= (self._in_array | self._outvoted(peers)) & ~self._has_voice
            self._static *= _STATIC_FADE ** (self._n_frames - self._static_at)
            self._static += weight
            self._static_at = self._n_frames
            self._well_for[weight > 0] = 0
            self._condemn((weight > 0) & (self._static > _ENOUGH_STATIC), Fault.NOISY)

    def _follow_voices(self, speaking: np.ndarray, is_far_ahead: np.ndarray) -> None:
        self._n_voiced += speaking * np.where(is_far_ahead, 1, _NARROW_LEAD_WEIGHT)
        self._static[speaking] = 0
        enough = _ENOUGH_VOICE_IN_ARRAY if self._in_array.any() else _ENOUGH_VOICE
        if (found := speaking & (self._n_voiced >= enough)).any():
            self._restore(found)
            self._has_voice |= found
            self._mixed_in |= found
            self._in_array &= ~found

    def _review(self, survey: Survey) -> None:
        peers = self._others & self._good
        self._agrees = survey.agrees & peers
        self._follow_floors(survey)
        if survey.is_calm and self._is_settled:
            return
        agrees = self._agrees.any(axis=1)
        self._is_uneven = _against_all(survey.uneven, peers)
        if self._has_voice.sum() < 2:  # Once two people have a channel each, that stays so.
            for k in np.flatnonzero(agrees & ~self._in_array & (self._unheard_until > 0)):
                self.late_starts.setdefault(int(k), int(self._unheard_until[k]))
            self._in_array |= agrees
            self._n_voiced[agrees] = 0
            if agrees[self._faults.index(None)]:
                self._has_voice &= ~agrees
                self._mixed_in &= ~agrees
        if (survey.steady | survey.deaf | (survey.copies & self._others)).any():
            unheard = self._good & _against_all(survey.deaf, peers)
            self._unheard_until[unheard] = self._n_frames * self._comparer.hop
            peers &= ~survey.deaf.T | agrees | survey.drowns
            credible = survey.hears_room & (survey.drowns | self._in_array[:, None])
            lone = _against_all(survey.steady & credible, peers)
            noisy = lone | (self._outvoted(survey.steady & peers) & ~agrees)
            self._condemn(noisy & ~self._has_voice, Fault.NOISY)
            sunk = self._has_sunk & _against_all(survey.deaf & credible & ~self._has_sunk, peers)
            deaf = sunk | self._outvoted(survey.deaf & peers)
            self._condemn(deaf & ~self._has_voice, Fault.DEAD)
            self._condemn((np.tril(survey.copies, -1) & self._good).any(axis=1), Fault.COPY)
        self._n_failures = (self._n_failures - self._good * _BLOCK_SECONDS / _PARDON_SECONDS).clip(
            0
        )
        if not self._good.all():
            self._try_again(survey, agrees)
        self._is_settled = bool(survey.is_calm) and not (
            self._n_failures.any() or self._mixed_in.any()
        )

    def _follow_floors(self, survey: Survey) -> None:
        """A channel that has sunk below the room's quietest is no witness of static."""
        self._floors.append(survey.floor)
        if survey.is_calm and self._floors[0].all():
            self._quietest = np.fmin(self._floors[0], _FLOOR_RISE * self._quietest)
        self._has_sunk = _SUNK * survey.floor < self._quietest

    def _try_again(self, survey: Survey, agrees: np.ndarray) -> None:
        peers = self._others & self._good
        is_copy = np.array([fault is Fault.COPY for fault in self._faults])
        sounds = survey.total > 0
        self._restore(is_copy & sounds & ~(survey.copies & peers).any(axis=1))
        unwell = _against_all(survey.uneven | survey.deaf, peers)
        # Microphones far apart may never agree, so sounding as loud counts too, if for less.
        credit = np.where(agrees, 1, (survey.total >= survey.scale)[self._good].all() / 4)
        self._well_for = np.where(unwell, 0, self._well_for + _BLOCK_SECONDS * credit)
        trial = _TRIAL_SECONDS[self._n_failures.astype(int) - 1]
        self._restore(~is_copy & (self._well_for >= trial))

    def _outvoted(self, by: np.ndarray) -> np.ndarray:
        """Which channels have, among those that `by` names for them, two that agree."""
        return ((by @ (self._agrees & self._good[:, None])) & by).any(axis=1)

    def _condemn(self, channels: np.ndarray, fault: Fault) -> None:
        for k in np.flatnonzero(channels & self._good):
            if self._good.sum() > 1:
                self._faults[k], self._good[k], self._well_for[k] = fault, False, 0
                self._unheard_until[:] = 0  # Beside a noisy channel, any other seems dead.
                self._n_failures[k] = min(np.ceil(self._n_failures[k]) + 1, len(_TRIAL_SECONDS))

    def _restore(self, channels: np.ndarray) -> None:
        for k in np.flatnonzero(channels & ~self._good):
            self._faults[k], self._good[k], self._static[k] = None, True, 0


def _against_all(pairs: np.ndarray, peers: np.ndarray) -> np.ndarray:
    return (pairs | ~peers).all(axis=1) & peers.any(axis=1)
