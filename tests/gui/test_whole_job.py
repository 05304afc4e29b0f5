"""An engineer's job from start to end, and what the window must never get wrong on the way."""

import csv
import json
import shutil

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bssgui.cli import main
from bssgui.core.enhance.settings import Settings
from bssgui.core.metrics import si_sdr
from bssgui.runtime.enhance.views import MAIN
from bssgui.runtime.inputs.sources import FileSource
from tests.driver import LEFT, click, drag, point_in, run_for, run_until, settle, wheel
from tests.shell import commands_in, legal

SHIFT = Qt.KeyboardModifier.ShiftModifier


def open_with_references(window, station):
    window.sources.open(FileSource((station["mix"],), station["speech"], station["noise"]))
    settle(window)
    window.studio.session.halt()  # On a busy machine it has played on, and the view with it.
    settle(window)


def mean_nrr(window, lane=MAIN):
    blocks = window.studio.enhancement.blocks(lane, 6, 15)
    return np.mean([shown.block.nrr for shown in blocks if shown.block.nrr is not None])


def test_open_loop_tune_compare_save_reopen_export(open_window, answers, station, tmp_path):
    mix = shutil.copy(station["mix"], tmp_path / legal("take <1> & é.wav"))
    window = open_window()
    tab, studio = window.tabs["enhance"], window.studio
    answers.give([mix], [station["speech"]], [station["noise"]])
    QTest.keyClick(window, Qt.Key.Key_O, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    assert "(estimate)" in tab.plots.output_nrr.title
    window.commands["Speech and noise references"].trigger()
    settle(window)
    assert "(estimate)" not in tab.plots.output_nrr.title

    window.transport.seek(0)  # On a slow machine it has played far, or to its end.
    studio.session.play()
    QTest.keyClick(tab.timeline, Qt.Key.Key_Space)
    assert not studio.session.playing
    window.desk.view.reset()
    settle(window)
    row = tab.plots.spectrograms["input"]
    drag(tab.timeline, point_in(row, 6), point_in(row, 14), SHIFT)
    assert studio.session.loop == pytest.approx((6, 14), abs=0.1)

    QTest.keyClick(window, Qt.Key.Key_A, SHIFT)
    gentle = mean_nrr(window)
    alpha = tab.controls.sliders["oversubtraction"].slider
    for _ in range(4):
        QTest.keyClick(alpha, Qt.Key.Key_PageUp)
    QTest.keyClick(window, Qt.Key.Key_B, SHIFT)
    settle(window)
    assert mean_nrr(window) == mean_nrr(window, "B") > gentle + 0.5
    assert mean_nrr(window, "A") == gentle
    tuned = window.tabs["enhance"].tuning.settings
    QTest.keyClick(window, Qt.Key.Key_X)
    assert window.tabs["enhance"].tuning.settings == Settings()
    QTest.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert window.tabs["enhance"].tuning.settings == tuned

    saved = tmp_path / "job.json"
    answers.give(saved)
    window.commands["Save workspace"].trigger()
    loop = studio.session.loop
    window.close()

    (tmp_path / "elsewhere").mkdir()
    moved = mix.rename(tmp_path / "elsewhere" / mix.name)
    window = open_window()
    answers.give([saved], [moved])
    window.commands["Open workspace or preset"].trigger()
    settle(window)
    assert "has moved" in answers.questions[-1]
    assert window.tabs["enhance"].tuning.settings == tuned
    assert window.tabs["enhance"].tuning.pins == {"A": Settings(), "B": tuned}
    assert window.studio.session.loop == loop

    exports = {
        "Save the output": "out.wav",
        "Export blocks as CSV": "blocks.csv",
        "Export blocks as JSON": "blocks.json",
        "Export Audacity labels": "labels.txt",
        "Export the figure": "plots.png",
    }
    for command, name in [*exports.items(), ("Export the figure", "plots.svg")]:
        answers.give(tmp_path / name)
        window.commands[command].trigger()
    settle(window)
    output, speech = soundfile.read(tmp_path / "out.wav")[0], soundfile.read(station["speech"])[0]
    assert si_sdr(output, speech[:, 0]) > si_sdr(soundfile.read(moved)[0][:, 0], speech[:, 0]) + 4
    shown = [each.block for each in window.studio.enhancement.blocks(MAIN, 0, 99)]
    report = json.loads((tmp_path / "blocks.json").read_text())["blocks"]
    assert [b["nrr"] for b in report] == pytest.approx([b.nrr for b in shown], abs=1e-3)
    with (tmp_path / "blocks.csv").open() as table:
        assert len(list(csv.DictReader(table))) == len(shown)
    start, end, _ = (tmp_path / "labels.txt").read_text().splitlines()[0].split("\t")
    assert (float(start), float(end)) == pytest.approx((3, 18), abs=1.1)
    assert QImage(str(tmp_path / "plots.png")).width() > 1500
    assert "NRR of the output" in (tmp_path / "plots.svg").read_text("utf-8")

    window.commands["Copy the command line"].trigger()
    (words,) = commands_in(QApplication.clipboard().text())
    words[words.index("-o") + 1] = str(tmp_path / "again.wav")
    assert main(words[1:]) == 0
    assert np.array_equal(soundfile.read(tmp_path / "again.wav")[0], output)


def test_the_threshold_line_and_slider_move_together_and_relabel_at_once(window, station):
    open_with_references(window, station)
    tab = window.tabs["enhance"]
    row, slider = tab.plots.scores, tab.controls.sliders["kurtosis_threshold"]
    assert row.shaded
    top = max(each.block.score for each in window.studio.enhancement.blocks(MAIN, 0, 20))
    drag(tab.timeline, point_in(row, 1, row.line.value()), point_in(row, 1, (1.1 * top) ** 0.5))
    threshold = window.tabs["enhance"].tuning.settings.kurtosis_threshold
    assert threshold == slider.value() == pytest.approx(1.1 * top, rel=0.05)
    assert not tab.controls.automatic.isChecked()
    tab.refresh()
    assert not row.shaded

    slider.box.setValue(0)
    tab.refresh()
    assert row.line.value() == 0
    assert [start for start, _ in row.shaded] == [0]
    assert all(stale for _, stale in tab.plots.spectrograms["output"].tiles)
    settle(window)
    assert not any(stale for _, stale in tab.plots.spectrograms["output"].tiles)


def test_the_workbench_figures_are_those_of_the_saved_output(window, station, answers, tmp_path):
    from pystoi import stoi

    open_with_references(window, station)
    window.studio.session.loop = 8.0, 24.0
    QTest.mouseClick(window.tabs["enhance"].workbench_button, LEFT)
    page = window.tabs["enhance"].workbench.map_page
    tuning = window.tabs["enhance"].tuning
    run_until(page.suggest.isEnabled)
    corner = page.plot.getViewBox().mapViewToScene(QPointF(0.5, 6.5))
    click(page.plot, page.plot.mapFromScene(corner))
    assert (
        window.tabs["enhance"].tuning.settings.oversubtraction,
        window.tabs["enhance"].tuning.settings.floor,
    ) == (0, 0.5)
    run_for(0.1)
    run_until(lambda: "stoi" in page.tradeoff.figures(tuning.settings))
    untouched = page.tradeoff.figures(tuning.settings)

    QTest.mouseClick(page.suggest, LEFT)
    answers.give(tmp_path / "out.wav")
    window.commands["Save the output"].trigger()
    settle(window)
    run_until(lambda: "stoi" in page.tradeoff.figures(tuning.settings))
    figures = page.tradeoff.figures(tuning.settings)
    output, rate = soundfile.read(tmp_path / "out.wav")
    output, speech = output[8 * rate :], soundfile.read(station["speech"])[0][8 * rate :, 0]
    assert figures["si_sdr"] == pytest.approx(si_sdr(output, speech), abs=0.01)
    assert figures["stoi"] == pytest.approx(stoi(speech, output, rate), abs=1e-4)
    assert figures["si_sdr"] > untouched["si_sdr"] + 1
    assert "SI-SDR" in page.advice.text()


@pytest.mark.parametrize("method", ["tracking", "gated"])
def test_a_clicked_block_is_explained_by_its_marked_bins(window, station, method):
    window.tabs["enhance"].tuning.choose_method(method)
    open_with_references(window, station)
    tab = window.tabs["enhance"]
    click(tab.timeline, point_in(tab.plots.scores, 10.5) + QPoint(0, -15))
    settle(window)
    shown = window.studio.enhancement.blocks(MAIN, 10.5, 10.5)
    block = next(each.block for each in shown if each.block.end > 10.5)
    page = tab.workbench.block_page
    assert tab.workbench.currentWidget() is page
    assert f"is {block.score:.1f}." in page.verdict.text()
    assert len(page.marks.data) == 25

    tab.workbench.setCurrentWidget(tab.workbench.threshold_page)
    run_until(tab.workbench.threshold_page.suggest.isEnabled)
    window.tabs["enhance"].tuning.edit(kurtosis_threshold=900)
    settle(window)
    assert "Missed: 0" not in tab.workbench.threshold_page.verdict.text()
    window.tabs["enhance"].tuning.history.undo()
    settle(window)
    run_for(0.3)
    QTest.mouseClick(tab.workbench.threshold_page.suggest, LEFT)
    settle(window)
    assert "Missed: 0" in tab.workbench.threshold_page.verdict.text()


def test_the_mouse_zooms_pans_and_seeks(window, station):
    open_with_references(window, station)
    timeline, row, view = (
        window.tabs["enhance"].timeline,
        window.tabs["enhance"].plots.spectrograms["output"],
        window.desk.view,
    )
    click(timeline, point_in(row, 10))
    assert window.studio.session.position == pytest.approx(10, abs=0.05)
    wheel(timeline, point_in(row, 10), 6)
    settle(window)
    assert view.span < 6
    assert (10 - view.start) / view.span == pytest.approx(0.5, abs=0.02)
    start = view.start
    drag(timeline, point_in(row, 11), point_in(row, 9))
    assert view.start == pytest.approx(start + 2, abs=0.1)


def test_a_drag_of_a_slider_is_one_step_to_undo(window):
    slider = window.tabs["enhance"].controls.sliders["floor"].slider
    for tick in range(300, 600, 20):
        slider.setValue(tick)
    dragged = window.tabs["enhance"].tuning.settings
    window.commands["Reset all settings"].trigger()
    window.commands["Undo"].trigger()
    assert window.tabs["enhance"].tuning.settings == dragged
    window.commands["Undo"].trigger()
    assert window.tabs["enhance"].tuning.settings == Settings()
    assert window.tabs["enhance"].controls.sliders["floor"].value() == Settings().floor
    window.commands["Redo"].trigger()
    assert window.tabs["enhance"].tuning.settings == dragged
