"""Thousands of seeded clicks, drags, switches and closes, while everything runs."""

import random

import pytest
import soundfile
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QGraphicsView,
    QLineEdit,
    QSlider,
    QTabBar,
)

from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.sources import SceneSource
from tests.driver import LEFT, NO_KEYS, click, drag, run_for, settle, wheel
from tests.virtual_array import virtual_array

# These take seconds of every core or write outside the test, and have tests of their own.
SLOW = (
    "Quit",
    "The paper's experiment",
    "Scene editor",
    "Station, ",
    "Cocktail party, 3",
    "Meeting",
    "Create a shortcut",
)
KEYS = NO_KEYS, NO_KEYS, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class Monkey:
    def __init__(self, window, seed, station, folder, answers):
        self.window, self.random, self.answers = window, random.Random(seed), answers
        self.station, self.folder = station, folder

    def pick(self, kind):
        found = [w for w in self.window.findChildren(kind) if w.isVisible() and w.isEnabled()]
        return self.random.choice(found) if found else None

    def point(self, widget):
        return QPoint(*(self.random.randrange(n + 1) for n in (widget.width(), widget.height())))

    def press(self):
        if control := self.pick(QAbstractButton):
            QTest.mouseClick(control, LEFT)

    def command(self):
        name = self.random.choice([n for n in self.window.commands if not n.startswith(SLOW)])
        if name.startswith(("Save", "Export", "Record")):
            ending = self.random.choice(["wav", "json", "png", "txt", "rttm", "csv"])
            self.answers.give(self.folder / f"{self.random.random()}.{ending}")
        self.window.commands[name].trigger()
        self.answers.waiting.clear()

    def slide(self):
        if slider := self.pick(QSlider):
            slider.setValue(self.random.randint(slider.minimum(), slider.maximum()))

    def step(self):
        if box := self.pick(QAbstractSpinBox):
            box.stepBy(self.random.randint(-3, 3))

    def choose(self):
        if (box := self.pick(QComboBox)) and box.count():
            box.setCurrentIndex(self.random.randrange(box.count()))

    def type(self):
        if line := self.pick(QLineEdit):
            line.setText(self.random.choice(["", "Zoë", "<b>=1+1", "a, b\t", "x" * 200, "3"]))
            QTest.keyClick(line, Qt.Key.Key_Tab)

    def use_list(self):
        if view := self.pick(QAbstractItemView):
            click(view, self.point(view))

    def switch_tab(self):
        tabs = self.pick(QTabBar)
        tabs.setCurrentIndex(self.random.randrange(tabs.count()))

    def use_plot(self):
        if view := self.pick(QGraphicsView):
            how, keys = self.random.random(), self.random.choice(KEYS)
            if how < 0.5:
                click(view, self.point(view))
            elif how < 0.85:
                wheel(view, self.point(view), self.random.randint(-8, 8), keys)
            else:
                drag(view, self.point(view), self.point(view), keys, steps=2)

    def switch_source(self):
        sources, how = self.window.sources, self.random.random()
        if how < 0.2:
            sources.open(DeviceChoice("default", 2, 16000))
        elif how < 0.4:
            sources.open(SceneSource("cocktail"))
        elif how < 0.55:
            self.window.documents.open([self.folder])
        else:
            self.window.documents.open(
                [self.random.choice([self.station["mix"], *self.folder.iterdir()])]
            )

    def close_dialogs(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.close()

    def resize(self):
        self.window.resize(self.random.randint(600, 1600), self.random.randint(300, 900))

    def act(self):
        weights = {
            self.press: 20, self.command: 20, self.slide: 15, self.step: 6, self.choose: 8,
            self.switch_tab: 4, self.use_plot: 18, self.switch_source: 1.5,
            self.close_dialogs: 6, self.resize: 1, self.type: 4, self.use_list: 4,
        }  # fmt: skip
        self.random.choices(list(weights), list(weights.values()))[0]()
        if popup := QApplication.activePopupWidget():
            popup.close()


@pytest.mark.parametrize("seed", [1, 2])
def test_random_actions_raise_nothing_and_leak_nothing(
    open_window, answers, station, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 0)
    for name in ("getOpenFileName", "getOpenFileNames", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_, **__: ("", ""))
    folder = tmp_path / "files"
    folder.mkdir()
    audio, rate = soundfile.read(station["mix"], start=32000, frames=48000)
    soundfile.write(folder / "mono.wav", audio[:, 0], rate)
    soundfile.write(folder / "short.wav", audio[:3000], 8000)
    soundfile.write(folder / "silent.wav", 0 * audio, 44100)
    (folder / "bad.wav").write_text("not audio")
    with virtual_array(audio, rate):
        for round_ in range(2):
            window = open_window()
            window.transport.source.setEnabled(False)  # Its menu would wait for a user.
            window.documents.open([station["mix"]])
            settle(window)
            monkey = Monkey(window, 10 * seed + round_, station, folder, answers)
            for _ in range(500):
                monkey.act()
                run_for(0.002)
            assert not any("Unexpected" in notice.text for notice in window.banner.notices)
            window.shut_down()
            window.hide()
