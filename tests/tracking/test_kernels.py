"""The compiled steps against literal versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh

from bssgui.core.enhance.tracking.curves import rough_exp2, rough_log2
from bssgui.core.enhance.tracking.method import Tracking
from bssgui.core.enhance.tracking.pencil import new_pencil, refine
from bssgui.core.enhance.tracking.pitch import PITCHES_HZ, best_comb, new_pitch
from bssgui.core.enhance.tracking.planes import accumulate


def complex_matrices(planes):
    return np.moveaxis(planes[:, :, 0] + 1j * planes[:, :, 1], -1, 0)


@given(n_channels=st.integers(1, 8), seed=st.integers(0, 99))
def test_refining_solves_the_generalised_eigenproblem(n_channels, seed):
    rng, n_bins = np.random.default_rng(seed), 5
    pencil, ones, literal = new_pencil(n_channels, n_bins), np.ones(n_bins), []
    for covariance in pencil.noise, pencil.talker:
        frames = rng.normal(size=(20, n_channels, 2, n_bins))
        for frame in frames:
            accumulate(covariance, ones, ones, frame)
        vectors = frames[:, :, 0] + 1j * frames[:, :, 1]
        literal.append(np.einsum("tif,tjf->fij", vectors, vectors.conj()))
    for _ in range(1 if n_channels <= 2 else 8):
        refine(pencil, 0 * ones)

    demixing, mixing = complex_matrices(pencil.demixing), complex_matrices(pencil.mixing)
    for f, (noise, talker) in enumerate(zip(*literal, strict=True)):
        eigenvalues, rows = eigh(talker, noise, eigvals_only=True)[::-1], demixing[f]
        assert pencil.eigenvalues[:, f] == pytest.approx(eigenvalues)
        assert rows @ noise @ rows.conj().T == pytest.approx(np.eye(n_channels), abs=1e-8)
        assert rows @ talker @ rows.conj().T == pytest.approx(np.diag(eigenvalues), abs=1e-6)
        assert mixing[f].T @ rows == pytest.approx(np.eye(n_channels), abs=1e-8)


@given(exponent=st.floats(-39, 39))
def test_the_rough_logarithm_is_close_and_has_an_inverse(exponent):
    value = np.float32(2**exponent)
    assert exponent - 0.087 <= rough_log2(value) <= exponent + 1e-4
    assert rough_exp2(np.float32(rough_log2(value))) == pytest.approx(value, rel=1e-4)


@given(hertz=st.floats(80, 380))
def test_the_best_comb_has_the_pitch(hertz):
    framing = Tracking.choose_framing(16000, low_delay=False)
    ripple = np.cos(2 * np.pi * framing.frequencies / hertz).astype(np.float32)
    assert PITCHES_HZ[best_comb(new_pitch(framing), ripple, 1.0)] == pytest.approx(hertz, rel=0.01)
