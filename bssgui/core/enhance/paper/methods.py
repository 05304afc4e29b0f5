"""When the filter is learnt and when it is used: the paper's sections 4.3 and 4.4."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.fft import next_fast_len

from bssgui.core.enhance.method import Learning, Method
from bssgui.core.enhance.paper.alignment import speech_first
from bssgui.core.enhance.paper.beamformers import (
    Separation,
    initial_separation,
    split_at_first,
    steer,
)
from bssgui.core.enhance.paper.block import to_planes
from bssgui.core.enhance.paper.higher_order import higher_order_ica
from bssgui.core.enhance.paper.score import TOP_BINS, kurtosis, kurtosis_score
from bssgui.core.enhance.paper.second_order import second_order_ica
from bssgui.core.enhance.paper.threshold import AutoThreshold, voice_band_swing
from bssgui.core.enhance.records import Decision, FilterKind, Filters
from bssgui.core.enhance.settings import Settings
from bssgui.core.planes import demix
from bssgui.core.spectra import apply_weights, power
from bssgui.core.stft import Framing

_HOP_SECONDS = 256 / 8000
_SUB_BLOCKS = 3
_FEWEST_FRAMES_PER_CHANNEL = 3


def _learn(
    block: np.ndarray,
    start: np.ndarray,
    iterations: int,
    framing: Framing,
    positions: np.ndarray | None,
) -> Separation:
    demixing = higher_order_ica(block, start, iterations)
    return steer(*speech_first(demixing, demix(demixing, block)), framing, positions)


class BlockMethod(Method):
    """BSSA, with a filter that is learnt from block b during block b+1 and used in block b+2."""

    default_rate = 8000
    block_seconds = 3.0

    def __init__(
        self, settings: Settings, framing: Framing, n_channels: int, positions: np.ndarray | None
    ) -> None:
        super().__init__(settings, framing, n_channels, positions)
        self._initial = initial_separation(framing, n_channels, positions)
        self._separation = self._initial
        self._kind = FilterKind.INITIAL
        self._learning: Learning[Separation] | None = None
        self._threshold = AutoThreshold()
        self._frames: list[np.ndarray] = []
        # The first frames reach back before the first sample, which would look like an onset.
        self._padded_frames = framing.n_fft // framing.hop - 1

    @staticmethod
    def choose_framing(rate: int, low_delay: bool) -> Framing:
        hop = next_fast_len(round(_HOP_SECONDS * rate), real=True)
        return Framing(rate, 4 * hop, hop, 4 * hop)

    def filter_frames(self, streams: np.ndarray) -> Filters:
        spectra = np.ascontiguousarray(streams[:, 0])
        self._frames.append(spectra)
        primary, reference = self._separation.primary, self._separation.reference
        noise, speech = (power(apply_weights(path, spectra)) for path in (reference, primary))
        # Limited, so that a silent primary path gives the floor and not an overflow.
        ratio = noise / np.maximum(speech, 1e-12 * noise + np.float32(1e-36))
        return Filters(primary, reference, ratio, self._kind)

    @staticmethod
    def gain(noise_ratio: np.ndarray, oversubtraction: float, floor: float) -> np.ndarray:
        """Eq. 11, as a gain on the primary path, whose phase is kept."""
        left = 1 - np.float32(oversubtraction) * noise_ratio
        return np.sqrt(np.maximum(left, 0)) + np.float32(floor) * (left < 0)

    @staticmethod
    def explain(kurtosis: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, str]:
        widest = np.argsort(np.ptp(kurtosis, axis=0))[-TOP_BINS:]
        return widest, "K_s is the mean gap between the outputs at the marks, where it is widest."

    def close_block(self) -> Decision:
        spectra = np.concatenate(self._frames)[self._padded_frames :]
        self._frames, self._padded_frames = [], 0
        if len(spectra) < max(_FEWEST_FRAMES_PER_CHANNEL * self.n_channels, 4 * _SUB_BLOCKS):
            nothing = np.zeros((self.n_channels, self.framing.n_bins), np.float32)
            return Decision(0.0, self._judge(0.0, None), False, nothing, None)

        block = to_planes(spectra)
        rough = second_order_ica(block, _SUB_BLOCKS)
        outputs = demix(rough, block)
        kurtoses = kurtosis(outputs)
        score = kurtosis_score(kurtoses)
        threshold = self._judge(score, block if spectra.any() else None)
        voiced = score >= threshold
        rough, sparsity = speech_first(rough, outputs)
        late = self._schedule(
            block, partial(steer, rough, sparsity, self.framing, self.positions), voiced
        )
        steering = self._separation.steering if voiced and self._has_learnt() else None
        return Decision(
            score, threshold, voiced, kurtoses.T.astype(np.float32), steering, late,
            second_order=split_at_first(rough),
        )  # fmt: skip

    def _has_learnt(self) -> bool:
        return self._kind is not FilterKind.INITIAL

    def _judge(self, score: float, block: np.ndarray | None) -> float:
        """K_th for this block. The automatic one keeps listening while a number overrides it."""
        if block is not None:
            self._threshold.update(score, voice_band_swing(block, self.framing.frequencies))
        chosen = self.settings.kurtosis_threshold
        return self._threshold.value if chosen is None else float(chosen)

    @abstractmethod
    def _schedule(
        self, block: np.ndarray, second_order: Callable[[], Separation], voiced: bool
    ) -> bool:
        """Set the next block's filter and start learning. True if the learner was late."""

    def _start_learning(self, block: np.ndarray) -> None:
        self._learning = self.learner.submit(
            _learn, block, self._separation.demixing, self.settings.iterations,
            self.framing, self.positions,
        )  # fmt: skip

    def _keep_learning(self, block: np.ndarray, kind: FilterKind) -> bool:
        """Put the previous block's result to use (eq. 18) and go on from it (eq. 20)."""
        if self._learning is not None:
            if not self._learning.done():
                self._kind = FilterKind.HELD
                return True
            self._separation, self._kind = self._learning.result(), kind
        self._start_learning(block)
        return False


class Conventional(BlockMethod):
    """Learns from every block. K_s only labels them."""

    def _schedule(
        self, block: np.ndarray, second_order: Callable[[], Separation], voiced: bool
    ) -> bool:
        return self._keep_learning(block, FilterKind.HIGHER_ORDER)


class Gated(BlockMethod):
    """Learns while somebody talks, starting each turn from the second-order solution."""

    _blocks_since_speech = np.inf

    def _schedule(
        self, block: np.ndarray, second_order: Callable[[], Separation], voiced: bool
    ) -> bool:
        onset = voiced and self._blocks_since_speech > 0
        self._blocks_since_speech = 0 if voiced else self._blocks_since_speech + 1
        if onset:  # Pattern 1.
            self._separation = second_order()
            self._kind = FilterKind.SECOND_ORDER
            self._start_learning(block)
        elif self._blocks_since_speech <= self.settings.hangover and self._has_learnt():
            # Pattern 2, or pattern 3 within the hangover.
            kind = FilterKind.HIGHER_ORDER if voiced else FilterKind.HELD
            return self._keep_learning(block, kind)
        else:
            self._separation, self._kind, self._learning = self._initial, FilterKind.INITIAL, None
        return False
