"""Splitting microphone 1 into parts, by second-order ICA on the covariances that the mask picks."""

import numpy as np

from bssgui.core.enhance.tracking.bands import N_BINS
from bssgui.core.enhance.tracking.pencil import new_pencil, refine
from bssgui.core.enhance.tracking.vectors import accumulate, add_multiple, multiply
from bssgui.core.kernel import kernel

N_PARTS = 4
TALKER, MINOR, REST, ECHO = range(N_PARTS)
"""The parts, which add up to microphone 1: the first component, the minor ones as far as they hold
the talker, the rest of those, and the predicted echo."""

# Each covariance counts frames against its own recent peak, which falls this much in a period. So
# loud frames lead, and yet nothing outweighs the present for more than a few seconds.
_PEAK_FALL = np.float32(10 ** (-0.9 / 10))
# Its memory in periods, and the least share of all that is heard that its peak stands for. Without
# that, a pause would wipe out the talker.
_NOISE_MEMORY, _TALKER_MEMORY = (30, 0.02), (14, 0.3)
# Between turns the talker fades without changing, so that the next one soon takes over.
_ABSENT_MEMORY = (4, 0.3)
_LEAST_LOADING, _FIRST_LOADING = 1e-5, 0.1


class Components:
    """Follows the noise's and the talker's covariance, and the components that they give."""

    def __init__(self, n_channels: int) -> None:
        self.pencil = new_pencil(n_channels, N_BINS)
        self.pencil.talker[0, 0, 0] = 1e-3
        self.rows = np.zeros((2, n_channels, 2, N_BINS), np.float32)
        """The weights that make `TALKER` and `MINOR` of the microphones."""
        self.rows[TALKER, 0, 0] = 1
        self.contrast = np.ones(N_BINS, np.float32)
        """How much more of the talker the first component holds than the second."""
        self._whitening = self.pencil.demixing.astype(np.float32)
        self._peaks = np.zeros((2, N_BINS), np.float32)
        self._n_periods = 0

    def split(self, dry: np.ndarray, echo: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts, `(n_frames, N_PARTS, 2, n_bins)`, and the powers of the first and of the mean
        minor component, `(n_frames, 2, n_bins)`, which are alike in noise."""
        parts = np.zeros((len(dry), N_PARTS, 2, N_BINS), np.float32)
        powers = np.zeros((len(dry), 2, N_BINS), np.float32)
        _split(dry, echo, self.rows, self._whitening, np.empty_like(dry[0]), parts, powers)
        return parts, powers

    def learn(self, dry: np.ndarray, power: np.ndarray, mask: np.ndarray, present: bool) -> None:
        """Take in a period's frames, with their mean power and the talker's share in each bin."""
        pencil, peaks = self.pencil, self._peaks
        _follow(pencil.noise, peaks[0], np.square(1 - mask), dry, power, *_NOISE_MEMORY)
        memory = _TALKER_MEMORY if present else _ABSENT_MEMORY
        _follow(pencil.talker, peaks[1], mask, dry, power, *memory)
        self._n_periods += 1
        level = pencil.noise[:, :, 0].trace() / len(pencil.noise) + 1e-12
        refine(pencil, level * (_LEAST_LOADING + _FIRST_LOADING / self._n_periods**3))
        self._whitening[:] = pencil.demixing * np.sqrt(level)
        self.rows[:] = 0
        _project_back(pencil.demixing, pencil.mixing, pencil.eigenvalues, self.rows, self.contrast)


def _follow(
    covariance: np.ndarray,
    peak: np.ndarray,
    mask: np.ndarray,
    vectors: np.ndarray,
    power: np.ndarray,
    n_periods: int,
    least_share: float,
) -> None:
    """Add masked frames to a covariance."""
    weights, newest = np.empty_like(mask), np.full_like(peak, 1e-30)
    _weigh(mask, power, np.float32(least_share), newest, peak, weights)
    accumulate(covariance, 1 - 1 / n_periods, weights, vectors)


@kernel
def _weigh(
    mask: np.ndarray,
    power: np.ndarray,
    least_share: np.float32,
    newest: np.ndarray,
    peak: np.ndarray,
    weights: np.ndarray,
) -> None:
    n_frames, n_bins = mask.shape
    for t in range(n_frames):
        for f in range(n_bins):
            newest[f] += (mask[t, f] ** 2 + least_share) * power[t, f]
    for f in range(n_bins):
        peak[f] = max(_PEAK_FALL * peak[f], newest[f])
    for t in range(n_frames):
        for f in range(n_bins):
            weights[t, f] = (mask[t, f] ** 2 + np.float32(1e-8)) / peak[f]


@kernel
def _project_back(
    demixing: np.ndarray,
    mixing: np.ndarray,
    eigenvalues: np.ndarray,
    rows: np.ndarray,
    contrast: np.ndarray,
) -> None:
    n_channels, n_bins = eigenvalues.shape
    factor = np.empty((2, n_bins))
    for i in range(n_channels):
        row = MINOR if i else TALKER
        for f in range(n_bins):
            share = min((abs(eigenvalues[i, f]) + 1e-30) / (abs(eigenvalues[row, f]) + 1e-30), 1.0)
            factor[0, f], factor[1, f] = share * mixing[i, 0, 0, f], share * mixing[i, 0, 1, f]
        add_multiple(rows[row], factor, demixing[i])
    for f in range(n_bins):
        first, second = abs(eigenvalues[0, f]), abs(eigenvalues[1 % n_channels, f])
        contrast[f] = (first + 1e-30) / (second + 1e-4 * first + 1e-30)


@kernel
def _split(
    dry: np.ndarray,
    echo: np.ndarray,
    rows: np.ndarray,
    whitening: np.ndarray,
    whitened: np.ndarray,
    parts: np.ndarray,
    powers: np.ndarray,
) -> None:
    n_frames, n_channels, _, n_bins = dry.shape
    for t in range(n_frames):
        multiply(rows, dry[t], parts[t])
        for part in range(2):
            for f in range(n_bins):
                both = parts[t, TALKER, part, f] + parts[t, MINOR, part, f]
                parts[t, REST, part, f] = dry[t, 0, part, f] - both
            for f in range(echo.shape[-1]):
                parts[t, ECHO, part, f] = echo[t, 0, 0, part, f]
        multiply(whitening, dry[t], whitened)
        for i in range(n_channels):
            row, share = 1 if i else 0, np.float32(1 / (n_channels - 1) if i else 1)
            for f in range(n_bins):
                powers[t, row, f] += share * (whitened[i, 0, f] ** 2 + whitened[i, 1, f] ** 2)
