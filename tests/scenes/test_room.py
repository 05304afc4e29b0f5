from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyroomacoustics.experimental import measure_rt60
from scipy import signal, special

from bssgui.core.errors import InputError
from bssgui.core.separate.bearings import track_directions
from bssgui.scenes.layout import Layout, Talker, around, circular_array, line_array
from bssgui.scenes.room import Responses, compute_responses, simulate

RATE = 16000
CENTRE = (2.9, 2.3, 1.3)
WHITE = np.random.default_rng(0).normal(size=40 * RATE)
VOICES = {"white": WHITE[:RATE]}


def layout(angle=0, turns=((0, 1),), **fields):
    talker = Talker(around(CENTRE, angle, 1.5), "white", turns)
    defaults = {"microphones": line_array(CENTRE, 2, 0.1), "talkers": [talker], "duration": 1}
    return Layout(**defaults | fields)


def decibels(audio):
    return 10 * np.log10(np.mean(np.square(audio, dtype=float)))


@given(st.floats(-90, 90), st.sampled_from([8000, 16000, 48000]))
def test_the_delay_between_microphones_follows_the_angle(angle, rate):
    def error_in_samples(rt60):
        speech = simulate(layout(angle, rt60=rt60), VOICES, rate=rate).speech
        first, last = np.fft.rfft(speech.T)
        cross = first * last.conj()
        correlation = np.fft.fftshift(np.fft.irfft(cross / np.abs(cross), 16 * len(speech)))
        delay = (correlation.argmax() - len(correlation) // 2) / 16
        return abs(delay - 0.1 * np.sin(np.radians(angle)) / 343 * rate)

    assert error_in_samples(rt60=0) < 0.08
    # Reflections arrive with other delays and pull the peak aside, as they do in a real room.
    assert error_in_samples(rt60=0.2) < 0.3


@given(
    snr_db=st.floats(-30, 60),
    level=st.sampled_from([1e-6, 1, 32768]),
    ring=st.integers(0, 3),
    count=st.integers(1, 8),
    seed=st.integers(0, 99),
)
def test_snr_holds_in_the_turns_and_nothing_clips(snr_db, level, ring, count, seed):
    room = layout(
        turns=[(0.2, 0.4), (0.7, 0.9)],
        microphones=line_array(CENTRE, count, 0.03),
        snr_db=snr_db,
        ring=ring,
        seed=seed,
    )
    clicks = level * WHITE[:5000] ** 7
    scene = simulate(room, {"white": clicks}, clicks)
    turns = np.r_[3200:6400, 11200:14400]
    snr = decibels(scene.speech[turns, 0]) - decibels(scene.noise[turns, 0])
    assert snr == pytest.approx(snr_db, abs=0.01)
    assert 0.1 < np.abs(scene.mixture).max() < 1
    assert (scene.mixture.shape, scene.mixture.dtype) == ((RATE, count), np.float32)
    assert not scene.speech[:3200].any()


@pytest.mark.parametrize("size", [(6, 5, 3), (12, 10, 6)])
@pytest.mark.parametrize("rt60", [0.15, 0.3, 0.6, 1.2])
def test_rt60_is_the_one_asked_for(size, rt60):
    responses = compute_responses(layout(rt60=rt60, size=size, ring=4))
    measured = [measure_rt60(taps[0], RATE, decay_db=30) for taps in np.concatenate(responses)]
    assert np.mean(measured) == pytest.approx(rt60, rel=0.1)


def test_the_tail_is_as_strong_as_the_image_sources_that_it_replaces(monkeypatch):
    def late_level():
        responses = compute_responses(layout(rt60=0.6, ring=6)).loudspeakers
        # Above the rumble that image sources, which are all positive, pile up.
        highpass = signal.butter(4, 200, "high", fs=RATE, output="sos")
        return decibels(signal.sosfilt(highpass, responses)[..., 1200:1900])

    tail = late_level()
    monkeypatch.setattr("bssgui.scenes.room.EARLY_SECONDS", 0.12)
    # Image sources decay more slowly than asked for, so by now they are a little ahead.
    assert 0 < late_level() - tail < 2.5


def test_without_echo_the_level_falls_with_distance():
    talkers = [Talker(around(CENTRE, 0, distance), "white", [(0, 1)]) for distance in (1, 2, 2)]
    talkers[2] = replace(talkers[2], gain_db=-10)
    scene = simulate(layout(talkers=talkers, rt60=0), VOICES)
    near, far, soft = map(decibels, scene.talkers)
    assert (near - far, far - soft) == pytest.approx((6, 10), abs=0.2)


@pytest.mark.parametrize("noise_seconds", [0.5, 3, 40])
def test_the_ring_is_diffuse_however_short_the_noise(noise_seconds):
    room = layout(talkers=[], ring=36, rt60=0, duration=20)
    noise = simulate(room, noise=WHITE[: int(noise_seconds * RATE)]).noise
    frequencies, cross = signal.csd(*noise.T, RATE, nperseg=512)
    coherence = cross / np.sqrt(signal.welch(noise.T, RATE, nperseg=512)[1].prod(axis=0))
    # Sound from all round in one plane.
    error = np.abs(coherence - special.j0(2 * np.pi * frequencies * 0.1 / 343))[2:-16]
    assert error.mean() < 0.05


@pytest.mark.parametrize("noise_seconds", [1, 4, 40])
def test_no_two_loudspeakers_are_coherent(noise_seconds):
    one_each = Responses(np.zeros((0, 8, 1)), np.eye(8, dtype=np.float32)[..., None])
    room = layout(talkers=[], microphones=line_array(CENTRE, 8, 0.1), ring=8, duration=32)
    played = simulate(room, noise=WHITE[: noise_seconds * RATE], responses=one_each).noise.T
    _, coherence = signal.coherence(played[:, None], played, nperseg=4096)
    assert coherence.mean(axis=-1)[~np.eye(8, dtype=bool)].max() < 0.03


def test_a_voice_goes_on_where_it_stopped_and_loops():
    scene = simulate(layout(turns=[(0, 0.5), (1, 2)], duration=2, rt60=0), VOICES)
    heard, voice = scene.speech[RATE:, 0], np.roll(VOICES["white"], -RATE // 2)
    lag = signal.correlate(heard, voice).argmax() - (RATE - 1)
    assert 0 < lag < 200
    assert np.corrcoef(heard[lag:], voice[:-lag])[0, 1] > 0.95


def test_only_the_seed_changes_the_result_and_responses_can_be_reused():
    room = layout(ring=4)
    dry = {"white": WHITE[:RATE].astype(np.float32)}
    first = simulate(room, dry)
    np.testing.assert_array_equal(dry["white"], WHITE[:RATE].astype(np.float32))
    responses = compute_responses(room)
    for _ in range(2):
        np.testing.assert_array_equal(
            simulate(room, dry, responses=responses).mixture, first.mixture
        )
    other = simulate(replace(room, seed=1), dry)
    assert abs(np.corrcoef(other.noise[:, 0], first.noise[:, 0])[0, 1]) < 0.5
    with pytest.raises(InputError, match="another layout"):
        simulate(layout(ring=3), dry, responses=responses)


def test_positions_are_relative_to_the_array():
    positions = simulate(layout(talkers=[])).positions
    np.testing.assert_allclose(positions, [(-0.05, 0), (0.05, 0)], atol=1e-12)


@pytest.mark.parametrize(
    ("voices", "cause"),
    [
        ({}, "no voice 'white'"),
        ({"white": np.zeros(RATE)}, "silent"),
        ({"white": np.r_[np.zeros(2 * RATE), 0.3 + WHITE[:RATE]]}, "silent"),
        ({"white": np.full(RATE, np.nan)}, "not finite"),
        ({"white": WHITE.reshape(-1, 2)}, "one channel"),
    ],
)
def test_a_bad_voice_names_its_fault(voices, cause):
    with pytest.raises(InputError, match=cause):
        simulate(layout(), voices)


def test_talkers_who_share_a_voice_say_different_things():
    twins = [Talker(around(CENTRE, angle, 1), "white", [(0, 1)]) for angle in (-20, 20)]
    first, second = simulate(layout(talkers=twins, rt60=0), {"white": WHITE[: 2 * RATE]}).talkers
    assert signal.coherence(first[:, 0], second[:, 0])[1].mean() < 0.05


def test_a_scene_too_large_for_memory_is_refused_before_any_work():
    with pytest.raises(InputError, match="162 s at most"):
        simulate(layout(microphones=line_array(CENTRE, 8, 0.1), duration=600), rate=48000)


def test_a_walker_is_heard_from_where_they_are_and_keeps_off_the_walls():
    centre = (2.0, 2.0, 1.3)
    walker = Talker(around(centre, 0, 1), "cori", ((0, 6),), walk=90, walking=(1, 5))
    layout = Layout(
        microphones=circular_array(centre, 4, 0.04), talkers=(walker,), duration=6, snr_db=40
    )
    scene = simulate(layout)
    for start, degrees in (0, 0), (2.5, 45), (5, 90):
        second = scene.mixture[round(start * scene.rate) :][: scene.rate]
        found = track_directions(second, second[:, :1], scene.rate, scene.positions)
        assert found[0] == pytest.approx(degrees, abs=8)
    far = replace(walker, position=around(centre, 0, 2.5), walk=-360)
    route = np.array(replace(layout, talkers=(far,)).route(far))
    assert len(route) == 73 and route.min() == pytest.approx(0.1)
    with pytest.raises(InputError, match="cannot run from 5 s to 1 s"):
        replace(walker, walking=(5, 1))
