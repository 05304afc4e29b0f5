"""The tab, driven with real mouse and key events."""

import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QSlider,
    QWidget,
)

from bssgui.gui.theme import DARK, LIGHT
from bssgui.runtime.lattice.lessons import LESSONS
from bssgui.runtime.lattice.steps import STEPS

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


def click(widget):
    QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))


def pixel(page, point):
    return page.scatter.area.topLeft() + QPointF(*page.frame.view.to_pixels(point)).toPoint()


def scroll(widget, place, notches):
    event = QWheelEvent(
        place, widget.mapToGlobal(place), QPoint(), QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase, False,
    )  # fmt: skip
    QApplication.sendEvent(widget, event)


def type_in(box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Key.Key_Return)


def controls(page):
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QSlider
    return [
        each
        for each in page.findChildren(QWidget)
        if isinstance(each, kinds) and each.isVisible() and each.isEnabled()
    ]


def test_everything_follows_during_a_drag(page, settle):
    view, extent = page.frame.view, page.frame.mixture.extents[0]
    QTest.mousePress(page.scatter, LEFT, pos=pixel(page, page.frame.handles[0]))
    for column in (0.9, -0.1), (0.5, -0.6), (-0.8, 0.1):
        QTest.mouseMove(page.scatter, pixel(page, extent * np.array(column)))
        frame = settle()
        assert frame.view == view
        assert [row[0].value() for row in page.inputs.mixer.entries] == pytest.approx(
            column, abs=0.01
        )
        assert frame.refined.printed[:, 0] == pytest.approx(column, abs=0.02)
        assert frame.refined.crosstalk.max() < -40
    QTest.mouseRelease(page.scatter, LEFT)
    QTest.mouseMove(page.scatter, QPoint(200, 100))
    assert settle().request.signal == frame.request.signal


def test_the_keyboard_moves_an_axis(page, settle):
    QTest.keyClick(page.scatter, Key.Key_2)
    QTest.keyClick(page.scatter, Key.Key_Left)
    (a, b), (c, d) = settle().mixture.mixing
    assert (a, c, d) == (1, -0.3, 1)
    assert 0.6 < b < 0.7


def test_a_typed_singular_matrix_is_explained_and_can_be_undone(page, settle):
    (_, b), (c, _) = page.inputs.mixer.entries
    type_in(b, "1")
    type_in(c, "1")
    assert "identical" in settle().answer.doubt
    assert "identical" in page.scatter.accessibleDescription()
    type_in(c, "0")
    assert settle().answer.crosstalk.max() < -40


