import pytest

from benchmarks.wide_scenes import plain_scene
from bssgui.scenes.samples import load_noise, load_voice


@pytest.fixture(scope="session")
def two_turns():
    """Four microphones at 5 dB SNR; the second turn comes from the other side."""
    return plain_scene(load_voice("john"), load_noise(), 4, ((3, 9), (12, 18)))
