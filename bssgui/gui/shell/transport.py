"""Playing, looping and listening, for every tab."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QSlider, QStyle, QToolButton, QWidget

from bssgui.gui.theme import Theme
from bssgui.gui.timeline.view import TimeView
from bssgui.gui.widgets.controls import Choice, button, described, label, plain_tip, row
from bssgui.gui.widgets.icons import symbol
from bssgui.runtime.enhance.views import SOUNDS
from bssgui.runtime.session.base import Session
from bssgui.runtime.studio import Studio

_LOOP_SECONDS = 6.0
_NAME_WIDTH_IN_LINES = 15
_VOLUME_STEP_DB = 3


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
    )


class _SeekSlider(QSlider):
    """Counts milliseconds, and jumps to where it is clicked."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setSingleStep(1000)
        self.setPageStep(10_000)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = round(event.position().x())
        self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), at, self.width()))
        super().mousePressEvent(event)


class Transport(QWidget):
    def __init__(self, studio: Studio, view: TimeView) -> None:
        super().__init__()
        self._studio, self._view = studio, view
        self._shown: object = None
        self._processed = "output"
        self._presenting = False
        self._aside: Session | None = None
        self.source = described(QToolButton(), "Source", "Choose a scene, a file or a microphone.")
        self.source.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.play = button("", "Play or pause (Space).", self.play_or_pause)
        self.play.setAccessibleName("Play or pause")
        self.stop = button("", "Stop, and go back or let go of the microphone.", self.halt)
        self.stop.setAccessibleName("Stop")
        self.loop = button(
            "Loop",
            "Repeat a stretch (L). Drag its edges, or Shift-drag in a plot.",
            self.switch_loop,
            checkable=True,
        )
        self.seeker = described(_SeekSlider(), "Position", "Move through the recording.")
        self.seeker.valueChanged.connect(lambda milliseconds: self.seek(milliseconds / 1000))
        self.time = label()
        self.listen = {
            "off": button("Off", "No sound (M).", lambda: self.hear(None)),
            "input": button("Before", "Hear the first microphone (B).", lambda: self.hear("input")),
            "processed": button(
                "After", "Hear the result (B).", lambda: self.hear(self._processed)
            ),
        }
        for control in self.listen.values():
            control.setCheckable(True)
        self.sound = Choice(
            "What After plays", "Which sound of the enhancer After plays.",
            {name: text for name, text in SOUNDS.items() if name != "input"}, self.hear,
        )  # fmt: skip
        self.volume = described(
            QSlider(Qt.Orientation.Horizontal), "Volume",
            "How loud the loudspeaker plays, from −40 to +20 dB. What is saved stays as it is.",
        )  # fmt: skip
        self.volume.setRange(-40, 20)
        self.volume.setPageStep(_VOLUME_STEP_DB)
        self.volume.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.volume.valueChanged.connect(self._set_volume)
        self._decibels = label("0 dB", muted=True)
        moving = self.source, self.play, self.stop, self.loop, self.seeker, self.time
        hearing = label("Listen"), *self.listen.values(), self.sound, self.volume, self._decibels
        layout = row(self, *moving, *hearing, margins=(12, 0, 0, 0), spacing=4)
        layout.setStretchFactor(self.seeker, 100)
        layout.insertSpacing(len(moving), 12)
        layout.insertStretch(len(moving), 1)

    def apply_theme(self, theme: Theme) -> None:
        self._icons = {name: symbol(name, theme.text) for name in ("play", "pause", "stop")}
        self.stop.setIcon(self._icons["stop"])
        self.source.setFixedWidth((_NAME_WIDTH_IN_LINES + 2) * self.fontMetrics().height())
        for control in (self.loop, *self.listen.values()):
            control.setFixedWidth(self.fontMetrics().horizontalAdvance("Before") + 18)
        self.volume.setFixedWidth(4 * self.fontMetrics().height())
        self._decibels.setFixedWidth(self.fontMetrics().horizontalAdvance("−40 dB"))
        self._shown = None

    def _set_volume(self, decibels: int) -> None:
        self._studio.monitor.set_volume(decibels)
        self._decibels.setText(f"{decibels:+} dB".replace("-", "−").replace("+0", "0"))

    def turn_volume(self, steps: int) -> None:
        self.volume.setValue(self.volume.value() + steps * _VOLUME_STEP_DB)

    def present(self, presenting: bool) -> None:
        self._presenting, self._shown = presenting, None
        for control in (self.stop, self._decibels):
            control.setVisible(not presenting)
        self.loop.hide()  # These two until the next refresh
        self.sound.hide()

    def play_or_pause(self) -> None:
        if session := self._studio.session:
            self._view.follows |= not session.playing
            session.pause() if session.playing else session.play()

    def halt(self) -> None:
        if session := self._studio.session:
            session.halt()
            self._view.follows = True

    def seek(self, seconds: float) -> None:
        if session := self._studio.session:
            session.jump(seconds)
            self._view.follows = True

    def skip(self, seconds: float) -> None:
        if session := self._studio.session:
            self.seek(session.position + seconds)

    def switch_loop(self) -> None:
        if session := self._studio.session:
            start = max(min(session.position, session.duration - _LOOP_SECONDS), 0)
            session.set_loop(None if session.loop else (start, start + _LOOP_SECONDS))
            self._view.follows = True
        self._shown = None

    def hear(self, sound: str | None) -> None:
        self._processed = self._processed if sound in (None, "input") else str(sound)
        self._studio.monitor.listen(sound)
        self._shown = None

    def before_or_after(self) -> None:
        sound = self._studio.monitor.sound
        if not self._studio.is_muted_microphone:
            self.hear(self._processed if sound in (None, "input") else "input")

    def step(self, forward: bool) -> None:
        """A clicker's two keys: After and Before, or on a muted microphone a replay and its end."""
        session = self._studio.session
        if not (session and self._studio.is_muted_microphone):
            self.hear(self._processed if forward else "input")
        elif forward or session.replay:
            session.switch_replay()

    def mute_or_unmute(self) -> None:
        self.hear(None if self._studio.monitor.sound else self._processed)

    def refresh(self, in_use: bool, offers_sounds: bool) -> None:
        session, sound = self._studio.session, self._studio.monitor.sound
        self.setVisible(in_use)
        if session and (session is self._aside) == in_use:
            session.set_aside(not in_use)
        self._aside = None if in_use else session
        seeks = not (session and session.live)
        name = session.source_name if session else "Choose a source"
        playing, looping = bool(session and session.playing), bool(session and session.loop)
        if (state := (session, name, playing, looping, sound, offers_sounds)) != self._shown:
            self._shown = state
            width = _NAME_WIDTH_IN_LINES * self.fontMetrics().height()
            short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, width)
            self.source.setText(short.replace("&", "&&"))
            self.source.setToolTip(plain_tip(f"{name}. Choose a scene, a file or a microphone."))
            self.play.setIcon(self._icons["pause" if playing else "play"])
            self.loop.setChecked(looping)
            self.loop.setVisible(seeks and not self._presenting)
            self.seeker.setVisible(seeks)
            heard = "off" if sound is None else "input" if sound == "input" else "processed"
            for key, control in self.listen.items():
                control.setChecked(key == heard)
            self.sound.show_value(self._processed)
            self.sound.setVisible(offers_sounds and not self._presenting)
        if session:
            total = f" / {clock(session.duration)}" if seeks else ""
            self.time.setText(clock(session.position) + total)
        if session and seeks and not self.seeker.isSliderDown():
            with QSignalBlocker(self.seeker):
                self.seeker.setMaximum(round(1000 * session.duration))
                self.seeker.setValue(100 * round(10 * session.position))
