"""`bssgui lattice`, on audio and on tables as spreadsheets save them."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from PySide6.QtGui import QImage

from bssgui.audio.table import read_table
from bssgui.cli import main
from bssgui.core.lattice.scores import crosstalk

A = np.array([[1, 0.7], [-0.3, 1]])
SOURCES = np.random.default_rng(0).uniform(-0.4, 0.4, (8000, 2))
X = SOURCES @ A.T


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "mix é.wav", X, 16000)
    return str(tmp_path / "mix é.wav")


@pytest.mark.parametrize(("flags", "low", "high"), [([], -200, -42), (["--no-refine"], -42, -20)])
def test_audio_in_json_and_audio_out(wav, tmp_path, capsys, flags, low, high):
    assert main(["lattice", wav, "--json", "-o", str(tmp_path / "out.wav"), *flags]) == 0
    report = json.loads(capsys.readouterr().out)
    assert low < crosstalk(np.array(report["mixing"]), A).max() < high
    corners = 0.4 * np.array([(1, 1), (-1, -1), (-1, 1), (1, -1)]) @ A.T
    assert np.array(report["points"]) == pytest.approx(corners, abs=0.2)
    results, rate = soundfile.read(tmp_path / "out.wav")
    assert rate == 16000
    assert np.std(results - SOURCES) < 0.03


def test_table_in_and_out(tmp_path, capsys):
    np.savetxt(tmp_path / "in.csv", X, delimiter=";", header="left;right", comments="")
    assert main(["lattice", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    assert "P4 = (" in capsys.readouterr().out
    assert (
        np.corrcoef(read_table(tmp_path / "out.csv").take().T, SOURCES.T).diagonal(2).min() > 0.9999
    )


def test_the_plot_needs_no_display(wav, tmp_path):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-m", "bssgui", "lattice", wav, "--plot", tmp_path / "plot.png"]
    assert not subprocess.run(command, env=bare, check=True, capture_output=True).stderr
    image = QImage(str(tmp_path / "plot.png"))
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 10


def test_the_svg_has_its_labels_as_text(wav, tmp_path, qapp):
    assert main(["lattice", wav, "--plot", str(tmp_path / "plot.svg")]) == 0
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert {"P1", "P2", "P3", "P4", "R1", "ICA-1", "Refined W"} <= {*root.itertext()}
    clips = {each.get("clip-path"): set() for each in root.iter()}
    for each in root.iterfind(".//*[@clip-path]"):
        clips[each.get("clip-path")].update(each.itertext())
    assert not [words for words in clips.values() if {"P1", "Refined W"} <= words]


def test_refusals_name_the_cause_and_write_nothing(wav, tmp_path, capsys, qapp):
    soundfile.write(tmp_path / "mono.wav", X[:, 0], 16000)
    soundfile.write(tmp_path / "twins.wav", X[:, (0, 0)], 16000)
    before, out = sorted(tmp_path.iterdir()), str(tmp_path / "out.wav")
    for words, cause in [
        ([str(tmp_path / "mono.wav"), "-o", out], "one channel"),
        ([str(tmp_path / "twins.wav"), "-o", out], "identical"),
        ([wav, "-o", wav], "overwrite"),
        ([wav, "-o", out, "--plot", str(tmp_path / "plot.jpg")], ".png or .svg"),
        ([wav, "-o", out, "--channels", "1,3"], "channels 1 to 2"),
        ([wav, "-o", out, "--no-refine", "--threshold", "9000"], "Too few cells"),
    ]:
        assert main(["lattice", *words]) == 1
        assert cause in capsys.readouterr().err
    assert sorted(tmp_path.iterdir()) == before


def test_a_doubt_is_told(tmp_path, capsys):
    np.savetxt(tmp_path / "noise.txt", np.random.default_rng(0).normal(size=(3000, 2)))
    assert main(["lattice", str(tmp_path / "noise.txt"), "--json"]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["doubt"] in printed.err