@pytest.mark.parametrize("name", ["rows", "columns", "threshold", "radius", "max_points"])
def test_the_lattice_follows_a_held_slider(page, settle, name):
    click(page.fold.button)
    before, knob = settle().analysis.applied_options[name], page.tuning.sliders[name]
    slider = knob.slider
    grip = QPoint(round(8 + (slider.width() - 16) * slider.value() / 1000), slider.height() // 2)
    QTest.mousePress(slider, LEFT, pos=grip)
    QTest.mouseMove(slider, grip - QPoint(25, 0))
    assert settle().analysis.applied_options[name] == pytest.approx(knob.value())
    assert knob.value() < before
    QTest.mouseRelease(slider, LEFT)
    click(page.tuning.automatic)
    assert settle().analysis.applied_options[name] == before


def test_pointing_at_a_cell_gives_its_count(page):
    lattice = page.frame.analysis.lattice
    cell = np.unravel_index(lattice.counts.argmax(), lattice.counts.shape)
    QTest.mouseMove(page.scatter, pixel(page, lattice.prototypes[cell]))
    assert f"{lattice.counts.max():,} points > TH 149" in page.scatter.hover_text()


def test_zooming_keeps_the_point_under_the_mouse(page, settle):
    whole, point = page.frame.view, page.frame.analysis.lattice.points[0]
    place = pixel(page, point)
    scroll(page.scatter, place, 5)
    assert settle().view.scale == pytest.approx(whole.scale * 1.25**5)
    assert (pixel(page, point) - place).manhattanLength() <= 3
    QTest.mouseDClick(page.scatter, LEFT, pos=QPoint(100, 30))
    assert settle().view == whole


def test_each_layer_can_be_switched_off(page):
    click(page.legend.boxes["strips"])
    for name, box in page.legend.boxes.items():
        before = page.scatter.grab().toImage()
        click(box)
        assert page.scatter.grab().toImage() != before, name
    inside = page.scatter.grab(page.scatter.area).toImage()
    blank = inside.copy()
    blank.fill(QColor(LIGHT.plot))
    assert inside == blank


def test_stepping_forwards_and_back(page, settle):
    seen = []
    for step in STEPS:
        click(page.steps.next)
        settle()
        assert page.scatter.layers == step.layers
        assert page.steps.sentences.text() == step.text
        seen.append(page.steps.numbers.text)
    assert len(set(seen)) == len(STEPS)
    assert f"keeps {page.frame.analysis.lattice.kept.sum()} of 169" in seen[4]
    click(page.steps.back)
    settle()
    assert page.steps.numbers.text == seen[-2]


def test_the_animation_visits_every_step_and_stops(page, qtbot):
    visited = []
    page.steps.stepped.connect(lambda: visited.append(page.steps.step))
    page.steps.timer.setInterval(0)
    click(page.steps.animate)
    qtbot.waitUntil(lambda: not page.steps.animate.isChecked(), timeout=60_000)
    assert visited == list(STEPS)


def test_each_lesson_sets_itself_up(page, settle):
    for button, lesson in zip(page.lessons.lessons, LESSONS, strict=True):
        click(button)
        for index, part in enumerate(lesson.parts):
            click(page.lessons.parts[index])
            request = settle().request
            assert (request.signal, request.options) == (part.recipe, part.options)
            assert (request.frequency, request.refined) == (part.frequency, part.refined)


def test_a_result_sounds_like_its_source_until_the_tab_is_hidden(tab, page):
    player, button = tab.desk.studio.monitor, page.waveforms.buttons[2, 1]
    click(button)
    audio, rate = player.clip
    assert rate == 16000
    assert np.corrcoef(audio, page.frame.mixture.sources[:, 1])[0, 1] > 0.9999
    assert abs(audio).max() < 1
    tab.hide()
    assert player.clip_position is None
    assert not button.isChecked()


def test_nothing_runs_while_idle(tab, page):
    assert not [timer for timer in tab.findChildren(QTimer) if timer.isActive()]


def test_every_control_is_named_explained_and_reached_by_tab(page, settle):
    click(page.lessons.lessons[-1])
    click(page.lessons.parts[-1])
    click(page.fold.button)
    settle()
    reached, radios = set(), {page.paper, page.refined}  # the arrows move between these
    page.scatter.setFocus()
    for _ in range(150):
        QTest.keyClick(page.focusWidget(), Key.Key_Tab)
        reached.add(page.focusWidget())
    for each in controls(page):
        assert each.accessibleName()
        assert each.toolTip() or each.parentWidget().toolTip(), each.accessibleName()
        assert reached & (radios if each in radios else {each}), each.accessibleName()


def test_it_fits_a_small_screen_with_a_large_font(tab, page, settle):
    font = tab.font()
    font.setPointSizeF(1.4 * font.pointSizeF())
    tab.setFont(font)
    click(page.lessons.lessons[0])
    settle()
    assert (tab.width(), tab.height()) == (1366, 660)
    assert min(page.scatter.width(), page.scatter.height()) > 380


def test_random_use_never_fails(tab, page, settle, monkeypatch):
    for dialog in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(f"PySide6.QtWidgets.QFileDialog.{dialog}", lambda *_: ("", ""))
    chance, plot = random.Random(0), page.scatter
    for turn in range(300):
        target = chance.choice([*controls(page), *[plot] * 8])
        place = QPoint(chance.randrange(target.width()), chance.randrange(target.height()))
        if target is plot and page.frame.handles is not None and turn % 2:
            QTest.mousePress(plot, LEFT, pos=pixel(page, chance.choice(page.frame.handles)))
            QTest.mouseMove(plot, place)
            QTest.mouseRelease(plot, LEFT, pos=place)
        elif isinstance(target, QAbstractButton):
            click(target)
        elif isinstance(target, QSlider):
            QTest.keyClick(target, chance.choice([Key.Key_Home, Key.Key_PageUp, Key.Key_PageDown]))
        else:
            scroll(target, place, chance.randint(-9, 9))
        if turn % 3 == 0:
            tab.apply_theme(chance.choice([LIGHT, DARK]))
            settle()
    click(page.lessons.lessons[0 if page.lessons.part not in LESSONS[0].parts else 1])
    assert settle().answer.crosstalk.max() < -18
