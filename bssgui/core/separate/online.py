"""Separation frame by frame, from what has been heard so far.

The batch updates run without end on a memory of recent frames, a small step for each new frame.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bssgui.core.separate.activity import broadband_weights, frame_power, local_weights
from bssgui.core.separate.framing import speech_bins
from bssgui.core.separate.leakage import LeakFilter
from bssgui.core.separate.memory import FrameMemory, Places
from bssgui.core.separate.permutation import repair_permutation
from bssgui.core.separate.steering import Outputs
from bssgui.core.separate.streaming import Chain, Demixer
from bssgui.core.stft import Framing

_STRIDE = 2  # Once the memory is half full, every second frame is enough.
_FIRST_FRAMES = 4  # Learning starts once this many are remembered.
_REACH_HERTZ = 10
_UPDATES = 2  # Between one new set of filters and the next.
_SWEEPS = 2


def auxiva(framing: Framing, n_channels: int, n_sources: int) -> Chain:
    return Chain(n_channels, n_sources, _Learner(framing, n_channels, n_sources, textbook=True))


def refined(framing: Framing, n_channels: int, n_sources: int) -> Chain:
    learner = _Learner(framing, n_channels, n_sources, textbook=False)
    return Chain(n_channels, n_sources, learner, LeakFilter(framing.rate, n_sources))


class _Learner(Demixer):
    """A demixer whose filters learn from what passes. `textbook` is plain AuxIVA."""

    def __init__(self, framing: Framing, n_channels: int, n_sources: int, textbook: bool) -> None:
        # A window that leans towards the newest samples halves the delay, and separates no worse.
        framing = replace(framing, span=framing.n_fft // 2)
        n_bins = framing.n_bins if textbook else speech_bins(framing)
        super().__init__(framing, np.zeros((n_sources, n_channels, n_bins), np.complex64))
        self.filters[:, 0] = 1 / n_sources
        self._memory = FrameMemory(n_bins, n_channels, n_sources, framing.frequencies[1])
        self._steps = _learn(self._memory, self.filters, framing.frequencies[1], textbook)
        self._n_frames, self._learning = 0, False

    def push(self, spectra: np.ndarray) -> np.ndarray:
        outputs = []
        for frame in spectra:
            outputs.append(super().push(frame[None]))
            if self._n_frames % _STRIDE == 0 or self._memory.count < self._memory.size // 2:
                self._learning = self._memory.offer(frame, outputs[-1][0, :-1])
            if self._learning and self._memory.count >= _FIRST_FRAMES:
                next(self._steps)
            self._n_frames += 1
        return np.concatenate(outputs)


def _learn(
    memory: FrameMemory, filters: np.ndarray, bin_hertz: float, textbook: bool
) -> Iterator[None]:
    """Improve `filters` in place, in steps of about equal cost."""
    n_sources, n_channels, n_bins = filters.shape
    work = Outputs(n_bins, n_channels, memory.size)
    weights, demixing = work.new_weights(n_sources), None
    places = Places(n_sources, bin_hertz)
    while True:
        work.planes[:] = memory.frames.planes
        work.set_probes(memory.energy.sum(axis=0), n_sources)
        if demixing is not None:
            work.demix(demixing / work.probe)
        elif n_sources < n_channels:
            work.start_from_strongest()
        yield
        for _ in range(_UPDATES):
            if textbook:
                work.steer(broadband_weights(frame_power(work.planes, n_sources)), _SWEEPS)
            else:
                work.steer(local_weights(work.planes, _REACH_HERTZ / bin_hertz, weights), _SWEEPS)
            yield
        if not textbook:
            yield from repair_permutation(work, n_sources, bin_hertz)
        places.keep_tracks(work)
        filters[:] = work.filters(n_sources)
        demixing = work.demixing() * work.probe  # The probes follow any change of level.
        demixing[~filters.any(axis=(0, 1))] = np.eye(n_channels)
        yield
