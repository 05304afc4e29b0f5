import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from bssgui import InputError, LatticeICA

SOURCES = np.random.default_rng(0).uniform(-1, 1, (5000, 2))
X = SOURCES @ np.array([[1, 0.7], [-0.3, 1]]).T + (5, -2)


def likeness(results):
    return np.corrcoef(results.T, SOURCES.T)[(0, 1), (2, 3)].min()


@pytest.mark.parametrize("refine", [True, False])
def test_it_unmixes_and_mixes_again(refine):
    ica = LatticeICA(refine)
    results = ica.fit_transform(X)
    assert likeness(results) > 0.99
    assert results.std(axis=0) == pytest.approx([1, 1], abs=1e-4)
    assert ica.components_ @ ica.mixing_ == pytest.approx(np.eye(2))
    assert np.allclose(ica.inverse_transform(results), X)


def test_it_works_in_a_pipeline():
    pipeline = clone(make_pipeline(StandardScaler(), LatticeICA(refine=False)))
    pipeline.set_params(latticeica__refine=True).fit(X)
    pipeline = pickle.loads(pickle.dumps(pipeline))
    assert likeness(pipeline.transform(X)) > 0.9999
    assert np.allclose(pipeline.inverse_transform(pipeline.transform(X)), X)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("n_components", [None, 2])
def test_it_passes_scikit_learns_checks(n_components):
    results = check_estimator(LatticeICA(n_components=n_components))
    assert sum(each["status"] == "passed" for each in results) > 40


def test_it_needs_neither_scikit_learn_nor_qt():
    code = "import sys, bssgui; bssgui.LatticeICA; print({'sklearn', 'PySide6'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        np.float32,
        lambda x: np.c_[x, x][:, :2],
        lambda x: x.astype(">f8"),
    ],
)
def test_any_array_gives_the_same_axes(form):
    assert LatticeICA().fit(form(X)).mixing_ == pytest.approx(LatticeICA().fit(X).mixing_, abs=1e-4)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (X.T, "Transpose"),
        (X[:, 0], "shape"),
        (X[:, :1], "takes 2 to"),
        (X[:5], "at least 10"),
        (X * 1j, "Complex"),
        (X * 1e200, "too large"),
        (X * 1e-200, "too small"),
        (X[:, (0, 0)] * (1, -2), "identical"),
        (np.round(X[:, (0, 0)] * (3000, 1234)), "identical"),
        (X * (1, 0), "Channel 2 is silent"),
        (X * 0, "Both channels"),
        (np.r_[X, [[np.nan, 0]]], "NaN"),
        (np.r_[[[0, np.inf]], X[:100]], "infinite"),
        ([["a", "b"]] * 20, "numbers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(samples, cause):
    with pytest.raises(InputError, match=cause):
        LatticeICA().fit(samples)


def test_misuse_is_refused():
    with pytest.raises(InputError, match="call fit first"):
        LatticeICA().transform(X)
    with pytest.raises(InputError, match="Rows N"):
        LatticeICA(rows=1).fit(X)
    with pytest.raises(InputError, match="Too few cells"):
        LatticeICA(refine=False, threshold=5000).fit(X)


def test_a_doubt_is_a_warning():
    with pytest.warns(UserWarning, match="Gaussian"):
        assert LatticeICA().fit(np.random.default_rng(0).normal(size=(5000, 2))).doubt_


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    arrays(
        float, st.tuples(st.integers(10, 400), st.integers(2, 4)), elements=st.floats(-1e6, 1e6)
    ),
    st.booleans(),
)
def test_any_numbers_give_an_invertible_matrix_or_a_refusal(samples, refine):
    try:
        ica = LatticeICA(refine).fit(samples)
    except InputError:
        return
    assert np.isfinite(ica.components_).all()
    assert np.isfinite(ica.transform(samples)).all()
