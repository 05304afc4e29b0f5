"""How many people talk, and where: in a whole recording, or as they come and move.

Places are proposed one by one, and a small model that `training/census.py` fits judges each.
"""

from collections import deque
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d

from bssgui.core.separate.glimpses import Glimpser, Glimpses
from bssgui.core.separate.options import Sought
from bssgui.core.separate.places import Evidence, angles, distances, lead

WEIGHTS = Path(__file__).with_name("census.npz")
Judge = Callable[[Evidence, np.ndarray], np.ndarray]
"""Two log-odds: that the last place is a new talker, and that it is a new source of any sound."""

_MOST_FRAMES, _STRETCH_FRAMES, _TRIES, _STEPS, _MOST_REFUSALS = 900, 300, 16, 3, 2
_LOOK_FRAMES, _WINDOW_LOOKS, _FRESH_LOOKS, _FRESH_TRIES, _WHITENING_LOOKS = 12, 13, 3, 2, 4
_LEAST_STRENGTH, _LEAST_LEAD, _INERTIA = 15, 25, 40  # In points.
_STEP_RADIANS, _EMPTY = 0.2, 0.5
# In log-odds. Live, they add up over the looks, each less the doubt, until they pass the caution.
_EXPECTED_ODDS, _STRANGER, _DOUBT, _CAUTION, _EXPECTED_CAUTION = -0.8, -2, 0.5, 3, 2


@cache
def _layers() -> dict[str, np.ndarray]:
    return dict(np.load(WEIGHTS))


def odds(evidence: Evidence, places: np.ndarray) -> np.ndarray:
    layers = _layers()
    hidden = np.maximum(evidence.describe(places) @ layers["first"] + layers["offsets"], 0)
    return hidden @ layers["second"] + layers["offset"]


def _propose(evidence: Evidence, known: np.ndarray, n_tries: int) -> np.ndarray:
    """`known`, and then the place that best explains what they do not."""
    likelihoods = evidence.likelihoods(known)
    explained = evidence.scores(likelihoods).max(axis=0, initial=0)
    place = evidence.best_guess(explained, n_tries)[None]
    for step in range(_STEPS):
        shares = evidence.shares(np.concatenate([likelihoods, evidence.likelihoods(place)]))
        place = evidence.moved(place, shares[-1:], leap=step == 0)
    return np.concatenate([known, place])


