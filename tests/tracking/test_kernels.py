"""The compiled steps against literal versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from scipy.stats import kurtosis

from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.tracking import echo
from bssgui.core.enhance.tracking.bands import N_BINS, bins
from bssgui.core.enhance.tracking.method import Tracking
from bssgui.core.enhance.tracking.network import Network
from bssgui.core.enhance.tracking.pencil import new_pencil, refine
from bssgui.core.enhance.tracking.presence import VOICE_BAND_HZ, Presence
from bssgui.core.enhance.tracking.tracker import Tracker
from bssgui.core.enhance.tracking.vectors import accumulate
from bssgui.core.spectra import apply_weights
from tests.transforms import analyse


def complex_matrices(planes):
    return np.moveaxis(planes[:, :, 0] + 1j * planes[:, :, 1], -1, 0)


@given(n_channels=st.integers(1, 8), seed=st.integers(0, 99))
def test_refining_solves_the_generalised_eigenproblem(n_channels, seed):
    rng, n_bins = np.random.default_rng(seed), 5
    pencil, literal = new_pencil(n_channels, n_bins), []
    for covariance in pencil.noise, pencil.talker:
        frames = rng.integers(-99, 100, (20, n_channels, 2, n_bins)) / 64  # Exact in float32.
        accumulate(covariance, 1.0, np.ones((20, n_bins), np.float32), frames.astype(np.float32))
        vectors = frames[:, :, 0] + 1j * frames[:, :, 1]
        literal.append(np.einsum("tif,tjf->fij", vectors, vectors.conj()))
    for _ in range(1 if n_channels <= 2 else 8):
        refine(pencil, np.zeros(n_bins))

    demixing, mixing = complex_matrices(pencil.demixing), complex_matrices(pencil.mixing)
    for f, (noise, talker) in enumerate(zip(*literal, strict=True)):
        eigenvalues, rows = eigh(talker, noise, eigvals_only=True)[::-1], demixing[f]
        assert pencil.eigenvalues[:, f] == pytest.approx(eigenvalues)
        assert rows @ noise @ rows.conj().T == pytest.approx(np.eye(n_channels), abs=1e-8)
        assert rows @ talker @ rows.conj().T == pytest.approx(np.diag(eigenvalues), abs=1e-6)
        assert mixing[f].T @ rows == pytest.approx(np.eye(n_channels), abs=1e-8)


@pytest.mark.parametrize("n_channels", [1, 2, 5])
def test_the_echo_is_the_weighted_least_squares_prediction(n_channels):
    rng, n_periods, f = np.random.default_rng(0), 20, 7
    planes = rng.normal(size=(8 * n_periods + 8, 1, n_channels, 2, N_BINS)).astype(np.float32)
    for t in range(6, len(planes)):
        planes[t] += 0.5 * planes[t - 6, :, ::-1]
    voice, total = rng.uniform(0.1, 3, (2, len(planes), N_BINS)).astype(np.float32)
    predictor = echo.EchoPredictor(n_channels, 8, 1)
    for start in range(0, 8 * n_periods, 8):
        predictor.predict(planes[start : start + 8], 0)
        predictor.learn(voice[start : start + 8], total[start : start + 8])
    result = predictor.predict(planes[-8:], 0)[:, 0, :, :, f] @ [1, 1j]

    now = planes[:, 0, :, :, f] @ [1, 1j]
    lags = echo._FIRST_LAG + echo._LAG_STEP * np.arange(echo._N_LAGS[n_channels])
    past = np.hstack([np.pad(now, ((lag, 0), (0, 0)))[:-lag] for lag in lags])
    variance = voice[:, f] + echo._NOISE_SHARE * total[:, f]
    variance += echo._PAST_SHARE * np.mean(abs(np.c_[past, now]) ** 2, axis=1)
    ages = n_periods - 1 - np.arange(8 * n_periods) // 8
    weighted = past[:-8].conj().T * (1 - 1 / echo._MEMORY_PERIODS) ** ages / variance[:-8]
    normal = weighted @ past[:-8]
    normal += np.diag(normal.diagonal()) * (echo._LOADING + echo._PRIOR_FRAMES / len(ages))
    literal = past[-8:] @ np.linalg.solve(normal, weighted @ now[:-8])
    room, power = echo._MOST_ECHO * np.sum(abs(now[-8:]) ** 2, 1), np.sum(abs(literal) ** 2, 1)
    assert result == pytest.approx(literal * np.sqrt(room / (room + power))[:, None], abs=1e-3)


@given(seed=st.integers(0, 99), loud=st.floats(0.02, 0.2))
def test_the_score_is_the_kurtosis_of_the_masked_component_in_gaussian_noise(seed, loud):
    rng, presence = np.random.default_rng(seed), Presence(1 / 62)
    speech = rng.random((62, N_BINS)) < loud
    values = rng.normal(size=(62, N_BINS, 2)) @ [1, 1j] * np.where(speech, 3, 1)
    mask = np.where(speech, 0.9, 0.1).astype(np.float32)
    presence.push((abs(values) ** 2).astype(np.float32), mask)
    band = bins(*VOICE_BAND_HZ)
    kept = (mask * values)[:, band] * np.exp(2j * np.pi * rng.random((20, 1, 1)))
    lost = np.mean(abs(values[:, band]) ** 2) - np.mean(abs(kept) ** 2)
    noise = rng.normal(size=kept.shape) * np.sqrt(0.3 * lost / 2)
    assert presence.score() == pytest.approx(kurtosis(kept.real + noise, axis=None), rel=0.1)


def test_the_paths_are_the_parts_at_the_gains_that_training_judges(two_turns):
    framing = Tracking.choose_framing(16000, low_delay=False)
    streams = analyse(two_turns.mixture[32000:80000], framing)[:, None]
    tracked = Tracker(framing, 4, Network(4, low_delay=False)).push(streams, 5)
    parts = np.concatenate([each.parts for each in tracked]).swapaxes(2, 3) @ [1, 1j]
    gains = np.concatenate([each.gains for each in tracked])[:, :96].swapaxes(1, 2)
    assert np.allclose(parts.sum(axis=1), streams[:, 0, 0, :N_BINS], atol=1e-3)

    filters = Tracking(Settings(kurtosis_threshold=5), framing, 4, None).filter_frames(streams)
    primary, reference = (
        (apply_weights(weights, streams)[..., :96] + filters.earlier[:, path, :, :96])[:, 0]
        for path, weights in enumerate((filters.primary, filters.reference))
    )
    parts = parts[..., :96]
    assert np.allclose(primary, parts[:, 0] + (gains * parts)[:, 1:].sum(axis=1), atol=1e-3)
    assert np.allclose(reference, parts[:, 1:].sum(axis=1), atol=1e-3)
    assert np.allclose(Tracking.gain(filters.noise_ratio, 2, 0)[:, :96], gains[:, 0], atol=1e-4)
