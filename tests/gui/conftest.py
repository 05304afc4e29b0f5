import threading
from collections import deque

import pytest
import soundfile
from PySide6.QtCore import QSettings

from bssgui.gui.preferences import Preferences
from bssgui.gui.shell.window import Window
from bssgui.runtime.jobs.threads import stop_all
from bssgui.scenes.builtin import load_scene
from tests.driver import run_until


class Answers:
    """Stands in for the modal dialogs: each question takes the next answer, or is cancelled."""

    def __init__(self):
        self.waiting, self.questions = deque(), []

    def give(self, *answers):
        self.waiting.extend(answers)

    def _next(self, question, cancelled):
        self.questions.append(question)
        return self.waiting.popleft() if self.waiting else cancelled

    def install(self, asker):
        asker.files = lambda title, *_, **__: self._next(title, [])
        asker.new_file = asker.text = asker.folder = lambda title, *_: self._next(title, None)
        asker.agrees = lambda question: self._next(question, False)


@pytest.fixture
def answers():
    return Answers()


@pytest.fixture
def open_window(qtbot, tmp_path, answers, caplog):
    """Makes windows that share their preferences, and fails on leaked threads or logged errors."""
    before, windows = set(threading.enumerate()), []

    def make():
        store = QSettings(str(tmp_path / "config" / "preferences.ini"), QSettings.Format.IniFormat)
        window = Window(Preferences(store))
        answers.install(window.desk.ask)
        window.resize(1366, 740)
        window.show()
        with qtbot.waitActive(window):
            window.activateWindow()
        windows.append(window)
        return window

    yield make
    for window in windows:
        window.shut_down()
        window.hide()
        window.deleteLater()
    run_until(lambda: not {t for t in threading.enumerate() if t.name != "tqdm_monitor"} - before)
    assert stop_all(0)
    assert not [record for record in caplog.get_records("call") if record.name.startswith("bssgui")]


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture(scope="session")
def station(tmp_path_factory):
    """24 s of two microphones as files: noise, a turn from 3 to 18 s, and noise again."""
    scene, folder = load_scene("station"), tmp_path_factory.mktemp("station")
    parts = {"mix": scene.mixture, "speech": scene.speech, "noise": scene.noise}
    for name, audio in parts.items():
        soundfile.write(folder / f"{name}.wav", audio[: 24 * scene.rate, ::3], scene.rate, "FLOAT")
    return {name: folder / f"{name}.wav" for name in parts}
