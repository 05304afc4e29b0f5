"""The tracking method: second-order ICA and spatial subtraction, updated in every frame."""

import numpy as np
from scipy import fft

from bssgui.core.method import Method
from bssgui.core.records import Decision, FilterKind, Filters
from bssgui.core.settings import Settings
from bssgui.core.stft import Framing
from bssgui.core.tracking.pencil import new_pencil, refine
from bssgui.core.tracking.planes import accumulate, multiply

AUTOMATIC_THRESHOLD = 12.0


class Tracking(Method):
    """Follows one covariance for the noise and one for the talker."""

    default_rate = 16000
    block_seconds = 1.0
    min_channels = 1

    def __init__(
        self, settings: Settings, framing: Framing, n_channels: int, positions: np.ndarray | None
    ) -> None:
        super().__init__(settings, framing, n_channels, positions)
        self._pencil = new_pencil(n_channels, framing.n_bins)
        self._n_heard = 0
        self._speech, self._talker_mass, self._noise_mass = np.zeros((3, framing.n_bins))
        self._moments = np.zeros((3, n_channels, framing.n_bins))
        self._kind = FilterKind.INITIAL

    @staticmethod
    def choose_framing(rate: int, low_delay: bool) -> Framing:
        hop = fft.prev_fast_len(rate * (8 if low_delay else 16) // 1000, real=True)
        return Framing(rate, hop * (8 if low_delay else 4), hop, hop * (2 if low_delay else 4))

    def filter_frames(self, spectra: np.ndarray) -> Filters:
        primary, reference = np.zeros((2, *spectra.shape), np.complex64)
        noise_ratio = np.zeros(spectra[:, 0].shape, np.float32)
        pencil = self._pencil
        for t, frame in enumerate(spectra):
            if not frame.any():
                primary[t, 0] = 1
                continue
            heard = np.stack([frame.real, frame.imag], axis=1).astype(float)
            self._n_heard += 1
            if self._n_heard <= 8:
                self._learn_noise(heard, np.ones_like(self._speech))
            if self._n_heard <= 8 or self._n_heard % 4 == 0:
                refine(pencil, np.trace(pencil.noise)[0] * (1e-7 + self._n_heard**-4.0) + 1e-30)
            components = np.empty_like(heard)
            multiply(pencil.demixing, heard, components)
            power = np.square(components).sum(axis=1)
            self._moments += power ** np.arange(3)[:, None, None]
            excess = (pencil.eigenvalues - self._talker_mass).clip(0)
            share = ((excess + 1.5 + 0.06 * excess[0]) / (excess[0] + 3)).clip(0, 1)
            share[0] = 1
            snr = 0.86 * self._speech + 0.14 * (power[0] - 1).clip(0) + 1e-3
            gains = snr * share / (snr * share + 1)
            self._speech = gains[0] ** 2 * power[0]
            images = (pencil.mixing[:, 0, 0] + 1j * pencil.mixing[:, 0, 1])[:, None] * (
                pencil.demixing[:, :, 0] + 1j * pencil.demixing[:, :, 1]
            )
            primary[t] = ((gains / gains[0])[:, None] * images).sum(axis=0)
            reference[t] = images[1:].sum(axis=0)
            noise_ratio[t] = 0.5 / snr
            odds = np.convolve(power.mean(axis=0) / 2.4, np.full(5, 0.2), "same") ** 4
            self._learn_noise(heard, 1 / (1 + odds) / (1 + (gains[0] / 0.3) ** 4) + 1e-3)
            keep = np.full_like(odds, 1 - self.framing.frame_seconds / 2)
            self._talker_mass = keep * self._talker_mass + odds / (1 + odds)
            accumulate(pencil.talker, keep, odds / (1 + odds), heard)
        return Filters(primary, reference, noise_ratio, self._kind)

    def _learn_noise(self, heard: np.ndarray, weight: np.ndarray) -> None:
        self._noise_mass = np.minimum(self._noise_mass + weight, 100)
        step = weight / self._noise_mass
        accumulate(self._pencil.noise, 1 - step, step, heard)

    def close_block(self) -> Decision:
        count, second, fourth = self._moments
        kurtosis = count * fourth / (second**2 + 1e-30)
        self._moments[:] = 0
        score = 3 * float(np.sort(kurtosis[0, 6:64])[-25:].mean())
        threshold = self.settings.kurtosis_threshold
        threshold = AUTOMATIC_THRESHOLD if threshold is None else threshold
        if score >= threshold:
            self._kind = FilterKind.SECOND_ORDER
        elif self._kind != FilterKind.INITIAL:
            self._kind = FilterKind.HELD
        image = self._pencil.mixing[0, :, 0] + 1j * self._pencil.mixing[0, :, 1]
        steering = image * image[0].conj() / (abs(image[0]) ** 2 + 1e-60)
        return Decision(score, threshold, score >= threshold, kurtosis, steering)

    @staticmethod
    def gain(noise_ratio: np.ndarray, oversubtraction: float, floor: float) -> np.ndarray:
        gain = noise_ratio * np.float32(oversubtraction)
        gain += 1
        return np.maximum(np.reciprocal(gain, out=gain), np.float32(floor), out=gain)
