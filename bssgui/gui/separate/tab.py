"""The Separate tab: several talkers at once, each on a track of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from bssgui.core.errors import InputError
from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import SeparationOptions
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.gui.asking import OUTPUT_FILTER
from bssgui.gui.desk import Desk
from bssgui.gui.tab import TimelineTab
from bssgui.gui.timeline.spectrogram import Spectrogram
from bssgui.gui.widgets.controls import Choice, button, column, described, label, side_by_side
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.undo import Undoable
from bssgui.runtime.command import separate_command
from bssgui.runtime.inputs.sources import SceneSource
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.tiles import Tile

_ONLINE = "online"
_ABOUT = {name: row.help for name, row in METHODS.items()}
_ABOUT |= {_ONLINE: "Separates as the sound arrives, as it does for a live input."}
_PARTY = SceneSource("cocktail")


@dataclass(frozen=True)
class SeparateState:
    """`sources` of None follows the source. `solo` and `mute` count the talkers from 1."""

    sources: int | None = None
    method: str = SeparationOptions.method
    online: bool = False
    solo: tuple[int, ...] = ()
    mute: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        SeparationOptions(2 if self.sources is None else self.sources, self.method)

    def is_audible(self, number: int, n_talkers: int) -> bool:
        soloed = [each for each in self.solo if each <= n_talkers]
        return number in soloed if soloed else number not in self.mute


class TalkerStrip(QWidget):
    """One track's solo, mute and score."""

    switched = Signal()

    def __init__(self, number: int) -> None:
        super().__init__()
        name = f"Talker {number}"
        switched = self.switched.emit
        self.solo = button("Solo", f"Hear only talker {number}.", switched, checkable=True)
        self.mute = button("Mute", f"Leave talker {number} out.", switched, checkable=True)
        for control in (self.solo, self.mute):
            control.setAccessibleName(f"{control.text()} {name.lower()}")
        self.score = described(
            label(muted=True), f"SDR of {name.lower()}",
            "This track's signal-to-distortion ratio, and how much higher it is than the input's.",
        )  # fmt: skip
        heading = side_by_side(label(name), self.solo, self.mute, stretched=0)
        column(self, heading, self.score, margins=(0, 4, 0, 0), spacing=2)


