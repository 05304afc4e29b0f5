"""`compare`, `tune` and `enhance` on folders as people have them."""

import json
import re
import shutil
import sys
from html import escape
from pathlib import Path

import numpy as np
import pytest
import soundfile
from fast_bss_eval import numpy as bss_eval
from pystoi import stoi
from scipy import stats

import bssgui
from bssgui import Settings, load_preset
from bssgui.cli import main
from bssgui.runtime.sets import scoring
from bssgui.runtime.sets.pairing import Entry, Folders, pair_up
from bssgui.runtime.sets.search import split
from bssgui.runtime.storage.documents import save_preset
from tests.core.plane_waves import scene
from tests.sets.recordings import RATE, at_rate, pair, read_csv, write, write_set

COMPARE = "compare noisy --clean clean -o report"


@pytest.fixture
def run(folder, capsys):
    """Runs a command in this process, and gives its status, its stdout and its stderr."""

    def command(line, *words):
        jobs = [] if "--jobs" in line or line.startswith("enhance") else ["--jobs", "1"]
        return main([*line.split(), *words, *jobs]), *capsys.readouterr()

    return command


@pytest.fixture
def scored(monkeypatch):
    """The files and methods that are worked on."""
    calls, score = [], scoring.score

    def counted(entry, wiring, wanted, names):
        calls.extend((entry.name, method) for method in wanted)
        return score(entry, wiring, wanted, names)

    monkeypatch.setattr(scoring, "score", counted)
    return calls


def rows_of(path="report/files.csv"):
    return {(row["file"], row["method"]): row for row in read_csv(path)}


def test_the_figures_are_those_of_enhance_and_the_reference_libraries(run):
    mixture, speech, _ = scene(seconds=4, turn=(1, 4), rate=RATE)
    write("noisy/array.wav", mixture)
    write("clean/array.wav", speech)
    assert run(f"{COMPARE} --jobs 2")[0] == 0
    rows = rows_of()
    assert [method for file, method in rows if file == "a.wav"] == ["input", "tracking"]
    assert len(rows) == 3 * 2 + 4
    for (file, method), row in rows.items():
        noisy, clean = (
            soundfile.read(f"{d}/{file}", always_2d=True)[0] for d in ("noisy", "clean")
        )
        output = noisy[:, 0] if method == "input" else bssgui.enhance(noisy, RATE, method).audio
        signals = clean.T[:1], output[None].astype(float)
        expected = [bss_eval.si_sdr(*signals)[0], bss_eval.sdr(*signals)[0]]
        expected += [stoi(clean[:, 0], output, RATE, extended) for extended in (False, True)]
        found = [float(row[name]) for name in ("si_sdr", "sdr", "stoi", "estoi")]
        assert found == pytest.approx(expected, abs=1e-4)

    files = sorted({file for file, _ in rows})
    after, before = ([float(rows[f, m]["stoi"]) for f in files] for m in ("tracking", "input"))
    summary = {row["method"]: row for row in read_csv("report/summary.csv")}
    interval = [float(summary["tracking"][f"stoi_gain_{end}"]) for end in ("low", "high")]
    assert interval == pytest.approx(stats.ttest_rel(after, before).confidence_interval(), abs=1e-6)
    assert float(summary["tracking"]["stoi"]) == pytest.approx(np.mean(after))
    gated = float(rows["array.wav", "gated"]["sdr"]) - float(rows["array.wav", "input"]["sdr"])
    assert float(summary["gated"]["sdr_gain"]) == pytest.approx(gated, abs=1e-5)

    page = Path("report/report.html").read_text("utf-8")
    assert page.count("<audio") == page.count("<img") == 3 * 3 + 5
    assert page.count("<svg") == 4
    assert not re.search(r'(src|href)="(?!data:)|<script|<link|url\(', page)


def test_a_messy_set_is_paired_and_its_bad_files_are_named(run, folder):
    odd = "-1,'é & ü.v2" if sys.platform == "win32" else '=1,"é" <img src=x>.v2'
    noisy, speech = pair(3)
    write(f"noisy/{odd}.FLAC", noisy)
    write(f"clean/{odd}.wav".replace("é", "e\u0301"), 0.1 * at_rate(speech, 48000)[97:], 48000)
    write("noisy/loud/a.flac", 2 * pair(0)[0])
    for name, audio in ("lonely", noisy), ("silent", 0 * noisy), ("short", noisy[:99]):
        write(f"noisy/{name}.wav", audio)
    for name in ("silent", "short", "text", "c", "spare"):
        write(f"clean/{name}.wav", speech)
    for name in ("text.wav", "._a.wav", "notes.txt"):
        (folder / "noisy" / name).write_text("Not audio")
    write("noisy/.cache/a.wav", noisy)
    status, _, told = run("compare noisy --clean clean -o noisy/report")
    assert status == 1
    for cause in ("lonely.wav has no clean", "silent.wav is silent", "only 99", "text.wav is not"):
        assert cause in told
    assert "c.wav is not found in the recording" in told and "spare.wav" in told
    rows = rows_of("noisy/report/files.csv")
    assert {file for file, _ in rows} == {f"'{odd}.FLAC", "a.wav", "b.wav", "loud/a.flac"}
    row = rows[f"'{odd}.FLAC", "input"]
    assert float(row["delay_ms"]) == pytest.approx(97 / 48, abs=0.005)
    assert float(row["stoi"]) == pytest.approx(stoi(speech, noisy, RATE), abs=0.002)
    page = Path("noisy/report/report.html").read_text("utf-8")
    assert escape(odd) in page and odd not in page and "lonely.wav" in page


