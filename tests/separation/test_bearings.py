"""Where the talkers of separated tracks stand, and when they speak."""

from functools import cache

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.core.separate.bearings import GLOW_DEGREES, Bearings, track_directions
from bssgui.scenes.layout import Layout, Talker, around, circular_array
from bssgui.scenes.room import simulate
from tests.separation.parties import CENTRE, RATE, party


@cache
def above_the_board():
    """Two talkers 35° above a small round array that hisses. Their tracks leak and hiss too."""
    raised = (*CENTRE[:2], CENTRE[2] + 0.7)
    talkers = (
        Talker(around(raised, 178, 1), "cori", ((0.5, 3),)),
        Talker(around(raised, -135, 1), "john", ((2, 5),)),
    )
    microphones = circular_array(CENTRE, 4, 0.032)
    scene = simulate(Layout(microphones=microphones, talkers=talkers, duration=6, snr_db=10))
    tracks = np.array(scene.talkers)[:, :, 0].T @ [[1, 0.1], [0.1, 1]] + scene.noise[:, :1] / 2
    return scene.mixture, tracks.astype(np.float32), scene.positions


def apart(degrees, truth):
    return np.abs((degrees - np.array(truth) + 180) % 360 - 180)


def test_raised_talkers_are_placed_and_a_silent_track_is_not():
    mixture, tracks, positions = above_the_board()
    found = track_directions(mixture, np.pad(tracks, ((0, 0), (0, 1))), RATE, positions)
    assert apart(found[:2], (178, -135)).max() < 5
    assert np.isnan(found[2])
    assert np.isnan(track_directions(mixture[:10], tracks[:10], RATE, positions)).all()


def test_a_line_array_places_talkers_in_front():
    mixture, talkers = party()
    found = track_directions(mixture, talkers, RATE, np.array([[-0.025, 0], [0.025, 0]]))
    assert apart(found, (-35, 30)).max() < 5


def test_each_step_says_who_speaks_and_from_where():
    mixture, tracks, positions = above_the_board()
    bearings = Bearings(RATE, 2, positions)
    steps = bearings.push(mixture, tracks)
    time, speaks = (np.arange(len(steps.power)) + 0.5) * bearings.step_seconds, steps.power > 0
    assert speaks[(time > 0.6) & (time < 2), 0].mean() > 0.6
    assert speaks[(time > 3.3) & (time < 5), 1].mean() > 0.6
    assert not speaks[time > 3.3, 0].any()
    assert not speaks[(time < 1.9) | (time > 5.3), 1].any()
    assert np.isnan(steps.degrees[time < 1.9, 1]).all()
    assert apart(steps.degrees[-1], (178, -135)).max() < 6, "A quiet talker keeps their place."
    for start, end, truth in (0.5, 2, 178), (3.3, 5, -135):
        glow = steps.glow[(time > start) & (time < end)].sum(axis=0)
        assert apart(GLOW_DEGREES[glow.argmax()], truth) < 10
    assert np.array_equal(Bearings(RATE, 2, None).push(mixture, tracks).power, steps.power)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 3 * RATE), max_size=6), st.sampled_from([2.0**-10, 1.0]))
def test_neither_chunks_nor_level_change_the_steps(cuts, gain):
    mixture, tracks, positions = above_the_board()
    whole = Bearings(RATE, 2, positions).push(mixture[: 3 * RATE], tracks[: 3 * RATE])
    bearings = Bearings(RATE, 2, positions)
    pieces = (np.split(gain * each[: 3 * RATE], sorted(cuts)) for each in (mixture, tracks))
    steps = [bearings.push(*piece) for piece in zip(*pieces, strict=True)]
    power = np.concatenate([each.power for each in steps])
    np.testing.assert_allclose(power, gain**2 * whole.power, rtol=1e-3)
    np.testing.assert_allclose(np.concatenate([s.degrees for s in steps]), whole.degrees, atol=1)
