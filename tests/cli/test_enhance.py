"""`bssgui enhance` on one file and on many."""

import csv
import json
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bssgui
from bssgui.runtime.storage.documents import save_preset
from tests.core.plane_waves import ARRAY, difference_db, scene
from tests.virtual_array import wait_until

MIXTURE, SPEECH, NOISE = scene(turn=(3, 12))


def read(name):
    return soundfile.read(name, dtype="float32")[0]


def report(name="r.json"):
    return json.loads(Path(name).read_text("utf-8"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_output_and_report_are_the_librarys(enhance):
    options = f"--array {ARRAY} --channels 2,1 --k-th 12 --alpha 1.5 --beta 0.1"
    references = "--speech speech.wav --noise noise.wav"
    assert enhance(f"mix.wav -o out.wav {options} {references} --report r.json") == (0, [])
    expected = bssgui.enhance(
        MIXTURE, 8000, "gated", array=ARRAY, channels=(2, 1), speech=SPEECH, noise=NOISE,
        kurtosis_threshold=12, oversubtraction=1.5, floor=0.1,
    )  # fmt: skip
    assert soundfile.info("out.wav").samplerate == 8000
    assert read("out.wav").shape == (len(MIXTURE),)
    assert difference_db(read("out.wav"), expected.audio) < -100
    written = report()
    assert written["settings"] == asdict(bssgui.Settings("gated", 12, 1.5, 0.1))
    assert written["blocks"] == [pytest.approx(asdict(b), abs=1e-3) for b in expected.blocks]
    assert [block["voiced"] for block in written["blocks"]] == [False, True, True, True, False]
    assert written["blocks"][0]["nrr"] is None and written["blocks"][3]["nrr"] > 2


def test_the_report_as_a_table_and_as_labels(enhance):
    for name in "r.json", "r.CSV", "r.txt":
        enhance(f"mix.wav -o out.wav --report {name}")
    rows = list(csv.DictReader(Path("r.CSV").read_text().splitlines()))
    assert rows == [
        {key: "" if value is None else str(value) for key, value in block.items()}
        for block in report()["blocks"]
    ]
    assert Path("r.txt").read_text() == "2.9760000\t12.0000000\tspeech\n"


def test_a_preset_is_the_start_and_options_override_it(enhance):
    save_preset(Path("p.json"), bssgui.Settings("conventional", 9, np.float32(3), 0.2))
    enhance("mix.wav -o out.wav --settings p.json --beta 0 --k-th auto --report r.json")
    assert bssgui.Settings(**report()["settings"]) == bssgui.Settings("gated", None, 3, 0)


def test_one_mono_file_for_each_microphone(enhance):
    for channel in 0, 1:
        soundfile.write(f"mic{channel}.wav", MIXTURE[:, channel], 8000, "FLOAT")
    enhance("mic0.wav mic1.wav -o apart.wav")
    enhance("mix.wav -o together.wav")
    assert np.array_equal(read("apart.wav"), read("together.wav"))


@pytest.mark.parametrize(
    ("name", "subtype", "precision_db"),
    [
        ("a.wav", "PCM_16", -25),
        ("a.wav", "PCM_24", -50),
        ("a.wav", "DOUBLE", -100),
        ("a.flac", "PCM_24", -50),
        ("a.aiff", "PCM_24", -50),
        ("a.rf64", "FLOAT", -100),
    ],
)
def test_the_format_changes_nothing_beyond_its_precision(enhance, name, subtype, precision_db):
    soundfile.write(name, MIXTURE, 8000, subtype)
    assert enhance(f"{name} -o out.wav") == (0, [])
    enhance("mix.wav -o expected.wav")
    assert difference_db(read("out.wav"), read("expected.wav")) < precision_db


def test_a_name_with_spaces_accents_and_markup(enhance):
    name = "café & [b]{0}%s 録音"
    Path("mix.wav").rename(f"{name}.wav")
    assert enhance("", f"{name}.wav", "-o", f"{name}.flac", "--report", f"{name}.json") == (0, [])
    assert len(read(f"{name}.flac")) == len(MIXTURE)


def test_a_cut_off_file_with_nan_gives_what_can_be_saved_and_says_so(enhance):
    audio = MIXTURE.copy()
    audio[100], audio[30000, 0] = np.nan, np.inf
    soundfile.write("bad.wav", audio, 8000, "FLOAT")
    Path("bad.wav").write_bytes(Path("bad.wav").read_bytes()[: -8 * 8000 * 5 - 3])
    status, (invalid, cut) = enhance("bad.wav -o out.wav")
    assert status == 0 and "3 of them" in invalid and "cut off" in cut
    assert len(read("out.wav")) == 10 * 8000 - 1 and np.isfinite(read("out.wav")).all()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("mono.wav", "at least 2 channels"),
        ("empty.wav", "is empty"),
        ("text.wav", "not an audio file"),
        ("missing.wav", "no such file"),
        ("short.wav", "only 5 samples"),
        ("wide.wav", "17 channels"),
        ("slow.wav", "4000 Hz"),
        ("mix.wav noise.wav", "each hold one microphone"),
        ("mix.wav --channels 1,3", "no channel 3"),
        ("mix.wav --array linear:4", "give metres"),
        ("mix.wav --alpha -1", "from 0 to 10"),
        ("mix.wav --k-th nan", "from 0 to 1000"),
        ("mix.wav --noise noise.wav", "both the speech and the noise"),
        ("mix.wav --speech noise.wav --noise noise.wav", "do not add up"),
        ("mix.wav --settings text.wav", "damaged at line 1"),
        ("mix.wav --seconds 3", "go with --device"),
        ("mix.wav -o ./mix.wav", "would overwrite"),
        ("mix.wav --report mix.wav", "would overwrite"),
        ("mix.wav --report out.wav", "would overwrite"),
        ("mix.wav --report nowhere/r.json", "folder does not exist"),
        ("mix.wav -o out.mp3", "must end in"),
        ("mix.wav noise.wav -o many --report r.json", "give a folder"),
        ("mix.wav other/MIX.flac -o many", "would both be written"),
        ("--device x", "--seconds"),
        ("", "either an input file or --device"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_no_file(enhance, folder, command, cause):
    soundfile.write("mono.wav", MIXTURE[:8000, 0], 8000)
    soundfile.write("short.wav", MIXTURE[:5], 8000)
    soundfile.write("wide.wav", np.zeros((8000, 17)), 8000)
    soundfile.write("slow.wav", MIXTURE[:8000], 4000)
    Path("empty.wav").touch()
    Path("text.wav").write_text("not audio")
    Path("out.wav").write_text("precious")
    before = contents(folder)
    status, (message,) = enhance(f"-o out.wav --overwrite {command}")
    assert status == 1 and cause in message
    assert contents(folder) == before


def test_one_bad_file_does_not_stop_the_rest(enhance):
    Path("text.wav").write_text("not audio")
    status, messages = enhance("mix.wav text.wav noise.wav -o clean --report reports")
    assert status == 1
    assert "text.wav is not an audio file" in messages[0] and "1 of 3" in messages[1]
    assert sorted(path.name for path in Path("clean").iterdir()) == ["mix.wav", "noise.wav"]
    assert not any(block["voiced"] for block in report("reports/noise.json")["blocks"])
    enhance("mix.wav -o alone.wav")
    assert np.array_equal(read("clean/mix.wav"), read("alone.wav"))


def test_real_files_are_processed_or_refused_with_their_cause(enhance, recordings):
    for path in sorted((recordings / "formats").rglob("*.*")):
        status, messages = enhance("-o out.wav --method tracking --rate 8000", path)
        if status:
            (message,) = messages
            assert soundfile.info(path).duration < 0.1
            assert "samples long" in message or "1234 Hz" in message
        else:
            assert np.isfinite(read("out.wav")).all() and soundfile.info("out.wav").channels == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    ("inputs", "output", "number"),
    [(["a.wav"], "out/a.wav", signal.SIGINT), (["a.wav", "b.wav"], "out", signal.SIGTERM)],
)
def test_an_interrupted_run_leaves_the_old_output(folder, inputs, output, number):
    for name in inputs:
        soundfile.write(name, np.tile(MIXTURE, (20, 1)), 8000)
    Path("out").mkdir()
    Path("out/a.wav").write_text("precious")
    slowly = ["--method", "conventional", "--iterations", "500"]
    command = [sys.executable, "-m", "bssgui", "enhance", *inputs, "-o", output, *slowly]
    command.append("--overwrite")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: any(p.stat().st_size > 2e5 for p in Path("out").iterdir()), 200)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == ("bssgui: interrupted.\n", 130)
    assert contents(Path("out")) == {Path("out/a.wav"): b"precious"}


def loaded_by(*words):
    script = f"""if True:
        import contextlib, sys
        from bssgui.cli import main
        with contextlib.suppress(SystemExit):
            main({list(words)})
        print(*sys.modules, file=sys.stderr)"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(result.stderr.decode().split())


def test_files_load_neither_qt_nor_portaudio(folder):
    modules = loaded_by("enhance", "mix.wav", "-o", "out.wav", "--method", "gated")
    assert Path("out.wav").exists()
    assert not modules & {"PySide6", "pyqtgraph", "sounddevice", "pyroomacoustics", "scipy.signal"}


@pytest.mark.parametrize("command", [[], ["enhance"], ["devices"]])
def test_help_loads_nothing_heavy(command):
    assert not loaded_by(*command, "--help") & {"numpy", "PySide6"}


def test_outputs_never_replace_the_inputs_in_their_folder(enhance, folder):
    before = contents(folder)
    status, messages = enhance("mix.wav noise.wav -o .")
    assert status == 1 and "would overwrite" in messages[0] and "2 of 2" in messages[2]
    assert contents(folder) == before
