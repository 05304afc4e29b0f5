"""Our own outputs are replaced freely, and the user's files only when that is asked for."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PySide6.QtGui import QImage

from bssgui.audio.files import read_audio
from bssgui.audio.output_file import check_outputs, write_text
from bssgui.audio.recorder import Recorder
from bssgui.audio.writer import OUTPUT_SUFFIXES, write_audio
from bssgui.cli import main
from bssgui.core.errors import InputError

MIX = np.random.default_rng(0).laplace(0, 0.05, (16000, 2)) @ [[1, 0.4], [0.6, 1]]
MIX[:8000] /= 30


@pytest.fixture(autouse=True)
def take(folder):
    soundfile.write("take.flac", MIX, 8000)


@pytest.mark.parametrize(
    ("command", "target"),
    [
        ("enhance take.flac -o .", "take.wav"),
        ("enhance take.flac -o a.wav", "a.wav"),
        ("enhance take.flac -o a.wav --report c.json", "c.json"),
        ("enhance take.flac -o a.wav --report c.csv", "c.csv"),
        ("enhance take.flac -o a.wav --k-th 0 --report c.txt", "c.txt"),
        ("separate take.flac -o a.flac --online", "a.flac"),
        ("lattice take.flac -o a.csv", "a.csv"),
        ("lattice take.flac --plot a.png", "a.png"),
        ("lattice take.flac --plot a.svg", "a.svg"),
    ],
)
def test_only_our_own_outputs_are_replaced_unasked(command, target, capsys, qapp):
    mine = "0.000000\t2.000000\tspeech\n" if ".txt" in target else "source 1,source 2\n1,2\n"
    Path(target).write_text(mine)
    assert main(command.split()) == 1
    assert "--overwrite" in capsys.readouterr().err and Path(target).read_text() == mine
    assert main([*command.split(), "--overwrite"]) == 0
    assert Path(target).stat().st_size and Path(target).read_bytes() != mine.encode()
    assert main(command.split()) == 0
    assert ".png" not in target or not QImage(target).isNull()


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_an_output_is_the_users_once_it_is_edited_or_if_it_is_raw(suffix):
    write_audio(path := Path("a" + suffix), MIX, 8000)
    check_outputs([path])
    assert np.allclose(soundfile.read(path)[0], MIX, atol=1e-6)
    assert np.allclose(read_audio(path)[0], MIX, atol=1e-6)
    path.write_bytes(path.read_bytes()[:-800])  # Trimmed by an editor that keeps the tags.
    with pytest.raises(InputError, match="--overwrite"):
        check_outputs([path])
    write_audio(path, MIX, 8000, raw=True)
    with pytest.raises(InputError, match="--overwrite"):
        check_outputs([path])


def test_a_report_does_not_replace_even_our_own_audio(capsys):
    write_audio("c.wav", MIX, 8000)
    assert main(["enhance", "take.flac", "-o", "a.wav", "--report", "c.wav"]) == 1
    assert "A report is text" in capsys.readouterr().err and len(read_audio("c.wav")[0])


def test_not_even_overwrite_replaces_an_input(capsys):
    assert main(["enhance", "take.flac", "-o", "take.flac", "--overwrite"]) == 1
    assert "would overwrite" in capsys.readouterr().err


def test_nothing_replaces_a_take_while_it_is_recorded_nor_a_raw_one_afterwards():
    with Recorder("a.wav", 8000, 2) as recorder:
        recorder.write(MIX)
        for attempt in (
            lambda: Recorder("a.wav", 8000, 2, overwrite=True),
            lambda: write_audio("a.wav", MIX / 2, 8000),
            lambda: write_text("a.wav", "{}"),
        ):
            with pytest.raises(InputError, match="Cannot write"):
                attempt()
    assert main(["enhance", "take.flac", "-o", "a.wav"]) == 1
    assert np.allclose(read_audio("a.wav")[0], MIX)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file sizes")
@pytest.mark.parametrize(
    "command",
    [f"lattice take.flac {to}" for to in ("--plot a.svg", "--plot a.png", "-o a.csv", "-o a.caf")]
    + ["enhance take.flac -o a.wav --report a.json"],
)
def test_a_full_disk_leaves_the_good_file(command, capsys, qapp):
    resource = pytest.importorskip("resource")
    assert main(command.split()) == 0
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        status = main(command.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "Cannot write a." in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_the_launcher_lets_its_child_finish_after_ctrl_c():
    child = """if True:
        import signal, time
        signal.signal(signal.SIGINT, lambda *_: (time.sleep(0.6), print("kept"), exit(130)))
        print(flush=True)
        time.sleep(99)"""
    script = f"""if True:
        import run, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        run.call(sys.executable, "-c", {child!r})"""
    options = {"cwd": Path(__file__).parents[2], "stdout": subprocess.PIPE, "process_group": 0}
    with subprocess.Popen([sys.executable, "-B", "-c", script], **options) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"kept\n"
    assert process.returncode == 130
