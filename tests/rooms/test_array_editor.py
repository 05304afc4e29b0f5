import numpy as np
import pytest

from bssgui.audio.arrays import resolve_array
from bssgui.gui.rooms.array_editor import ArrayEditor
from bssgui.gui.theme import LIGHT


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "arrays"


@pytest.fixture
def open_editor(qtbot, folder):
    def show(n_channels, current):
        editor = ArrayEditor(LIGHT, n_channels, current, folder, None)
        qtbot.addWidget(editor)
        editor.show()
        return editor

    return show


def use(editor):
    """What pressing the button hands to the window: nothing, or one text."""
    texts = []
    editor.chosen.connect(texts.append)
    editor.use_button.click()
    return texts


@pytest.mark.parametrize("current", [None, "linear:0.035", "circular:0.04625", "respeaker-usb"])
def test_the_present_array_is_drawn_and_comes_back_unchanged(open_editor, folder, current):
    editor = open_editor(6, current)
    if current:
        array = resolve_array(current, 6)
        assert [int(marker.text) - 1 for marker in editor.plan.markers] == list(array.channels)
        drawn = [marker[:2] for marker in editor.plan.markers]
        np.testing.assert_allclose(drawn, 1000 * array.positions)
    assert use(editor) == [current]
    assert not folder.exists() and not editor.isVisible()


def test_only_products_that_fit_the_input_are_offered(open_editor, choose):
    editor = open_editor(2, None)
    kinds = [editor.kinds.itemData(n) for n in range(editor.kinds.count())]
    assert kinds == ["unknown", "linear", "circular", "respeaker-2"]
    choose(editor.kinds, "Line")
    editor.spacing.setValue(58)
    assert use(editor) == ["linear:0.058"]
    assert use(open_editor(1, "linear:0.04")) == [None]


def test_a_dragged_array_is_remembered_and_can_be_deleted(qtbot, open_editor, drag, choose, folder):
    editor = open_editor(4, "linear:0.04")
    drag(editor.plan, editor.plan.pixel(60, 0), editor.plan.pixel(30, 50))
    editor.ticks[1].click()
    editor.name.setText("Desk 2.0 é")
    (spec,) = use(editor)
    array = resolve_array(spec, 4)
    assert array.channels == (0, 2, 3)
    np.testing.assert_allclose(array.positions, [(-0.06, 0), (0.02, 0), (0.03, 0.05)], atol=1e-3)

    later = open_editor(4, None)
    choose(later.kinds, "Desk 2.0 é")
    assert use(later) == [spec]
    later = open_editor(4, spec)
    later.confirm = lambda question: True
    with qtbot.waitSignal(later.chosen) as signal:
        later.delete_button.click()
    assert not list(folder.iterdir()) and signal.args == [None]


def test_another_array_is_not_replaced_without_asking(open_editor, folder):
    for y in 10, 20:
        editor = open_editor(2, "linear:0.04")
        editor.boxes[0][1].setValue(y)
        editor.name.setText("Mine")
        editor.confirm = lambda question: False
        assert len(use(editor)) == (y == 10)
    assert resolve_array(str(folder / "Mine.csv"), 2).positions[0, 1] == 0.01


@pytest.mark.parametrize(
    ("name", "x", "cause"),
    [("../up", 0, "a name"), (" ", 0, "a name"), ("CON", 0, "a name"), ("a", 20, "same place")],
)
def test_a_bad_name_or_layout_is_not_saved(open_editor, tmp_path, name, x, cause):
    editor = open_editor(2, "linear:0.04")
    editor.boxes[0][0].setValue(x)
    editor.name.setText(name)
    assert use(editor) == []
    assert cause in editor.message.text() and not list(tmp_path.iterdir())


def test_an_imported_file_is_copied_and_one_that_does_not_fit_says_why(
    open_editor, answer_with, choose, tmp_path, folder
):
    table = tmp_path / "bar.txt"
    table.write_text("x (cm);y (cm)\n-2,5;0\n0;1\n2,5;0\n")
    answer_with(table)
    editor = open_editor(3, None)
    editor.import_button.click()
    assert use(editor) == [str(folder / "bar.csv")]
    assert resolve_array(str(folder / "bar.csv"), 3).positions[0, 0] == -0.025
    stereo = open_editor(2, None)
    choose(stereo.kinds, "bar")
    assert use(stereo) == [] and "has only 2" in stereo.message.text()


@pytest.mark.parametrize(
    ("current", "cause"),
    [("linear:4", "give metres"), ("kinect", "has 4 channels"), ("gone.csv", "gone.csv")],
)
def test_a_present_array_that_cannot_be_used_says_why(open_editor, current, cause):
    assert cause in open_editor(2, current).message.text()
