"""The tracking method: a speech network steers second-order ICA and spatial subtraction."""

import numpy as np
from scipy import fft

from bssgui.core.enhance.method import Method
from bssgui.core.enhance.records import Decision, FilterKind, Filters
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.tracking.bands import N_BINS
from bssgui.core.enhance.tracking.echo import N_ECHO_BINS
from bssgui.core.enhance.tracking.filters import write_filters
from bssgui.core.enhance.tracking.network import Network
from bssgui.core.enhance.tracking.presence import AUTO_THRESHOLD, VOICE_BAND_HZ, WINDOW_SECONDS
from bssgui.core.enhance.tracking.tracker import Tracker
from bssgui.core.stft import Framing

_STEERING_SHARE, _LEAST_STEERING_BINS = 0.3, 0.25
_N_MARKS = 25


class Tracking(Method):
    """Follows one covariance for the noise and one for the talker."""

    default_rate = 192000
    block_seconds = WINDOW_SECONDS
    removes_bursts = True

    def __init__(
        self, settings: Settings, framing: Framing, n_channels: int, positions: np.ndarray | None
    ) -> None:
        super().__init__(settings, framing, n_channels, positions)
        self._tracker = Tracker(framing, n_channels, Network(n_channels, settings.low_delay))
        self._kind = FilterKind.INITIAL

    @staticmethod
    def choose_framing(rate: int, low_delay: bool) -> Framing:
        hop = fft.prev_fast_len(rate * (8 if low_delay else 16) // 1000)
        return Framing(rate, hop * (8 if low_delay else 4), hop, hop * (2 if low_delay else 4))

    @property
    def _threshold(self) -> float:
        threshold = self.settings.kurtosis_threshold
        return AUTO_THRESHOLD if threshold is None else float(threshold)

    def filter_frames(self, streams: np.ndarray) -> Filters:
        n_frames, n_streams, n_channels, n_bins = streams.shape
        weights = np.empty((n_frames, 2, n_channels, n_bins), np.complex64)
        earlier = np.empty((n_frames, 2, n_streams, min(n_bins, N_ECHO_BINS)), np.complex64)
        mask, start = np.empty((n_frames, n_bins), np.float32), 0
        for tracked in self._tracker.push(streams, self._threshold):
            these = slice(start, start := start + len(tracked.gains))
            outputs = weights[these], earlier[these], mask[these]
            write_filters(tracked.rows, tracked.gains, tracked.parts, tracked.echo, *outputs)
        # At the default α of 2, `gain` turns this back into the mask.
        noise_ratio = (1 - mask) / (2 * mask + np.float32(1e-6))
        return Filters(weights[:, 0], weights[:, 1], noise_ratio, self._kind, earlier)

    def close_block(self) -> Decision:
        score, threshold = self._tracker.presence.score(), self._threshold
        voiced = score >= threshold
        if voiced:
            self._kind = FilterKind.SECOND_ORDER
        elif self._kind != FilterKind.INITIAL:
            self._kind = FilterKind.HELD
        kurtosis, kept = self._tracker.presence.close_block()
        steering = None if self.positions is None else self._in_all_bins(self._steering(kept))
        return Decision(score, threshold, voiced, self._in_all_bins(kurtosis), steering)

    @staticmethod
    def explain(kurtosis: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, str]:
        low, high = np.searchsorted(frequencies, VOICE_BAND_HZ)
        return low + np.argsort(kurtosis[0, low:high])[-_N_MARKS:], (
            "Output 1 is what the speech mask keeps, and output 2 what it removes. K_s is the "
            "kurtosis of output 1 from {} to {} Hz as a whole, in steady noise that stands for "
            "output 2.".format(*VOICE_BAND_HZ)
        )

    def _steering(self, kept: np.ndarray) -> np.ndarray:
        """Zero in the bins that have held little of the talker, where it would point anywhere."""
        planes = self._tracker.components.pencil.mixing[0]
        image = planes[:, 0] + 1j * planes[:, 1]
        known = kept >= min(_STEERING_SHARE, np.quantile(kept, 1 - _LEAST_STEERING_BINS))
        return known * image * image[0].conj() / (abs(image[0]) ** 2 + 1e-60)

    def _in_all_bins(self, curves: np.ndarray) -> np.ndarray:
        """The input's band may be narrower or wider than the network's."""
        result = np.zeros((len(curves), self.framing.n_bins), curves.dtype)
        result[:, :N_BINS] = curves[:, : self.framing.n_bins]
        return result

    @staticmethod
    def gain(noise_ratio: np.ndarray, oversubtraction: float, floor: float) -> np.ndarray:
        gain = noise_ratio * np.float32(oversubtraction)
        gain += 1
        return np.maximum(np.reciprocal(gain, out=gain), np.float32(floor), out=gain)
