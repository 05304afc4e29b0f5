import numpy as np
import pytest

from bssgui.audio.arrays import (
    choose_subset,
    preset_for_device,
    presets,
    resolve_array,
    save_coordinates,
)
from bssgui.core.errors import InputError


@pytest.mark.parametrize(
    ("device", "name"),
    [
        ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", "respeaker-usb"),
        ("Microphone (reSpeaker XVF3800 4-Mic Array)", "respeaker-xvf3800"),
        ("seeed-2mic-voicecard", "respeaker-2"),
        ("seeed-4mic-voicecard", "respeaker-4"),
        ("seeed-8mic-voicecard", "respeaker-6"),
        ("micArray RAW SPK", "uma-8"),
        ("UMA16v2", "uma-16"),
        ("USB Camera-B4.09.24.1", "ps-eye"),
        ("Kinect USB Audio", "kinect"),
    ],
)
def test_presets_are_recognised_and_survive_saving(tmp_path, device, name):
    preset = preset_for_device(device)
    assert preset.name == name
    array = resolve_array(name, preset.n_channels)
    save_coordinates(tmp_path / "a.csv", *array)
    saved = resolve_array(tmp_path / "a.csv", preset.n_channels)
    assert saved.channels == array.channels
    assert np.array_equal(saved.positions, array.positions)


def test_a_preset_skips_processed_channels_unless_the_file_has_none():
    assert preset_for_device("Built-in Microphone") is None
    assert resolve_array("respeaker-usb", 6).channels == (1, 2, 3, 4)
    assert resolve_array("respeaker-usb", 4).channels == (0, 1, 2, 3)
    assert resolve_array("respeaker-usb", 6, [3, 1]).positions.tolist() == [[0.032, 0], [-0.032, 0]]


def test_regular_arrays():
    assert np.allclose(resolve_array("linear:0.04", 3).positions, [[-0.04, 0], [0, 0], [0.04, 0]])
    channels, positions = resolve_array("circular:0.05", 6, [1, 2, 3, 4])
    assert channels == (1, 2, 3, 4)
    assert np.allclose(positions, [[0.05, 0], [0, 0.05], [-0.05, 0], [0, -0.05]])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("linear:4", 2), "give metres"),
        (("circular:3.2", 8), "give metres"),
        (("linear:nan", 2), "number of metres"),
        (("linear", 2), "number of metres"),
        (("linear:0.04", 2, [0, 2]), "from 1 to 2"),
        (("uma-8", 2), "has 8 channels"),
        (("respeaker-usb", 6, [0, 1]), "Channel 1 is not"),
        (("umma", 2), "uma-8"),
    ],
)
def test_bad_specifications(arguments, cause):
    with pytest.raises(InputError, match=cause):
        resolve_array(*arguments)


@pytest.mark.parametrize(
    "content",
    [
        b"-0.02 0\n0.02 0.01",
        b"-0,02 0\r\n0,02 0,01\r\n",
        b"# mine\n-0.02, 0, 1.2\n\n0.02, 0.01, 1.2\n",
        b"My array;;\n;;\nName;Y;X\nleft;0;-0,02\nr\xe9ar;0,01;0,02\n",
        "Channel\tx (cm)\ty_mm\n2\t2\t10\n1\t−2\t0\n".encode("utf-16"),
        '"x","y"\n"-0,02","0"\n"0,02","0,01"\n'.encode("utf-8-sig"),
        b"channel,x,y\n-,cm,mm\n1,-2,0\n2,2,10\n",
        b"```\n-2 cm 0 m\n20mm 1 cm\n```\n",
        "x （cm）,y （cm）\n－２,0\n2,1".encode(),
    ],
)
def test_coordinates_as_people_write_them(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    channels, positions = resolve_array(tmp_path / "a.txt", 2)
    assert channels == (0, 1)
    assert np.allclose(positions, [[-0.02, 0], [0.02, 0.01]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x,y\n-2,0\n2,0", "give metres"),
        ("x,y\n0,0\n0,0", "same place"),
        ("x,y\n0,0\n0.04,", "line 3: y must be a number"),
        ("x,y\n0,0\n0,04,0", "line 3.*decimal commas"),
        ("x,y\n0,0\nnan,0", "line 3: x must be a number"),
        ("x (in),y (in)\n0,0\n0.4,0", "m, cm or mm"),
        ("0,0,0\n0.04,0,0.1", "flat"),
        ("channel,x\n0,0\n1,0.04", "from 1"),
        ("channel,x\n1,0\n3,0.04", "channel 3"),
        ("0\n0.04\n0.08", "places 3 microphones"),
        ("# bssgui array, format 2\n0\n0.04", "newer"),
        ("", "2 to 16"),
    ],
)
def test_bad_coordinates(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        resolve_array(tmp_path / "a.csv", 2)


def test_a_subset_is_well_spread():
    grid = presets()["uma-16"]
    chosen = choose_subset(grid.channels, grid.positions)
    positions = grid.positions[list(chosen)]
    assert len(chosen) == 8 and {1, 7, 8, 14} <= set(chosen)
    assert np.abs(positions.mean(axis=0)).max() < 0.011
    assert choose_subset(range(2, 9), limit=3) == (2, 5, 8)
    assert choose_subset((4, 1)) == (4, 1)
