"""The Separate tab's map, names and turns, worked as a user does."""

import json

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from bssgui.audio.labels import read_labels
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource
from tests.driver import click, run_for, run_until
from tests.separation.parties import RATE, party, talker

PAIR = Wiring("linear:0.05")
NAME = '<b>Zoë</b> & "Al"'


@pytest.fixture
def recording(tmp_path):
    """On the left from 0.5 to 5 s, and on the right from 3 to 8 s."""
    mixture, _ = party(talker("cori", -40, (0.5, 5)), talker("john", 35, (3, 8)))
    soundfile.write(tmp_path / "two people.wav", mixture, RATE, "FLOAT")
    return FileSource((tmp_path / "two people.wav",))


def separated(window, seconds):
    window.tabs.show("separate")
    tab, studio = window.tabs["separate"], window.studio
    run_for(0.05)
    run_until(lambda: not studio.is_opening and studio.talkers and studio.talkers.complete)
    studio.session.pause()
    studio.session.seek(seconds)
    window.wake()
    run_for(0.1)
    return tab


def click_map(tab, place):
    click(tab.timeline, tab.timeline.mapFromScene(tab.map.mapToScene(place)))
    run_for(0.05)


def left_and_right(tab):
    spots = tab.map.spots()
    return sorted(spots, key=lambda track: spots[track].x())


def test_a_click_on_a_spot_plays_that_talker_and_a_name_reaches_the_exports(
    window, answers, recording, tmp_path
):
    window.sources.open(recording, PAIR)
    tab = separated(window, 2.3)
    left, right = left_and_right(tab)
    assert tab.map.moment.trails[-1, [left, right]] == pytest.approx((-40, 35), abs=6)
    assert tab.map.moment.levels[left] > 0.3 > 10 * tab.map.moment.levels[right]
    talkers = window.studio.talkers
    sides = talkers.sound("output", 1, 1.5)[0].std(axis=0)
    assert sides[0] > 3 * sides[1], "Whoever is on the left of the map is heard on the left."

    click_map(tab, tab.map.spots()[right])
    assert window.studio.monitor.sound == "output" and tab.controls.strips[right].solo.isChecked()
    alone = [talkers.sound("output", start, 1.5)[0].std() for start in (1, 6)]
    assert alone[1] > 10 * alone[0]
    click_map(tab, QPointF(5, 5))
    assert all(talkers.audible)

    field = tab.controls.strips[left].name
    field.setFocus()
    field.insert(NAME)
    QTest.keyClick(field, Qt.Key.Key_Return)
    run_for(0.05)
    assert not field.hasFocus()
    for name, text in ("turns.txt", NAME), ("turns.rttm", NAME.replace(" ", "_")):
        answers.give(tmp_path / name)
        window.commands["Export the turns"].trigger()
        labels = read_labels(tmp_path / name)
        own = np.array([label[:2] for label in labels if label.text == text])
        assert (own.min(), own.max()) == pytest.approx((0.5, 5), abs=0.5)
        assert len({label.text for label in labels}) == 2
    assert (tmp_path / "turns.rttm").read_text("utf-8").startswith("SPEAKER two_people 1 ")
    answers.give(tmp_path / "map.svg")
    window.commands["Export the figure"].trigger()
    assert "&lt;b&gt;Zoë" in (tmp_path / "map.svg").read_text("utf-8")


def test_a_name_and_a_solo_stay_with_their_talker(window, answers, recording, tmp_path):
    def check():
        tab = separated(window, 2.3)
        (heard,) = [person for person in tab.people if person.is_heard]
        assert heard.name == "Anna" and heard.track == tab.map.moment.levels.argmax()

    window.sources.open(recording)
    tab = separated(window, 2.3)
    assert tab.geometry_button.isVisible() and len(tab.map.spots()) == 2, "Lamps remain."
    first = int(tab.map.moment.levels.argmax())
    answers.give("Anna")
    tab.map.naming.emit(first)
    click_map(tab, tab.map.spots()[first])
    tab.controls.method.setCurrentText("auxiva")
    check()
    answers.give(path := tmp_path / "kept.json")
    window.commands["Save workspace"].trigger()
    stored = json.loads(path.read_text("utf-8"))
    state = stored["tabs"]["separate"]  # As if another release had ordered the tracks otherwise.
    for key, nothing in ("names", ""), ("cues", None):
        state[key] = [*state[key], nothing][1::-1]
    state["solo"] = [3 - state["solo"][0]]
    path.write_text(json.dumps(stored), "utf-8")
    window.sources.open(FileSource(recording.paths))
    assert not any("Anna" in person.name for person in separated(window, 0).people)
    window.documents.open([path])
    check()


def test_presenting_shows_the_map_and_a_clicker_goes_from_talker_to_talker(window, recording):
    window.sources.open(recording, PAIR)
    tab = separated(window, 4)
    window.desk.present(True)
    words = []
    for forward in (False, True, True, True, False, False, False):
        tab.step(forward)
        tab.refresh()
        words.append(tab.map.words)
    assert words == ["Before", "After", "Talker 1", "Talker 2", "Talker 1", "After", "Before"]
    assert tab.timeline.rows == [tab.map, tab.turns] and not tab.panel.isVisible()
    window.commands["Expert strips while presenting"].trigger()
    tab.refresh()
    assert tab.timeline.rows[2:] == tab.tracks[:2] and tab.panel.isVisible()


def test_a_workspace_from_before_counting_keeps_its_two_tracks(window, station, tmp_path):
    audio, rate = soundfile.read(station["mix"], frames=3 * RATE)
    soundfile.write(tmp_path / "three.wav", np.c_[audio, audio[::-1, 0]], rate)
    old = {"sources": None, "method": "refined", "online": False, "solo": [], "mute": [2]}
    document = {"format": "bssgui workspace", "version": 2, "source": {"files": ["three.wav"]}}
    document |= {"view": {"tab": "separate"}, "tabs": {"separate": old}}
    (tmp_path / "old.json").write_text(json.dumps(document))
    window.documents.open([tmp_path / "old.json"])
    run_until(lambda: window.studio.separating)
    assert window.studio.separating.sources == 2
    assert window.tabs["separate"].choices.value.mute == (2,)
