"""What online separation remembers: frames to learn from, and who is on which track."""

from collections import deque

import numpy as np
from scipy.optimize import linear_sum_assignment

from bssgui.core.separate.steering import SPARE_COLUMNS, Outputs
from bssgui.core.spectra import power

_VOICE_HERTZ = 150, 4000
# Speech stands this far above the quietest of the last frames, and this near the loudest.
_RECENT_FRAMES, _ABOVE_NOISE, _BELOW_PEAK, _PEAK_FADE = 24, 3, 0.003, 0.97
# A track's talker is in a frame if it has this share of the loudest track's power, both in that
# frame and over the last two seconds. A lone talker's leak seldom has both.
_SHARE_NOW, _SHARE_LATELY, _LATELY_FADE = 0.4, 0.2, 0.06
_RESERVED = 0.7  # The share of the memory that is divided among the talkers.
_SIZE = 96 - SPARE_COLUMNS
_PLACE_UPDATES = 60  # Places are averaged over this many updates, half a minute of speech.


def _voice_band(bin_hertz: float, step: int = 1) -> slice:
    low, high = (round(hertz / bin_hertz) for hertz in _VOICE_HERTZ)
    return slice(low, high + 1, step)


class FrameMemory:
    """Recent frames of speech. However long a talker is silent, their last frames stay."""

    def __init__(self, n_bins: int, n_channels: int, n_sources: int, bin_hertz: float) -> None:
        self.size = _SIZE
        self.frames = Outputs(n_bins, n_channels, self.size)
        self.energy = np.zeros((self.size, n_bins))
        self.count = 0
        self._band = _voice_band(bin_hertz)
        self._arrival = np.zeros(self.size, int)
        reserve = int(_RESERVED * self.size / n_sources)
        self._reserved: list[deque[int]] = [deque(maxlen=reserve) for _ in range(n_sources)]
        self._recent: deque[float] = deque(maxlen=_RECENT_FRAMES)
        self._peak = 0.0
        self._lately = np.zeros(n_sources)

    def offer(self, frame: np.ndarray, talkers: np.ndarray) -> bool:
        """Keep a `(n_channels, n_bins)` frame, separated into `talkers`, if it holds speech."""
        level = float(power(frame[:, self._band]).sum())
        self._recent.append(level)
        stands_out = level > _ABOVE_NOISE * min(self._recent)
        if stands_out:
            self._peak = max(level, _PEAK_FADE * self._peak)
        if self.count < self.size and level:
            slot = self.count
        elif stands_out and level > _BELOW_PEAK * self._peak:
            arrival = self._arrival.copy()
            arrival[[slot for slots in self._reserved for slot in slots]] = self.count
            slot = int(arrival.argmin())
        else:
            return False
        self.energy[slot] = self.frames.put(slot, frame[None])
        self._arrival[slot] = self.count
        self.count += 1
        levels = power(talkers[:, self._band]).sum(axis=1)
        self._lately += _LATELY_FADE * (levels - self._lately)
        present = self._lately > _SHARE_LATELY * self._lately.max()
        for talker in np.flatnonzero(present & (levels > _SHARE_NOW * levels.max())):
            self._reserved[talker].append(slot)
        return True


class Places:
    """Where each track's talker has been: whoever stays put keeps their track when others move."""

    def __init__(self, n_sources: int, bin_hertz: float) -> None:
        self._n_sources, self._band = n_sources, _voice_band(bin_hertz, step=8)
        self._known = np.zeros(1, complex)
        self._n_updates = 0

    def keep_tracks(self, outputs: Outputs) -> None:
        """Put each output on the track whose talker has been nearest to it."""
        vectors = outputs.mixing()[self._band, :, : self._n_sources]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-150
        places = np.einsum("fan,fbn->nfab", vectors, vectors.conj()).reshape(self._n_sources, -1)
        if self._n_updates:
            order = linear_sum_assignment((self._known @ places.conj().T).real, maximize=True)[1]
            outputs.reorder(np.tile(order, (len(outputs.planes), 1)))
            places = places[order]
        self._n_updates = min(self._n_updates + 1, _PLACE_UPDATES)
        self._known = self._known + (places - self._known) / self._n_updates
