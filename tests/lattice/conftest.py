import numpy as np
import pytest
from PySide6.QtCore import QEventLoop

from bssgui.core.lattice.paper import PRINTED_MIXING, PRINTED_SAMPLES
from bssgui.gui.lattice.tab import LatticeTab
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


class Player:
    """Stands in for the loudspeaker."""

    def __init__(self, on_error):
        self.device_name = self.position = self.clip = None

    def play(self, audio, rate):
        self.clip, self.position = (audio, rate), 0.0

    def stop(self):
        self.position = None

    close = stop


@pytest.fixture
def tab(qtbot, monkeypatch):
    monkeypatch.setattr("bssgui.gui.lattice.waveforms.ClipPlayer", Player)
    tab = LatticeTab(LIGHT)
    qtbot.addWidget(tab)
    tab.messages = []
    tab.message.connect(tab.messages.append)
    tab.resize(1366, 660)
    tab.show()
    qtbot.waitUntil(lambda: bool(tab.page and tab.page.frame), timeout=240_000)
    yield tab
    tab.shutdown()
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
