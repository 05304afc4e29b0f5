"""`bssgui separate`."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile

from bssgui import separate
from bssgui.audio.labels import read_labels
from bssgui.audio.writer import AudioWriter
from bssgui.cli import main
from tests.separation.parties import RATE, party, talker


@pytest.fixture
def mixture(tmp_path, monkeypatch):
    """Saved as mix.wav in the working folder."""
    monkeypatch.chdir(tmp_path)
    audio = party()[0][: 3 * RATE]
    soundfile.write("mix.wav", audio, RATE, "FLOAT")
    return audio


@pytest.fixture
def run(mixture, capsys):
    return lambda line: (main(["separate", *line.split()]), capsys.readouterr().err)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("", {}),
        ("--online", {"online": True}),
        (
            "--method auxiva --n-fft 1024 --iterations 5 --channels 2,1",
            {"method": "auxiva", "n_fft": 1024, "iterations": 5, "channels": [2, 1]},
        ),
    ],
)
def test_it_writes_what_the_library_gives(run, mixture, words, options):
    assert run(f"mix.wav -o out.wav {words}") == (0, "")
    tracks, rate = soundfile.read("out.wav")
    assert rate == RATE
    np.testing.assert_allclose(tracks, separate(mixture, RATE, **options).audio, atol=1e-6)


def test_one_file_per_microphone(run, mixture):
    for name, channel in zip(("a.wav", "b.wav"), mixture.T, strict=True):
        soundfile.write(name, channel, RATE, "FLOAT")
    assert run("a.wav b.wav -o out.wav") == (0, "")
    assert np.array_equal(soundfile.read("out.wav")[0], separate(mixture, RATE).audio)
    status, message = run("a.wav -o out.wav")
    assert status == 1 and "at least 2 microphones" in message


def test_damage_is_reported(run, mixture):
    damaged = mixture.copy()
    damaged[100] = np.nan
    soundfile.write("mix.wav", damaged, RATE, "FLOAT")
    status, message = run("mix.wav -o out.flac")
    assert status == 0 and "NaN" in message


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("mix.wav -o mix.wav", "would overwrite"),
        ("mix.wav -o nowhere/out.wav", "folder does not exist"),
        ("mix.wav -o out.txt", "must end in"),
        ("mix.wav -o out.wav --sources 3", "at least 3 microphones"),
        ("missing.wav -o out.wav", "missing.wav"),
    ],
)
def test_a_refusal_is_one_line_and_touches_nothing(run, line, words):
    before = files()
    status, message = run(line)
    assert status == 1 and words in message and message.count("\n") == 1
    assert files() == before


@pytest.mark.parametrize("words", ["", "--online"])
def test_an_interrupt_keeps_the_old_output(run, monkeypatch, words):
    Path("out.wav").write_bytes(b"old")
    before, write = files(), AudioWriter.write

    def write_and_interrupt(writer, chunk):
        write(writer, chunk)
        raise KeyboardInterrupt

    monkeypatch.setattr(AudioWriter, "write", write_and_interrupt)
    assert run(f"mix.wav -o out.wav --overwrite {words}")[0] == 130
    assert files() == before


def test_online_memory_is_flat(run, mixture):
    def peak(repeats):
        soundfile.write("long.wav", np.tile(mixture, (repeats, 1)), RATE)
        tracemalloc.start()
        try:
            assert run("long.wav -o out.wav --online")[0] == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4) > peak(24) - 1_000_000


def test_labels_say_who_spoke_when_and_change_no_track(run):
    audio = party(talker("cori", -40, (0.5, 5)), talker("john", 35, (3, 8)))[0]
    soundfile.write("mix.wav", audio, RATE, "FLOAT")
    assert run("mix.wav -o out.wav --labels turns.rttm")[0] == 0
    tracks, labels = soundfile.read("out.wav", dtype="float32")[0], read_labels("turns.rttm", "mix")
    assert np.array_equal(tracks, separate(audio, RATE).audio)
    first = tracks[: 2 * RATE].std(axis=0).argmax()
    for track, turn in (first, (0.5, 5)), (1 - first, (3, 8)):
        own = np.array([label[:2] for label in labels if label.text == f"Talker_{track + 1}"])
        assert (own.min(), own.max()) == pytest.approx(turn, abs=0.5)
    Path("mine.txt").write_text("1.0\t2.0\tmy own label\n")
    before = files()
    for name, words in ("mine.txt", "--overwrite"), ("turns.wav", ".txt or .rttm"):
        status, said = run(f"mix.wav -o again.wav --labels {name}")
        assert status and words in said and files() == before
