"""Applying demixing filters to audio that arrives in chunks."""

from math import lcm
from typing import Protocol

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.offset import OffsetRemover
from bssgui.core.stage import Alignment
from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser

# Of a talker's frame, against the microphone's. Filters for close microphones would otherwise
# turn a knock on one of them into a bang.
_MOST_ENERGY = 2.0


class FrameFilter(Protocol):
    framing: Framing
    n_outputs: int

    def push(self, spectra: np.ndarray) -> np.ndarray:
        """`(n_frames, n_channels, n_bins)` to `(n_frames, n_outputs, n_bins)`."""


class Demixer:
    """Applies `filters`, complex64 `(n_sources, n_channels, n_bins or fewer)`.

    After the talkers comes one more output: what they leave of the first microphone.
    """

    def __init__(self, framing: Framing, filters: np.ndarray) -> None:
        self.framing, self.filters, self.n_outputs = framing, filters, len(filters) + 1

    def push(self, spectra: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(spectra), self.n_outputs, spectra.shape[2]), np.complex64)
        _filter(self.filters, np.ascontiguousarray(spectra), outputs)
        return outputs


@kernel
def _filter(filters: np.ndarray, spectra: np.ndarray, outputs: np.ndarray) -> None:
    n_sources, n_channels, n_filtered = filters.shape
    for t in range(len(spectra)):
        for f in range(spectra.shape[2]):
            outputs[t, n_sources, f] = spectra[t, 0, f]
        most = _MOST_ENERGY * _energy(spectra[t, 0])
        for n in range(n_sources):
            for m in range(n_channels):
                for f in range(n_filtered):
                    outputs[t, n, f] += filters[n, m, f] * spectra[t, m, f]
            energy = _energy(outputs[t, n, :n_filtered])
            gain = np.float32(np.sqrt(most / energy) if energy > most else 1)
            for f in range(n_filtered):
                outputs[t, n, f] *= gain
                outputs[t, n_sources, f] -= outputs[t, n, f]


@kernel
def _energy(spectrum: np.ndarray) -> float:
    total = 0.0
    for f in range(len(spectrum)):
        total += np.float64(spectrum[f].real) ** 2 + np.float64(spectrum[f].imag) ** 2
    return total


class Chain:
    """Frame filters in a row, each in its own frames.

    Joined, the results of every `push` and of `flush` are aligned with the input and as long.
    They trail it by at most `delay` samples.
    """

    def __init__(self, n_channels: int, n_sources: int, *filters: FrameFilter) -> None:
        self.delay = sum(link.framing.span for link in filters)
        self.step = lcm(*(link.framing.hop for link in filters))
        self._n_sources = n_sources
        self._offsets = OffsetRemover(filters[0].framing, n_channels)
        widths = [n_channels, *(link.n_outputs for link in filters)]
        self._links = [
            (Analyser(link.framing, width), link, Synthesiser(link.framing, link.n_outputs))
            for link, width in zip(filters, widths, strict=False)
        ]
        self._alignment = Alignment(self.delay - sum(link.framing.hop for link in filters))

    def push(self, samples: np.ndarray) -> np.ndarray:
        """`(n, n_channels)` to the `(m, n_sources)` that they complete."""
        self._alignment.owed += len(samples)
        return self._run(self._offsets.push(samples))

    def flush(self) -> np.ndarray:
        return self._run(np.pad(self._offsets.flush(), ((0, self.delay), (0, 0))))

    def _run(self, audio: np.ndarray) -> np.ndarray:
        for analyser, link, synthesiser in self._links:
            if not len(audio) or not len(spectra := analyser.push(audio)):
                return np.zeros((0, self._n_sources), np.float32)
            audio = synthesiser.push(link.push(spectra))
        return self._alignment.deliver(self._alignment.skip(audio[:, : self._n_sources]))
