from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.arrays import presets, resolve_array
from bssgui.core.errors import InputError
from bssgui.scenes import editing
from bssgui.scenes.arrays import array_offsets, describe_array
from bssgui.scenes.builtin import SCENES
from bssgui.scenes.editing import Thing
from bssgui.scenes.samples import VOICES

STATION = SCENES["station"].layout
ARRAY = Thing("Array")


@given(st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.floats(-9, 9)))
def test_the_array_keeps_its_shape_and_its_ring_wherever_it_is_dragged(point):
    moved = editing.move(STATION, ARRAY, point)
    np.testing.assert_allclose(editing.offsets_of(moved), editing.offsets_of(STATION), atol=1e-9)
    np.testing.assert_allclose(moved.centre, np.clip(point, 0, STATION.size), atol=0.37)
    assert editing.move(moved, ARRAY, STATION.centre).ring_radius == 2


def test_a_ring_that_the_user_made_small_stays_small():
    assert editing.move(replace(STATION, ring_radius=1.2), ARRAY, (3, 2.5, 1)).ring_radius == 1.2


@given(st.sampled_from(list(SCENES)), st.tuples(*[st.floats(1.5, 50)] * 3))
def test_resizing_moves_only_what_a_wall_pushes(key, size):
    layout = SCENES[key].layout
    with suppress(InputError):  # A wall may push a talker onto a microphone.
        resized = editing.resize(layout, size)
        assert resized.size == size
        for before, after in zip(layout.talkers, resized.talkers, strict=True):
            assert after.position == tuple(np.minimum(before.position, np.subtract(size, 0.1)))


@given(st.floats(1, 60).map(round), st.floats(-30, 60).map(round), st.integers(0, 6))
def test_turn_length_and_overlap_are_what_was_asked_for(length, overlap, extra):
    layout = STATION
    for _ in range(extra):
        layout = editing.add_talker(layout, VOICES)
    with suppress(InputError):  # Longer than a scene can be.
        arranged = editing.arrange_turns(layout, length, overlap)
        turns = np.array([talker.turns[0] for talker in arranged.talkers])
        assert set(turns[:, 1] - turns[:, 0]) == {length}
        assert set(turns[:-1, 1] - turns[1:, 0]) == {min(overlap, length)}
        assert editing.turn_pattern(arranged) == (length, min(overlap, length))


def test_a_newcomer_has_a_voice_a_direction_and_a_turn_of_their_own():
    layout = editing.add_talker(STATION, VOICES)
    new = layout.talkers[-1]
    assert (new.voice, new.turns, layout.duration) == ("cori", ((51, 66),), 66)
    assert min(abs(layout.angle_of(new.position) - angle) for angle in (-30, 40)) >= 29
    assert editing.remove(layout, Thing("Talker", 2)).talkers == STATION.talkers


def test_newcomers_stay_apart_when_the_array_stands_in_a_corner():
    layout = editing.move(replace(STATION, talkers=()), ARRAY, (6, 5, 1.3))
    for _ in range(4):
        layout = editing.add_talker(layout, VOICES)
    assert np.diff(sorted(layout.angle_of(t.position) for t in layout.talkers)).min() > 19


def test_a_shorter_scene_cuts_turns_but_silences_nobody():
    assert editing.with_duration(STATION, 30).talkers[1].turns == ((27, 30),)
    with pytest.raises(InputError, match="Talker 2 starts at 27 s"):
        editing.with_duration(STATION, 20)


@pytest.mark.parametrize("text", ["3-18, 27.5-42", " 3 – 18 s; 27.5 to 42 ", "3-18 27.5-42,"])
def test_turns_are_read_as_people_type_them(text):
    assert editing.parse_turns(text) == ((3, 18), (27.5, 42))


@pytest.mark.parametrize("text", ["3", "3,5-18", "3-18,5", "-3-18", "3-18-20", "soon"])
def test_doubtful_turns_are_refused(text):
    with pytest.raises(InputError, match="as in 3-18"):
        editing.parse_turns(text)


@pytest.mark.parametrize("spec", ["linear:0.05", "circular:0.045", *presets()])
def test_an_array_is_recognised_once_it_stands_in_a_room(spec):
    offsets = np.array(editing.offsets_of(editing.with_array(STATION, array_offsets(spec, 5))))
    name, _, size = spec.partition(":")
    assert describe_array(offsets, name) == (name, pytest.approx(float(size)) if size else None)


def test_the_round_scene_has_its_channels_where_circular_puts_them():
    offsets = editing.offsets_of(SCENES["circle"].layout)
    np.testing.assert_allclose(offsets, resolve_array("circular:0.045", 6).positions, atol=1e-9)
