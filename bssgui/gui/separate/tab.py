"""The Separate tab: several talkers at once, each on a track of their own."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSpinBox, QVBoxLayout, QWidget

from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import SeparationOptions
from bssgui.core.settings import MAX_MICROPHONES
from bssgui.gui.theme import Theme
from bssgui.gui.timeline.spectrogram import Spectrogram
from bssgui.gui.timeline.view import TimeView
from bssgui.gui.timeline.widget import Timeline
from bssgui.gui.widgets.controls import Choice, button, described, label, side_by_side
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.side_panel import SidePanel
from bssgui.runtime.inputs.sources import SceneSource
from bssgui.runtime.session.base import Session
from bssgui.runtime.studio import Studio

_ONLINE = "online"
_ABOUT = {name: row.help for name, row in METHODS.items()}
_ABOUT |= {_ONLINE: "Separates as the sound arrives, as it does for a live input."}
_PARTY = SceneSource("cocktail")


class TalkerStrip(QWidget):
    """One track's solo, mute and score."""

    switched = Signal()

    def __init__(self, number: int) -> None:
        super().__init__()
        name = f"Talker {number}"
        self.solo = button("Solo", f"Hear only talker {number}.", self.switched.emit)
        self.mute = button("Mute", f"Leave talker {number} out.", self.switched.emit)
        for control in (self.solo, self.mute):
            control.setCheckable(True)
            control.setAccessibleName(f"{control.text()} {name.lower()}")
        self.score = described(
            label(muted=True), f"SDR of {name.lower()}",
            "This track's signal-to-distortion ratio, and how much higher it is than the input's.",
        )  # fmt: skip
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 4, 0, 0)
        column.setSpacing(2)
        column.addWidget(side_by_side(label(name), self.solo, self.mute, stretched=0))
        column.addWidget(self.score)


class SeparateTab(QWidget):
    source_wanted = Signal(object)
    save_wanted = Signal()

    def __init__(self, studio: Studio, view: TimeView, theme: Theme) -> None:
        super().__init__()
        self._studio, self._view = studio, view
        self._session: Session | None = None
        self.timeline = Timeline(view, theme)
        self.rows = [Spectrogram("Input", "What the first microphone hears: everybody at once.")]
        self.strips = [TalkerStrip(number + 1) for number in range(MAX_MICROPHONES)]
        for number, strip in enumerate(self.strips, 1):
            self.rows.append(Spectrogram(f"Talker {number}", "One talker, separated blindly."))
            strip.switched.connect(self._listen)
        self.count = described(
            QSpinBox(), "Number of talkers", "How many tracks to make: at most one per microphone."
        )
        self.count.setRange(2, MAX_MICROPHONES)
        self.count.setSuffix(" talkers")
        self.method = Choice(
            "Separation method", " ".join(f"{name}: {text}" for name, text in _ABOUT.items()),
            {name: name for name in _ABOUT}, lambda _: None,
        )  # fmt: skip
        self._about = label(muted=True, wrap=True)
        self.party = button(
            "Open the cocktail party", "A scene in which two people talk at once.",
            lambda: self.source_wanted.emit(_PARTY),
        )  # fmt: skip
        self.save = button("Save the tracks…", "One channel per talker.", self.save_wanted.emit)
        self._fold = Fold("Method", "How the talkers are told apart.", self.method, self._about)
        self.panel = SidePanel(
            self.party, side_by_side(label("Separate into"), self.count, stretched=1),
            *self.strips, self.save, self._fold,
        )  # fmt: skip
        columns = QHBoxLayout(self)
        columns.setContentsMargins(0, 0, 0, 0)
        columns.setSpacing(0)
        columns.addWidget(self.timeline, 1)
        columns.addWidget(self.panel)
        self.count.valueChanged.connect(self._arrange)
        self._arrange()

    def apply_theme(self, theme: Theme) -> None:
        self.panel.fit_font()
        self.timeline.apply_theme(theme)

    def present(self, presenting: bool) -> None:
        for widget in (self.save, self._fold):
            widget.setVisible(not presenting)

    def request(self) -> SeparationOptions | None:
        """What to separate, if the source can be."""
        self._follow_source()
        if self._session is None or self._studio.is_mono:
            return None
        method = str(self.method.values[self.method.currentIndex()])
        if method == _ONLINE or self._session.live:
            return SeparationOptions(self.count.value(), online=True)
        return SeparationOptions(self.count.value(), method)

    def _follow_source(self) -> None:
        session, playback = self._studio.session, self._studio.playback
        if session is None:
            return
        self.count.setMaximum(min(max(len(session.microphones.channels), 2), MAX_MICROPHONES))
        if session is not self._session:
            self._session = session
            self.count.setValue(len(playback.recording.talkers) if playback else 2)
            self.method.setEnabled(not session.live)
            source = self._studio.source
            in_turns = isinstance(source, SceneSource) and source.key not in (_PARTY.key, "trio")
            self.party.setVisible(in_turns or self._studio.is_mono)

    def _arrange(self) -> None:
        self.timeline.set_rows(self.rows[: self.count.value() + 1])
        for index, strip in enumerate(self.strips):
            strip.setVisible(index < self.count.value())

    def _listen(self) -> None:
        """Somebody who presses solo wants to hear it, but a live input is never unmuted so."""
        monitor = self._studio.monitor
        if monitor.sound or not self._studio.live:
            monitor.listen("output")

    def refresh(self) -> None:
        studio, view = self._studio, self._view
        talkers = studio.talkers if studio.talkers and studio.separating else None
        strips = self.strips[: self.count.value()]
        if talkers and talkers.request.sources != len(strips):
            talkers = None
        soloed = any(strip.solo.isChecked() for strip in strips)
        audible = [s.solo.isChecked() if soloed else not s.mute.isChecked() for s in strips]
        note = "Separating…"
        if talkers and not talkers.live and talkers.is_over:
            note = "Stopped. Leave this tab and come back to start again."
        if studio.is_mono:
            note = "Separating talkers needs at least two microphones"
        for index, row in enumerate(self.rows[: len(strips) + 1]):
            tiles = talkers.tiles(index, view.start, view.end) if talkers else []
            if index == 0 and not tiles and studio.playback:
                tiles = studio.playback.preview
            row.tiles = [(tile, index > 0 and not audible[index - 1]) for tile in tiles]
            row.note = "" if studio.live and talkers else note
        for index, strip in enumerate(strips):
            score = talkers.scores[index] if talkers and talkers.scores else None
            strip.score.setText(
                f"SDR {score[1]:.1f} dB, a gain of {score[2]:.1f} dB" if score else ""
            )
        if talkers:
            talkers.audible = audible
        used = _ONLINE if talkers and talkers.online else self.method.currentText()
        self._about.setText(_ABOUT[used])
        self.save.setEnabled(talkers is not None and not talkers.live and talkers.complete)
        self.timeline.refresh(
            studio.session, (talkers, talkers and talkers.revision, audible, note)
        )
