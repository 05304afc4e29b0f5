"""The column of controls beside the scene editor's drawings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from bssgui.audio.arrays import presets
from bssgui.audio.files import AudioReader
from bssgui.core.settings import MAX_MICROPHONES, Knob
from bssgui.gui.asking import ANY_FILTER, AUDIO_FILTER
from bssgui.gui.rooms.forms import Form, choice
from bssgui.gui.widgets.controls import button, column, described, side_by_side
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.slider import KnobSlider, NumberBox
from bssgui.runtime.rooms.source import RoomSource
from bssgui.scenes import editing
from bssgui.scenes.arrays import array_offsets, describe_array
from bssgui.scenes.editing import Thing
from bssgui.scenes.layout import LAYOUT_KNOBS, ROOM_SIDE, TALKER_GAIN, TALKER_WALK, Layout, around
from bssgui.scenes.samples import NOISES, VOICES

_COUNT = Knob("Microphones", "", 1, MAX_MICROPHONES, 1, "More cancel more noise and more talkers.")
_SIZE = Knob("Spacing", "cm", 0.5, 50, 0.5, "Wider resolves low tones better, but aliases sooner.")
_DISTANCE = Knob("Distance", "m", 0.1, 70, 0.1, "From the array. Further away, echo weighs more.")
_HEIGHT = Knob("Height", "m", 0.1, 50, 0.1, "Above the floor.")
_SIDES = "Width (x)", "Depth (y)", "Ceiling"
_OWN_FILE = "Own file…"


class SceneControls(QWidget):
    """`edited` carries a name for undo and a function from the old `RoomSource` to the new."""

    edited = Signal(str, object)
    picked = Signal(int)

    def __init__(self, source: RoomSource) -> None:
        super().__init__()
        self._source, self._thing = source, Thing("Array")
        self.rt60 = KnobSlider(LAYOUT_KNOBS["rt60"], 0, slider_high=1)
        self.snr = KnobSlider(LAYOUT_KNOBS["snr_db"], 0, slider_high=40)
        self.overlap = KnobSlider(editing.OVERLAP, 0, slider_high=30)
        self.turn = KnobSlider(editing.TURN, 1, slider_high=30)
        self.rt60.changed.connect(partial(self._set, "rt60"))
        self.snr.changed.connect(partial(self._set, "snr_db"))
        self.turn.changed.connect(self._arrange)
        self.overlap.changed.connect(self._arrange)
        self.duration = NumberBox(
            replace(LAYOUT_KNOBS["duration"], step=1.0),
            partial(self.edit, "duration", editing.with_duration),
            decimals=1,
        )
        self.numbers = {
            name: NumberBox(LAYOUT_KNOBS[name], partial(self._set, name))
            for name in ("ring", "ring_radius", "seed")
        }
        self.sides = [
            NumberBox(replace(ROOM_SIDE, label=name), partial(self._resize, axis))
            for axis, name in enumerate(_SIDES)
        ]
        self.noise = choice("Sound", "What the ring and the noise sources play.", self._pick_noise)
        self.add_talker = button(
            "Add talker", "Another person, with a turn of their own.",
            lambda: self.edit("", editing.add_talker, VOICES),
        )  # fmt: skip
        self.add_noise = button(
            "Add noise", "A loudspeaker that plays noise from one place.",
            lambda: self.edit("", editing.add_noise_source),
        )  # fmt: skip
        self.remove = button(
            "Remove", "Takes the selected talker or noise source out of the room.",
            lambda: self.edit("", editing.remove, self._thing),
        )  # fmt: skip
        column(
            self,
            self.rt60,
            self.snr,
            self._selection_form(),
            side_by_side(self.add_talker, self.add_noise, self.remove),
            Fold(
                "Turns and overlap",
                "Who speaks when.",
                self.turn,
                self.overlap,
                Form(self.duration),
            ),
            Fold("Noise", "What plays, and from where.", Form(self.noise, *self.numbers.values())),
            Fold("Room size", "Where the walls are.", Form(*self.sides)),
            None,
            margins=(0, 0, 8, 0),
        )

    def _selection_form(self) -> Form:
        self.selected = choice(
            "Selected", "What the rows below describe.",
            lambda: self.picked.emit(self.selected.currentIndex()),
        )  # fmt: skip
        self.shape = choice("Shape", "A line, a circle or a real product.", self._rebuild_array)
        self.shape.addItem("Line", "linear")
        self.shape.addItem("Circle", "circular")
        for name, preset in presets().items():
            self.shape.addItem(preset.title, name)
        self.shape.setPlaceholderText("From the scene file")
        self.count = NumberBox(_COUNT, lambda _: self._rebuild_array())
        self.spacing = NumberBox(_SIZE, lambda _: self._rebuild_array(), decimals=1)
        self.spacing.show_value(4)
        self.voice = choice("Voice", "A synthetic voice or a dry recording.", self._pick_voice)
        self.turns = described(QLineEdit(), "Turns (s)", "When this talker speaks: 3-18, 27-42.")
        self.turns.editingFinished.connect(self._type_turns)
        self.gain = NumberBox(
            replace(TALKER_GAIN, label="Level"),
            lambda gain: self._edit_talker("level", gain_db=gain),
            decimals=1,
        )
        self.walk = NumberBox(
            TALKER_WALK, lambda degrees: self._edit_talker("walk", walk=degrees), decimals=0
        )
        self.angle = NumberBox(editing.ANGLE, partial(self._place, "angle"), decimals=0)
        self.distance = NumberBox(_DISTANCE, partial(self._place, "distance"))
        self.elevation = NumberBox(_HEIGHT, partial(self._place, "height"))
        self._form = Form(
            self.selected, self.shape, self.count, self.spacing, self.voice, self.turns,
            self.gain, self.angle, self.distance, self.elevation, self.walk,
        )  # fmt: skip
        return self._form

    def show_source(self, source: RoomSource, thing: Thing) -> None:
        self._source, self._thing = source, thing
        layout = source.layout
        self.rt60.set_value(layout.rt60)
        self.snr.set_value(layout.snr_db)
        length, overlap = editing.turn_pattern(layout)
        self.turn.set_value(length)
        self.overlap.set_value(overlap)
        self.turn.setEnabled(bool(layout.talkers))
        self.overlap.setEnabled(len(layout.talkers) > 1)
        self.duration.show_value(layout.duration)
        for name, box in self.numbers.items():
            box.show_value(getattr(layout, name))
        self.numbers["ring_radius"].setEnabled(layout.ring > 0)
        for box, side in zip(self.sides, layout.size, strict=True):
            box.show_value(side)
        _list_sounds(self.noise, NOISES, str(source.noise or layout.sound))
        self.noise.setEnabled(bool(layout.loudspeakers))
        self._show_selection(layout, thing)

    def _show_selection(self, layout: Layout, thing: Thing) -> None:
        places = editing.things(layout)
        self.selected.clear()
        self.selected.addItems([str(each) for each in places])
        self.selected.setCurrentText(str(thing))
        self.remove.setEnabled(thing.kind != "Array")
        self.angle.show_value(layout.angle_of(places[thing]))
        self.distance.show_value(layout.distance_of(places[thing]))
        self.elevation.show_value(places[thing][2])
        shown: list[QWidget] = [self.angle, self.distance]
        if thing.kind == "Talker":
            talker = layout.talkers[thing.number]
            titles = {
                name: f"{name} ({text.split(',')[0].lower()})" for name, text in VOICES.items()
            }
            _list_sounds(self.voice, titles, talker.voice)
            self.turns.setText(editing.format_turns(talker.turns))
            self.gain.show_value(talker.gain_db)
            self.walk.show_value(talker.walk)
            shown += [self.voice, self.turns, self.gain, self.walk]
        elif thing.kind == "Array":
            offsets = np.array(editing.offsets_of(layout))
            shape, size = describe_array(offsets, self.shape.currentData())
            self.shape.setCurrentIndex(self.shape.findData(shape))
            self.count.show_value(len(offsets))
            self._form.rename(self.spacing, "Radius" if shape == "circular" else "Spacing")
            shown = [self.shape]
            if size is not None:
                self.spacing.show_value(100 * size)
                shown += [self.count, self.spacing]
        for each in (self.shape, self.count, self.spacing, self.voice, self.turns, self.gain,
                     self.angle, self.distance, self.walk):  # fmt: skip
            self._form.rows.setRowVisible(each, each in shown)

    def edit(self, name: str, change: Callable[..., Layout], *values: Any, **named: Any) -> None:
        self.edited.emit(
            name, lambda old: replace(old, layout=change(old.layout, *values, **named))
        )

    def _set(self, name: str, value: float) -> None:
        self.edit(name, replace, **{name: value})

    def _edit_talker(self, name: str, **changes: Any) -> None:
        self.edit(f"{self._thing} {name}", editing.with_talker, self._thing.number, **changes)

    def _arrange(self) -> None:
        self.edit("turns", editing.arrange_turns, self.turn.value(), self.overlap.value())

    def _resize(self, axis: int, side: float) -> None:
        size = [side if n == axis else old for n, old in enumerate(self._source.layout.size)]
        self.edit("size", editing.resize, tuple(size))

    def _rebuild_array(self) -> None:
        spec, count = self.shape.currentData(), round(self.count.value())
        if spec not in presets():
            spec += f":{self.spacing.value() / 100}"
        self.edit("array", lambda layout: editing.with_array(layout, array_offsets(spec, count)))

    def _place(self, name: str, value: float) -> None:
        layout = self._source.layout
        now = editing.things(layout)[self._thing]
        wanted = {"angle": layout.angle_of(now), "distance": layout.distance_of(now)}
        wanted |= {"height": now[2], name: value}
        x, y, _ = around(layout.centre, wanted["angle"], wanted["distance"])
        self.edit(f"{self._thing} {name}", editing.move, self._thing, (x, y, wanted["height"]))

    def _type_turns(self) -> None:
        if self.turns.isModified() and self._thing.kind == "Talker":
            text, number = self.turns.text(), self._thing.number
            self.edit(
                "", lambda old: editing.with_talker(old, number, turns=editing.parse_turns(text))
            )

    def _pick_voice(self) -> None:
        number = self._thing.number
        self._pick_sound(
            self.voice,
            "Choose a dry recording of one talker",
            lambda old, name: replace(
                old, layout=editing.with_talker(old.layout, number, voice=name)
            ),
        )

    def _pick_noise(self) -> None:
        def with_noise(old: RoomSource, name: str) -> RoomSource:
            if name in NOISES:
                return RoomSource(replace(old.layout, sound=name))
            return replace(old, noise=Path(name))

        self._pick_sound(self.noise, "Choose a noise recording", with_noise)

    def _pick_sound(
        self, sounds: QComboBox, title: str, change: Callable[[RoomSource, str], RoomSource]
    ) -> None:
        if (name := sounds.currentData()) is not None:
            self.edited.emit("", lambda old: change(old, name))
            return
        name = QFileDialog.getOpenFileName(self, title, "", f"{AUDIO_FILTER};;{ANY_FILTER}")[0]

        def with_file(old: RoomSource) -> RoomSource:
            if not name:
                return old
            AudioReader(name).close()  # Refuses here what could not be opened later.
            return change(old, str(Path(name).absolute()))

        self.edited.emit("", with_file)


def _list_sounds(sounds: QComboBox, built_in: dict[str, str], current: str) -> None:
    sounds.clear()
    for name, title in (built_in | {current: built_in.get(current, Path(current).name)}).items():
        sounds.addItem(title, name)
    sounds.addItem(_OWN_FILE, None)
    sounds.setCurrentIndex(sounds.findData(current))
