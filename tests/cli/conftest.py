import pytest
import soundfile

from bssgui.cli import main
from tests.core.plane_waves import scene


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with mix.wav, speech.wav and noise.wav: a turn from 3 to 12 s."""
    monkeypatch.chdir(tmp_path)
    for name, audio in zip(("mix", "speech", "noise"), scene(turn=(3, 12)), strict=True):
        soundfile.write(f"{name}.wav", audio, 8000, "FLOAT")
    return tmp_path


@pytest.fixture
def enhance(folder, capsys):
    """Runs `bssgui enhance --method gated`, and gives its status and the lines of its stderr."""

    def run(command, *words):
        status = main(["enhance", "--method", "gated", *command.split(), *map(str, words)])
        return status, capsys.readouterr().err.splitlines()

    return run
