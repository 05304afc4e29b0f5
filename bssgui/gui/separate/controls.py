"""The panel beside the map."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import AUTO, SeparationOptions, Sources
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.gui.separate.people import colour_of
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import (
    Choice,
    button,
    check_box,
    column,
    described,
    label,
    side_by_side,
)
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.icons import symbol
from bssgui.runtime.separate.cast import LONGEST_NAME, SeparateState, default_name

_ONLINE = "online"
_ABOUT = {name: row.help for name, row in METHODS.items()}
_ABOUT |= {_ONLINE: "Separates as the sound arrives, so it follows people who move."}


class TalkerStrip(QWidget):
    """One track's name, solo, mute and score."""

    switched = Signal()
    renamed = Signal(str)

    def __init__(self, track: int) -> None:
        super().__init__()
        self._track, who = track, default_name(track).lower()
        self.name = described(
            QLineEdit(maxLength=LONGEST_NAME), f"Name of {who}",
            "Type a name. The map, a replay and the exported turns use it.",
        )  # fmt: skip
        self._lamp = self.name.addAction(symbol("record", "gray"), QLineEdit.ActionPosition(0))
        self.name.editingFinished.connect(self._finish_typing)
        switched = self.switched.emit
        self.solo = button("Solo", "Hear only this talker.", switched, checkable=True)
        self.mute = button("Mute", "Leave this talker out.", switched, checkable=True)
        for control in (self.solo, self.mute):
            control.setAccessibleName(f"{control.text()} {who}")
        self.score = described(
            label(muted=True), f"SDR of {who}",
            "This track's signal-to-distortion ratio, and how much higher it is than the input's.",
        )  # fmt: skip
        heading = side_by_side(self.name, self.solo, self.mute, stretched=0)
        column(self, heading, self.score, spacing=2)

    def _finish_typing(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self.renamed.emit(self.name.text().strip())
        self.name.clearFocus()  # Or it would keep the window's keys.

    def apply_theme(self, theme: Theme) -> None:
        self._lamp.setIcon(symbol("record", colour_of(self._track, theme).name()))
        for control in (self.solo, self.mute):
            control.setFixedWidth(7 * self.fontMetrics().height() // 2)

    def show_state(self, state: SeparateState) -> None:
        self.solo.setChecked(self._track + 1 in state.solo)
        self.mute.setChecked(self._track + 1 in state.mute)
        if not self.name.isModified():
            self.name.setText(state.name(self._track))
            self.name.setCursorPosition(0)

    def show_track(self, title: str, score: tuple[int, float, float] | None) -> None:
        self.name.setPlaceholderText(title)
        self.score.setVisible(score is not None)
        if score:
            text = f"SDR {score[1]:.1f} dB, a gain of {score[2]:.1f} dB"
            self.score.setText(text.replace("-", "−"))


class Controls(QWidget):
    edited = Signal(dict)
    """Fields of the state."""
    renamed = Signal(int, str)
    input_switched = Signal()

    def __init__(self, *more: QWidget) -> None:
        super().__init__()
        self.count = Choice(
            "Number of talkers", "How many people talk: at most one for each microphone.",
            {}, lambda count: self._edit(sources=count),
        )  # fmt: skip
        self.strips = [TalkerStrip(track) for track in range(MAX_MICROPHONES)]
        for track, strip in enumerate(self.strips):
            strip.switched.connect(self._listen)
            strip.renamed.connect(partial(self.renamed.emit, track))
            strip.hide()
        self.dereverb = check_box(
            "Remove echo", "Takes out late echo first, so that voices are drier and leak less.",
            lambda is_on: self._edit(dereverb=is_on),
        )  # fmt: skip
        self.enhance = check_box(
            "Remove noise", "Cleans each track with the enhancer.",
            lambda is_on: self._edit(enhance=is_on),
        )  # fmt: skip
        self.method = Choice(
            "Separation method", " ".join(f"{name}: {text}" for name, text in _ABOUT.items()),
            {name: name for name in _ABOUT}, self._choose_method,
        )  # fmt: skip
        self._about = label(muted=True, wrap=True)
        self.shows_input = check_box(
            "Plot the input", "Adds the first microphone's spectrogram.",
            lambda _: self.input_switched.emit(),
        )  # fmt: skip
        self.fold = Fold(
            "More", "The method, the input's spectrogram, and saving.",
            side_by_side(label("Method"), self.method, stretched=1), self._about,
            self.shows_input, *more,
        )  # fmt: skip
        column(
            self, side_by_side(label("Talkers"), self.count, stretched=1), *self.strips,
            side_by_side(self.dereverb, self.enhance), self.fold, spacing=7,
        )  # fmt: skip

    def _edit(self, **fields: object) -> None:
        self.edited.emit(fields)

    def _choose_method(self, name: str) -> None:
        online = name == _ONLINE
        self._edit(method=SeparateState.method if online else name, online=online)

    def _listen(self) -> None:
        numbered = list(enumerate(self.strips, 1))
        self._edit(
            solo=tuple(number for number, strip in numbered if strip.solo.isChecked()),
            mute=tuple(number for number, strip in numbered if strip.mute.isChecked()),
        )

    def show_options(
        self, options: SeparationOptions, n_microphones: int, occupied: Sequence[bool]
    ) -> None:
        """What is in fact running."""
        found = f": {sum(occupied)} found" if options.sources == AUTO and any(occupied) else ""
        most = max(n_microphones, options.n_tracks(n_microphones))
        counts: dict[Sources, str] = {AUTO: f"Automatic{found}"}
        counts |= {count: str(count) for count in range(2, most + 1)}
        if self.count.values != list(counts):
            self.count.set_labels(counts)
        self.count.setItemText(0, counts[AUTO])
        self.count.show_value(options.sources)
        self.dereverb.setChecked(options.dereverb)
        self.enhance.setChecked(options.enhance)
        self.method.show_value(name := _ONLINE if options.online else options.method)
        self._about.setText(_ABOUT[name])

    def allow(self, is_recording: bool, is_live: bool) -> None:
        """A take keeps the separator that it began with."""
        for control in (self.count, self.dereverb, self.enhance):
            control.setEnabled(not is_recording)
        self.method.setEnabled(not is_live)
