"""The record behind the map, and people who are found again on other tracks."""

from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bssgui.runtime.separate.cast import EVERYBODY, Cast, SeparateState
from bssgui.runtime.separate.diary import Diary
from bssgui.scenes.builtin import load_scene

RATE = 16000
NAMED = SeparateState(names=("Anna", "Ben", "Cleo"), solo=(3,), mute=(1,))


@cache
def meeting():
    """With tracks that hold their talkers, and the others 20 dB down."""
    scene = load_scene("meeting")
    leaks = (0.9 * np.eye(3) + 0.1).astype(np.float32)
    return scene, np.array(scene.talkers)[:, :, 0].T @ leaks


@cache
def diary_of(order=(0, 1, 2), start=0, end=41, placed=True):
    scene, tracks = meeting()
    diary, part = Diary(RATE, 3), slice(start * RATE, end * RATE)
    diary.begin(start, scene.positions if placed else None)
    diary.push(scene.mixture[part], tracks[part][:, order])
    return diary


def test_the_turns_are_those_of_the_scene():
    times = np.arange(0, 41, 0.05)

    def inside(spans):
        return np.any([(times >= start) & (times < end) for start, end in spans], axis=0)

    for track, talker in enumerate(meeting()[0].layout.talkers):
        found, true = inside(diary_of().turns(track)), inside(talker.turns)
        assert found[true].mean() > 0.8, "A long pause within a turn is not speech."
        assert found[~true].mean() < 0.03


def test_a_spot_swells_with_speech_and_a_walker_leaves_a_trail():
    quiet, walking = diary_of().moment(0.3), diary_of().moment(26.5)
    assert not quiet.levels.any() and not quiet.glow.any()
    assert quiet.trails[-1] == pytest.approx((-65, 20, 95), abs=5), "They wait in their places."
    assert walking.levels[2] > 0.4 > 10 * walking.levels[:2].max()
    assert walking.trails[[0, -1], 2] % 360 == pytest.approx((130, 210), abs=15)
    assert np.ptp(walking.trails[:, :2], axis=0).max() < 6
    levels = np.array([diary_of().moment(t).levels for t in np.arange(0, 4, 1 / 60)])
    assert np.abs(np.diff(levels, axis=0)).max() < 0.35, "It glides between steps."


def test_a_live_diary_forgets_the_map_but_no_turn():
    scene, tracks = meeting()
    diary = Diary(RATE, 3, seconds=2)
    for start in range(0, 20 * RATE, RATE // 2):
        diary.push(scene.mixture[start:][: RATE // 2], tracks[start:][: RATE // 2])
    assert not diary.moment(2).levels.any() and diary.moment(19.8).levels.any()
    assert diary.labels("ABC") == diary_of(end=20, placed=False).labels("ABC")


@pytest.mark.parametrize("order", list(permutations(range(3)))[1::2])
def test_names_solo_and_mute_follow_people_to_other_tracks(order):
    # A recording is known by when they spoke, and a live input by where they stood.
    for first, second in (
        (diary_of(end=20, placed=False), diary_of(order, end=20, placed=False)),
        (diary_of(end=8), diary_of(order, 8, 15)),
    ):
        cast = Cast()
        state = cast.follow(cast.follow(NAMED, first, True), second, False)
        assert state.names == NAMED.names, "Not before it is settled."
        state = cast.follow(state, second, True)
        assert state.titles()[:3] == [NAMED.names[k] for k in order]
        assert (state.solo, state.mute) == ((order.index(2) + 1,), (order.index(0) + 1,))
        assert cast.follow(state, second, True) == state


def test_a_name_waits_for_its_talker():
    cast = Cast()
    state = cast.follow(replace(NAMED, names=("Anna",)), diary_of(end=3), True)
    scene, tracks = meeting()
    diary = Diary(RATE, 3)
    diary.begin(4, scene.positions)
    # Her track holds Ben at first, and her again when the separator has learnt.
    for start, end, talker, name in (4, 6, 1, "Talker 1"), (8, 11, 0, "Anna"):
        part = slice(start * RATE, end * RATE)
        diary.push(scene.mixture[part], tracks[part, talker, None] * [1, 0, 0])
        state = cast.follow(state, diary, True)
        assert state.titles()[0] == name


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["", "A b", "A_b", "Talker 2", EVERYBODY]) | st.text(), max_size=8))
def test_titles_are_single_lines_that_differ(names):
    titles = SeparateState(names=tuple(names)).titles()
    assert len({"_".join(title.split()) for title in [*titles, EVERYBODY]}) == 9
    assert all(len(title.splitlines()) == 1 and "\t" not in title for title in titles)
