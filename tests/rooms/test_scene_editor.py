import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox

from bssgui.gui.rooms.array_editor import ArrayEditor
from bssgui.gui.rooms.editor import SceneEditor
from bssgui.gui.rooms.experiment import ExperimentDialog
from bssgui.gui.theme import DARK, LIGHT
from bssgui.gui.widgets.fold import Fold
from bssgui.runtime.inputs.sources import SceneSource
from bssgui.runtime.rooms.source import RoomSource
from bssgui.scenes.builtin import SCENES

STATION = SCENES["station"].layout


@pytest.fixture
def editor(qtbot):
    dialog = SceneEditor(LIGHT, None, None)
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def used(qtbot, editor):
    with qtbot.waitSignal(editor.chosen) as signal:
        editor.use_button.click()
    return signal.args[0]


def test_it_starts_from_the_windows_scene(qtbot):
    own = RoomSource(SCENES["trio"].layout)
    for source, key in (SceneSource("paper"), "paper"), (own, "trio"), ("a file", "station"):
        assert used(qtbot, SceneEditor(DARK, source, None)) == RoomSource(SCENES[key].layout)


def test_a_dragged_talker_is_heard_from_the_new_side(qtbot, editor, drag):
    plan, controls = editor.plan, editor.controls
    drag(plan, plan.pixel(*STATION.talkers[0].position[:2]), plan.pixel(4.4, 2.3))
    assert (controls.angle.value(), controls.distance.value()) == pytest.approx((90, 1.5), rel=0.02)
    controls.rt60.box.setValue(0)
    controls.turn.box.setValue(1)
    image = used(qtbot, editor).open().talkers[0]
    # Three gaps of 4 cm are 5.6 samples, and the last microphone is the nearest.
    lag = max(range(-9, 10), key=lambda shift: image[:, 0] @ np.roll(image[:, 3], shift))
    assert lag in (5, 6)


def test_a_whole_drag_is_one_step_of_undo(editor, drag):
    plan = editor.plan
    drag(plan, plan.pixel(*STATION.centre[:2]), plan.pixel(1.5, 1.0))
    moved = editor.source
    assert moved.layout.centre == pytest.approx((1.5, 1.0, 1.3), abs=0.02)
    editor.undo_button.click()
    assert editor.source.layout == STATION and not editor.undo_button.isEnabled()
    editor.redo_button.click()
    assert editor.source == moved


def test_the_keyboard_selects_and_moves(qtbot, editor):
    editor.controls.add_noise.click()
    (before,) = editor.source.layout.noise_sources
    for key in [Qt.Key.Key_Space] * 4 + [Qt.Key.Key_Up]:
        qtbot.keyClick(editor.plan, key)
    (after,) = editor.source.layout.noise_sources
    assert np.subtract(after, before) == pytest.approx((0, 0.1, 0), abs=0.006)
    editor.controls.remove.click()
    assert editor.source.layout == STATION


def test_turns_slide_stretch_and_can_be_typed(qtbot, editor, drag):
    def at(talker, time):
        return editor.timeline.box(talker, time, time).center()

    drag(editor.timeline, at(1, 35), at(1, 20))
    drag(editor.timeline, at(0, 18), at(0, 25))
    drag(editor.timeline, at(0, 10), at(0, 0) - QPointF(30, 0))
    turns = [talker.turns[0] for talker in editor.source.layout.talkers]
    np.testing.assert_allclose(turns, [(0, 22), (12, 27)], atol=0.2)
    for text in "1-4, 50-70", "1-4, 3-5":
        editor.controls.turns.selectAll()
        qtbot.keyClicks(editor.controls.turns, text)
        qtbot.keyClick(editor.controls.turns, Qt.Key.Key_Return)
        assert editor.source.layout.talkers[0].turns == ((1, 4), (50, 70))
    assert "overlap at 3 s" in editor.message.text()
    assert editor.isVisible() and editor.source.layout.duration == 70


def test_the_array_changes_shape_and_size(editor, choose):
    controls = editor.controls
    choose(controls.selected, "Array")
    choose(controls.shape, "Circle")
    controls.count.setValue(3)
    controls.spacing.setValue(10)
    layout = editor.source.layout
    assert [layout.distance_of(point) for point in layout.microphones] == pytest.approx([0.1] * 3)
    choose(controls.shape, "miniDSP UMA-8")
    assert len(editor.source.layout.microphones) == 7 and not controls.count.isVisible()


def test_own_files_are_checked_saved_and_written(
    qtbot, editor, choose, answer_with, tone_file, pitch_of, tmp_path
):
    editor.controls.turn.box.setValue(1)
    (tmp_path / "b.wav").write_text("no audio")
    answer_with(tmp_path / "b.wav")
    choose(editor.controls.voice, "Own file")
    assert "b.wav" in editor.message.text()
    assert editor.controls.voice.currentText().startswith("ljspeech")
    answer_with(voice := tone_file("me.wav", 440))
    choose(editor.controls.voice, "Own file")
    answer_with(tone_file("fan.wav", 900))
    choose(editor.controls.noise, "Own file")
    source = used(qtbot, editor)
    assert pitch_of(source.open().talkers[0]) == 440 and source.noise.name == "fan.wav"

    answer_with(tmp_path / "room")
    editor.save_button.click()
    answer_with(tmp_path / "room.json")
    choose(editor.templates, "Cocktail party, 3")
    assert editor.source.layout == SCENES["trio"].layout
    editor.open_button.click()
    assert editor.source == source

    answer_with(tmp_path / "out")
    editor.export_button.click()
    qtbot.waitUntil(lambda: "Wrote mix.wav" in editor.message.text(), timeout=60_000)
    assert RoomSource.load(tmp_path / "out" / "scene.json") == source

    voice.unlink()
    with qtbot.assertNotEmitted(editor.chosen):
        editor.use_button.click()
    assert "me.wav is no longer there" in editor.message.text()


def test_escape_asks_before_it_discards_changes(qtbot, editor):
    asked = []
    editor.confirm = asked.append
    editor.controls.snr.box.setValue(0)
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert editor.isVisible() and len(asked) == 1
    used(qtbot, editor)
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert not editor.isVisible() and len(asked) == 1


def test_a_room_can_be_emptied_and_filled_again(editor, choose):
    for _ in range(2):
        choose(editor.controls.selected, "Talker 1")
        editor.controls.remove.click()
    assert not editor.source.layout.talkers and not editor.grab().isNull()
    for _ in range(9):
        editor.controls.add_talker.click()
    assert len(editor.source.layout.talkers) == 8 and "at most" in editor.message.text()


@pytest.mark.parametrize("kind", ["scene", "array", "experiment"])
def test_dialogs_fit_a_small_screen_and_explain_every_control(qtbot, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(ExperimentDialog, "start_task", lambda *_: None)
    dialog = {
        "scene": lambda: SceneEditor(LIGHT, None, None),
        "array": lambda: ArrayEditor(LIGHT, 16, "uma-16", tmp_path, None),
        "experiment": lambda: ExperimentDialog(LIGHT, None),
    }[kind]()
    qtbot.addWidget(dialog)
    for fold in dialog.findChildren(Fold):
        fold.button.click()
    dialog.show()
    light = dialog.grab().toImage()
    dialog.apply_theme(DARK)
    assert dialog.grab().toImage() != light
    assert dialog.width() <= 1366 and dialog.height() <= 690 and not dialog.isModal()
    for control_kind in QAbstractButton, QAbstractSpinBox, QComboBox:
        for control in dialog.findChildren(control_kind):
            if control.isVisible():
                assert control.accessibleName()
                assert control.toolTip() or control.parent().toolTip()
