"""Examples: what the product's own loop sees of a scene, and what the loss needs to judge gains."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from bssgui.core.enhance.tracking.bands import EDGES, N_BANDS, N_BINS
from bssgui.core.enhance.tracking.components import N_PARTS, TALKER
from bssgui.core.enhance.tracking.method import Tracking
from bssgui.core.enhance.tracking.network import Network
from bssgui.core.enhance.tracking.presence import AUTO_THRESHOLD
from bssgui.core.enhance.tracking.tracker import Tracker
from bssgui.core.kernel import kernel
from bssgui.core.stft import Analyser
from training import RATE
from training.corpus import Shelf
from training.scenes import make_scene

_LOW_DELAY_SHARE, _MISLED_SHARE = 0.12, 0.25
_ABOVE_FLOOR = 13  # The feature that says how far a band stands out.
N_COLUMNS = N_PARTS + 1
N_FACTORS = N_COLUMNS * (N_COLUMNS + 1) // 2


@dataclass(frozen=True)
class Example:
    facts: np.ndarray
    features: np.ndarray
    """Float16 `(n_frames, N_BANDS, N_FEATURES)`."""
    factors: np.ndarray
    """Float16 `(n_frames, N_FACTORS, N_BANDS)`. In each band the parts and the target are five
    vectors, and this is their Gram matrix's Cholesky factor, row by row: five short vectors with
    the same lengths and angles."""


@kernel
def _factors(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    out = np.empty((len(columns), N_FACTORS, N_BANDS), np.float32)
    lower = np.empty((N_COLUMNS, N_COLUMNS, N_BANDS))
    products = np.empty(N_BINS)
    for t in range(len(columns)):
        frame, index = columns[t], 0
        for i in range(N_COLUMNS):
            for j in range(i + 1):
                entry = lower[i, j]
                for f in range(N_BINS):
                    real = np.float64(frame[i, 0, f]) * frame[j, 0, f]
                    products[f] = real + np.float64(frame[i, 1, f]) * frame[j, 1, f]
                for band in range(N_BANDS):
                    total = 0.0
                    for f in range(edges[band], edges[band + 1]):
                        total += products[f]
                    entry[band] = total
                for k in range(j):
                    for band in range(N_BANDS):
                        entry[band] -= lower[i, k, band] * lower[j, k, band]
                for band in range(N_BANDS):
                    if i == j:
                        entry[band] = np.sqrt(max(entry[band], 0.0) + 1e-10)
                    else:
                        entry[band] /= lower[j, j, band]
                    out[t, index, band] = entry[band]
                index += 1
    return out


class _Misled(Network):
    """For a while, takes whatever stands out for speech, or nothing at all.

    The features echo the network's earlier answers. If those were always right, it would learn to
    repeat them, and a tune that it once took for a voice would stay one.
    """

    def __init__(
        self, rng: np.random.Generator, n_channels: int, low_delay: bool, weights: Path
    ) -> None:
        super().__init__(n_channels, low_delay, weights)
        start = 0 if rng.random() < 0.6 else rng.integers(30)
        self._periods, self._n_calls = range(start, start + rng.integers(2, 20)), 0
        self._credulous = rng.random() < 0.85

    def __call__(self, features: np.ndarray) -> np.ndarray:
        gains = super().__call__(features)
        if self._n_calls in self._periods:
            outstanding = (features[..., _ABOVE_FLOOR] + 0.3).clip(0, 0.97)
            gains[..., TALKER] = self._credulous * np.maximum(gains[..., TALKER], outstanding)
        self._n_calls += 1
        return gains


def _halve(values: np.ndarray) -> np.ndarray:
    """To float16, many times as fast as NumPy does it."""
    return torch.from_numpy(values).half().numpy()


def make_example(seed: tuple[int, ...], shelves: dict[str, Shelf], weights: Path) -> Example:
    """Run the loop with these weights, so that the network learns from its own mistakes."""
    rng = np.random.default_rng(seed)
    low_delay = rng.random() < _LOW_DELAY_SHARE
    scene = make_scene(rng, shelves, short=low_delay)
    framing, n_channels = Tracking.choose_framing(RATE, low_delay), scene.mixture.shape[1]
    spectra = Analyser(framing, n_channels + 1).push(np.c_[scene.mixture, scene.target])
    # A frame of unit power then has a mean of one in each band.
    spectra *= np.float32(np.sqrt(N_BANDS / N_BINS / np.square(framing.analysis_window).sum()))
    if rng.random() < (
        _MISLED_SHARE if scene.target[: 2 * RATE].std() > 0.1 else 2 * _MISLED_SHARE
    ):
        network = _Misled(rng, n_channels, low_delay, weights)
    else:
        network = Network(n_channels, low_delay, weights)
    tracker = Tracker(framing, n_channels, network)
    tracked = tracker.push(spectra[:, None, :-1], AUTO_THRESHOLD)
    columns = np.empty((len(spectra), N_COLUMNS, 2, N_BINS), np.float32)
    np.concatenate([each.parts for each in tracked], out=columns[:, :-1])
    columns[:, -1, 0], columns[:, -1, 1] = spectra[:, -1, :-1].real, spectra[:, -1, :-1].imag
    features = np.concatenate([each.features for each in tracked])
    return Example(network.facts[0], _halve(features), _halve(_factors(columns, EDGES)))
