"""What only a live input has: level meters, recording, replay and freezing."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bssgui.audio.soundcheck import levels_db
from bssgui.gui.shell.transport import clock
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import button, described, label, row
from bssgui.gui.widgets.icons import symbol
from bssgui.runtime.session.live import LiveSession

_LOWEST_DB = -90
_FALL_DB_PER_FRAME = 0.7
_CLIPPING = 0.99


class Meters(QWidget):
    """One bar for each of the device's channels. Those that are not used are grey."""

    def __init__(self) -> None:
        super().__init__()
        described(
            self, "Level meters",
            f"Each channel's level, from {_LOWEST_DB} to 0 dBFS. Tap a microphone to see which it "
            "is. Grey channels are not used; red ones clip.",
        )  # fmt: skip
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.levels = self._peaks = np.zeros(0)
        self._used: tuple[int, ...] = ()
        self.theme: Theme

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height())

    def show_input(self, live: LiveSession) -> None:
        audio = live.recent(0.03)[0]
        audio = audio[: len(audio) * (live.connected and live.playing)]
        levels = levels_db(audio)
        before = self.levels - _FALL_DB_PER_FRAME if len(self.levels) == len(levels) else levels
        levels = np.maximum(np.maximum(levels, before), _LOWEST_DB)
        self._peaks, self._used = np.abs(audio).max(axis=0, initial=0), tuple(live.channels_in_use)
        if not np.array_equal(levels, self.levels):
            self.levels = levels
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self.theme, self.fontMetrics().height()
        width = min(self.width() / max(len(self.levels), 1), 9 * line)
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.text))
            for channel, (level, peak) in enumerate(zip(self.levels, self._peaks, strict=True)):
                box = QRectF(channel * width, 2, width - 3, self.height() - 4)
                colour = theme.green if channel in self._used else theme.muted
                fill = QColor(theme.red if peak >= _CLIPPING else colour)
                fill.setAlphaF(0.7)
                painter.fillRect(box, QColor(theme.plot))
                empty = box.width() * min(level, 0) / _LOWEST_DB
                painter.fillRect(box.adjusted(0, 0, -empty, 0), fill)
                painter.drawText(box.adjusted(3, 0, -3, 0), _LEFT, str(channel + 1))
                if width > 5.5 * line:
                    painter.drawText(
                        box.adjusted(3, 0, -3, 0), _RIGHT, f"{level:.0f} dBFS".replace("-", "−")
                    )


_LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
_RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight


class LiveBar(QWidget):
    def __init__(
        self, record: Callable[[], None], replay: Callable[[], None], freeze: Callable[[], None]
    ) -> None:
        super().__init__()
        self.meters = Meters()
        self.state = label()
        self.record = button(
            "Record…", "Write the raw channels and this tab's output to disk.", record
        )
        self.replay = button(
            "Replay",
            "Play the last utterance, and then the result (R). The input is ignored meanwhile.",
            replay,
        )
        self.freeze = button("Freeze", "Keep the history, to zoom, loop and tune on it.", freeze)
        parts = self.meters, self.state, self.replay, self.record, self.freeze
        row(self, *parts, margins=(8, 2, 8, 2), spacing=4).setStretchFactor(self.meters, 1)
        self.hide()

    def apply_theme(self, theme: Theme) -> None:
        self.meters.theme = theme
        self.record.setIcon(symbol("record", theme.red))

    def refresh(self, live: LiveSession | None) -> None:
        self.setVisible(live is not None)
        if live is None:
            return
        self.meters.show_input(live)
        take, replay = live.take, live.replay
        self.record.setText(f"Stop at {clock(take.raw.seconds)}" if take else "Record…")
        self.replay.setText("Stop replay" if replay else "Replay")
        self.replay.setEnabled(live.connected)
        if replay:
            self.state.setText("Replaying")
        elif not live.connected:
            self.state.setText("Waiting for the device" if live.playing else "Microphone closed")
        else:
            self.state.setText("" if live.playing else "Paused")
