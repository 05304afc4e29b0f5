"""What the rest of the program relies on."""

import copy
import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bssgui
from benchmarks.wide_scenes import RATE
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.tracking.method import Tracking
from bssgui.core.enhance.tracking.network import WEIGHTS
from tests.transforms import analyse
from training.split import is_held_out

FRAMING = Tracking.choose_framing(RATE, low_delay=False)


def new_method(n_channels, framing=FRAMING, **settings):
    return Tracking(Settings(**settings), framing, n_channels, None)


def flat(filters):
    fields = filters.primary, filters.reference, filters.noise_ratio, filters.earlier
    return np.hstack([field.reshape(len(field), -1) for field in fields])


@pytest.fixture(scope="module")
def spectra(two_turns):
    """Two seconds of noise, then two of speech."""
    return analyse(two_turns.mixture[RATE : 5 * RATE, :3], FRAMING)[:250, None]


@given(cuts=st.sets(st.integers(1, 249), max_size=8))
def test_a_copy_made_at_any_frame_carries_on_alike(spectra, cuts):
    method, parts = new_method(3), []
    for part in np.split(spectra, sorted(cuts)):
        abandoned, method = method, copy.deepcopy(method)
        abandoned.filter_frames(spectra[:3])
        parts.append(flat(method.filter_frames(part)))
    assert np.array_equal(np.concatenate(parts), flat(new_method(3).filter_frames(spectra)))


def test_alpha_and_beta_reach_only_the_gain(spectra):
    other = new_method(3, oversubtraction=7, floor=0.5)
    assert np.array_equal(*(flat(each.filter_frames(spectra)) for each in (new_method(3), other)))


def test_more_alpha_removes_more_noise_and_beta_bounds_it(two_turns):
    def nrr(**settings):
        return np.mean([block.nrr for block in two_turns.enhance(**settings).blocks[3:9]])

    gentle, usual, hard = (nrr(oversubtraction=alpha) for alpha in (0.5, 2, 6))
    assert gentle + 1 < usual < hard - 1
    assert nrr(floor=1) == pytest.approx(nrr(oversubtraction=0))
    assert 0 < nrr(floor=1) < gentle


def test_k_th_decides_the_labels_and_what_is_learnt(two_turns):
    results = {
        threshold: bssgui.enhance(two_turns.mixture, RATE, kurtosis_threshold=threshold)
        for threshold in (0, 10, 1000)
    }
    for threshold, result in results.items():
        assert all(block.threshold == threshold for block in result.blocks)
        assert all(block.voiced == (block.score >= threshold) for block in result.blocks)
    assert np.mean(two_turns.labels_right(results[10].blocks)) >= 0.9
    assert not any(block.voiced for block in results[1000].blocks)
    right, deaf = (two_turns.si_sdr_gain(results[threshold].audio) for threshold in (10, 1000))
    assert right > deaf + 1.3


@given(rate=st.integers(8000, 192000))
def test_the_delay_is_within_its_limits(rate):
    assert Tracking.choose_framing(rate, low_delay=False).span <= 0.064 * rate
    assert Tracking.choose_framing(rate, low_delay=True).span <= 0.016 * rate


def hostile(kind, rng, shape):
    noise = rng.normal(size=shape)
    return {
        "noise": noise,
        "silence": 0 * noise,
        "identical": noise[:, :1] + 0 * noise,
        "dead first": noise * (np.arange(shape[1]) > 0),
        "constant": 1 + 0 * noise,
        "tone": np.sin(np.arange(shape[0]) * np.pi / 8)[:, None] + 0 * noise,
        "clicks": noise * (rng.random((shape[0], 1)) < 1e-3),
    }[kind]


KINDS = "noise", "silence", "identical", "dead first", "constant", "tone", "clicks"


@given(
    n_channels=st.integers(1, 8),
    rate=st.sampled_from([1000, 8000]),
    low_delay=st.booleans(),
    stretches=st.lists(
        st.tuples(st.sampled_from(KINDS), st.integers(-12, 5)), min_size=2, max_size=4
    ),
)
def test_any_input_gives_finite_and_bounded_output(n_channels, rate, low_delay, stretches):
    rng, framing = np.random.default_rng(0), Tracking.choose_framing(rate, low_delay)
    method, loudest = (
        Tracking(Settings(low_delay=low_delay), framing, n_channels, np.eye(n_channels, 3)),
        0,
    )
    for kind, exponent in stretches:
        audio = 10.0**exponent * hostile(kind, rng, (rate, n_channels))
        frames = analyse(audio.astype(np.float32), framing)[:, None]
        filters, decision = method.filter_frames(frames), method.close_block()
        for value in flat(filters), decision.score, decision.kurtosis, decision.steering:
            assert np.isfinite(value).all()
        gain = Tracking.gain(filters.noise_ratio, 2, 0.03)
        loudest = max(loudest, abs(frames).max())
        primary = (filters.primary * frames[:, 0]).sum(axis=1)
        primary[:, : filters.earlier.shape[-1]] += filters.earlier[:, 0, 0]
        assert abs(primary * gain).max() <= 4 * loudest


def test_each_method_has_its_own_beta_until_one_is_chosen():
    assert (Settings().floor, Settings("gated").floor) == (0, 0.03)
    assert Settings().with_method("gated") == Settings("gated")
    assert Settings("gated").with_method("tracking") == Settings()
    assert Settings(floor=0.2).with_method("gated").floor == 0.2
    assert Settings("gated", floor=0).floor == 0


def test_the_weights_are_small_and_come_with_their_credits():
    assert WEIGHTS.stat().st_size < 5e6
    with WEIGHTS.with_name("credits.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    assert len(rows) > 1000
    assert all(authors and licence for _, _, authors, licence in rows)
    assert not any(is_held_out(Path(name)) for name, *_ in rows)
