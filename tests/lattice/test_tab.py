"""The tab in the real window."""

import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSpinBox, QComboBox, QSlider, QWidget

from bssgui.runtime.lattice.layers import REVEALING, UNMIXERS
from bssgui.runtime.lattice.lessons import built_in_lessons
from bssgui.runtime.lattice.sketch import MIXTURES, RESULTS
from tests.driver import run_until
from tests.lattice.hands import (
    LEFT,
    Key,
    chord,
    click,
    drag,
    drag_along,
    go_to,
    handle,
    pick,
    pixel,
    scroll,
    type_in,
)


def controls(page):
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QSlider
    return [
        each
        for each in page.findChildren(QWidget)
        if isinstance(each, kinds) and each.isVisible() and each.isEnabled()
    ]


def test_it_opens_calm_and_the_keys_step_through_the_layers(window, page, settle):
    assert (page.sketch.main.strokes, page.sketch.small, [*page.sketch.tiles]) == (
        [],
        None,
        [MIXTURES],
    )
    assert not [timer for timer in page.findChildren(QTimer) if timer.isActive()]
    seen = []
    for index, step in enumerate(built_in_lessons()["steps"].steps):
        sketch = settle()
        assert (sketch.layers, page.caption.text()) == (step.state.layers, step.text)
        assert page.unmixer.method.currentText() == UNMIXERS[sketch.method]
        seen.append(page.numbers.text)
        chord(window, ("PgDown", "Right")[index % 2])
    assert len(set(seen)) >= len(seen) - 1
    assert f"keeps {sketch.solution.fit.lattice.n_kept} of 169" in seen[5]
    assert [each.cells[0] for each in page.exhibit.board.scores][-1] == "FastICA"
    chord(window, "Left")
    assert "strips" in settle().layers


def test_everything_follows_a_drag_and_one_undo_takes_it_back(window, page, settle):
    go_to(page, "steps", -1)
    before, plot = settle(), page.exhibit.scatter.viewport()
    QTest.mousePress(plot, LEFT, pos=pixel(page, handle(page, "truth", 0).place))
    for column in (0.9, -0.1), (0.5, -0.6), (-0.8, 0.1):
        QTest.mouseMove(plot, pixel(page, before.mixture.extents[0] * np.array(column)))
        sketch = settle()
        assert sketch.main.view == before.main.view
        typed = [page.inputs.mixer.entries[row, 0].value() for row in (0, 1)]
        assert typed == pytest.approx(column, abs=0.01)
        assert sketch.answer.printed[:, 0] == pytest.approx(column, abs=0.02)
        assert sketch.answer.crosstalk.max() < -40
    QTest.mouseRelease(plot, LEFT)
    chord(window, "Ctrl+Z")
    assert settle().state == before.state
    chord(window, "Ctrl+Y")
    chord(window, "PgUp")
    assert settle().state.choice == sketch.state.choice


def test_the_arrows_move_an_axis_once_it_is_chosen(page, settle):
    go_to(page, "steps", 1)
    settle()
    page.exhibit.scatter.setFocus()
    for key in Key.Key_2, Key.Key_Left, Key.Key_Return, Key.Key_Right:
        QTest.keyClick(page.exhibit.scatter, key)
    (a, b), (c, d) = settle().mixture.mixing
    assert (a, c, d, page.model.value.index) == (1, -0.3, 1, 2)
    assert 0.6 < b < 0.7


def test_a_typed_singular_matrix_is_explained(page, settle):
    entries = page.inputs.mixer.entries
    type_in(entries[0, 1], "1")
    type_in(entries[1, 0], "1")
    settle()
    assert "identical" in page.exhibit.scatter.banner.text()
    type_in(entries[1, 0], "0")
    assert settle().answer.crosstalk.max() < -40
    assert page.exhibit.scatter.banner.isHidden()


def test_the_lattice_follows_its_sliders_and_tells_a_cells_count(page, settle):
    go_to(page, "steps", 5)
    click(page.inputs.cell_fold.button)
    lattice = settle().solution.fit.lattice
    cell = np.unravel_index(lattice.counts.argmax(), lattice.shape)
    QTest.mouseMove(page.exhibit.scatter.viewport(), pixel(page, lattice.prototypes[cell]))
    assert f"{lattice.counts.max():,} points > TH 149" in page.exhibit.scatter.note.text()
    for name, knob in page.inputs.cells.sliders.items():
        before = knob.value()
        knob.slider.setValue(knob.slider.value() - 100)
        assert settle().solution.fit.applied_options[name] == pytest.approx(knob.value())
        assert knob.value() < before
        click(page.inputs.cells.automatic)
        settle()
        assert knob.value() == before


