import numpy as np
import pytest

from bssgui.core.lattice.paper import PRINTED_MIXING, PRINTED_SAMPLES
from bssgui.scenes.teaching import Recipe, mix
from tests.driver import run_until
from tests.gui.conftest import answers, open_window  # noqa: F401


@pytest.fixture
def mixed():
    """Makes float64 samples of two named sources."""

    def make(first, second, mixing=PRINTED_MIXING, n=PRINTED_SAMPLES, seed=0):
        sources = mix(Recipe((first, second), n_samples=n, seed=seed)).sources
        return sources.astype(float) @ np.transpose(mixing)

    return make


@pytest.fixture
def window(open_window, monkeypatch):  # noqa: F811
    """On the LatticeICA tab. `window.clips` are the sounds that it has played."""
    monkeypatch.setattr("bssgui.gui.lattice.page.MOVE_SECONDS", 0.1)
    monkeypatch.setattr("bssgui.gui.lattice.page._REST_MS", 0)
    monitor, clips = "bssgui.runtime.session.monitor.Monitor", []
    monkeypatch.setattr(f"{monitor}.play_clip", lambda _, audio, rate: clips.append(audio))
    monkeypatch.setattr(f"{monitor}.stop_clip", lambda _: clips.clear())
    monkeypatch.setattr(f"{monitor}.clip_position", property(lambda _: 0.0 if clips else None))
    window = open_window()
    window.clips = clips
    window.tabs.show("lattice")
    run_until(lambda: window.tabs.current.page and window.tabs.current.page.sketch, 240)
    return window


@pytest.fixture
def page(window, settle):
    return window.tabs.current.page


@pytest.fixture
def settle(window, qapp):
    """Waits until the plot answers the state, and gives its sketch."""
    tab = window.tabs["lattice"]

    def wait():
        qapp.processEvents()
        run_until(lambda: tab.page.settled and not tab.jobs.running)
        return tab.page.sketch

    wait()
    return wait
