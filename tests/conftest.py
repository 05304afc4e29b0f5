import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    """The folder of real recordings, which is not part of the project."""
    folder = os.environ.get("BSSGUI_RECORDINGS")
    if not folder:
        pytest.skip("BSSGUI_RECORDINGS does not name a folder of real recordings")
    return Path(folder)
