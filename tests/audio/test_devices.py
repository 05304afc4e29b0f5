"""Naming devices, and the faults that only a scripted PortAudio can produce."""

import os
from pathlib import Path

import numpy as np
import pytest

from bssgui.audio.capture import Capture
from bssgui.audio.devices import Device, find_device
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
