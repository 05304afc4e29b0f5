"""The fast code against the paper's equations, written out literally for one bin at a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.core.enhance.paper.alignment import speech_first
from bssgui.core.enhance.paper.beamformers import initial_separation, steer
from bssgui.core.enhance.paper.block import to_planes
from bssgui.core.enhance.paper.higher_order import higher_order_ica
from bssgui.core.enhance.paper.methods import Gated
from bssgui.core.enhance.paper.score import kurtosis, kurtosis_score
from bssgui.core.enhance.paper.second_order import second_order_ica
from bssgui.core.enhance.settings import Settings
from bssgui.core.planes import demix
from bssgui.core.stft import Analyser, Framing
from tests.transforms import analyse, synthesise

FRAMING = Gated.choose_framing(8000, low_delay=False)
SEEDS = st.integers(0, 2**16)


def gaussian(rng, *shape):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape)


def mixed(seed, n, n_frames=94, n_bins=30):
    """Planes, the same as complex `(n_bins, n, n_frames)`, and the mixing. Source 0 is sparse."""
    rng = np.random.default_rng(seed)
    sources = gaussian(rng, n_bins, n, n_frames)
    sources[:, 0] *= 3 * rng.exponential(size=n_frames) ** 2 * np.linspace(0.1, 1, n_frames)
    mixing = np.eye(n) + 0.3 / np.sqrt(n) * gaussian(rng, n_bins, n, n)
    planes = to_planes((mixing @ sources).transpose(2, 1, 0))
    return planes, (planes[:, :, 0] + 1j * planes[:, :, 1]).astype(complex), mixing


def literal_second_order(x):
    n_frames = x.shape[1]
    parts = [x[:, i * n_frames // 3 : (i + 1) * n_frames // 3] for i in range(3)]
    covariances = [part @ part.conj().T / part.shape[1] for part in parts]  # Eq. 4.
    u, eigenvalues, _ = np.linalg.svd(sum(covariances))  # Eq. 5.
    whitening = u @ np.diag(eigenvalues**-0.5)  # Eq. 7.
    solutions = [np.linalg.svd(whitening.conj().T @ r @ whitening) for r in covariances]  # Eq. 8.
    rotation, _, _ = max(solutions, key=lambda solution: solution.S.var())
    demixing = (whitening @ rotation).conj().T[::-1]  # Eq. 10.
    return np.sign(np.linalg.inv(demixing)[0])[:, None] * demixing


def literal_higher_order(x, w, iterations):
    w = w / abs(w @ x).mean(axis=1, keepdims=True)
    for _ in range(iterations):
        y = w @ x
        w = 0.1 * (np.eye(len(x)) - (y / abs(y)) @ y.conj().T / x.shape[1]) @ w + w  # Eq. 3.
    return w


@given(SEEDS, st.integers(2, 8), st.integers(40, 100))
def test_second_order_ica_and_its_score(seed, n, n_frames):
    planes, block, _ = mixed(seed, n, n_frames)
    expected = np.array([literal_second_order(x) for x in block])
    demixing = second_order_ica(planes, 3)
    assert np.allclose(demixing, expected, atol=1e-6)

    y = (expected @ block).real
    kurtoses = (y**4).mean(axis=2) / (y**2).mean(axis=2) ** 2 - 3  # Eq. 12.
    gaps = [max(abs(a - b) for a in row for b in row) for row in kurtoses]
    score = kurtosis_score(kurtosis(demix(demixing, planes)))
    assert score == pytest.approx(np.mean(sorted(gaps)[-25:]), rel=1e-4)  # Eq. 13.


@given(SEEDS, st.integers(2, 8), st.integers(40, 100), st.integers(1, 30))
def test_higher_order_ica(seed, n, n_frames, iterations):
    planes, block, _ = mixed(seed, n, n_frames, n_bins=4)
    start = second_order_ica(planes, 3)
    expected = np.array(list(map(literal_higher_order, block, start, [iterations] * 4)))
    error = higher_order_ica(planes, start, iterations) - expected
    assert np.linalg.norm(error) < 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("n", [2, 4, 8])
def test_the_sparse_source_is_found_and_put_first(n):
    planes, _, mixing = mixed(0, n)
    demixing = higher_order_ica(planes, second_order_ica(planes, 3), 30)
    heard = abs(speech_first(demixing, demix(demixing, planes))[0] @ mixing) ** 2
    assert np.mean(heard[:, :, 0].argmax(axis=1) == 0) > 0.95
    assert np.median(heard[:, 1:, 0].sum(axis=1) / heard[:, 1:, 1:].sum(axis=(1, 2))) < 0.01


@given(SEEDS, st.integers(2, 8))
def test_the_reference_path_is_the_noise_projected_back_and_summed(seed, n):
    demixing = gaussian(np.random.default_rng(seed), FRAMING.n_bins, n, n)
    paths = steer(demixing, np.ones(FRAMING.n_bins), FRAMING, None)
    projected = np.linalg.inv(demixing) @ np.diag([0] + [1] * (n - 1)) @ demixing
    expected = np.einsum("kf,fkj->jf", paths.primary[0], projected)
    assert np.allclose(abs(paths.primary), 1 / n)
    assert np.allclose(paths.reference[0], expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("n", [2, 3, 8])
def test_the_initial_filter_keeps_a_talker_in_front_out_of_the_noise_estimate(n):
    paths = initial_separation(FRAMING, n, np.c_[0.04 * np.arange(n), np.zeros(n)])
    assert np.allclose(paths.primary.sum(axis=1), 1)
    assert np.allclose(paths.reference.sum(axis=1), 0, atol=1e-5)
    assert np.median(np.linalg.norm(paths.reference, axis=1)) > 0.05


@given(SEEDS, st.floats(0, 10), st.floats(0, 1))
def test_subtraction(seed, alpha, beta):
    spectra = gaussian(np.random.default_rng(seed), 5, 2, FRAMING.n_bins).astype(np.complex64)
    method = Gated(Settings("gated"), FRAMING, 2, np.array([[0, 0], [0.04, 0]]))
    filters = method.filter_frames(spectra[:, None])
    y, z = (abs((path * spectra).sum(axis=1)) for path in (filters.primary, filters.reference))
    left = y**2 - alpha * z**2
    expected = np.where(left >= 0, np.sqrt(abs(left)), beta * y)  # Eq. 11.
    output = y * method.gain(filters.noise_ratio, alpha, beta)
    assert np.allclose(output, expected, atol=1e-3)


@pytest.mark.parametrize("framing", [FRAMING, Framing(16000, 1024, 128, 256)])
@given(n=st.integers(1, 3000))
def test_the_transform_is_a_windowed_dft_and_inverts_exactly(framing, n):
    audio = np.random.default_rng(n).normal(size=(n, 2)).astype(np.float32)
    assert np.allclose(synthesise(analyse(audio, framing), framing, n), audio, atol=1e-5)
    padded = np.pad(audio, ((framing.n_fft, 0), (0, 0)))
    for t, frame in enumerate(Analyser(framing, 2).push(audio)):
        samples = padded[(t + 1) * framing.hop :][: framing.n_fft].T
        assert np.allclose(frame, np.fft.rfft(samples * framing.analysis_window), atol=1e-4)


def test_the_defaults_are_the_papers():
    settings = Settings("gated")
    assert (FRAMING.n_fft, FRAMING.hop) == (1024, 256)
    assert (Gated.default_rate, Gated.block_seconds) == (8000, 3)
    assert (settings.iterations, settings.oversubtraction, settings.floor) == (30, 2, 0.03)
