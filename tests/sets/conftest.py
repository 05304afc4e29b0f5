import pytest

from tests.sets.recordings import write_set


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with three short mono recordings in noisy/ and their speech in clean/."""
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path, ["a.wav", "b.wav", "c.wav"])
    return tmp_path
