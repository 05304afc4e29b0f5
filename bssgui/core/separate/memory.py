"""The frames that online separation learns from."""

from collections import deque

import numpy as np

from bssgui.core.separate.steering import SPARE_COLUMNS, Outputs
from bssgui.core.spectra import power

_VOICE_HERTZ = 150, 4000
# Speech stands this far above the quietest of the last frames, and this near the loudest.
_RECENT_FRAMES, _ABOVE_NOISE, _BELOW_PEAK, _PEAK_FADE = 24, 3, 0.003, 0.97
_PRESENT = 0.4  # A talker is in a frame with this share of the loudest one's power.
_HEARD = 0.15
_RESERVED = 0.7  # The share of the memory that is divided among the talkers.
_SIZE = 96 - SPARE_COLUMNS


class FrameMemory:
    """Recent frames of speech. However long a talker is silent, their last frames stay."""

    def __init__(self, n_bins: int, n_channels: int, n_sources: int, bin_hertz: float) -> None:
        self.size = _SIZE
        self.frames = Outputs(n_bins, n_channels, self.size)
        self.energy = np.zeros((self.size, n_bins))
        self.times = np.full(self.size, -1)
        """When each slot's frame came, or −1 while it is empty."""
        self.levels = np.zeros((self.size, n_sources))
        """Each talker's power in each slot."""
        self._band = slice(*(round(hertz / bin_hertz) for hertz in _VOICE_HERTZ))
        self._recent: deque[float] = deque(maxlen=_RECENT_FRAMES)
        self._peak = 0.0

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.times >= 0))

    def offer(self, frame: np.ndarray, time: int, n_talkers: int) -> int | None:
        """Keep a `(n_channels, n_bins)` frame if it holds speech. Returns its slot."""
        level = float(power(frame[:, self._band]).sum())
        self._recent.append(level)
        stands_out = level > _ABOVE_NOISE * min(self._recent)
        if stands_out:
            self._peak = max(level, _PEAK_FADE * self._peak)
        is_speech = stands_out and level > _BELOW_PEAK * self._peak
        if not (is_speech or (level and self.count < self.size)):
            return None
        times, reserve = self.times.copy(), int(_RESERVED * self.size / n_talkers)
        for present in self._presence().T:
            slots = np.flatnonzero(present)
            times[slots[np.argsort(self.times[slots])[-reserve:]]] = time
        slot = int(times.argmin())
        self.energy[slot], self.times[slot] = self.frames.put(slot, frame[None]), time
        return slot

    def forget(self, talker: int, before: int) -> None:
        """Drop the older frames that a talker can be heard in."""
        heard = self.levels[:, talker] > _HEARD * self.levels.sum(axis=1)
        slots = np.flatnonzero(heard & (self.times < before))
        self.frames.planes[..., slots] = self.energy[slots] = self.levels[slots] = 0
        self.times[slots] = -1

    def _presence(self) -> np.ndarray:
        return self.levels > _PRESENT * self.levels.max(axis=1, keepdims=True)
