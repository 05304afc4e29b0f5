"""The window among the system's own ways: full screen, icons and device names."""

import configparser
import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from PySide6.QtCore import QFileInfo, QStandardPaths
from PySide6.QtGui import QKeySequence

from bssgui.gui.shell.devices import InputDialog
from bssgui.gui.shell.shortcut import write_desktop_entry, write_macos_app
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from tests.driver import run_for, run_until

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it runs a shell script")


def test_presenter_mode_ends_when_the_system_ends_full_screen(window):
    action = window.commands["Presenter mode"]
    keys = [each.toString() for each in action.shortcuts()]
    own = QKeySequence(QKeySequence.StandardKey.FullScreen).toString()
    assert keys[0] == own and len(set(keys)) == len(keys)
    action.trigger()
    assert window.isFullScreen() and not window.menuBar().isVisible()
    window.showNormal()
    run_until(window.menuBar().isVisible, 10)
    action.trigger()
    assert window.desk.presenting and window.isFullScreen()


def test_presenting_never_outgrows_a_small_screen(window):
    window.resize(1280, 648)  # A 1920 × 1080 screen at 150%
    for presenting in (True, False):
        window.desk.present(presenting)
        assert window.width() <= 1280
        run_for(0.1)
        assert window.minimumSizeHint().width() <= 1280


@pytest.mark.skipif(sys.platform == "darwin", reason="it would write to the home folder")
def test_help_creates_a_shortcut_and_asks_before_replacing_it(
    window, answers, tmp_path, monkeypatch
):
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda kind: str(tmp_path / kind.name))
    window.commands["Create a shortcut"].trigger()
    (made,) = (tmp_path / "ApplicationsLocation").iterdir()
    if sys.platform == "win32":
        assert Path(QFileInfo(made).symLinkTarget()).name == "pythonw.exe"
        assert "-P -m bssgui".encode("utf-16-le") in made.read_bytes()
    else:
        assert f'Exec="{sys.executable}" -P -m bssgui %F' in made.read_text()
    made.write_text("mine")
    window.commands["Create a shortcut"].trigger()
    assert "Replace" in answers.questions[0] and made.read_text() == "mine"


@posix_only
def test_a_desktop_entry_keeps_its_path_as_text(qapp, tmp_path):
    write_desktop_entry(tmp_path / "bssgui.desktop", Path('/my "$x" 5%/python'), tmp_path)
    (entry := configparser.RawConfigParser()).read(tmp_path / "bssgui.desktop")
    fields = entry["Desktop Entry"]
    assert fields["Exec"] == r'"/my \\"\\$x\\" 5%%/python" -P -m bssgui %F'
    assert Image.open(fields["Icon"]).getpixel((128, 20))[:3] == (0x1D, 0x21, 0x27)


@posix_only
def test_the_macos_app_starts_python_and_may_ask_for_the_microphone(qapp, tmp_path):
    (python := tmp_path / "Ann's $HOME python").write_text('#!/bin/sh\necho "$@"')
    python.chmod(0o755)
    write_macos_app(tmp_path / "bssgui.app", python, tmp_path)
    contents = tmp_path / "bssgui.app" / "Contents"
    facts = plistlib.loads((contents / "Info.plist").read_bytes())
    started = subprocess.check_output(contents / "MacOS" / facts["CFBundleExecutable"])
    assert started == b"-P -m bssgui\n"
    assert "microphone" in facts["NSMicrophoneUsageDescription"]
    assert Image.open(contents / "Resources" / facts["CFBundleIconFile"]).format == "ICNS"


def test_a_device_stored_under_its_cut_mme_name_is_offered_as_it_was_used(window, monkeypatch):
    scripted = Path(__file__).parents[1] / "audio" / "scripted"
    monkeypatch.setenv("PYTHONPATH", str(scripted), prepend=os.pathsep)
    monkeypatch.setenv("SCRIPTED_SYSTEM", "windows")
    stored = DeviceChoice("Microphone (ReSpeaker 4 Mic Arr [MME]", None, 16000)
    window.preferences.remember(stored, Wiring())
    dialog = InputDialog(window, window.preferences)
    run_until(dialog.ok.isEnabled)
    label = "Microphone (ReSpeaker 4 Mic Array (UAC1.0)) [Windows WASAPI]"
    assert dialog.choice == DeviceChoice(label, None, 16000)
    assert "Recognised as ReSpeaker" in dialog.about.text()
    dialog.reject()
