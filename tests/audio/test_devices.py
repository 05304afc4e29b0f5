"""Naming devices, and the faults that only a scripted PortAudio can produce."""

import os
from pathlib import Path

import numpy as np
import pytest

from bssgui.audio.capture import Capture
from bssgui.audio.devices import Device, find_device, list_devices
from bssgui.audio.portaudio import OPEN_TIMEOUT
from bssgui.audio.refusals import explain
from bssgui.audio.routes import Route
from bssgui.cli import main
from bssgui.core.errors import InputError
from bssgui.runtime.jobs.threads import Notices
from bssgui.runtime.session.monitor import Monitor
from tests.virtual_array import wait_until

DEVICES = [
    Device("Array (hw:2,0)", "ALSA", "input", 6, 16000),
    Device("Array two (hw:3,0)", "ALSA", "input", 6, 16000),
    Device("Headset", "MME", "input", 2, 44100, is_default=True),
    Device("Headset", "WASAPI", "input", 4, 48000),
    Device("Loudspeakers", "MME", "output", 2, 44100),
]


@pytest.fixture
def scripted(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "scripted"), prepend=os.pathsep)


@pytest.fixture
def windows(scripted, monkeypatch):
    monkeypatch.setenv("SCRIPTED_SYSTEM", "windows")


def hear(*arguments):
    """The channel numbers that a scripted input sends, and its capture."""
    with Capture(*arguments) as capture:
        capture.start()
        return np.round(100 * capture.read(30)[0]).tolist(), capture


@pytest.mark.parametrize(
    ("name", "index"),
    [(None, 2), ("TWO", 1), ("headset", 3), ("Headset [MME]", 2), ("Array (hw:5,0) [ALSA]", 0)],
)
def test_finding_a_device(name, index):
    assert find_device(name, "input", DEVICES) is DEVICES[index]


@pytest.mark.parametrize(("name", "cause"), [("arr", "several"), ("Loudspeakers", "no input")])
def test_a_name_must_fit_one_device(name, cause):
    with pytest.raises(InputError, match=cause):
        find_device(name, "input", DEVICES)


def test_a_known_array_opens_as_its_preset(scripted, capsys):
    with Capture("respeaker 4") as capture:
        assert (capture.n_channels, capture.rate) == (6, 16000)
        assert capture.preset.channels == (1, 2, 3, 4)
    assert main(["devices"]) == 0
    assert "--array respeaker-usb" in capsys.readouterr().out


def test_the_wrong_firmware_is_named(scripted):
    with Capture("XVF3800") as capture:
        assert (capture.n_channels, capture.preset) == (2, None)
        assert "6-channel firmware" in capture.messages[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Busy"], "is busy: close the other program"),
        (["Laptop", 1, 8000], "does not run at 8000 Hz: try its own rate, 48000 Hz"),
        (["Laptop", 2], "does not open with 2 channels"),
        (["Laptop", 17], "must have 1 to 16"),
        (["Nothing"], 'no input device "Nothing"'),
    ],
)
def test_refusals(scripted, arguments, cause):
    with pytest.raises(InputError, match=cause):
        Capture(*arguments)


def test_a_flagged_overflow_counts_as_loss(scripted):
    with Capture("Overflowing") as capture:
        capture.start()
        assert 0 < len(capture.read(30)) <= capture.lost


def test_a_large_interface_opens_with_as_many_channels_as_we_take(scripted):
    channels, capture = hear("Studio")
    assert channels == list(range(1, 17))
    assert "18 channels, the first 16" in capture.messages[0]


def test_windows_lists_each_device_once_and_defaults_to_all_channels(windows):
    devices = list_devices()
    assert {device.host_api for device in devices} == {"Windows WASAPI"}
    assert [device.n_channels for device in devices[:3]] == [4, 6, 8]
    assert [device.is_exclusive for device in devices[:3]] == [False, True, True]
    assert hear()[0] == [1, 2, 3, 4]
    assert hear("Array (Laptop) [MME]", 2)[0] == [1, 2]


def test_exclusive_mode_is_used_only_for_channels_that_need_it(windows):
    channels, capture = hear("Microphone (ReSpeaker 4 Mic Arr [MME]")
    assert channels == [-1, -2, -3, -4, -5, -6]
    assert (capture.preset.name, capture.rate) == ("respeaker-usb", 16000)
    assert hear("ReSpeaker", 2)[0] == [1, 2]


def test_without_leave_for_exclusive_mode_the_shared_channels_open(windows):
    channels, capture = hear("Guarded")
    assert (channels, capture.preset) == ([1, 2], None)
    assert "take exclusive control" in capture.messages[0]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["Denied"], "Privacy & security → Microphone"),
        (["Busy"], "close the other program"),
        (["Fussy"], "refuses 2 channels at 48000 Hz"),
        (["Guarded", 8], "take exclusive control"),
    ],
)
def test_wasapis_one_error_is_told_apart(windows, arguments, remedy):
    with pytest.raises(InputError, match=remedy):
        Capture(*arguments)


@pytest.mark.parametrize(
    ("host", "kind", "code", "cause", "remedy"),
    [
        ("MME", "input", -9999, 1, "Privacy"),
        ("MME", "input", -9999, 32, "refuses 2 channels"),
        ("MME", "output", -9999, 1, "plug it in again"),
        ("Windows WASAPI", "input", -9996, 0, "is busy"),
        ("Windows WASAPI", "input", -9996, 0x88890004, "plug it in again"),
        ("Windows WASAPI", "input", -9985, 0x80070005, "is busy"),
        ("Core Audio", "input", -9997, 0, "Audio MIDI Setup"),
        ("ALSA", "input", -9999, -13, "group audio"),
        ("ALSA", "input", -9999, -5, "plug it in again"),
    ],
)
def test_each_refusal_has_its_own_remedy(host, kind, code, cause, remedy):
    about = "Array", host, kind, 2, 48000
    error = explain(Device(*about), Route(0, *about), 2, 48000, Exception("Error", code), cause)
    assert remedy in str(error)


def test_wasapi_flags_no_overflow_but_the_clock_shows_it(windows):
    with Capture("Stalling") as capture:
        capture.start()
        wait_until(lambda: len(capture.read()) and capture.lost)
    assert capture.lost >= 0.29 * capture.rate


def test_macos_may_take_its_time_to_ask_for_permission(scripted, monkeypatch):
    monkeypatch.setenv("SCRIPTED_SYSTEM", "macos")
    monkeypatch.setenv("SCRIPTED_PERMISSION_SECONDS", str(OPEN_TIMEOUT + 0.5))
    assert hear()[0] == [1]


def test_portaudio_missing(scripted, monkeypatch, capsys):
    monkeypatch.setenv("SCRIPTED_NO_PORTAUDIO", "1")
    assert main(["devices"]) == 1
    assert "libportaudio2" in capsys.readouterr().err


def test_each_clip_that_cannot_be_played_is_reported(scripted):
    notices, told = Notices(), []
    monitor = Monitor(notices)
    for count in (1, 2):
        monitor.play_clip(np.ones(8000), 8000)
        wait_until(lambda n=count: told.extend(notices.take()) or len(told) == n, 60)
        assert "no output device" in told[-1].text
        assert monitor.clip_position is None
    monitor.close()
