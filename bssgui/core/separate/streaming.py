"""Applying demixing filters to audio that arrives in chunks."""

from typing import Protocol

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.offset import OffsetRemover
from bssgui.core.separate.framing import short_framing
from bssgui.core.stage import Alignment
from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser

# Of a talker's frame, against the microphone's. Filters for close microphones would otherwise
# turn a knock on one of them into a bang.
_MOST_ENERGY = 2.0


class Link(Protocol):
    """Takes one `step` of samples at a time, and gives an output that is aligned with them."""

    step: int
    delay: int
    n_outputs: int

    def push(self, samples: np.ndarray) -> np.ndarray: ...


class Through:
    """The `Link` of a lone microphone, which has nothing to demix."""

    n_outputs = 1

    def __init__(self, rate: int) -> None:
        self.step = self.delay = short_framing(rate).n_fft

    def push(self, samples: np.ndarray) -> np.ndarray:
        return samples


class Demixer:
    """Applies `filters`, complex64 `(n_sources, n_channels, n_bins or fewer)`."""

    def __init__(self, framing: Framing, filters: np.ndarray) -> None:
        self.framing, self.filters, self.n_outputs = framing, filters, len(filters)
        self.step, self.delay = framing.hop, framing.span
        self._analyser = Analyser(framing, filters.shape[1])
        self._synthesiser = Synthesiser(framing, len(filters))
        self._alignment = Alignment(framing.lag_frames * framing.hop)

    def push(self, samples: np.ndarray) -> np.ndarray:
        if not len(spectra := self._analyser.push(samples)):
            return np.zeros((0, self.n_outputs), np.float32)
        return self._alignment.skip(self._synthesiser.push(self.filter(spectra)))

    def filter(self, spectra: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(spectra), self.n_outputs, spectra.shape[2]), np.complex64)
        _filter(self.filters, np.ascontiguousarray(spectra), outputs)
        return outputs


@kernel
def _filter(filters: np.ndarray, spectra: np.ndarray, outputs: np.ndarray) -> None:
    n_sources, n_channels, n_filtered = filters.shape
    for t in range(len(spectra)):
        most = _MOST_ENERGY * _energy(spectra[t, 0])
        for n in range(n_sources):
            for m in range(n_channels):
                for f in range(n_filtered):
                    outputs[t, n, f] += filters[n, m, f] * spectra[t, m, f]
            energy = _energy(outputs[t, n])
            if energy > most:
                for f in range(n_filtered):
                    outputs[t, n, f] *= np.float32(np.sqrt(most / energy))


@kernel
def _energy(spectrum: np.ndarray) -> float:
    total = 0.0
    for f in range(len(spectrum)):
        total += np.float64(spectrum[f].real) ** 2 + np.float64(spectrum[f].imag) ** 2
    return total


class Chain:
    """Feeds a link from chunks of any size, without their DC offset.

    Joined, the results of every `push` and of `flush` are aligned with the input and as long.
    They trail it by at most `delay` samples. Unless it `learns`, the link gets many steps at once.
    """

    def __init__(self, link: Link, rate: int, n_channels: int, learns: bool = True) -> None:
        self._learns = learns
        self.delay, self.step, self.n_outputs = link.delay, link.step, link.n_outputs
        self._link = link
        self._offsets = OffsetRemover(Framing(rate, link.step, link.step, link.step), n_channels)
        self._alignment = Alignment(0)

    def push(self, samples: np.ndarray) -> np.ndarray:
        """`(n, n_channels)` to the `(m, n_outputs)` that they complete."""
        self._alignment.owed += len(samples)
        return self._run(self._offsets.push(samples))

    def flush(self) -> np.ndarray:
        rest = self._offsets.flush()
        n_zeros = self.delay + -(len(rest) + self.delay) % self.step
        return self._run(np.pad(rest, ((0, n_zeros), (0, 0))))

    def _run(self, samples: np.ndarray) -> np.ndarray:
        if not len(samples):
            return np.zeros((0, self.n_outputs), np.float32)
        steps = np.split(samples, len(samples) // self.step if self._learns else 1)
        return self._alignment.deliver(np.concatenate([self._link.push(each) for each in steps]))