def test_zooming_keeps_the_point_under_the_mouse(page, settle):
    whole, point = page.sketch.main.view, page.sketch.solution.fit.lattice.points[0]
    place = pixel(page, point)
    scroll(page.exhibit.scatter.viewport(), place, 5)
    assert settle().main.view.scale > 2 * whole.scale
    assert (pixel(page, point) - place).manhattanLength() <= 3
    QTest.mouseDClick(page.exhibit.scatter.viewport(), LEFT, pos=QPoint(100, 30))
    assert settle().main.view == whole


def test_each_layer_shows_and_one_switched_off_stays_off(page, settle):
    click(page.inputs.layer_fold.button)
    for name, box in page.inputs.layers.items():
        before = page.exhibit.grab().toImage()
        click(box)
        settle()
        assert page.exhibit.grab().toImage() != before, name
        click(box)
        settle()
    click(page.bar.next)
    assert settle().layers == {"points"}
    assert "°" not in page.numbers.text


def test_animate_visits_every_step_and_stops(page, monkeypatch):
    monkeypatch.setattr("bssgui.runtime.lattice.lessons.LessonStep.seconds", 0)
    visited = []
    page.model.changed.connect(lambda: visited.append(page.model.value.index))
    click(page.bar.animate)
    run_until(lambda: not page.bar.animate.isChecked())
    assert visited == list(range(1, 13))


def test_whitening_moves_and_the_curves_turn_the_axes(page, settle, monkeypatch):
    go_to(page, "why", 1)
    settle()
    page._move.setDuration(60_000)
    click(page.bar.next)
    page._move.setCurrentTime(30_000)
    run_until(lambda: 40 < page.sketch.state.whitening < 70)
    page._move.setDuration(1)
    go_to(page, "why", 4)
    shadows, curves = settle().shadows, page.exhibit.curves
    assert page.sketch.answer.crosstalk.max() > -10
    box = curves.curves["entropy"].getViewBox()
    lowest = box.mapViewToScene(QPointF(shadows.angles[shadows.entropy.argmin()], 1.3))
    drag(curves, lowest.toPoint(), lowest.toPoint())
    assert settle().answer.crosstalk.max() < -28
    drag(page.exhibit.scatter, pixel(page, handle(page, "turn", 0).place), pixel(page, (-1, 1)))
    assert settle().state.turn == pytest.approx(135, abs=0.5)
    assert curves.lines["kurtosis"][2].value() == page.sketch.state.turn


def test_axes_dragged_by_hand_are_scored_and_heard_at_once(window, page, settle):
    click(page.bar.by_hand)
    mixture = settle().mixture
    click(page.exhibit.grid.tiles[RESULTS, 0])

    def likeness():
        return np.corrcoef(window.clips[-1], mixture.sources[:, 0])[0, 1]

    assert likeness() < 0.9
    for index in 0, 1:
        drag_along(page, "hand", index, mixture.mixing[:, index])
        sketch = settle()
    assert sketch.answer.crosstalk.max() < -35
    run_until(lambda: likeness() > 0.999)
    assert abs(window.clips[-1]).max() < 1
    window.tabs.show("enhance")
    assert not window.clips


def test_a_challenge_hides_the_truth_everywhere_until_it_is_revealed(window, page, settle):
    known = page.sketch.mixture.mixing
    click(page.inputs.layer_fold.button)
    click(page.bar.challenge)
    truth = settle().solution.mixture.mixing
    assert not np.allclose(truth, known)
    angles = [f"{abs(np.degrees(np.arctan(y / x))):.2f}°" for x, y in truth.T]
    for _ in range(13):
        sketch = settle()
        assert not (sketch.layers | sketch.answers.keys()) & REVEALING
        assert (sketch.mixture.mixing, sketch.mixture.sources) == (None, None)
        assert not [each for each in angles if each in page.numbers.text]
        assert [title for _, title, _ in page.exhibit.board.matrices] == ["Your axes"]
        assert not (page.inputs.mixer.matrix.isVisible() or page.inputs.layers["truth"].isVisible())
        chord(window, "PgDown")
    assert not {*page.unmixer.method.values} & REVEALING
    click(page.bar.challenge)
    assert np.array_equal(settle().mixture.mixing, truth)
    assert page.exhibit.board.matrices[0][1] == "True A"