def test_which_files_pair(folder):
    for name in ("noisy/x/1.wav", "noisy/y/1.wav", "clean/x/1.wav", "clean/B.flac", "noisy/b.flac"):
        write(name, np.ones(9))
    for name in ("clean/c.flac", "noisy/c.aiff", "noisy/tool/1.wav", "noisy/tool/b.flac.wav"):
        write(name, np.ones(9))
    pairing = pair_up(Folders(Path("noisy"), Path("clean")), {"tool": Path("noisy/tool")})
    found = {e.name: (e.clean.name, [p.name for p in e.others.values()]) for e in pairing.entries}
    assert found == {
        "a.wav": ("a.wav", []),
        "b.flac": ("b.wav", ["b.flac.wav"]),
        "b.wav": ("b.wav", []),
        "c.wav": ("c.wav", []),
        "x/1.wav": ("1.wav", ["1.wav"]),
    }
    assert "c.aiff has more than one clean speech in clean: c.flac, c.wav." in pairing.faults
    assert "y/1.wav has no clean speech in clean." in pairing.faults


def test_other_tools_are_aligned_before_they_are_scored(run):
    for number, name in enumerate("abc"):
        noisy, speech = pair(number)
        write(f"tool/{name}.wav", (noisy + speech) / 2)
        write(f"late/{name}.flac", at_rate(np.pad(noisy + speech, (321, 0)), 48000), 48000)
    Path("late/c.flac").write_text("Not audio")
    write("tool/c.wav", np.zeros(RATE))
    status, _, told = run(COMPARE, "--also", "@a, b=tool", "--also", "late=late")
    rows = rows_of()
    assert status == 1 and "c.flac is not an audio file" in told and "c.wav is silent" in told
    assert ("c.wav", "late") not in rows and rows["c.wav", "'@a, b"]["si_sdr"] == ""
    plain, late = rows["a.wav", "'@a, b"], rows["a.wav", "late"]
    assert float(late["delay_ms"]) == pytest.approx(321 / 16)
    assert float(late["stoi"]) == pytest.approx(float(plain["stoi"]), abs=1e-3)
    assert float(late["si_sdr"]) == pytest.approx(float(plain["si_sdr"]), abs=0.5)


def test_a_stopped_run_goes_on_and_redoes_only_what_has_changed(run, scored, monkeypatch):
    save_preset(Path("mild.json"), Settings(oversubtraction=0.5))
    command, score = f"{COMPARE} --settings mild.json", scoring.score
    with monkeypatch.context() as patch:

        def stopped(entry, *rest):
            if entry.name == "c.wav":
                raise KeyboardInterrupt
            return score(entry, *rest)

        patch.setattr(scoring, "score", stopped)
        assert run(command)[0] == 130
    with Path("report/progress.jsonl").open("a") as file:
        file.write('\n["cut o')
    scored.clear()
    assert run(command)[0] == 0
    assert scored == [("c.wav", "input"), ("c.wav", "mild")]

    scored.clear()
    save_preset(Path("mild.json"), Settings(oversubtraction=1))
    write("noisy/a.wav", pair(0)[0] + pair(0)[1])
    Path("noisy/b.wav").unlink()
    assert run(command)[0] == 0
    assert scored == [("a.wav", "input"), ("a.wav", "mild"), ("c.wav", "mild")]
    run(command.replace("report", "fresh"))
    for name in ("files.csv", "summary.csv"):
        assert Path("report", name).read_text() == Path("fresh", name).read_text()

    with Path("report/files.csv").open("a") as file:
        file.write("my note")
    status, _, told = run(command)
    assert status == 1 and "--overwrite" in told
    assert Path("report/files.csv").read_text().endswith("my note")


def test_labels_alone_give_errors_and_a_threshold(run, folder):
    write_set(folder, ["a.wav", "b.wav", "c.wav"], seconds=2, pause=2)
    Path("labels").mkdir()
    Path("labels/a.txt").write_text("2,0\t4,0\tspeech\n0\t2\tnoise\n")
    Path("labels/rest.rttm").write_text("SPEAKER b 1 2 2 <NA> <NA> x\nSPEAKER c.wav 1 2 2\n")
    save_preset(Path("deaf.json"), Settings(kurtosis_threshold=1000))
    status, printed, _ = run("compare noisy --labels labels --settings deaf.json -o report")
    assert status == 0 and "need the clean speech" in printed
    assert "would miss 0%, with 0% false alarms" in printed
    row = rows_of()["c.wav", "deaf"]
    assert (row["misses"], row["false_alarms"], "stoi" in row) == ("1", "0", False)
    assert float(row["pause_depth"]) > float(rows_of()["c.wav", "input"]["pause_depth"]) + 10
    status, printed, _ = run("tune noisy --labels labels --settings deaf.json -o preset.json")
    assert "misses go from 100% to 0%" in printed


