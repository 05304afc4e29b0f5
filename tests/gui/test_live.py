"""The window on a live input, through real PortAudio and the virtual array."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.signal import correlate
from scipy.spatial import KDTree

import bssgui
from bssgui.core.metrics import si_sdr
from bssgui.core.separate.scoring import sdr_gains
from bssgui.gui.shell.devices import InputDialog
from bssgui.gui.shell.tabs import state_of
from bssgui.runtime.enhance.views import MAIN
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FrozenSource
from bssgui.runtime.storage.workspace import load_workspace
from bssgui.scenes.builtin import load_scene
from tests.driver import LEFT, run_until, settle
from tests.virtual_array import virtual_array

RATE = 16000


@pytest.fixture
def array(station):
    """Three seconds of noise and three of speech, over and over."""
    with virtual_array(soundfile.read(station["mix"], frames=6 * RATE)[0], RATE) as array:
        yield array


def listen(window, n_channels=2):
    window.sources.open(DeviceChoice("default", n_channels, RATE))
    run_until(lambda: window.studio.live)
    settle(window)
    return window.studio.live


def wait_for_input(live, seconds):
    until = live.duration + seconds
    run_until(lambda: live.duration > until)


def test_a_presenter_chooses_listens_records_replays_and_freezes(array, window, answers, tmp_path):
    studio, speakers = window.studio, array.record()
    window.transport.hear("output")
    window.commands["Microphone"].trigger()
    dialog = window.findChild(InputDialog)
    run_until(dialog.ok.isEnabled)
    dialog.n_channels.setValue(2)
    dialog.rate.show_value(RATE)
    assert studio.live is None
    QTest.mouseClick(dialog.ok, LEFT)
    settle(window)
    live = studio.live
    window.activateWindow()

    answers.give(tmp_path / "take.wav")
    QTest.mouseClick(window.live_bar.record, LEFT)
    run_until(lambda: live.take)
    wait_for_input(live, 1)
    QTest.keyClick(window, Qt.Key.Key_B)
    wait_for_input(live, 0.5)
    assert not speakers().any(), "a microphone starts muted"
    assert window.live_bar.meters.levels.min() > -60
    QTest.keyClick(window, Qt.Key.Key_M)
    run_until(lambda: speakers().any() and "delay" in window.status.health.text())
    wait_for_input(live, 7)
    QTest.keyClick(window, Qt.Key.Key_M)
    QTest.mouseClick(window.live_bar.record, LEFT)
    run_until(lambda: "Recorded" in window.banner.text.text())

    raw, output = (soundfile.read(tmp_path / name)[0] for name in ("take.wav", "take-output.wav"))
    workspace = load_workspace(tmp_path / "take-workspace.json", state_of)
    assert workspace.files() == [tmp_path / "take.wav"]
    assert len(output) == len(raw) > 8 * RATE
    assert np.argmax(correlate(output, raw[:, 0])) == len(raw) - 1
    assert {each.block.voiced for each in studio.enhancement.blocks(MAIN, 0, 99)} == {False, True}

    QTest.keyClick(window, Qt.Key.Key_R)
    run_until(lambda: live.gaps and live.gaps[-1][1] == "replay")
    learnt_until, played = live.duration, len(speakers())
    run_until(lambda: np.count_nonzero(speakers()[played:]) > RATE)
    assert live.duration == learnt_until
    QTest.keyClick(window, Qt.Key.Key_R)
    wait_for_input(live, 0.2)

    QTest.mouseClick(window.live_bar.freeze, LEFT)
    settle(window)
    assert isinstance(studio.source, FrozenSource)
    assert studio.session.duration == pytest.approx(live.duration, abs=1)
    run_until(lambda: not live.is_alive())
    assert window.preferences.device(window.preferences.get("input", ""))[0].rate == RATE


@pytest.mark.parametrize(("fault", "repair"), [("kill", "restart"), ("freeze", "thaw")])
def test_a_lost_device_is_reported_keeps_its_history_and_resumes(array, window, fault, repair):
    live = listen(window)
    wait_for_input(live, 1.5)
    getattr(array, fault)()
    run_until(lambda: "come back" in window.banner.text.text(), timeout=20)
    lost_at = live.duration
    assert window.tabs["enhance"].plots.spectrograms["input"].tiles
    assert live.gaps[-1] == (lost_at, "device lost")
    getattr(array, repair)()
    wait_for_input(live, 1.2)
    run_until(lambda: window.studio.enhancement.blocks(MAIN, lost_at, 99))
    assert window.banner.text.text() == 'The input device "Monitor of Null Output" is back.'


def test_a_dead_channel_is_left_out_and_the_geometry_can_be_given_later(window):
    audio = load_scene("station").mixture[4 * RATE : 10 * RATE] * [1, 1, 0, 1]
    with virtual_array(audio, RATE):
        live = listen(window, 4)
        assert "Channel 3 is dead" in window.banner.text.text()
        run_until(lambda: "3 of 4 channels: 1, 2, 4" in window.status.health.text())
        window.studio.rewire(Wiring("linear:0.04"))
        run_until(lambda: window.tabs["enhance"].polar.directions, timeout=30)
        assert window.studio.live is live


def test_record_on_the_separate_tab_writes_each_talker(window, answers, tmp_path):
    scene = load_scene("cocktail")
    with virtual_array(scene.mixture[6 * RATE : 12 * RATE], RATE):  # Both talk throughout.
        window.tabs.show("separate")
        live = listen(window)
        run_until(lambda: live.heard and live.heard is window.studio.talkers)
        wait_for_input(live, 7)
        answers.give(tmp_path / "take.wav")
        window.commands["Record, or stop recording"].trigger()
        wait_for_input(live, 6)
        assert all(row.tiles for row in window.tabs["separate"].tracks[:2])
        window.commands["Record, or stop recording"].trigger()
        run_until(lambda: not live.recorded)
    raw, tracks = (soundfile.read(tmp_path / name)[0] for name in ("take.wav", "take-talkers.wav"))
    # Every raw sample says where in the scene it is from, even after a loss.
    places = 6 * RATE + KDTree(scene.mixture[6 * RATE : 12 * RATE]).query(raw)[1]
    voices = np.column_stack([talker[places, 0] for talker in scene.talkers])
    scores = sdr_gains(tracks, voices, raw[:, 0])
    assert {talker for talker, _, _ in scores} == {0, 1}
    assert min(gain for _, _, gain in scores) > 6


def test_a_file_is_heard_as_it_is_exported(array, window, station, monkeypatch):
    speakers, pieces = array.record(), []
    window.documents.open([station["mix"]])
    settle(window)
    window.studio.session.pause()
    window.transport.seek(6)
    settle(window)
    speaker = window.studio.monitor.speaker()
    run_until(lambda: speaker.ready)
    # A busy machine leaves holes at the device, so the samples are taken on their way there.
    write = speaker.write
    monkeypatch.setattr(speaker, "write", lambda *piece: (pieces.append(piece[0]), write(*piece)))
    window.transport.hear("output")
    window.studio.session.play()
    run_until(lambda: np.count_nonzero(speakers()) > 2 * RATE)
    heard = np.concatenate(pieces)[: 2 * RATE]
    expected = bssgui.enhance(soundfile.read(station["mix"])[0], RATE).audio[6 * RATE : 8 * RATE]
    assert si_sdr(heard[320:], expected[320:]) > 60
    assert speakers().max() == pytest.approx(np.concatenate(pieces).max(), rel=0.3)
