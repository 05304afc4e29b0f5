import csv
import json
import math
import multiprocessing
import time
from concurrent.futures import CancelledError
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage

import bssgui
from bssgui.cli import main
from bssgui.core.errors import InputError
from bssgui.gui.rooms.experiment import ExperimentDialog
from bssgui.gui.theme import LIGHT
from bssgui.runtime.jobs.processes import run_in_processes
from bssgui.runtime.rooms.experiment import (
    measure_turns,
    paper_settings,
    plan_trials,
    run_experiment,
)
from bssgui.runtime.rooms.experiment_results import MEASURES, Results, Trial
from bssgui.runtime.rooms.experiment_sounds import load_noises, load_talkers
from bssgui.scenes.paper import RATE, Conditions
from bssgui.scenes.room import simulate


def test_the_defaults_are_the_papers_and_every_talker_meets_every_noise():
    layout = Conditions().layout(0)
    assert (layout.duration, len(layout.loudspeakers), layout.snr_db) == (210, 36, 6)
    assert [end - start for t in layout.talkers for start, end in t.turns] == [15, 15]
    trials = plan_trials("abcd", "wxyz")
    assert len(trials) == len({trial.talkers for trial in trials}) == 12
    assert all(first != second for (first, second), _ in trials)
    assert sorted(trial.noise for trial in trials) == sorted("wxyz" * 3)
    for talker in "abcd":
        assert len({noise for pair, noise in trials if talker in pair}) == 4


def test_the_figures_are_those_that_enhance_reports_for_the_whole_scene():
    paper = Conditions().layout(0)
    talker = replace(paper.talkers[0], voice="john", turns=[(6, 21)])
    scene = simulate(replace(paper, talkers=[talker], duration=27), rate=RATE)
    (values,) = measure_turns(scene, paper_settings("gated"))
    blocks = bssgui.enhance(
        scene.mixture, RATE, "gated", array=scene.positions, speech=scene.speech, noise=scene.noise
    ).blocks[2:7]
    for name in "nrr", "reference_nrr", "speech_distortion":
        reported = [getattr(block, name) for block in blocks]
        assert values[:, list(MEASURES).index(name)] == pytest.approx(reported, abs=0.4)


def test_the_command_writes_figures_and_numbers_that_agree(qapp, tmp_path, capsys):
    words = ["--pairs", "1", "--methods", "gated", "conventional"]
    assert main(["reproduce", "-o", str(tmp_path), *words]) == 0
    periods = json.loads((tmp_path / "results.json").read_text("utf-8"))["periods"]
    with (tmp_path / "results.csv").open() as file:
        assert [float(row["nrr"]) for row in csv.DictReader(file)] == [p["nrr"] for p in periods]
    gated, conventional = np.reshape([p["nrr"] for p in periods], (2, 2, 5)).mean(axis=1)
    assert gated[1] > conventional[1] + 1.5
    assert min(gated[3:].min(), conventional[3:].min()) > 3  # The baseline catches up.
    summary = (tmp_path / "summary.md").read_text("utf-8").partition("-->\n")[2]
    assert summary == capsys.readouterr().out and f" {gated[1]:.1f} " in summary
    for name in "figure6", "figure7":
        assert "<image" not in (tmp_path / f"{name}.svg").read_text("utf-8")
        image = QImage(str(tmp_path / f"{name}.png"))
        plot = {image.pixel(x, y) for x in range(0, 760, 3) for y in range(60, 560, 2)}
        assert {QColor(LIGHT.purple).rgb(), QColor(LIGHT.orange).rgb()} <= plot
        assert "NRR (dB)" in "".join(
            ElementTree.parse(tmp_path / f"{name}.svg").getroot().itertext()
        )


def test_on_real_speech_gating_gains_a_block_and_the_baseline_catches_up(recordings):
    results = run_experiment(
        Conditions(pairs=1), recordings / "speech", recordings / "noise" / "street.flac",
        ["gated", "conventional"],
    )  # fmt: skip
    assert results.lead("nrr")[..., 1].mean() > 1.5
    assert results.lead("reference_nrr")[..., 1].mean() > 4
    assert results.of("conventional", "nrr")[..., 3:].mean() > 2.5


