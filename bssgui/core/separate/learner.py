"""Demixing filters that learn from what passes through them.

The batch updates run without end on a memory of recent frames, in small steps as new ones come.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bssgui.core.separate.activity import (
    FLOOR,
    broadband_weights,
    frame_power,
    local_weights,
    relative_power,
    sparse_weights,
)
from bssgui.core.separate.memory import FrameMemory
from bssgui.core.separate.permutation import guide_traits, repair_permutation
from bssgui.core.separate.steering import Outputs
from bssgui.core.separate.streaming import Demixer
from bssgui.core.stft import Framing

_STRIDE = 2  # Once the memory is half full, every second frame is enough.
_FIRST_FRAMES = 4  # Learning starts once this many are remembered.
_REACH_HERTZ = 10
_UPDATES = 2  # Between one new set of filters and the next.
_SWEEPS, _REPAIR_ROUNDS = 2, 2
_HASTY_FRAMES, _HASTE = 40, 2  # After an arrival, each frame brings this many steps.


class LiveDemixer(Demixer):
    """Plain AuxIVA, for the first `n_talkers` tracks. The other tracks are silent."""

    _pace = 1
    """Frames for each step."""

    def __init__(self, framing: Framing, n_channels: int, n_tracks: int, n_bins: int) -> None:
        # A window that leans towards the newest samples halves the delay, and separates no worse.
        framing = replace(framing, span=framing.n_fft // 2)
        super().__init__(framing, np.zeros((n_tracks, n_channels, n_bins), np.complex64))
        self.filters[0, 0] = 1
        self.n_talkers = 1
        self._bin_hertz = framing.frequencies[1]
        self._memory = FrameMemory(n_bins, n_channels, n_tracks, self._bin_hertz)
        self._work = Outputs(n_bins, n_channels, self._memory.size)
        self._demixing: np.ndarray | None = None
        self._steps = self._learn()
        self._n_frames, self._hasty_until, self._learning = 0, 0, False

    def expect(self, n_talkers: int) -> None:
        """Somebody has come or moved."""
        self.n_talkers, self._steps = n_talkers, self._learn()
        self._hasty_until = self._n_frames + _HASTY_FRAMES

    def filter(self, spectra: np.ndarray) -> np.ndarray:
        outputs, memory = [], self._memory
        for frame in spectra:
            is_hasty = self._n_frames < self._hasty_until
            if self._n_frames % _STRIDE == 0 or memory.count < memory.size // 2 or is_hasty:
                slot = memory.offer(frame, self._n_frames, self.n_talkers)
                self._learning = slot is not None
                if slot is not None:
                    self._label(slot, frame)
            is_due = self._learning and self._n_frames % self._pace == 0
            if memory.count >= _FIRST_FRAMES:
                for _ in range(_HASTE if is_hasty else is_due):
                    next(self._steps)
            outputs.append(super().filter(frame[None]))
            self._n_frames += 1
        return np.concatenate(outputs)

    def _label(self, slot: int, frame: np.ndarray) -> None:
        self._memory.levels[slot] = np.square(abs(super().filter(frame[None])[0])).sum(axis=1)

    def _learn(self) -> Iterator[None]:
        """Improve the filters in place, in steps of about equal cost."""
        work, memory, n_talkers = self._work, self._memory, self.n_talkers
        n_channels = self.filters.shape[1]
        while True:
            work.planes[:] = memory.frames.planes
            work.set_probes(memory.energy.sum(axis=0), n_talkers)
            if self._demixing is not None:
                work.demix(self._demixing / work.probe)
            elif n_talkers < n_channels:
                work.start_from_strongest()
            yield
            yield from self._improve(work, self._n_frames < self._hasty_until)
            self.filters[:n_talkers] = work.filters(n_talkers)
            self._demixing = work.demixing() * work.probe  # The probes follow any change of level.
            self._demixing[~self.filters.any(axis=(0, 1))] = np.eye(n_channels)
            yield

    def _improve(self, work: Outputs, is_hasty: bool) -> Iterator[None]:
        for _ in range(_UPDATES):
            work.steer(broadband_weights(frame_power(work.planes, self.n_talkers)), _SWEEPS)
            yield


class GuidedDemixer(LiveDemixer):
    """Separates each frequency almost alone, and takes from masks who is who."""

    _pace = 2

    def __init__(self, framing: Framing, n_channels: int, n_tracks: int, n_bins: int) -> None:
        super().__init__(framing, n_channels, n_tracks, n_bins)
        self._guide = np.zeros((n_bins, n_tracks, self._work.planes.shape[3]), np.float32)
        self._n_rounds = 0
        self.powers = np.zeros((1, n_tracks, 1), np.float32)
        """What the masks give each talker in the last few hops: `(n_hops, n_tracks, n_any)`."""
        self._window = np.square(self.framing.analysis_window).reshape(-1, self.step).sum(axis=1)

    def welcome(self, track: int, n_talkers: int) -> None:
        """A talker is at a new place, and `powers` have been made again with them."""
        memory, reach = self._memory, len(self.powers) - len(self._window)
        memory.forget(track, before=self._n_frames - reach)
        for slot in np.flatnonzero(memory.times >= max(self._n_frames - reach, 0)).tolist():
            planes = memory.frames.planes[:, 0, :, slot]
            self._share(slot, np.square(planes).sum(axis=1), self._n_frames - memory.times[slot])
        self.expect(n_talkers)

    def _label(self, slot: int, frame: np.ndarray) -> None:
        self._share(slot, np.square(abs(frame[0, : len(self._guide)])), 0)

    def _share(self, slot: int, power: np.ndarray, age: int) -> None:
        hops = self.powers[: len(self.powers) - age][-len(self._window) :]
        powers = np.einsum("h,hkf->kf", self._window[-len(hops) :], hops)
        shares = powers / (powers.sum(axis=0) + np.float32(1e-30))
        nearest = np.linspace(0.5, shares.shape[1] - 0.5, len(power)).astype(int)
        self._guide[..., slot] = shares.T[nearest] * power[:, None]
        self._memory.levels[slot] = powers.sum(axis=1)

    def _improve(self, work: Outputs, is_hasty: bool) -> Iterator[None]:
        n_talkers, reach = self.n_talkers, _REACH_HERTZ / self._bin_hertz
        guide = self._guide[:, :n_talkers].copy()
        guide[..., np.flatnonzero(self._memory.times < 0)] = 0
        guide *= guide.shape[2] / (guide.sum(axis=2, keepdims=True) + np.float32(1e-30))
        guide += np.float32(FLOOR)
        if is_hasty:
            work.steer(sparse_weights(guide.copy(), reach), 2 * _SWEEPS)
        yield
        for _ in range(_UPDATES):
            power = relative_power(work.planes, n_talkers)
            between = power * guide  # The variance lies a quarter of the way to the guide.
            power *= np.sqrt(between, out=between)
            work.steer(local_weights(np.sqrt(power, out=power), reach), _SWEEPS)
            yield
        self._n_rounds += 1
        if n_talkers > 1 and (is_hasty or self._n_rounds % _REPAIR_ROUNDS == 0):
            traits = guide_traits(guide, self._bin_hertz)
            yield from repair_permutation(work, traits, self._bin_hertz, is_hasty)