class SeparateTab(TimelineTab):
    State = SeparateState

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._source = desk.studio.source
        self.choices = Undoable(SeparateState(), self.history)
        self.rows = [Spectrogram("Input", "What the first microphone hears: everybody at once.")]
        self.strips = [TalkerStrip(number + 1) for number in range(MAX_MICROPHONES)]
        for number, strip in enumerate(self.strips, 1):
            self.rows.append(Spectrogram(f"Talker {number}", "One talker, separated blindly."))
            self.rows[-1].replayed_as = self.rows[-1].title
            strip.switched.connect(self._listen)
        self.count = described(
            QSpinBox(), "Number of talkers", "How many tracks to make: at most one per microphone."
        )
        self.count.setRange(2, MAX_MICROPHONES)
        self.count.setSuffix(" talkers")
        self.method = Choice(
            "Separation method", " ".join(f"{name}: {text}" for name, text in _ABOUT.items()),
            {name: name for name in _ABOUT}, self._choose_method,
        )  # fmt: skip
        self._about = label(muted=True, wrap=True)
        self.party = button(
            "Open the cocktail party", "A scene in which two people talk at once.",
            lambda: desk.source_wanted.emit(_PARTY),
        )  # fmt: skip
        self.save = button(
            "Save the tracks…", "One channel per talker.", lambda: desk.attempt(self.save_output)
        )
        self.save.setEnabled(False)
        self._fold = Fold("Method", "How the talkers are told apart.", self.method, self._about)
        self.add_panel(
            self.party, side_by_side(label("Separate into"), self.count, stretched=1),
            *self.strips, self.save, self._fold,
        )  # fmt: skip
        self.count.valueChanged.connect(lambda count: self._edit(sources=count))
        self.choices.changed.connect(self._show_choices)
        self._show_choices()

    def state(self, workspace: Path) -> SeparateState:
        return self.choices.value

    def restore(self, state: SeparateState) -> None:
        self._source = self._studio.source
        self.choices.adopt(state)

    def save_output(self) -> None:
        talkers = self._studio.talkers
        if talkers is None or not talkers.complete:
            raise InputError("Wait until the talkers are separated; record or freeze a live input.")
        if path := self.desk.target("Save one channel per talker", OUTPUT_FILTER, "talkers.wav"):
            self._studio.save(path, lambda progress: talkers.save(path, progress))

    def command_line(self) -> str:
        (source, session), talkers = self.desk.opened(), self._studio.talkers
        options = self._options(session)
        if talkers and talkers.request == options:
            options = replace(options, online=talkers.online)  # A long recording is.
        return separate_command(source, session.wiring, options)

    def present(self, presenting: bool) -> None:
        super().present(presenting)
        for widget in (self.save, self._fold):
            widget.setVisible(not presenting)

    def steer(self, is_shown: bool) -> None:
        studio, session = self._studio, self._studio.session
        if studio.source is not self._source:
            self._source = studio.source
            self.choices.put(replace(self.choices.value, sources=None))
        is_wanted = is_shown and session and not studio.is_mono
        studio.separating = self._options(session) if session and is_wanted else None

    def _options(self, session: Session) -> SeparationOptions:
        if self._studio.talkers and self._studio.is_recording_talkers:
            return self._studio.talkers.request
        chosen = self.choices.value
        if session.live:
            chosen = replace(chosen, method=SeparateState.method, online=True)
        count = max(min(chosen.sources or session.n_talkers, len(session.microphones.channels)), 2)
        return SeparationOptions(count, chosen.method, online=chosen.online)

    def _edit(self, **fields: Any) -> None:
        self.choices.adopt(replace(self.choices.value, **fields))

    def _choose_method(self, name: str) -> None:
        online = name == _ONLINE
        self._edit(method=SeparateState.method if online else name, online=online)

    def _show_choices(self) -> None:
        chosen = self.choices.value
        self.method.show_value(_ONLINE if chosen.online else chosen.method)
        for number, strip in enumerate(self.strips, 1):
            strip.solo.setChecked(number in chosen.solo)
            strip.mute.setChecked(number in chosen.mute)
        self._follow_source()

    def _follow_source(self) -> None:
        studio, session, source = self._studio, self._studio.session, self._studio.source
        count = self._options(session).sources if session else 2
        with QSignalBlocker(self.count):
            self.count.setMaximum(max(len(session.microphones.channels) if session else 0, count))
            if count != self.count.value():
                self.count.setValue(count)
        self.count.setEnabled(not studio.is_recording_talkers)
        self.method.setEnabled(not studio.live)
        in_turns = isinstance(source, SceneSource) and source.key not in (_PARTY.key, "trio")
        self.party.setVisible(in_turns or studio.is_mono)
        if len(self.timeline.rows) != count + 1:
            self.timeline.set_rows(self.rows[: count + 1])
            for index, strip in enumerate(self.strips):
                strip.setVisible(index < count)

    def _listen(self) -> None:
        """Somebody who presses solo wants to hear it, but a live input is never unmuted so."""
        numbered = list(enumerate(self.strips, 1))
        self._edit(
            solo=tuple(number for number, strip in numbered if strip.solo.isChecked()),
            mute=tuple(number for number, strip in numbered if strip.mute.isChecked()),
        )
        if not self._studio.is_muted_microphone:
            self._studio.monitor.listen("output")

    def refresh(self) -> None:
        self._follow_source()
        studio, view = self._studio, self._view
        talkers = studio.talkers if studio.talkers and studio.separating else None
        strips = self.strips[: self.count.value()]
        if talkers and talkers.request.sources != len(strips):
            talkers = None
        audible = [self.choices.value.is_audible(n + 1, len(strips)) for n in range(len(strips))]
        note = "Separating…"
        if talkers and talkers.is_over:
            note = "Stopped. Leave this tab and come back to start again."
        if studio.is_mono:
            note = "Separating talkers needs at least two microphones"
        for index, row in enumerate(self.rows[: len(strips) + 1]):
            tiles: Sequence[Tile] = talkers.tiles(index, view.start, view.end) if talkers else []
            if index == 0 and not tiles and studio.session:
                tiles = studio.session.preview
            row.tiles = [(tile, index > 0 and not audible[index - 1]) for tile in tiles]
            row.note = note
        for index, strip in enumerate(strips):
            score = talkers.scores[index] if talkers and talkers.scores else None
            strip.score.setText(
                f"SDR {score[1]:.1f} dB, a gain of {score[2]:.1f} dB" if score else ""
            )
        if talkers:
            talkers.audible = audible
        used = _ONLINE if talkers and talkers.online else self.method.currentText()
        self._about.setText(_ABOUT[used])
        self.save.setEnabled(talkers is not None and talkers.complete)
        self.timeline.refresh(
            studio.session, (talkers, talkers and talkers.revision, audible, note)
        )
