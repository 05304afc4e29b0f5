"""The promises of `separate` and `Separator`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui import InputError, Separator, separate
from bssgui.core.separate.methods import METHODS
from bssgui.runtime.separate.api import batch_limit_seconds
from tests.separation.parties import RATE, party, scores

WAYS = [{"method": method, "online": online} for method in METHODS for online in (False, True)]
every_way = pytest.mark.parametrize("way", WAYS, ids=str)


def opening(seconds=2, **scene):
    return party(**scene)[0][: seconds * RATE]


@every_way
def test_the_same_input_gives_the_same_output(way):
    first, second = (separate(opening(), RATE, **way) for _ in range(2))
    assert np.array_equal(first.audio, second.audio)
    assert first.audio.dtype == np.float32 and first.messages == ()


@every_way
@pytest.mark.parametrize(
    ("gains", "words"),
    [([0, 0], "silent"), ([1, 1], "same as channel 1"), ([1, 0], "dead"), ([0, 1], "dead")],
)
def test_channels_that_cannot_be_separated(way, gains, words):
    voice = opening()[:, 0]
    result = separate(np.outer(voice, gains), RATE, **way)
    assert np.array_equal(result.audio, np.outer(voice, [max(gains), 0]))
    assert words in result.messages[0] and "noise" not in " ".join(result.messages)


def test_the_other_microphones_do_without_a_dead_one():
    mixture, talkers = party(microphones=3)
    result = separate(mixture * [1, 0, 1], RATE, 3)
    assert "first 2 tracks" in result.messages[-1] and not result.audio[:, 2].any()
    assert scores(result.audio[:, :2], mixture, talkers)[1].min() > 15


def test_channels_are_chosen_from_1():
    mixture = opening(microphones=3)
    chosen = separate(mixture, RATE, channels=[3, 1]).audio
    assert np.array_equal(chosen, separate(mixture[:, [2, 0]], RATE).audio)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sources": 3}, "at least 3 microphones"),
        ({"channels": [1]}, "only 1"),
        ({"sources": 0}, "from 2 to 8"),
        ({"sources": 2.5}, "whole number"),
        ({"method": "ica"}, "refined or auxiva"),
        ({"n_fft": 1026}, "multiple of 4"),
        ({"n_fft": 0}, "FFT size"),
        ({"iterations": 0}, "iterations"),
        ({"iterations": 5, "online": True}, "no iterations"),
    ],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        separate(opening(), RATE, **options)


def test_past_the_limit_batch_points_to_online():
    n_samples = int(batch_limit_seconds(RATE, 2) * RATE) + 1
    audio = np.zeros((n_samples, 2), np.float32)
    audio[: 8 * RATE] = party()[0]
    with pytest.raises(InputError, match=r"60 minutes.*--online"):
        separate(audio, RATE)


@every_way
def test_progress_rises_to_1_and_can_cancel(way):
    seen = []
    separate(opening(), RATE, progress=seen.append, **way)
    assert (np.diff(seen) > -1e-9).all() and seen[0] >= 0 and seen[-1] == 1 and len(seen) > 2
    with pytest.raises(ZeroDivisionError):
        separate(opening(), RATE, progress=lambda done: 1 / (done < 0.6), **way)


@given(st.lists(st.integers(0, 2 * RATE), max_size=12))
def test_any_chunks_give_the_same_output_within_the_delay(cuts):
    audio, separator, pieces, n_in = opening(), Separator(RATE, 2), [], 0
    for chunk in np.split(audio, sorted(cuts)):
        pieces.append(separator.push(chunk))
        n_in += len(chunk)
        assert 0 <= n_in - sum(map(len, pieces)) <= separator.delay
    joined = np.concatenate([*pieces, separator.flush()])
    np.testing.assert_allclose(joined, separate(audio, RATE, online=True).audio, atol=1e-6)


def test_online_never_looks_further_ahead_than_its_delay():
    audio, delay = opening(3), Separator(RATE, 2).delay
    changed = np.concatenate([audio[: 2 * RATE], audio[:RATE, ::-1]])
    first, second = (separate(x, RATE, online=True).audio for x in (audio, changed))
    assert np.array_equal(first[: 2 * RATE - delay], second[: 2 * RATE - delay])


def test_a_separator_refuses_what_does_not_fit():
    separator = Separator(RATE, 2)
    with pytest.raises(InputError, match="3 channels"):
        separator.push(np.zeros((10, 3)))
    with pytest.raises(InputError, match="NaN"):
        separator.push(np.full((10, 2), np.nan))
    assert separator.flush().shape == (0, 2)
    with pytest.raises(InputError, match="flushed"):
        separator.push(np.zeros((10, 2)))


def test_a_knock_on_one_microphone_is_not_amplified():
    audio = party()[0].copy()
    audio[6 * RATE :, 1][:800] += 0.9 * np.hanning(800)
    assert abs(separate(audio, RATE, online=True).audio).max() < abs(audio).max()


SHAPES = [
    lambda noise: noise,
    lambda noise: 0 * noise,
    lambda noise: noise[:, :1] + 0 * noise,
    lambda noise: noise * np.arange(noise.shape[1]),
    lambda noise: np.sin(np.indices(noise.shape).sum(axis=0)),
    lambda noise: noise * (noise[:, :1] > 2.8),
]
stretches = st.tuples(
    st.sampled_from(SHAPES), st.sampled_from([1, 50, 3000]), st.integers(-40, 8).map((10.0).__pow__)
)


@every_way
@given(st.lists(stretches, min_size=1, max_size=3), st.integers(2, 8), st.integers(2, 8))
def test_odd_signals_give_finite_output_of_the_same_length(way, stretches, n_channels, sources):
    rng, sources = np.random.default_rng(0), min(sources, n_channels)
    audio = np.concatenate(
        [level * shape(rng.normal(size=(n, n_channels))) for shape, n, level in stretches]
    )
    if way["online"]:  # It has no sound check to hide behind.
        separator = Separator(8000, n_channels, sources, method=way["method"], n_fft=128)
        tracks = np.concatenate([separator.push(audio), separator.flush()])
    else:
        tracks = separate(audio, 8000, sources, way["method"], 128, 10).audio
    assert tracks.shape == (len(audio), sources) and np.isfinite(tracks).all()
