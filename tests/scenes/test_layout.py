import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from bssgui.core.errors import InputError
from bssgui.runtime.storage.documents import decode
from bssgui.scenes.builtin import SCENES
from bssgui.scenes.layout import Layout, Talker, around, circular_array, line_array

STATION = SCENES["station"].layout


def test_positive_angles_point_towards_the_last_channel():
    line = line_array((3, 2, 1), 3, 0.1)
    np.testing.assert_allclose(line, [(2.9, 2, 1), (3, 2, 1), (3.1, 2, 1)])
    np.testing.assert_allclose(around((3, 2, 1), 90, 0.1), line[-1])
    np.testing.assert_allclose(around((3, 2, 1), 0, 2), (3, 4, 1))
    angles = [STATION.angle_of(point) for point in circular_array(STATION.centre, 3, 1)]
    assert angles == pytest.approx([90, -30, -150], abs=1e-9)


@pytest.mark.parametrize("key", SCENES)
def test_a_layout_survives_json(key):
    layout = SCENES[key].layout
    restored = decode(json.loads(json.dumps(asdict(layout))), Layout, Path())
    assert {restored} == {layout}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rt60": float("nan")}, "RT60"),
        ({"size": (6, 5)}, "length 3.*size"),
        ({"size": (6, 5, 100)}, "side of the room"),
        ({"microphones": []}, "1 to 8 microphones"),
        ({"microphones": [(7, 1, 1)]}, "Microphone 1 must be inside"),
        ({"ring_radius": 3}, "noise ring must be inside"),
        ({"noise_sources": [STATION.microphones[0]]}, "Noise source 1 must be at least"),
        ({"duration": 30}, "Talker 2 speaks past the end"),
        ({"talkers": None}, "got `null`.*talkers"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_layout_names_its_fault(change, cause):
    with pytest.raises(InputError, match=cause):
        decode(asdict(STATION) | change, Layout, Path())


@pytest.mark.parametrize("turns", [[], [(2, 1)], [(-1, 1)], [(0, 2), (1, 3)], (0, 1)])
def test_bad_turns_are_refused(turns):
    with pytest.raises(InputError, match="turn"):
        replace(Talker((1, 1, 1), "john", [(0, 1)]), turns=turns)
