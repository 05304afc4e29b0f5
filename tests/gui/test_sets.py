"""References, marks, sets and comparing by eye, in the window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

import bssgui
from bssgui.audio.labels import read_labels
from bssgui.core.metrics import si_sdr
from bssgui.runtime.inputs.sources import FileSource
from bssgui.runtime.tuning.quality import Examiner
from tests.core.plane_waves import scene
from tests.driver import LEFT, NO_KEYS, click, drag, point_in, run_until, settle, wheel
from tests.sets.recordings import RATE, at_rate, pair, read_csv, write, write_set

CONTROL = Qt.KeyboardModifier.ControlModifier
MIXTURE, SPEECH, _ = scene(seconds=9, turn=(3, 6), rate=RATE)


def wait_for_a_source(window, cause):
    before = window.studio.session
    cause()
    run_until(lambda: window.studio.session is not before and not window.studio.is_opening)
    window.studio.session.pause()
    settle(window)


@pytest.fixture
def tab(window, tmp_path):
    """With mix.wav open: two microphones, and a turn from 3 to 6 s."""
    write(tmp_path / "mix.wav", MIXTURE)
    tab = window.tabs["enhance"]
    tab.compares.click()
    wait_for_a_source(window, lambda: window.sources.open(FileSource((tmp_path / "mix.wav",))))
    return tab


def test_marks_give_errors_and_a_threshold_and_are_kept(
    window, tab, answers, tmp_path, open_window
):
    row = tab.plots.spectrograms["input"]
    drag(tab.timeline, point_in(row, 3), point_in(row, 5), CONTROL)
    settle(window)
    strip = tab.plots.marks
    drag(tab.timeline, point_in(strip, 5), point_in(strip, 6))
    drag(tab.timeline, point_in(strip, 7), point_in(strip, 8))
    assert np.ravel(tab.marks.own) == pytest.approx([3, 6, 7, 8], abs=0.02)
    right = Qt.MouseButton.RightButton
    QTest.mouseClick(tab.timeline.viewport(), right, NO_KEYS, point_in(strip, 7.5))
    assert len(tab.marks.own) == 1
    window.commands["Undo"].trigger()
    window.commands["Undo"].trigger()
    assert np.ravel(tab.marks.own) == pytest.approx([3, 6], abs=0.02)

    tab.tuning.edit(kurtosis_threshold=1000)
    tab.show_workbench(True)
    page = tab.workbench.threshold_page
    tab.workbench.setCurrentWidget(page)
    run_until(lambda: "Missed: 3. False alarms: 0" in page.verdict.text())
    QTest.mouseClick(page.suggest, LEFT)
    run_until(lambda: "Missed: 0. False alarms: 0" in page.verdict.text())
    answers.give(tmp_path / "errors.svg")
    window.commands["Export the workbench's plot"].trigger()
    assert "mix.wav" in (tmp_path / "errors.svg").read_text("utf-8")
    assert sum(int(row["is_speech"]) for row in read_csv(tmp_path / "errors.csv")) == 3

    assert not tab.may_close()
    answers.give(tmp_path / "work.json", tmp_path / "marks.rttm")
    window.commands["Save workspace"].trigger()
    assert tab.may_close()
    window.commands["Export the marks"].trigger()
    assert read_labels(tmp_path / "marks.rttm")[0][:2] == pytest.approx(tab.marks.own[0])
    other = open_window()
    wait_for_a_source(other, lambda: other.documents.open([tmp_path / "work.json"]))
    assert other.tabs["enhance"].marks.own == tab.marks.own
    (tmp_path / "dropped.txt").write_text("1\t2\tword\n")
    other.documents.open([tmp_path / "dropped.txt"])
    assert other.tabs["enhance"].marks.own == ((1, 2),)


def test_a_and_b_stand_beside_the_input_against_a_headset(
    window, tab, answers, tmp_path, monkeypatch
):
    write(tmp_path / "headset.flac", 0.3 * at_rate(SPEECH[80:, 0], 48000), 48000)
    answers.give([tmp_path / "headset.flac"])
    wait_for_a_source(window, window.commands["Clean speech"].trigger)
    told = " ".join(notice.text for notice in window.banner.notices)
    assert "5.00 ms later" in told and "True NRR needs" in told
    window.studio.session.set_loop((2.0, 6.0))
    tab.tuning.pin("A")
    tab.tuning.choose_method("gated")
    tab.tuning.pin("B")
    tab.pins.side_by_side.click()
    page = tab.workbench.map_page
    run_until(page.suggest.isEnabled)
    for column, method in ("Input", None), ("A", "tracking"), ("B", "gated"):
        output = bssgui.enhance(MIXTURE, RATE, method).audio if method else MIXTURE[:, 0]
        expected = si_sdr(output[2 * RATE : 6 * RATE], SPEECH[2 * RATE : 6 * RATE, 0])
        shown = page.table.cells[column, "si_sdr"].text().replace("−", "-")
        assert float(shown) == pytest.approx(expected, abs=0.2)
    settle(window)
    difference = tab.plots.difference
    assert difference.describe(1.5, 0.5).endswith(tuple(f"+{n} dB" for n in range(10, 60)))
    assert {curve.colour for curve in tab.plots.output_nrr.curves} == {
        window.desk.theme.lime, window.desk.theme.violet
    }  # fmt: skip

    of_b = page.grid.values
    tab.tuning.switch()
    run_until(lambda: page.grid.is_done and not np.array_equal(page.grid.values, of_b))
    monkeypatch.delattr(Examiner, "figures")
    tab.tuning.switch()
    tab.refresh()
    assert np.array_equal(page.grid.values, of_b)
    answers.give(tmp_path / "map.png", tmp_path / "plots.svg")
    window.commands["Export the workbench's plot"].trigger()
    window.commands["Export the figure"].trigger()
    assert [float(row["si_sdr"]) for row in read_csv(tmp_path / "map.csv")] == pytest.approx(
        of_b.ravel()
    )
    figure = (tmp_path / "plots.svg").read_text("utf-8")
    assert "mix.wav" in figure and "B: gated, K_th auto" in figure and "drag" not in figure


def test_a_figure_has_no_playhead(window, tab, answers, tmp_path):
    for name, seconds in ("early", 1.2), ("late", 1.7):
        window.studio.session.seek(seconds)
        settle(window)
        answers.give(tmp_path / f"{name}.png")
        window.commands["Export the figure"].trigger()
    assert QImage(str(tmp_path / "early.png")) == QImage(str(tmp_path / "late.png"))


@pytest.mark.parametrize("is_log", [False, True])
def test_a_tone_is_drawn_where_the_zoomed_axis_says(window, tmp_path, is_log):
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(2 * RATE)
    write(tmp_path / "tone.wav", hiss + 0.25 * np.sin(2 * np.pi * 700 * np.arange(2 * RATE) / RATE))
    wait_for_a_source(window, lambda: window.documents.open([tmp_path / "tone.wav"]))
    tab = window.tabs["enhance"]
    window.banner.clear()
    tab.show_layers(["waveform", "input"])
    if is_log:
        tab.display.is_log.click()
    settle(window)
    row, level = tab.plots.spectrograms["input"], tab.timeline.colours.display.level(700)
    wheel(tab.timeline, point_in(row, 1.5, level), 6, CONTROL)
    settle(window)
    display = tab.timeline.colours.display
    assert display.low_hz < 700 < display.high_hz < 3000
    image, top = tab.timeline.grab().toImage(), point_in(row, 1.5, row.levels[1])
    column = [
        image.pixelColor(top + QPoint(0, y)).lightness() for y in range(2, int(row.height()) - 2)
    ]
    brightest = top.y() + 2 + np.mean(np.flatnonzero(np.array(column) == max(column)))
    assert brightest == pytest.approx(point_in(row, 1.5, level).y(), abs=3)
    assert tab.plots.waveform.tiles[0][0].pixels[99:, 1].max() == pytest.approx(0.25, abs=0.01)


def test_gated_says_where_it_has_no_noise_estimate_and_gives_it_no_nrr(window, tab):
    tab.tuning.choose_method("gated")
    settle(window)
    assert np.ravel(tab.plots.spectrograms["noise"].blanks) == pytest.approx([0, 6], abs=0.05)
    mixture, speech, noise = scene(seconds=9, turn=(3, 9))
    blocks = bssgui.enhance(mixture, 8000, "gated", speech=speech, noise=noise).blocks
    assert [block.reference_nrr is None for block in blocks] == [True, True, False]


def test_a_dropped_folder_is_scored_sorted_opened_and_tuned(window, answers, tmp_path):
    names = ["a.wav", "b & c.wav", "c.wav"]
    write_set(tmp_path / "set", names)
    for part in ("noisy", "clean"):
        (tmp_path / "set" / part / "bad.wav").write_text("Not audio")
    tab = window.tabs["enhance"]
    wait_for_a_source(window, lambda: window.documents.open_selection([tmp_path / "set"]))
    page = tab.workbench.set_page
    run_until(lambda: "4 files. 1 in red" in page.means.text())
    page.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    outputs = [bssgui.enhance(pair(n)[0], RATE).audio for n in range(3)]
    expected = {names[n]: si_sdr(outputs[n], pair(n)[1]) for n in range(3)}
    cells = [[page.files.index(line, place).data() for place in (0, 1)] for line in range(4)]
    ranked = sorted(expected, key=expected.get, reverse=True)
    assert cells == [*([name, f"{expected[name]:.1f}"] for name in ranked), ["bad.wav", "–"]]

    tab.marks.replace([(0.5, 1)])
    place = page.view.visualRect(page.files.index(ranked.index("c.wav"), 0)).center()
    wait_for_a_source(window, lambda: click(page.view, place))
    assert window.studio.source == FileSource(
        (tmp_path / "set/noisy/c.wav",), tmp_path / "set/clean/c.wav"
    )
    assert tab.marks.own is None

    tab.workbench.setCurrentWidget(map_page := tab.workbench.map_page)
    map_page.whole_set.click()
    run_until(lambda: "4 of 4 files" in map_page.advice.text())
    assert map_page.grid.values[6, 0] == pytest.approx(np.mean([*expected.values()]), abs=1e-3)
    tab.workbench.setCurrentWidget(threshold_page := tab.workbench.threshold_page)
    run_until(lambda: len(threshold_page.verdicts.scores) > 3)

    answers.give(tmp_path / "work.json")
    window.commands["Save workspace"].trigger()
    tab.set.close()
    tab.marks.put({})
    wait_for_a_source(window, lambda: window.documents.open([tmp_path / "work.json"]))
    run_until(lambda: tab.set.survey)
    assert [entry.marks for entry in tab.set.survey.entries] == [((0.5, 1),), None, None, None]
    answers.give(tmp_path / "report")
    window.commands["Save a report on the set"].trigger()
    settle(window)
    rows = [row for row in read_csv(tmp_path / "report/files.csv") if row["method"] == "mine"]
    assert {row["file"]: float(row["si_sdr"]) for row in rows} == pytest.approx(expected, abs=1e-3)
