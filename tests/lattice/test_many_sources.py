"""Three to eight sources, and fewer sources than channels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import FastICA

from bssgui import InputError, LatticeICA
from bssgui.core.lattice import doubts
from bssgui.core.lattice.scores import crosstalk
from bssgui.scenes.samples import VOICES, load_voice

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
N = 33_684


def draw(kinds, seed, n=N):
    """Sources of unit variance, and a matrix for them."""
    random, columns = np.random.default_rng(seed), []
    for slot, kind in enumerate(kinds):
        if kind == "voice":
            voice = load_voice([*VOICES][slot % len(VOICES)])
            columns.append(voice[random.integers(len(voice) - n) :][:n])
        else:
            columns.append(getattr(random, kind)(size=n))
    while np.linalg.cond(mixing := random.normal(size=(len(kinds), len(kinds)))) > 30:
        pass
    return np.transpose(columns) / np.std(columns, axis=1), mixing


def leak(ica, sources, mixing):
    return crosstalk(ica.fit(sources @ mixing.T).mixing_, mixing).max()


def likeness(results, sources):
    count = sources.shape[1]
    return abs(np.corrcoef(results.T, sources.T)[:count, count:]).max(axis=0).min()


@pytest.mark.parametrize(
    ("kinds", "lead"),
    [
        (["voice"] * 3, 15),
        (["voice"] * 6, 15),
        (["uniform"] * 8, 6),
        (["laplace"] * 4, 0),
        (["uniform", "laplace", "voice", "normal"], 0),
    ],
)
def test_it_is_cleaner_than_fastica(kinds, lead):
    trials = [draw(kinds, seed) for seed in range(5)]
    ours, theirs = (
        np.median([leak(ica, *trial) for trial in trials])
        for ica in (LatticeICA(), FastICA(random_state=0))
    )
    assert ours < theirs - lead


@settings(max_examples=20)
@given(st.integers(3, 8), st.integers(0, 1000), st.floats(-15, 15))
def test_any_number_of_sources_at_any_scale(count, seed, power):
    sources, mixing = draw((["uniform", "laplace"] * 4)[:count], seed, 8000)
    assert leak(LatticeICA(), sources, 10**power * mixing) < -22


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("share", "floor"), [(0.01, 0), (0.03, 0), (0.02, 0.003), (0.1, 0)])
def test_the_classic_four_come_apart(share, floor):
    time = np.arange(500)
    for seed in range(8):
        random = np.random.default_rng(seed)
        impulses = (random.permutation(500) < 500 * share) * random.normal(size=500)
        impulses += floor * random.normal(size=500)
        sources = np.c_[np.sin(time / 8), time % 27, impulses, random.normal(size=500)]
        mixtures = sources / sources.std(axis=0) @ random.normal(size=(4, 4))
        assert likeness(LatticeICA().fit_transform(mixtures), sources) > 0.97


def test_clicks_in_one_channel_are_not_taken_for_a_source():
    sources, mixing = draw(["uniform", "normal", "laplace"], 0)
    samples = sources @ mixing.T
    samples[::4000, 0] += 300
    assert crosstalk(LatticeICA().fit(samples).mixing_, mixing).max() < -33


@pytest.mark.parametrize(
    ("kind", "count", "most"), [("uniform", 3, -30), ("uniform", 5, -18), ("voice", 3, -17)]
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_papers_cells_in_more_dimensions(kind, count, most):
    ica = LatticeICA(refine=False)
    assert np.median([leak(ica, *draw([kind] * count, seed)) for seed in range(5)]) < most
    assert ica.points_.shape == (2 * count, count)


def test_the_cells_say_where_they_end():
    with pytest.warns(UserWarning, match="P1 to P16 miss the arms"):
        leak(LatticeICA(refine=False), *draw(["laplace"] * 8, 0))


@pytest.mark.parametrize("stored", [np.float64, np.float32, lambda x: np.round(2000 * x)])
def test_more_channels_than_sources(stored):
    sources, _ = draw(["uniform", "laplace", "voice"], 1)
    samples = stored(sources @ np.random.default_rng(0).normal(size=(3, 5)) + 2)
    with pytest.raises(InputError, match=r"5 channels hold only 3 .*n_components=3"):
        LatticeICA().fit(samples)
    ica = LatticeICA(n_components=3)
    results = ica.fit_transform(samples)
    assert likeness(results, sources) > 0.999
    assert results.std(axis=0) == pytest.approx(1, abs=0.01)
    assert abs(ica.inverse_transform(results) - samples).max() < 1e-3 * samples.std()


def test_two_gaussians_among_others_are_doubted():
    with pytest.warns(UserWarning, match="Gaussian"):
        leak(LatticeICA(), *draw(["normal", "uniform", "normal", "laplace"], 0))


def test_delays_among_four_are_doubted():
    sources, mixing = draw(["voice"] * 4, 0)
    late = [[np.roll(sources[:, j], 3 * abs(i - j)) for j in range(4)] for i in range(4)]
    with pytest.warns(UserWarning, match="no single matrix"):
        ica = LatticeICA().fit(np.einsum("ij,ijn->ni", mixing, late))
    assert ica.doubt_ in (doubts.DELAYED, doubts.DEPENDENT)
