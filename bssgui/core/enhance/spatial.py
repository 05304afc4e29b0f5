"""The first half of an enhancer: everything that α and β do not change."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bssgui.core import compiling
from bssgui.core.enhance.noise_memory import NoiseMemory, NoiseShares
from bssgui.core.enhance.records import Decision, FilterKind, Filters
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.core.offset import OffsetRemover
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.core.spectra import apply_weights
from bssgui.core.stft import Analyser, Framing
from bssgui.core.synthesis import Synthesiser


def choose_framing(settings: Settings, input_rate: int) -> Framing:
    """The method's frames, at the rate asked for or else its own, but never above the input's."""
    method = settings.row.code
    rate = min(settings.processing_rate or method.default_rate, input_rate)
    return method.choose_framing(int(rate), settings.low_delay)


@dataclass(frozen=True)
class Paths:
    """Consecutive frames of one block, ready for subtraction.

    The streams are the mixture and then, if they are known apart, its speech and its noise.
    Waveforms run `Framing.lag_frames` hops behind the frames, as the output does.
    """

    first_frame: int
    primary: np.ndarray
    """`(n_frames, n_streams, n_bins)`."""
    noise_ratio: np.ndarray
    microphone: np.ndarray
    """`(n_samples, n_streams)`: microphone 1."""
    reference: np.ndarray
    """`(n_samples, n_streams)`: the noise estimate."""
    shares: NoiseShares | None
    """None until noise has been heard between turns."""


@dataclass(frozen=True)
class BlockEnd:
    """A block that has just been judged."""

    first_frame: int
    end_frame: int
    kind: FilterKind
    decision: Decision
    heard_at: dict[int, int]
    """For each channel that has sound, the microphone that it comes from."""
    has_reference: bool
    """False while the filter cancels everything, and so estimates no noise."""


@dataclass(frozen=True)
class Step:
    """What `PathSplitter.push` yields: the paths, and what displays need beside them."""

    paths: Paths
    spectra: np.ndarray
    """The mixture, `(n_frames, n_channels, n_bins)`."""
    reference: np.ndarray
    """The mixture's noise estimate, `(n_frames, n_bins)`."""
    filters: Filters
    block_end: BlockEnd | None = None


class PathSplitter:
    """Cuts audio into frames and blocks, and runs a method on them. A deep copy can be resumed."""

    def __init__(
        self,
        settings: Settings,
        framing: Framing,
        n_channels: int,
        positions: np.ndarray | None = None,
        n_streams: int = 1,
    ) -> None:
        row = settings.row
        if n_channels < row.min_channels:
            raise InputError(
                f"The {settings.method} method needs at least {row.min_channels} channels, "
                f"and the input has {n_channels}."
            )
        if n_channels > MAX_MICROPHONES:
            raise InputError(
                f"The input has {n_channels} channels; choose at most {MAX_MICROPHONES} of them."
            )
        compiling.finish(settings.method)
        self.framing = framing
        self.method = row.code(settings, framing, n_channels, positions)
        self.n_streams = n_streams
        self.n_frames = 0
        self._n_blocks = 0
        self._kind, self._has_reference = FilterKind.INITIAL, False
        self._offset_remover = OffsetRemover(framing, n_streams * n_channels)
        self._analyser = Analyser(framing, n_streams * n_channels)
        self._reference_synthesiser = Synthesiser(framing, n_streams)
        self._microphone = np.zeros((framing.lag_frames * framing.hop, n_streams), np.float32)
        self._noise_memory = NoiseMemory(framing, self.method.removes_bursts)
        self._newest = np.zeros((n_channels, framing.n_bins), np.complex64)

    def block_start(self, index: int) -> int:
        """The first frame of a block. Rounding down keeps it from drifting or looking ahead."""
        framing = self.framing
        return int(index * self.method.block_seconds * framing.rate // framing.hop)

    def start_at(self, index: int) -> None:
        """Count from this block, for an input that is joined there."""
        self._n_blocks, self.n_frames = index, self.block_start(index)

    def push(self, chunk: np.ndarray) -> Iterator[Step]:
        """Take `(n_samples, n_streams * n_channels)` audio, stream after stream."""
        spectra = self._analyse(self._offset_remover.push(chunk))
        while len(spectra):
            left_in_block = self.block_start(self._n_blocks + 1) - self.n_frames
            step = self._step(spectra[:left_in_block])
            if left_in_block <= len(spectra):
                step = replace(step, block_end=self._close_block())
            yield step
            spectra = spectra[left_in_block:]

    def finish(self) -> Step:
        """End the input: judge what there is of the last block, and push out the last samples."""
        framing = self.framing
        started = self.n_frames - self.block_start(self._n_blocks)
        too_short = self._n_blocks > 0 and started < self.block_start(1) / 4
        block_end = None if too_short or started == 0 else self._close_block()
        rest = np.pad(self._offset_remover.flush(), ((0, framing.span), (0, 0)))
        return replace(self._step(self._analyse(rest)), block_end=block_end)

    def _analyse(self, chunk: np.ndarray) -> np.ndarray:
        n_channels = self.method.n_channels
        self._microphone = np.concatenate([self._microphone, chunk[:, ::n_channels]])
        spectra = self._analyser.push(chunk)
        return spectra.reshape(len(spectra), self.n_streams, n_channels, self.framing.n_bins)

    def _step(self, streams: np.ndarray) -> Step:
        mixture = np.ascontiguousarray(streams[:, 0])
        filters = self.method.filter_frames(streams)
        primary = apply_weights(filters.primary, streams)
        reference = apply_weights(filters.reference, streams)
        if filters.earlier is not None:
            for path, added in zip(
                (primary, reference), filters.earlier.swapaxes(0, 1), strict=True
            ):
                path[..., : added.shape[-1]] += added
        microphone, self._microphone = np.split(self._microphone, [len(streams) * self.framing.hop])
        paths = Paths(
            self.n_frames,
            primary,
            filters.noise_ratio,
            microphone,
            self._reference_synthesiser.push(reference),
            self._noise_memory.shares(mixture, filters, primary[:, 0], reference[:, 0]),
        )
        self.n_frames += len(streams)
        self._kind, self._has_reference = filters.kind, bool(filters.reference[-1].any())
        self._newest = mixture[-1]
        return Step(paths, mixture, reference[:, 0], filters)

    def _heard_at(self) -> dict[int, int]:
        """A failed channel is silent, but for the first, which then copies another."""
        places = {k: k for k, spectrum in enumerate(self._newest) if spectrum.any()}
        copied = (k for k in places if k and np.allclose(self._newest[0], self._newest[k], 1e-3, 0))
        return places | {0: next(copied, 0)}

    def _close_block(self) -> BlockEnd:
        decision = self.method.close_block()
        self._noise_memory.close_block(decision.voiced)
        self._n_blocks += 1
        first_frame = self.block_start(self._n_blocks - 1)
        return BlockEnd(
            first_frame, self.n_frames, self._kind, decision, self._heard_at(), self._has_reference
        )
