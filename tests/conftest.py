import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A closed window leaves cycles that own Qt objects, which only this thread may destroy.

    Left to itself, Python would collect them on whichever worker next allocates, and could crash.
    """
    if "qapp" not in item.fixturenames:
        return (yield)
    gc.disable()
    try:
        return (yield)
    finally:
        from PySide6.QtCore import QCoreApplication, QEvent

        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect(0)  # All that the test made is still young.
        gc.enable()


@pytest.fixture(scope="session")
def recordings():
    """The folder of real recordings, which is not part of the project."""
    folder = os.environ.get("BSSGUI_RECORDINGS")
    if not folder:
        pytest.skip("BSSGUI_RECORDINGS does not name a folder of real recordings")
    return Path(folder)
