"""Each device is listed once, whatever PortAudio and the sound server make of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bssgui.audio.devices import find_device
from bssgui.audio.presets import preset_for_device
from bssgui.audio.routes import WASAPI, Route, group
from bssgui.audio.sound_server import Endpoint

STEREO = ("front-left", "front-right")
HAT = Endpoint(
    "hat", "Built-in (seeed-4mic-voicecard)", "PipeWire", "input", STEREO, 48000, "hw:1,0"
)
LAPTOP = Endpoint("pci", "Laptop", "PipeWire", "input", STEREO, 48000, "hw:0,0", is_default=True)
MONITOR = Endpoint("out.monitor", "Monitor", "PipeWire", "input", STEREO, 48000, is_monitor=True)


def entries(*rows):
    return [
        Route(index, name, host, "input", n_channels, 44100, name == "default")
        for index, (name, host, n_channels) in enumerate(rows)
    ]


LINUX = entries(
    ("HDA Intel: Analog (hw:0,0)", "ALSA", 2),
    ("seeed-4mic-voicecard: - (hw:1,0)", "ALSA", 4),
    ("Unclaimed card: USB Audio (hw:2,0)", "ALSA", 18),
    ("sysdefault", "ALSA", 128),
    ("pipewire", "ALSA", 64),
    ("my_own_plugin", "ALSA", 128),
    ("default", "ALSA", 64),
    ("Laptop", "JACK Audio Connection Kit", 2),
)


def listed(routes):
    return {device.name: device for device in routes if device.is_listed}


def test_a_servers_sources_stand_in_for_its_plugins_and_cards():
    routes = group(LINUX, [HAT, LAPTOP, MONITOR])
    devices = listed(routes)
    assert list(devices) == [HAT.title, "Laptop", LINUX[2].name, "my_own_plugin"]
    assert [device.is_vague for device in devices.values()] == [False, False, False, True]
    for name in (None, "default", "default [ALSA]", "pipewire", "hw:0,0", LINUX[0].name):
        assert find_device(name, "input", list(routes)) == devices["Laptop"]
    assert [route.name for route in routes[find_device("sysdefault", "input", list(routes))]] == [
        "sysdefault"
    ]
    assert find_device("out.monitor", "input", list(routes)).name == "Monitor"


def test_a_card_is_opened_directly_where_the_server_hides_channels():
    routes = group(LINUX, [HAT, LAPTOP])
    hat = listed(routes)[HAT.title]
    assert (hat.n_channels, hat.is_exclusive, hat.preset.name) == (4, True, "respeaker-4")
    assert [route.index for route in routes[hat]] == [4, 1]
    assert not listed(routes)["Laptop"].is_exclusive


def test_a_card_that_the_server_holds_is_found_by_its_alsa_name():
    routes = group([LINUX[4]], [HAT, LAPTOP])
    assert find_device(f"{LINUX[1].name} [ALSA]", "input", list(routes)).name == HAT.title


def test_without_a_server_only_plugins_are_vague():
    devices = listed(group(LINUX[:7]))
    assert "sysdefault" not in devices
    assert devices["default"].is_vague and not devices[LINUX[2].name].is_vague


@given(
    st.lists(st.text("ab (", min_size=1, max_size=4).map(str.strip).filter(bool), max_size=5),
    st.integers(26, 32),
)
def test_every_windows_device_is_listed_once_and_every_old_label_opens(endings, length):
    names = [f"{'M' * length}{ending}" for ending in endings]
    rows = [(name[:31], "MME", 2) for name in names]
    rows += [(name, host, 4) for host in ("Windows DirectSound", WASAPI) for name in names]
    routes = group(entries(*rows))
    assert [device.host_api for device in listed(routes).values()] == [WASAPI] * len(names)
    for device in listed(routes).values():
        assert find_device(device.label, "input", list(routes)) == device
    for name, host, _ in rows:
        assert find_device(f"{name} [{host}]", "input", list(routes)).name.startswith(name.strip())


@pytest.mark.parametrize(
    ("name", "n_channels", "expected"),
    [
        ("Line (MCHStreamer Multi-channels)", 16, "uma-16"),
        ("Line (2- MCHStreamer Multi-channels)", 8, None),
        ("Line (nanoSHARC micArray16 UAC2.0)", 16, "uma-16"),
        ("Line (miniDSP micArray Multi-channels)", 8, "uma-8"),
        ("micArray RAW SPK", 8, "uma-8"),
    ],
)
def test_minidsp_arrays_by_their_windows_names(name, n_channels, expected):
    assert getattr(preset_for_device(name, n_channels), "name", None) == expected


@pytest.mark.parametrize(
    ("server", "positions", "expected"),
    [
        ("PulseAudio", "aux0 aux1", (10, [8, 9])),
        ("PipeWire", "aux0 aux1", (2, [0, 1])),
        ("PipeWire", "front-left front-right front-center lfe", (6, [0, 1, 4, 5])),
        ("PulseAudio", "mono", (1, [0])),
    ],
)
def test_enough_channels_are_asked_for_that_the_server_mixes_none(server, positions, expected):
    assert Endpoint("", "", server, "input", tuple(positions.split()), 16000).columns() == expected