def test_three_sources_turn_in_space_and_more_show_as_pairs(page, settle):
    go_to(page, "steps", -1)
    pick(page.inputs.mixer.count, 3)
    before = settle()
    assert before.answer.crosstalk.max() < -45
    drag(page.exhibit.scatter, QPoint(60, 300), QPoint(160, 330))
    after = settle()
    assert (after.state.yaw, after.state.pitch) == (before.state.yaw - 40, before.state.pitch + 12)
    assert not np.array_equal(after.main.image, before.main.image)
    start = pixel(page, handle(page, "truth", 2).place)
    drag(page.exhibit.scatter, start, start + QPoint(20, 10))
    changed = (settle().mixture.mixing != before.mixture.mixing).any(axis=0)
    assert changed.tolist() == [False, False, True]
    pick(page.inputs.mixer.count, 5)
    image = settle().main.image
    squares = image.reshape(5, len(image) // 5, 5, -1).any(axis=(1, 3))[::-1]
    assert np.array_equal(squares, ~np.eye(5, dtype=bool))


def test_pictures_come_apart_while_the_axes_are_dragged(page, settle):
    go_to(page, "pictures", 2)
    truth = settle().mixture.mixing

    def likeness():
        result = page.exhibit.grid.tiles[RESULTS, 0].values
        step = page.sketch.mixture.sources.shape[1] // len(result)
        return np.corrcoef(result.ravel(), page.sketch.mixture.sources[0, ::step, ::step].ravel())[
            0, 1
        ]

    assert likeness() < 0.95
    for index in 0, 1:
        drag_along(page, "hand", index, -truth[:, index])
        settle()
    assert likeness() > 0.995


def test_every_control_is_named_explained_and_reached_by_tab(page, settle):
    go_to(page, "microphones", -1)
    for fold in page.inputs.medium, page.inputs.cell_fold, page.inputs.layer_fold:
        click(fold.button)
    settle()
    reached = set()
    page.exhibit.scatter.setFocus()
    for _ in range(150):
        QTest.keyClick(page.window().focusWidget(), Key.Key_Tab)
        reached.add(page.window().focusWidget())
    for each in controls(page):
        assert each.accessibleName()
        assert each.toolTip() or each.parentWidget().toolTip(), each.accessibleName()
        assert each in reached, each.accessibleName()


def test_the_plot_takes_half_of_a_small_screen_in_presenter_mode(window, page, settle, monkeypatch):
    monkeypatch.setattr(window, "setWindowState", lambda _: None)
    monkeypatch.setattr("PySide6.QtGui.QScreen.size", lambda _: window.size())
    window.resize(1366, 768)
    window.desk.present(True)
    for lesson, step in ("steps", 0), ("steps", -1), ("why", 4), ("many", 3):
        go_to(page, lesson, step)
        settle()
        assert window.size().toTuple() == (1366, 768)
        assert page.exhibit.scatter.width() * page.exhibit.scatter.height() > 1366 * 768 / 2


@pytest.mark.filterwarnings("ignore:FastICA did not")
def test_random_use_never_fails(window, page, settle):
    chance, plot = random.Random(0), page.exhibit.scatter
    for turn in range(150):
        target = chance.choice(
            [*(each for each in controls(page) if each not in page.menus), *[plot] * 8]
        )
        place = QPoint(chance.randint(0, target.width()), chance.randint(0, target.height()))
        if target is plot and (handles := page.sketch.main.handles) and turn % 2:
            drag(plot, pixel(page, chance.choice(handles).place), place)
        elif isinstance(target, QAbstractButton):
            click(target)
        elif isinstance(target, QComboBox):
            target.setCurrentIndex(chance.randrange(target.count()))
        elif isinstance(target, QSlider):
            target.setValue(chance.randrange(500))
        else:
            scroll(plot.viewport() if target is plot else target, place, chance.randint(-9, 9))
        if turn % 4 == 0:
            chord(window, chance.choice(["Ctrl+Z", "PgDown", "PgDown", "PgUp"]))
            page.bar.stop()
            settle()
    go_to(page, "gaussians")
    go_to(page, "experiment")
    assert settle().answer.crosstalk.max() < -18