def test_tune_gains_on_files_that_it_held_out(run):
    save_preset(Path("timid.json"), Settings(oversubtraction=0.05, floor=0.9))
    command = "tune noisy --clean clean --measure stoi --settings timid.json -o preset.json"
    status, printed, _ = run(command)
    assert status == 0 and "On the 1 held-out file, STOI gains +" in printed
    (held,) = split(pair_up(Folders(Path("noisy"), Path("clean"))).entries)[1]
    noisy, clean = (soundfile.read(path)[0] for path in (held.path, held.clean))
    output = bssgui.enhance(noisy, RATE, **vars(load_preset("preset.json"))).audio
    means = json.loads(Path("preset.json").read_text())["tuned"]["held_out_means"]
    assert means["tuned"]["stoi"] == pytest.approx(stoi(clean, output, RATE), abs=1e-5)
    assert means["tuned"]["stoi"] > means["before"]["stoi"] + 0.02

    Path("noisy/a.wav").unlink()
    assert run(command)[0] == 0
    text = Path("preset.json").read_text().replace('"hangover": 1', '"hangover": 2')
    Path("preset.json").write_text(text)
    assert "--overwrite" in run(command)[2]


def test_mixes_of_one_utterance_are_never_on_both_sides():
    entries = [Entry(f"{snr}/{n}", Path(snr, n), Path(n)) for snr in "abc" for n in "12345678"]
    searched, held = ({entry.clean for entry in part} for part in split(entries))
    assert (len(searched), len(held), searched & held) == (6, 2, set())


@pytest.mark.parametrize("method", ["tracking", "gated"])
def test_a_sweep_measures_what_enhance_gives(folder, method):
    mixture, speech, _ = scene(seconds=4, turn=(1, 4), rate=RATE)
    write("mix.wav", mixture)
    write("speech.wav", speech)
    tried = [Settings(method, oversubtraction=alpha, floor=0.1) for alpha in (0.5, 4)]
    entry = Entry("mix", Path("mix.wav"), Path("speech.wav"))
    found = scoring.sweep(entry, scoring.Wiring(), tried, "si_sdr")
    outputs = (bssgui.enhance(mixture, RATE, **vars(each)).audio for each in tried)
    expected = [bss_eval.si_sdr(speech.T[:1], output[None])[0] for output in outputs]
    assert found == pytest.approx(expected, abs=1e-3)


def test_enhance_takes_a_folder_and_prints_the_measures(run):
    write("noisy/deep/b.FLAC", pair(1)[0])
    write("noisy/a.flac", pair(0)[0])
    for _ in range(2):
        status, printed, told = run("enhance noisy --clean clean -o noisy/out")
        assert status == 0 and told.count("only one usable microphone") == 4
    written = {
        path.relative_to("noisy/out").as_posix() for path in Path("noisy/out").rglob("*.wav")
    }
    assert written == {"a.wav.wav", "a.flac.wav", "b.wav", "c.wav", "deep/b.wav"}
    assert re.search(r"^files +5 +5$", printed, re.M)

    printed = run("enhance noisy/c.wav --clean clean -o c.wav")[1]
    expected = stoi(pair(2)[1], soundfile.read("c.wav")[0], RATE)
    assert re.search(rf"^STOI +\S+ +{expected:.3f}", printed, re.M) and "NRR" in printed


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compare nowhere -o report", "no folder nowhere"),
        ("compare empty -o report", "holds no audio"),
        ("compare noisy --clean other -o report", "pair by name"),
        (f"{COMPARE} --also tracking=clean", "named tracking"),
        (f"{COMPARE} --channels 2", "None of the recordings"),
        (f"{COMPARE} --jobs 0", "from 1 to 256"),
        ("compare noisy -o noisy/a.wav", "it is a file"),
        ("tune noisy -o preset.json", "needs --clean"),
        ("tune noisy/a.wav --clean clean -o preset.json", "at least two"),
        ("tune noisy --clean clean -o clean/a.wav --overwrite", "would overwrite"),
        ("tune noisy --clean clean -o preset.json --method gated", "too few working channels"),
        ("enhance noisy -o noisy", "among the inputs"),
        ("enhance noisy -o out.wav", "give a folder"),
    ],
)
def test_what_cannot_work_is_refused(run, command, cause):
    Path("empty").mkdir()
    Path("other").mkdir()
    shutil.copy("clean/a.wav", "other/z.wav")
    status, _, told = run(command)
    assert status == 1 and cause in told
    assert not Path("preset.json").exists() and not Path("report/files.csv").exists()
