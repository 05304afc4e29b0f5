import numpy as np
import pytest
from PySide6.QtCore import QEventLoop, QSettings
from PySide6.QtWidgets import QWidget

from bssgui.core.lattice.paper import PRINTED_MIXING, PRINTED_SAMPLES
from bssgui.gui.desk import Desk
from bssgui.gui.lattice.tab import LatticeTab
from bssgui.gui.preferences import Preferences
from bssgui.gui.theme import LIGHT
from bssgui.runtime.jobs.threads import stop_all
from bssgui.scenes.teaching import Recipe, mix


@pytest.fixture
def mixed():
    """Makes float64 samples of two named sources."""

    def make(first, second, mixing=PRINTED_MIXING, n=PRINTED_SAMPLES, seed=0):
        sources = mix(Recipe((first, second), n_samples=n, seed=seed)).sources
        return sources.astype(float) @ np.transpose(mixing)

    return make


class Loudspeaker:
    """Stands in for the monitor's clips."""

    clip_position = clip = None

    def play_clip(self, audio, rate):
        self.clip, self.clip_position = (audio, rate), 0.0

    def stop_clip(self):
        self.clip_position = None


@pytest.fixture
def tab(qtbot, tmp_path):
    store = QSettings(str(tmp_path / "preferences.ini"), QSettings.Format.IniFormat)
    desk = Desk(QWidget(), Preferences(store))
    desk.theme, desk.studio.monitor = LIGHT, Loudspeaker()
    tab = LatticeTab(desk)
    qtbot.addWidget(tab)
    tab.messages = []
    desk.said.connect(tab.messages.append)
    tab.resize(1366, 660)
    tab.show()
    qtbot.waitUntil(lambda: bool(tab.page and tab.page.frame), timeout=240_000)
    yield tab
    tab.shut_down()
    assert stop_all(60)
    assert not [text for text in tab.messages if text.startswith("Unexpected")]


@pytest.fixture
def settle(tab, qapp):
    """Waits until the plot answers the settings, and gives its frame."""

    def wait():
        qapp.processEvents()
        while not tab.page.settled:
            qapp.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            qapp.processEvents()
        return tab.page.frame

    wait()
    return wait


@pytest.fixture
def page(tab, settle):
    return tab.page
