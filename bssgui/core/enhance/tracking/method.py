"""The tracking method: second-order ICA and spatial subtraction, updated in every frame."""

import numpy as np
from scipy import fft

from bssgui.core.enhance.method import Method
from bssgui.core.enhance.records import Decision, FilterKind, Filters
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.tracking.frames import new_tracker, track
from bssgui.core.enhance.tracking.presence import VOICE_BAND_HZ, WINDOW_SECONDS, AutoThreshold
from bssgui.core.stft import Framing

_STEERING_SNR, _LEAST_STEERING_SHARE = 1.0, 0.25


class Tracking(Method):
    """Follows one covariance for the noise and one for the talker."""

    default_rate = 16000
    block_seconds = WINDOW_SECONDS

    def __init__(
        self, settings: Settings, framing: Framing, n_channels: int, positions: np.ndarray | None
    ) -> None:
        super().__init__(settings, framing, n_channels, positions)
        self._tracker = new_tracker(framing, n_channels)
        self._auto_threshold = AutoThreshold()
        self._kind = FilterKind.INITIAL
        self._n_heard = 0

    @staticmethod
    def choose_framing(rate: int, low_delay: bool) -> Framing:
        hop = fft.prev_fast_len(rate * (8 if low_delay else 16) // 1000, real=True)
        return Framing(rate, hop * (6 if low_delay else 4), hop, hop * (2 if low_delay else 4))

    @property
    def _threshold(self) -> float:
        threshold = self.settings.kurtosis_threshold
        return self._auto_threshold.value if threshold is None else float(threshold)

    def filter_frames(self, spectra: np.ndarray) -> Filters:
        spectra = np.ascontiguousarray(spectra, np.complex64)
        primary, reference = np.empty((2, *spectra.shape), np.complex64)
        noise_ratio = np.empty(spectra[:, 0].shape, np.float32)
        track(self._tracker, self._threshold, spectra, primary, reference, noise_ratio)
        if self.n_channels == 1:
            # One microphone has no null: its noise estimate is what subtraction takes away.
            reference[:, 0] = 1 - self.gain(noise_ratio, Settings.oversubtraction, 0)
        return Filters(primary, reference, noise_ratio, self._kind)

    def close_block(self) -> Decision:
        tracker = self._tracker
        n_heard = int(tracker.status[0]["n_heard"])
        count, self._n_heard = n_heard - self._n_heard, n_heard
        second, fourth = tracker.moments
        # Of the real part, as in the paper.
        kurtosis = np.where(second > 0, 1.5 * count * fourth / (second**2 + 1e-100) - 3, 0)
        tracker.moments[:] = 0
        score = float(tracker.status[0]["score"]) if count else 0.0
        threshold = self._threshold
        voiced = score >= threshold
        if count:
            self._auto_threshold.update(score)
        if voiced:
            self._kind = FilterKind.SECOND_ORDER
        elif self._kind != FilterKind.INITIAL:
            self._kind = FilterKind.HELD
        steering = self._steering() if self.positions is not None else None
        return Decision(score, threshold, voiced, kurtosis, steering)

    @staticmethod
    def explain(kurtosis: np.ndarray, frequencies: np.ndarray) -> tuple[np.ndarray, str]:
        low, high = np.searchsorted(frequencies, VOICE_BAND_HZ)
        return low + np.argsort(kurtosis[:, low:high].max(axis=0))[-25:], (
            "K_s follows the kurtosis from {} to {} Hz, where the highest are marked. Loud and "
            "pitched sound counts most.".format(*VOICE_BAND_HZ)
        )

    def _steering(self) -> np.ndarray:
        """Zero in the bins that have held little of the talker, where it would point anywhere."""
        planes, usual = self._tracker.pencil.mixing[0], self._tracker.components.usual
        image = planes[:, 0] + 1j * planes[:, 1]
        known = usual >= min(_STEERING_SNR, np.quantile(usual, 1 - _LEAST_STEERING_SHARE))
        return known * image * image[0].conj() / (abs(image[0]) ** 2 + 1e-60)

    @staticmethod
    def gain(noise_ratio: np.ndarray, oversubtraction: float, floor: float) -> np.ndarray:
        gain = noise_ratio * np.float32(oversubtraction)
        gain += 1
        return np.maximum(np.reciprocal(gain, out=gain), np.float32(floor), out=gain)
