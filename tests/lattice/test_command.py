"""`bssgui lattice`, on audio, tables and pictures."""

import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from PIL import Image
from PySide6.QtGui import QImage
from sklearn.datasets import load_sample_images

from bssgui.audio.table import read_table
from bssgui.cli import main
from bssgui.core.lattice.scores import crosstalk
from bssgui.scenes.gallery import PICTURES, built_in_picture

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


@pytest.mark.skipif(sys.platform == "win32", reason="Windows always has one; Wine may not.")
def test_the_plot_needs_no_display(wav, tmp_path):
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-m", "bssgui", "lattice", wav, "--plot", tmp_path / "plot.png"]
    assert not subprocess.run(command, env=bare, check=True, capture_output=True).stderr
    image = QImage(str(tmp_path / "plot.png"))
    assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 10


def test_the_svg_has_its_labels_as_text_and_its_lines_in_pixels(wav, tmp_path, qapp):
    assert main(["lattice", wav, "--plot", str(tmp_path / "plot.svg")]) == 0
    root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert {"P1", "P2", "P3", "P4", "R1", "ICA-1", "Refined W"} <= {*root.itertext()}
    # Slide programs scale a line's width with its group, whatever the file asks for.
    for group in root.iterfind(".//*[@transform]"):
        if any(shape.get("vector-effect") == "non-scaling-stroke" for shape in group):
            assert group.get("transform").startswith("matrix(1,0,0,1,")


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


def likeness(results, sources):
    """Each result's correlation with the source of its number, sign and all."""
    return min(
        np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(results, sources, strict=True)
    )


@pytest.mark.parametrize("form", ["wav", "csv", "mono files"])
def test_every_channel_is_used_by_default(tmp_path, form):
    sources = np.random.default_rng(1).uniform(-0.2, 0.2, (6000, 4))
    mixtures = sources @ (np.eye(4) + np.random.default_rng(2).uniform(-0.4, 0.4, (4, 4)))
    inputs = [tmp_path / f"in.{form}"]
    if form == "csv":
        np.savetxt(inputs[0], np.c_[np.arange(6000), mixtures], delimiter=",")
    elif form == "wav":
        soundfile.write(inputs[0], mixtures, 8000)
    else:
        inputs = [tmp_path / f"{k}.wav" for k in range(4)]
        for path, channel in zip(inputs, mixtures.T, strict=True):
            soundfile.write(path, channel, 8000)
    assert main(["lattice", *map(str, inputs), "-o", str(tmp_path / "out.csv")]) == 0
    assert likeness(read_table(tmp_path / "out.csv").take().T, sources.T) > 0.999


def test_more_channels_than_sources(tmp_path, capsys, qapp):
    gains = np.random.default_rng(3).uniform(-1, 1, (2, 10))
    soundfile.write(tmp_path / "ten.wav", SOURCES @ gains, 8000)
    words = ["lattice", str(tmp_path / "ten.wav"), "-o", str(tmp_path / "out.wav")]
    for more, cause in ([], "limit is 8"), (["--channels", "1,2,3"], "--components 2"):
        assert main([*words, *more]) == 1
        assert cause in capsys.readouterr().err
    assert main([*words, "--components", "2", "--plot", str(tmp_path / "plot.png")]) == 0
    results = soundfile.read(tmp_path / "out.wav")[0]
    assert abs(np.corrcoef(results.T, SOURCES.T)[:2, 2:]).max(axis=0).min() > 0.9999


def mixed_pictures(folder, sources, suffix=".png", **saving):
    count, paths = len(sources), []
    mixing = np.full((count, count), 0.25) + np.diag([0.45, 0.35, 0.4][:count])
    for k, row in enumerate(mixing / mixing.sum(axis=1, keepdims=True)):
        paths.append(str(folder / f"mixed {k}{suffix}"))
        picture = np.tensordot(row, sources, 1).round().astype(np.uint8)
        Image.fromarray(picture).save(paths[-1], **saving)
    return paths


def unmixed_pictures(paths, folder):
    assert main(["lattice", *paths, "-o", f"{folder}{os.sep}"]) == 0
    return [np.asarray(Image.open(path)) for path in sorted(folder.iterdir())]


@pytest.mark.parametrize(("suffix", "least"), [(".png", 0.998), (".jpg", 0.97)])
def test_two_photographs_come_back_in_colour_and_as_positives(tmp_path, suffix, least):
    photographs = np.array(load_sample_images().images)
    paths = mixed_pictures(tmp_path, photographs, suffix, quality=92)
    assert likeness(unmixed_pictures(paths, tmp_path / "new" / "out"), photographs) > least


def test_three_pictures_come_back_as_a_viewer_shows_them(tmp_path):
    upright = np.array([255 * built_in_picture(name)[:400] for name in PICTURES])
    (exif := Image.Exif())[0x0112] = 6  # to be turned clockwise
    paths = mixed_pictures(tmp_path, np.rot90(upright, axes=(1, 2)), exif=exif)
    assert likeness(unmixed_pictures(paths, tmp_path / "out"), upright) > 0.99


def test_bad_pictures_are_refused_and_the_users_files_are_spared(tmp_path, capsys):
    a, b = mixed_pictures(tmp_path, np.array([255 * built_in_picture(n) for n in PICTURES][:2]))
    small, text, out = (str(tmp_path / name) for name in ("small.png", "text.png", "out"))
    Image.new("L", (64, 64)).save(small)
    (tmp_path / "text.png").write_text("not a picture")
    for words, cause in [
        ([a, "-o", out], "Give 2 to 8 pictures"),
        ([a, a, "-o", out], "identical"),
        ([a, small, "-o", out], "same size"),
        ([a, text, "-o", out], "not a PNG or JPEG"),
        ([a, b, "-o", f"{out}.png"], "takes a folder"),
    ]:
        assert main(["lattice", *words]) == 1
        assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    assert [main(["lattice", a, b, "-o", out]) for _ in range(2)] == [0, 0]
    Image.new("L", (9, 9)).save(theirs := tmp_path / "out" / "source-2.png")
    assert main(["lattice", a, b, "-o", out]) == 1
    assert Image.open(theirs).size == (9, 9)
    assert main(["lattice", a, b, "-o", out, "--overwrite"]) == 0
