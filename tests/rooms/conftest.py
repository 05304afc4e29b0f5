import numpy as np
import pytest
import soundfile
from PySide6.QtCore import Qt

from bssgui.scenes.samples import SAMPLE_RATE


@pytest.fixture
def tone_file(tmp_path):
    """Writes a tone, by which a file can be recognised in a simulated room."""

    def write(name, pitch, seconds=2, rate=SAMPLE_RATE, gains=(1,)):
        tone = 0.3 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.outer(tone, gains), rate)
        return path

    return write


@pytest.fixture
def pitch_of():
    def strongest(audio, rate=SAMPLE_RATE):
        channel = audio.reshape(len(audio), -1)[:, 0]
        return round(np.abs(np.fft.rfft(channel)).argmax() * rate / len(channel))

    return strongest


@pytest.fixture
def drag(qtbot):
    def with_the_mouse(widget, start, end):
        qtbot.mousePress(widget, Qt.MouseButton.LeftButton, pos=start.toPoint())
        for point in (start + end) / 2, end:
            qtbot.mouseMove(widget, point.toPoint())
        qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end.toPoint())

    return with_the_mouse


@pytest.fixture
def choose():
    def entry(box, text):
        index = box.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert index >= 0, f"no entry {text!r}"
        box.setCurrentIndex(index)
        box.activated.emit(index)

    return entry


@pytest.fixture
def answer_with(monkeypatch):
    """Makes every file dialog return a path."""

    def answer(path):
        for name in "getOpenFileName", "getSaveFileName":
            monkeypatch.setattr(f"PySide6.QtWidgets.QFileDialog.{name}", lambda *_: (str(path), ""))
        monkeypatch.setattr(
            "PySide6.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(path)
        )

    return answer
