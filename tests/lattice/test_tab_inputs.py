"""The tab on the user's files and on the window's source."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from bssgui.core.lattice.scores import crosstalk
from bssgui.gui.lattice.inputs import FEED, FILE, MIXER
from bssgui.scenes.teaching import SOURCES

A = np.array([[1, 0.7], [-0.3, 1], [0.2, -1]])
X = np.random.default_rng(0).uniform(-0.4, 0.4, (80_000, 2)) @ A.T
LEFT = Qt.MouseButton.LeftButton


class Feed:
    source_name, n_channels, live, playing, position, ready = "<b>array", 3, True, True, 2.0, True

    def recent(self, seconds):
        return X[: round(8000 * self.position)][-round(8000 * seconds) :].astype(np.float32), 8000


def pick(box, index):
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(index, 0))
    QTest.keyClick(box.view(), Qt.Key.Key_Return)


@pytest.fixture
def answer_dialogs(monkeypatch):
    def answer(path):
        for dialog in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(
                f"PySide6.QtWidgets.QFileDialog.{dialog}", lambda *_: (str(path), "")
            )

    return answer


@pytest.mark.parametrize("name", ["three & é.wav", "three.csv"])
def test_any_two_channels_of_a_file(page, settle, qtbot, tmp_path, answer_dialogs, name):
    if name.endswith("csv"):
        np.savetxt(tmp_path / name, X[:9000], delimiter=",")
    else:
        soundfile.write(tmp_path / name, X, 8000)
    pick(page.inputs.kind, FILE)
    assert "Open an audio file" in settle().answer.doubt
    answer_dialogs(tmp_path / name)
    QTest.mouseClick(page.inputs.file.open, LEFT)
    qtbot.waitUntil(lambda: page.inputs.file.name.text() == name, timeout=60_000)
    assert crosstalk(settle().answer.mixing, A[:2]).max() < -40
    pick(page.inputs.file.lists[1], 2)
    assert crosstalk(settle().answer.mixing, A[::2]).max() < -40


def test_an_own_source_and_a_bad_one(tab, page, settle, qtbot, tmp_path, answer_dialogs):
    tone = np.sin(2 * np.pi * 1000 * np.arange(48_000) / 48_000)
    soundfile.write(tmp_path / "tone.wav", tone / 2, 48_000)
    soundfile.write(tmp_path / "silent.wav", 0 * tone, 48_000)
    box = page.inputs.mixer.lists[0]
    answer_dialogs(tmp_path / "tone.wav")
    pick(box, len(SOURCES))
    qtbot.waitUntil(lambda: box.currentText() == "tone.wav", timeout=60_000)
    assert abs(np.fft.rfft(settle().signals(2)[0, :16_000])).argmax() == 1000
    answer_dialogs(tmp_path / "silent.wav")
    pick(box, len(SOURCES))
    qtbot.waitUntil(lambda: bool(tab.messages), timeout=60_000)
    assert "is silent" in tab.messages[0]
    assert box.currentText() == "tone.wav"


def test_a_moving_window_can_be_frozen(tab, page, settle, qtbot):
    feed, wanted, panel = Feed(), [], page.inputs.feed
    tab.desk.woken.connect(lambda: wanted.append(tab.shows_source))
    pick(page.inputs.kind, FEED)
    assert "Open a file or a device" in settle().answer.doubt
    tab.set_feed(feed)
    assert crosstalk(settle().answer.mixing, A[:2]).max() < -40

    def shows(second):
        return np.allclose(page.frame.mixture.samples[-1], X[8000 * second - 1, :2])

    feed.position = 3.0
    qtbot.waitUntil(lambda: shows(3), timeout=60_000)
    QTest.mouseClick(panel.freeze, LEFT)
    feed.position = 4.0
    QTest.mouseClick(page.steps.next, LEFT)
    settle()
    assert shows(3)
    assert not panel.timer.isActive()
    QTest.mouseClick(panel.freeze, LEFT)
    settle()
    assert shows(4)
    tab.hide()
    assert not panel.timer.isActive()
    tab.show()
    pick(page.inputs.kind, MIXER)
    assert wanted == [True, False]


def test_saving_the_figure(tab, page, tmp_path, answer_dialogs):
    answer_dialogs(tmp_path / "slide")
    tab.export_figure()
    assert QImage(str(tmp_path / "slide.png")).size().toTuple() == (2560, 1440)
    answer_dialogs(tmp_path / "missing" / "slide.svg")
    QTest.mouseClick(page.lessons.save, LEFT)
    assert "folder does not exist" in tab.messages[-1]
