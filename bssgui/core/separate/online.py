"""Separation step by step, from what has been heard so far."""

from collections import deque

import numpy as np

from bssgui.core.separate.census import Census
from bssgui.core.separate.framing import short_framing, speech_bins
from bssgui.core.separate.learner import GuidedDemixer, LiveDemixer
from bssgui.core.separate.options import Sought
from bssgui.core.separate.polish import Polisher
from bssgui.core.separate.seats import Heard, Seats
from bssgui.core.stft import Framing

_RECENT_STEPS = 24  # A newcomer is learnt from these, which hold their first words.
_NEWCOMER_PASSES = 2
_SEAT_STEPS, _SEAT_MEMORY_FRAMES = 4, 60


class Auxiva(LiveDemixer):
    """Takes the user's word for how many talk, or else the census's."""

    def __init__(self, framing: Framing, n_channels: int, sought: Sought) -> None:
        super().__init__(framing, n_channels, sought.most, framing.n_bins)
        self._census = None if sought.is_expected else Census(framing.rate, n_channels, sought)
        self.n_talkers = sought.most if sought.is_expected else 1

    def push(self, samples: np.ndarray) -> np.ndarray:
        if self._census and self._census.push(samples):
            self.expect(len(self._census.places))
        return super().push(samples)


class Refined:
    """The census seats the talkers, the seats guide the demixer, and the polisher joins them."""

    def __init__(self, framing: Framing, n_channels: int, sought: Sought) -> None:
        self._census = Census(framing.rate, n_channels, sought)
        self._seats = Seats(short_framing(framing.rate), n_channels, sought.most)
        self._learner = GuidedDemixer(framing, n_channels, sought.most, speech_bins(framing))
        self._polisher = Polisher(self._learner, self._seats, live=True)
        self.step, self.delay = self._polisher.step, self._polisher.delay
        self.n_outputs = sought.most
        # Until somebody is found, the first track is open to all.
        self._anywhere = np.array([[np.zeros(n_channels), np.ones(n_channels)]])
        self._seats.update(self._anywhere)
        self._recent: deque[Heard] = deque(maxlen=_RECENT_STEPS)
        self._powers = np.zeros((_RECENT_STEPS, sought.most, self._seats.n_bins), np.float32)
        self._hops = (np.arange(0, _RECENT_STEPS * self.step, self._learner.step) // self.step)[
            ::-1
        ]
        self._n_steps = 0

    @property
    def _places(self) -> np.ndarray:
        return self._census.places if len(self._census.places) else self._anywhere

    def push(self, samples: np.ndarray) -> np.ndarray:
        for track in self._census.push(samples):
            self._welcome(track)
        heard, seats = self._polisher.hear(samples), self._seats
        self._recent.append(thinned := heard[1::2])
        masks, distances = seats.masks(thinned)
        self._powers[:-1] = self._powers[1:]
        self._note(thinned, masks)
        if heard.power.any():  # Digital silence teaches nothing, and makes nothing forgotten.
            seats.learn(thinned, masks, distances, _SEAT_MEMORY_FRAMES)
            seats.learn_field(thinned, 1 - len(masks) / _SEAT_MEMORY_FRAMES / 2)
            self._n_steps += 1
            if self._n_steps % _SEAT_STEPS == 1:
                seats.update(self._places)
        return self._polisher.polish(samples)

    def _welcome(self, track: int) -> None:
        """Every seat starts again, since the others have been learning the newcomer's voice."""
        seats, heard = self._seats, Heard.joined([*self._recent])
        seats.forget()
        for _ in range(_NEWCOMER_PASSES):
            seats.update(self._places)
            seats.forget()
            masks, distances = seats.masks(heard)
            seats.learn(heard, masks, distances)
        seats.update(self._places)
        self._note(heard, seats.masks(heard)[0])
        self._learner.welcome(track, len(self._places))

    def _note(self, heard: Heard, masks: np.ndarray) -> None:
        """Tell the learner whose the last steps were."""
        powers = masks * heard.power[:, None]
        self._powers[-len(masks) // 2 :, : masks.shape[1]] = powers[::2] + powers[1::2]
        self._learner.powers = self._powers[-1 - self._hops]