@pytest.mark.parametrize(("lead", "outcome"), [(6.5, "holds"), (5.5, "fails")])
def test_the_verdict_follows_the_figures_and_skips_pauses(lead, outcome):
    values = np.ones((2, 2, 2, 5, len(MEASURES)))
    values[0, :, :, 1, list(MEASURES).index("nrr")] += lead
    values[:, 0, 0, 1] = values[:, :, :, 4] = np.nan
    settings = {method: paper_settings(method) for method in ("gated", "conventional")}
    results = Results(Conditions(), settings, [Trial(("a", "b"), "n")] * 2, values, True, [])
    assert f"output by 0.0, {lead}, 0.0 dB, so the claim {outcome}" in results.verdict()
    assert results.table()[1][:6] == ["gated", "1.0", str(1 + lead), "1.0", "1.0", "–"]


def test_folders_are_read_as_people_keep_them(tmp_path, tone_file, pitch_of):
    tone_file("speech/Anna.WAV", 300, 16, rate=44100, gains=(0, 1))
    for take in 1, 2:
        tone_file(f"speech/ben/day/{take}.flac", 500)
    for name in "._Anna.WAV", "notes.txt":
        (tmp_path / "speech" / name).write_text("not audio")
    voices, notes = load_talkers(tmp_path / "speech")
    assert {name: pitch_of(v, RATE) for name, v in voices.items()} == {"Anna.WAV": 300, "ben": 500}
    assert notes == ["ben lasts 4.0 s, so it repeats in a turn."]
    assert list(load_noises(tmp_path / "speech" / "ben")) == ["day/1.flac", "day/2.flac"]
    with pytest.raises(InputError, match="at least two talkers"):
        load_talkers(tmp_path / "speech" / "ben")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--speech nowhere", "Cannot read"),
        ("--pairs 13", "Talker pairs"),
        ("--jobs 0", "Processes"),
    ],
)
def test_bad_options_are_refused(tmp_path, capsys, words, cause):
    assert main(["reproduce", "-o", str(tmp_path), *words.split()]) == 1
    assert cause in capsys.readouterr().err


def test_somebody_elses_results_are_not_replaced(tmp_path, capsys):
    (tmp_path / "results.csv").write_text("mine")
    assert main(["reproduce", "-o", str(tmp_path)]) == 1
    assert "results.csv exists and is not an unchanged output" in capsys.readouterr().err


def test_cancelling_or_an_error_ends_every_process():
    def cancel(fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        run_in_processes(time.sleep, [(3600,)] * 4, cancel, 2)
    with pytest.raises(ValueError):
        run_in_processes(math.sqrt, [(4,), (-1,)], lambda fraction: None, 1)
    assert not multiprocessing.active_children()


@pytest.fixture
def dialog(qtbot):
    dialog = ExperimentDialog(LIGHT, None, {"mine": bssgui.Settings("gated", oversubtraction=0)})
    qtbot.addWidget(dialog)
    return dialog


def test_the_dialog_runs_draws_and_saves(qtbot, dialog, answer_with, tmp_path):
    dialog.numbers["pairs"].setValue(1)
    dialog.show()
    assert dialog.cancel_button.isEnabled() and dialog.progress.isVisible()
    qtbot.waitUntil(lambda: dialog.task is None, timeout=250_000)
    curves = {c.name(): c.getData() for c in dialog.figures[1].panels[1].listDataItems()}
    assert list(curves) == ["tracking", "gated", "conventional", "mine"]
    assert curves["mine"][1][2] < curves["gated"][1][2] - 1
    assert list(curves["gated"][0]) == [136.5, 139.5, 142.5, 145.5, 148.5]
    assert list(curves["gated"][1]) == list(dialog.results.of("gated", "nrr")[0, 1])
    assert curves["tracking"][1][0] > curves["gated"][1][0] + 3
    assert dialog.table.item(1, 0).text() == "gated" and dialog.height() <= 690
    answer_with(tmp_path)
    dialog.save_button.click()
    assert len(list(tmp_path.iterdir())) == 7


@pytest.mark.parametrize("how", ["close", "reject", "cancel"])
def test_closing_or_cancelling_stops_the_work(qtbot, dialog, how):
    dialog.show()
    task = dialog.task
    qtbot.waitUntil(lambda: bool(multiprocessing.active_children()), timeout=60_000)
    dialog.cancel_button.click() if how == "cancel" else getattr(dialog, how)()
    task.join(60)
    assert not task.is_alive() and not multiprocessing.active_children()
    assert dialog.results is None and not dialog.cancel_button.isEnabled()


def test_a_bad_folder_is_named_in_the_dialog(qtbot, dialog, answer_with, choose, tmp_path):
    answer_with(tmp_path)
    choose(dialog.speech, "Own folder")
    dialog.run_button.click()
    qtbot.waitUntil(lambda: dialog.task is None)
    assert "at least two talkers" in dialog.message.text()
