"""How well the default method separates, and when it says that it cannot."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import FastICA

from bssgui.audio.files import read_audio
from bssgui.core.lattice import doubts
from bssgui.core.lattice.analysis import analyse
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.paper import PRINTED_MIXING, PRINTED_SAMPLES
from bssgui.core.lattice.scores import crosstalk
from bssgui.scenes.teaching import Recipe, mix

A = np.array(PRINTED_MIXING)
KINDS = ("ljspeech", "uniform", "laplace", "gaussian", "sine", "square", "sawtooth")


def leak(samples, truth=A):
    estimate = analyse(samples, LatticeOptions()).refined
    assert estimate.doubt is None
    return crosstalk(estimate.mixing, np.array(truth)).max()


def doubt(samples):
    return analyse(samples, LatticeOptions()).refined.doubt


@pytest.mark.parametrize(
    "pair", sorted({*combinations_with_replacement(KINDS, 2)} - {("gaussian",) * 2})
)
def test_every_pair_of_kinds(mixed, pair):
    assert leak(mixed(*pair)) < -35


@pytest.mark.parametrize("sources", [("cori", "norman"), ("uniform", "uniform")])
@pytest.mark.parametrize(
    "truth",
    [
        ((0, 1), (1, 0.5)),
        ((1, 1), (1, 1.01)),
        ((1, 7e-4), (-0.3, 1e-3)),
        ((1e5, 7e4), (-3e-4, 1e-3)),
    ],
    ids=["vertical", "nearly parallel", "one faint source", "one faint channel"],
)
def test_awkward_matrices(mixed, sources, truth):
    assert leak(mixed(*sources, truth), truth) < -45


@pytest.mark.parametrize("sources", [("cori", "norman"), ("uniform", "uniform")])
def test_an_offset_and_a_few_outliers(mixed, sources):
    samples = mixed(*sources) + np.array([1000, -20])
    samples[::3000] += np.random.default_rng(0).normal(0, 300, (12, 2))
    assert leak(samples) < -45


@given(st.floats(0, np.pi), st.floats(0.05, np.pi - 0.05), st.floats(-20, 20))
def test_any_axes_at_any_scale(angle, between, power):
    truth = 10**power * np.array([f([angle, angle + between]) for f in (np.cos, np.sin)])
    sources = np.random.default_rng(0).uniform(-1, 1, (10_000, 2))
    assert leak(sources @ truth.T, truth) < -40


def test_edges_beat_fastica(mixed):
    gains = []
    for seed in range(9):
        samples = mixed("uniform", "uniform", seed=seed)
        gains.append(
            crosstalk(FastICA(random_state=0).fit(samples).mixing_, A).max() - leak(samples)
        )
    assert np.median(gains) > 6


def test_real_speech(recordings):
    voices = [read_audio([path])[0][:, 0] for path in sorted(recordings.glob("speech/*.flac"))]
    random, leaks = np.random.default_rng(0), []
    for _ in range(40):
        chosen = (voices[k][random.integers(900_000) :] for k in random.permutation(4)[:2])
        sources = np.array([each[:PRINTED_SAMPLES] for each in chosen]).T
        leaks.append(leak(sources / sources.std(axis=0) @ A.T))
    assert np.median(leaks) < -55
    assert np.percentile(leaks, 90) < -40


@pytest.mark.parametrize("n", [300, 5000, 200_000])
def test_two_gaussians_are_doubted(mixed, n):
    assert doubt(mixed("gaussian", "gaussian", n=n)) == doubts.GAUSSIAN


@pytest.mark.parametrize("delay", [0.1, 1.0])
@pytest.mark.parametrize("sources", [("cori", "norman"), ("uniform", "uniform")])
def test_a_delay_is_doubted(sources, delay):
    assert doubt(mix(Recipe(sources, delay=delay)).samples) == doubts.DELAYED


@pytest.mark.parametrize("n", [20, 400])
def test_a_moment_of_speech_is_doubted(mixed, n):
    assert doubt(mixed("ljspeech", "john")[4000 : 4000 + n]) == doubts.TOO_SHORT


def test_one_sound_with_a_click_is_doubted(mixed):
    samples = mixed("cori", "john", ((1, 0), (0.5, 0)))
    samples[1000, 1] += 3
    assert doubt(samples) == doubts.FEW_OFF_LINE


def test_real_microphones_are_doubted(recordings):
    paths = sorted(recordings.glob("*/*-mix.flac"))
    assert paths
    for path in paths:
        assert doubt(read_audio([path])[0][:, :2]) in (doubts.DELAYED, doubts.DEPENDENT)
