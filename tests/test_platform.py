"""What differs on Windows and macOS. `python3 run.py windows` runs the rest of these."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bssgui.audio.output_file import atomic_output, check_outputs, write_text
from bssgui.cli import COMMANDS
from bssgui.cli.console import expand_wildcards
from bssgui.core.errors import InputError
from bssgui.runtime.quoting import windows_lines

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows locks open files")


def redirected(program, encoding="cp1252", **variables):
    environment = os.environ | {"PYTHONIOENCODING": encoding} | variables
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(encoding)


def test_all_help_survives_an_output_without_minus_or_greek():
    text = redirected(
        "from contextlib import suppress\nfrom bssgui.cli import COMMANDS, main\n"
        "for name in COMMANDS:\n with suppress(SystemExit): main([name, '--help'])\n"
        "print('−3 dB, α, 30°, 麦')"
    )
    assert text.count("usage: bssgui") == len(COMMANDS)
    *helps, last = text.splitlines()
    assert last == r"-3 dB, alpha, 30°, \u9ea6"
    assert not [line for line in helps if "\\u" in line]


def test_device_names_survive_it_too():
    scripted = os.pathsep.join([str(Path(__file__).parent / "audio" / "scripted"), *sys.path])
    text = redirected(
        "from bssgui.cli import main; main(['devices'])",
        PYTHONPATH=scripted, SCRIPTED_SYSTEM="windows",
    )  # fmt: skip
    assert "Mikrofon (" in text and "-85 dBFS" in text


def test_a_start_from_an_icon_has_nowhere_to_print(tmp_path):
    redirected(
        "import sys; sys.stdout = sys.stderr = None\nfrom bssgui.cli import main\n"
        "assert main(['missing.wav']) == 1; sys.stdout.write('−')"
    )


def test_wildcards_are_expanded_as_other_shells_would(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b [1].wav", "a [1].wav", "c.flac"):
        Path(name).touch()
    words = ["* [1].wav", "-o", "out", "none*.wav", "[c].flac"]
    assert expand_wildcards(words) == ["a [1].wav", "b [1].wav", *words[1:]]


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"C:\takes\mix-1.wav", r"C:\takes\mix-1.wav"),
        ("--device-rate", "--device-rate"),
        ("1,2", '"1,2"'),
        ("--alpha=-0.5", '"--alpha=-0.5"'),
        ("Q&A(2).wav", '"Q&A(2).wav"'),
        ("Ann's take.wav", '"Ann\'s take.wav"'),
        ("$(calc)’s.wav", "'$(calc)’’s.wav'"),
        ('The 5" array', "'The 5\\\" array'"),
    ],
)
def test_words_stay_text_in_powershell(word, typed):
    assert windows_lines(["bssgui", word], ["bssgui"]) == f"bssgui {typed}\nbssgui"


def test_files_on_a_drive_without_file_numbers_are_told_apart(tmp_path, monkeypatch):
    mix, output = tmp_path / "mix.wav", tmp_path / "clean.wav"
    mix.write_bytes(b"mine")
    output.touch()
    real = os.stat
    monkeypatch.setattr(
        os, "stat", lambda *a, **k: os.stat_result(((s := real(*a, **k))[0], 0, *s[2:]))
    )
    check_outputs([output], [mix])
    with pytest.raises(InputError, match="would overwrite"):
        check_outputs([tmp_path / ".." / tmp_path.name / "mix.wav"], [mix], overwrite=True)


def test_work_is_kept_when_its_name_is_taken_meanwhile(tmp_path):
    target = tmp_path / "table.csv"
    (tmp_path / "table-2.csv").write_text("mine")
    with pytest.raises(InputError, match=r"is in .*table-3\.csv"), atomic_output(target) as path:
        path.write_text("result")
        target.mkdir()
    assert (tmp_path / "table-3.csv").read_text() == "result"
    assert (tmp_path / "table-2.csv").read_text() == "mine"


@on_windows
def test_a_file_that_is_open_elsewhere_is_refused_before_the_work(tmp_path):
    write_text(target := tmp_path / "table.csv", "earlier")
    with target.open(), pytest.raises(InputError, match="open in another program"):
        check_outputs([target], overwrite=True)
    with pytest.raises(InputError, match="open in another"), atomic_output(target) as path:
        path.write_text("result")
        held = target.open()
    held.close()
    assert [each.read_text() for each in sorted(tmp_path.iterdir())] == ["result", "earlier"]
