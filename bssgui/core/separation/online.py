"""Separation frame by frame, from what has been heard so far."""

from collections.abc import Iterator

import numpy as np

from bssgui.core.separation.activity import broadband_weights, local_weights
from bssgui.core.separation.batch import start_from_strongest
from bssgui.core.separation.permutation import repair_permutation
from bssgui.core.separation.steering import Outputs
from bssgui.core.stft import Framing


class OnlineSeparation:
    def __init__(self, framing: Framing, n_channels: int, n_sources: int) -> None:
        self._n_sources = n_sources
        self._bin_hertz = framing.rate / framing.n_fft
        self._memory = Outputs(framing.n_bins, n_channels, 128 - 2 * n_channels)
        self._work = Outputs(framing.n_bins, n_channels, self._memory.n_frames)
        self._energy = np.zeros((self._memory.n_frames, framing.n_bins))
        self._filters = np.zeros((n_sources, n_channels, framing.n_bins), np.complex64)
        self._filters[:, 0] = 1 / n_sources
        self._n_heard = 0
        self._steps = self._learn()

    def push(self, spectra: np.ndarray) -> np.ndarray:
        """`(n_frames, n_channels, n_bins)` to `(n_frames, n_sources, n_bins)`."""
        talkers = np.empty((len(spectra), self._n_sources, spectra.shape[2]), np.complex64)
        for frame, separated in zip(spectra, talkers, strict=True):
            if frame.any():
                slot = self._n_heard % len(self._energy)
                self._energy[slot] = self._memory.put(slot, frame[None])
                self._n_heard += 1
                if self._n_heard > 8:
                    next(self._steps)
            separated[:] = (self._filters * frame).sum(axis=1)
        return talkers

    def _learn(self) -> Iterator[None]:
        work, n_sources, demixing = self._work, self._n_sources, None
        while True:
            work.planes[:] = self._memory.planes
            work.set_probes(self._energy.sum(axis=0))
            if demixing is None:
                start_from_strongest(work)
            else:
                work.demix(demixing)
            yield
            for _ in range(4):
                work.steer(
                    broadband_weights(work.planes, n_sources)
                    if self._n_heard < 20
                    else local_weights(work.planes, n_sources, 10 / self._bin_hertz, 0.003),
                    2,
                )
                yield
            repair_permutation(work, n_sources, self._bin_hertz, 1)
            demixing = work.demixing()
            heard = work.mixing()[:, 0, :n_sources, None] * demixing[:, :n_sources]
            self._filters[:] = heard.transpose(1, 2, 0)
            yield
