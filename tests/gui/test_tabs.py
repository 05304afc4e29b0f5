"""Each tab owns its state and its File actions."""

import numpy as np
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bssgui.cli import main
from bssgui.core.enhance.settings import Settings
from bssgui.runtime.inputs.sources import FrozenSource, SceneSource
from bssgui.runtime.separate.cast import SeparateState
from tests.driver import run_until, settle
from tests.shell import commands_in

CONTROL = Qt.KeyboardModifier.ControlModifier


def test_save_copy_and_undo_act_on_the_tab_that_is_shown(window, answers, station, tmp_path):
    tuning = window.tabs["enhance"].tuning
    tuning.edit(floor=0.2)
    window.documents.open([station["mix"]])
    window.tabs.show("separate")
    tab = window.tabs["separate"]
    assert "Export blocks as CSV" not in window.commands
    for method in ("auxiva", "online"):
        tab.controls.method.setCurrentText(method)
    QTest.keyClick(window, Qt.Key.Key_Z, CONTROL)
    settle(window)
    assert (tab.controls.method.currentText(), tuning.settings.floor) == ("auxiva", 0.2)

    run_until(tab.save.isEnabled)
    answers.give(tmp_path / "saved.wav")
    QTest.keyClick(window, Qt.Key.Key_S, CONTROL)
    settle(window)
    window.commands["Copy the command line"].trigger()
    (words,) = commands_in(QApplication.clipboard().text())
    words[words.index("-o") + 1] = str(tmp_path / "again.wav")
    assert main(words[1:]) == 0
    saved, again = (soundfile.read(tmp_path / name)[0] for name in ("saved.wav", "again.wav"))
    assert saved.ndim == 1, "One person talks."
    assert np.array_equal(saved, again)


def test_a_workspace_holds_every_tab_even_through_a_window_that_shows_one(
    open_window, answers, tmp_path
):
    def save(window, name):
        answers.give(tmp_path / name)
        window.commands["Save workspace"].trigger()
        window.close()

    first = open_window()
    first.sources.open(SceneSource("trio"))
    run_until(lambda: first.studio.session)
    first.tabs["enhance"].tuning.edit(floor=0.2)
    chosen = SeparateState(2, "auxiva", solo=(2,))
    first.tabs["separate"].restore(chosen)
    save(first, "first.json")
    second = open_window()
    second.documents.open([tmp_path / "first.json"])
    run_until(lambda: second.studio.session)
    save(second, "second.json")
    third = open_window()
    third.documents.open([tmp_path / "second.json"])
    run_until(lambda: third.studio.session)
    third.tabs.show("separate")
    run_until(lambda: third.studio.separating)
    assert third.tabs["enhance"].tuning.settings == Settings(floor=0.2)
    assert (third.studio.separating.sources, third.studio.separating.method) == (2, "auxiva")
    assert third.tabs["separate"].controls.strips[1].solo.isChecked()


def test_a_tuned_threshold_comes_back_with_its_method(window):
    tuning = window.tabs["enhance"].tuning
    tuning.edit(kurtosis_threshold=7)
    tuning.choose_method("gated")
    assert tuning.settings.kurtosis_threshold is None
    tuning.edit(kurtosis_threshold=20)
    for method, threshold in ("conventional", 20), ("tracking", 7), ("gated", 20):
        tuning.choose_method(method)
        assert tuning.settings.kurtosis_threshold == threshold


def test_a_frozen_history_is_not_dropped_unasked(window, answers, station, tmp_path):
    frozen = FrozenSource("Frozen", *soundfile.read(station["mix"], frames=32000, dtype="float32"))
    window.sources.open(frozen)
    run_until(lambda: window.studio.session)
    window.sources.open(SceneSource())
    assert not window.close()
    assert not window.studio.is_opening
    assert ["frozen history" in question for question in answers.questions] == [True, True]
    answers.give(tmp_path / "kept.json")
    window.commands["Save workspace"].trigger()
    assert window.close()