def find_talkers(audio: np.ndarray, rate: int, sought: Sought, judge: Judge = odds) -> np.ndarray:
    """The places of those who talk, the clearest first. There is always one."""
    glimpser = Glimpser(rate, audio.shape[1])
    glimpser.push(audio[: 2 * rate])  # To learn the noise.
    audio = np.pad(audio, ((0, max(rate // 4 - len(audio), 0)), (0, 0)))
    seconds = np.split(audio, range(rate, len(audio), rate))
    glimpses = Glimpses.joined([glimpser.push(second) for second in seconds])
    telling = maximum_filter1d(glimpses.weights.sum(axis=1), 5)
    # The best of every stretch, so that a quiet talker's turn counts like a loud one's.
    stretches = np.array_split(np.arange(len(telling)), len(telling) // _STRETCH_FRAMES + 1)
    best = [x[np.argsort(telling[x])[-_MOST_FRAMES // len(stretches) :]] for x in stretches]
    glimpses = glimpses[np.sort(np.concatenate(best))]
    evidence = Evidence(glimpses, glimpser.whitening(), glimpser.hertz)
    talkers = _propose(evidence, np.zeros((0, 2, audio.shape[1])), _TRIES)
    refused, least = talkers[:0], _EXPECTED_ODDS if sought.is_expected else 0
    while len(talkers) < sought.most and len(refused) < _MOST_REFUSALS:
        # Refused places stay in the contest, so that they are not proposed again.
        place = _propose(evidence, np.concatenate([talkers, refused]), _TRIES)[-1:]
        trial = np.concatenate([talkers, place])
        for _ in range(_STEPS):
            trial = evidence.moved(trial, evidence.shares(evidence.likelihoods(trial)))
        if judge(evidence, trial)[int(sought.is_expected)] > least:
            talkers = trial
        else:
            refused = np.concatenate([refused, trial[-1:]])
    return talkers


class Census:
    """Follows the talkers of a live input. Each keeps their number."""

    def __init__(self, rate: int, n_channels: int, sought: Sought, judge: Judge = odds) -> None:
        self.places = np.zeros((0, 2, n_channels))
        self._glimpser = Glimpser(rate, n_channels)
        self._most, self._is_expected, self._judge = sought.most, sought.is_expected, judge
        self._caution = _EXPECTED_CAUTION if sought.is_expected else _CAUTION
        self._recent: deque[Glimpses] = deque(maxlen=_WINDOW_LOOKS)
        self._waiting = np.zeros((0, n_channels), np.float32)
        self._looks_silent = np.zeros(sought.most)
        # Where each talker was a moment ago, and before they last jumped.
        self._trails, self._former = np.zeros((2, sought.most, 2, n_channels))
        self._belief, self._n_looks = 0.0, 0

    def push(self, samples: np.ndarray) -> list[int]:
        """The tracks whose talker is new, or has jumped to a new place."""
        self._waiting, arrivals = np.concatenate([self._waiting, samples]), []
        size = _LOOK_FRAMES * self._glimpser.framing.hop
        while len(self._waiting) >= size:
            self._recent.append(self._glimpser.push(self._waiting[:size]))
            self._waiting = self._waiting[size:]
            self._looks_silent += 1
            if self._recent[-1].weights.sum() > _LEAST_STRENGTH:
                arrivals += self._look()
        return arrivals

    def _look(self) -> list[int]:
        if self._n_looks % _WHITENING_LOOKS == 0:
            self._whitening = self._glimpser.whitening()
        self._n_looks += 1
        fresh, n_known = self._evidence(_FRESH_LOOKS), len(self.places)
        places, verdicts = self.places, np.full(2, -np.inf)
        # While every track's talker speaks, there is no room for anybody else.
        if n_known < self._most or self._looks_silent.max() > 1:
            places = _propose(fresh, self.places, _FRESH_TRIES)
        likelihoods = fresh.likelihoods(places)
        if len(places) > n_known and lead(fresh.scores(likelihoods)).sum() > _LEAST_LEAD:
            verdicts = self._judge(self._evidence(_WINDOW_LOOKS), places)
        if n_known:
            # Until it is judged, a stranger's sound must not drag a silent talker towards it.
            shares = fresh.shares(likelihoods[: n_known + (verdicts[1] > _STRANGER)])
            masses = shares.sum(axis=(1, 2))
            if len(masses) > n_known and self._take_step(places[-1], masses):
                return []
            self._looks_silent[:n_known][masses[:n_known] > _LEAST_STRENGTH] = 0
            is_turn = self._n_looks % _WHITENING_LOOKS == 2
            self.places = fresh.moved(self.places, shares[:n_known], _INERTIA, leap=is_turn)
            speaks = np.flatnonzero(self._looks_silent[:n_known] == 0)
            self._trails[speaks] += (self.places[speaks] - self._trails[speaks]) / _WINDOW_LOOKS
        # Any sound may take a track that the user expects to be filled, but not a talker's own.
        verdict = verdicts[int(self._is_expected and n_known < self._most)]
        self._belief = max(self._belief + verdict - _DOUBT, 0)
        return self._admit(places[-1]) if self._belief > self._caution else []

    def _take_step(self, place: np.ndarray, masses: np.ndarray) -> bool:
        """A voice just beside a talker's empty place is that talker's. A walker gets further."""
        n_known = len(self.places)
        speeds = angles(self.places, self._trails[:n_known]) / _WINDOW_LOOKS
        silences = self._looks_silent[:n_known].clip(0, 2 * _WINDOW_LOOKS) + _FRESH_LOOKS
        beyond = angles(self.places, place[None]) - _STEP_RADIANS - 1.5 * speeds * silences
        track = beyond.argmin()
        if is_step := bool(beyond[track] < 0 and masses[track] < _EMPTY * masses[-1]):
            self.places[track], self._looks_silent[track], self._belief = place, 0, 0
        return is_step

    def _admit(self, place: np.ndarray) -> list[int]:
        """With no track to spare, it is who sat there before, the long silent, or the nearest."""
        track, self._belief = len(self.places), 0
        if track < self._most:
            self.places = np.concatenate([self.places, place[None]])
            self._former[track] = place
        else:
            gaps = distances(self.places, place, self._glimpser.hertz)
            is_new = angles(self._former, place[None]) > _STEP_RADIANS
            silences = self._looks_silent.clip(0, _WINDOW_LOOKS)
            track = int(np.lexsort([gaps, -silences, is_new, silences < _FRESH_LOOKS])[0])
            if silences[track] < _FRESH_LOOKS:
                return []
            self._former[track], self.places[track] = self.places[track], place
        self._looks_silent[track], self._trails[track] = 0, place
        return [track]

    def _evidence(self, n_looks: int) -> Evidence:
        glimpses = Glimpses.joined(list(self._recent)[-n_looks:])
        return Evidence(glimpses, self._whitening, self._glimpser.hertz)
