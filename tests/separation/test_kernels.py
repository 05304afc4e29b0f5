"""The fast code against the equations written out."""

import numpy as np
import pytest
from fast_bss_eval.numpy import sdr as reference_sdr
from hypothesis import given
from hypothesis import strategies as st

from bssgui.core.separate import seats
from bssgui.core.separate.activity import relative_power
from bssgui.core.separate.permutation import guide_traits, repair_permutation
from bssgui.core.separate.scoring import sdr_gains
from bssgui.core.separate.steering import Outputs
from bssgui.core.stft import Framing
from tests.separation.parties import RATE, party
from tests.transforms import analyse

seeds = st.integers(0, 1000)


def outputs_of(spectra):
    n_frames, n_channels, n_bins = spectra.shape
    outputs = Outputs(n_bins, n_channels, n_frames)
    outputs.set_probes(outputs.put(0, spectra.astype(np.complex64)), n_channels)
    return outputs


def columns(outputs):
    return outputs.planes[:, :, 0] + 1j * outputs.planes[:, :, 1].astype(float)


@given(seeds, st.integers(2, 8))
def test_steering_follows_its_equations_and_the_probes_follow_it(seed, n_channels):
    rng = np.random.default_rng(seed)
    spectra = rng.normal(size=(40, n_channels, 3, 2)) @ [1, 1j]
    outputs = outputs_of(spectra)
    y = columns(outputs)
    weights = rng.uniform(0.1, 2, y.shape).astype(np.float32)
    for k in range(n_channels):
        pivot = y[:, k, None]
        spread = (weights * abs(pivot) ** 2).mean(axis=2)
        steps = (weights * y * pivot.conj()).mean(axis=2) / spread
        steps[:, k] = 1 - spread[:, k] ** -0.5
        y = y - steps[..., None] * pivot
    outputs.steer(weights)
    np.testing.assert_allclose(columns(outputs), y, atol=1e-4)
    np.testing.assert_allclose(outputs.demixing() @ spectra.T, y[..., :40], atol=1e-4)
    np.testing.assert_allclose(outputs.mixing(), np.linalg.inv(outputs.demixing()), atol=1e-9)


def test_shuffled_bins_are_put_back_by_a_rough_guide():
    framing, talkers = Framing(RATE, 2048, 512, 2048), party()[1]
    outputs = outputs_of(analyse(talkers, framing))
    rough = outputs_of(analyse(talkers @ np.float32([[1, 0.7], [0.7, 1]]), framing))
    true = outputs.planes.copy()
    outputs.reorder(np.random.default_rng(0).permuted(np.tile([0, 1], (1025, 1)), axis=1))
    guide = guide_traits(relative_power(rough.planes, 2), RATE / 2048)
    list(repair_permutation(outputs, guide, RATE / 2048))
    assert (outputs.planes == true).all(axis=(1, 2, 3)).mean() > 0.97


@given(seeds, st.integers(2, 8))
def test_a_seat_measures_distance_by_the_inverse_of_its_covariance(seed, n_channels):
    rng = np.random.default_rng(seed)
    spectra = rng.normal(size=(40, n_channels, 3, 2)) @ [1, 1j]
    covariance = np.einsum("taf,tbf->fab", spectra, spectra.conj()) / 40
    lower = np.tril(covariance).transpose(1, 2, 0)
    planes = np.float32(np.stack([lower.real, lower.imag], axis=2))[None].copy()
    roots = seats.inverse_roots(planes, np.zeros((1, 3), np.float32))
    vectors = np.float32(np.stack([spectra.real, spectra.imag], axis=2))
    literal = np.einsum("taf,fab,tbf->tf", spectra.conj(), np.linalg.inv(covariance), spectra).real
    np.testing.assert_allclose(seats.distances_after(roots, vectors)[:, 0], literal, rtol=1e-3)


def test_sdr_agrees_with_fast_bss_eval():
    mixture, talkers = party()
    estimates = talkers @ [[0.1, 1, 0], [1, 0.3, 0]]
    expected = reference_sdr(talkers.T.astype(float), estimates[:, :2].T)
    before = reference_sdr(talkers.T.astype(float), mixture[:, [0, 0]].T.astype(float))
    assert sdr_gains(estimates, talkers, mixture[:, 0]) == [
        pytest.approx((1, expected[1], expected[1] - before[1]), abs=0.01),
        pytest.approx((0, expected[0], expected[0] - before[0]), abs=0.01),
        None,
    ]


def test_a_silent_reference_is_not_scored():
    mixture, talkers = party()
    scores = sdr_gains(talkers + 0.1 * mixture, talkers * [0, 1], mixture[:, 0])
    assert scores[0] is None and scores[1][0] == 1
