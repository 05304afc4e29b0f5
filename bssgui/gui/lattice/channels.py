"""The controls that take a mixture from two channels of a file or of the window's source."""

from functools import partial

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from bssgui.core.settings import Knob
from bssgui.gui.lattice.parts import (
    choice,
    paragraph,
    row,
    toggle,
)
from bssgui.gui.widgets.controls import button, label
from bssgui.gui.widgets.jobs import Jobs
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.files import Recording, read_beginning
from bssgui.runtime.lattice.frames import Frame, Tap
from bssgui.runtime.session.base import Session
from bssgui.scenes.teaching import MAX_SAMPLES, Mixture

_WINDOW = Knob(
    "Window", "s", 0.1, 20, 0.1,
    "How much of the recent past is plotted. Longer is steadier; shorter follows faster.",
)  # fmt: skip
_MOVING_MILLISECONDS, _STILL_MILLISECONDS = 40, 250


def _nothing(why: str) -> Mixture:
    return Mixture(np.zeros((0, 2), np.float32), None, absent=why)


class _Channels(QWidget):
    """A name and two lists of channels."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name = paragraph()
        self.lists = [
            choice(f"Channel for mixture {k}", f"The channel that is plotted {way}.")
            for k, way in ((1, "across"), (2, "upwards"))
        ]
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(self.name)
        for index, each in zip("₁₂", self.lists, strict=True):
            self._layout.addWidget(row(label(f"Mixture x{index}"), each))
            each.activated.connect(self._rechosen)
        self._offer(0)

    @property
    def channels(self) -> tuple[int, int]:
        return self.lists[0].currentIndex(), self.lists[1].currentIndex()

    def _offer(self, count: int, noun: str = "Channel") -> None:
        for first, each in enumerate(self.lists):
            each.clear()
            each.addItems([f"{noun} {number + 1}" for number in range(count)])
            each.setCurrentIndex(first)
            each.setEnabled(count > 1)

    def _rechosen(self) -> None:
        self.changed.emit()


class FileChannels(_Channels):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._recording: Recording | None = None
        self._newest = ""
        self.mixture = _nothing("Open an audio file with two or more channels, or a CSV file.")
        self.open = button(
            "Open…", "Open an audio file with two or more channels, or a CSV file.", self._ask
        )
        self._layout.insertWidget(0, self.open)

    def _ask(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open two mixtures: audio or CSV")[0]:
            self._newest = path
            self.name.setText("Reading…")
            self._jobs.run(
                partial(read_beginning, path, MAX_SAMPLES),
                partial(self._use, path),
                self._show_name,
            )

    def _use(self, path: str, recording: Recording) -> None:
        if path != self._newest:
            return
        self._recording = recording
        self._jobs.notices.tell(*recording.messages)
        self._show_name()
        self._offer(recording.samples.shape[1], "Channel" if recording.rate else "Column")
        self._rechosen()

    def _show_name(self) -> None:
        self.name.setText(self._recording.name if self._recording else "")

    def _rechosen(self) -> None:
        assert self._recording
        self.mixture = Mixture(self._recording.samples[:, self.channels], self._recording.rate)
        self.changed.emit()


class FeedChannels(_Channels):
    """`moved` is the window sliding on by itself; `changed` is another source or channel."""

    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._feed: Session | None = None
        self._position: float | None = None
        self._shown: Mixture | None = None
        self._frozen: Mixture | None = None
        self.window_length = KnobSlider(_WINDOW, 2.0, curve=2)
        self.freeze = toggle("Freeze", "Hold these points while the sound goes on.", self._freeze)
        self.timer = QTimer(self, interval=_MOVING_MILLISECONDS)
        self._layout.addWidget(self.window_length)
        self._layout.addWidget(self.freeze)
        self.window_length.changed.connect(self._rechosen)
        self.timer.timeout.connect(self._poll)

    def set_feed(self, feed: Session | None) -> None:
        if feed is self._feed and self._count() == self.lists[0].count():
            return
        self._feed, self._shown = feed, None
        self.name.setText(feed.source_name if feed else "")
        self._offer(self._count())
        self._rechosen()

    def signal(self) -> Tap | Mixture:
        if self._frozen:
            return self._frozen
        if not self._feed or not self.lists[0].count():
            return _nothing("Open a file or a device in the window, and press play.")
        if self.lists[0].count() < 2:
            return _nothing("The window's source has one channel, but LatticeICA needs two.")
        return Tap(self._feed, self.channels, self.window_length.value())

    def show_frame(self, frame: Frame) -> None:
        signal = frame.request.signal
        self._shown = signal if isinstance(signal, Mixture) else None

    def showEvent(self, event: QShowEvent) -> None:
        self._watch()

    def hideEvent(self, event: QHideEvent) -> None:
        self.timer.stop()

    def _count(self) -> int:
        """A source that is still opening does not know its channels yet."""
        return getattr(self._feed, "n_channels", 0) if getattr(self._feed, "ready", True) else 0

    def _watch(self) -> None:
        if self._feed and self.isVisible() and not self.freeze.isChecked():
            self.timer.start()
        else:
            self.timer.stop()

    def _freeze(self) -> None:
        self._frozen = self._shown if self.freeze.isChecked() else None
        self._watch()
        self.moved.emit()

    def _rechosen(self) -> None:
        self._frozen = None
        self.freeze.setChecked(False)
        self._watch()
        self.changed.emit()

    def _poll(self) -> None:
        assert self._feed
        self.set_feed(self._feed)
        # A paused file can still be sought.
        self.timer.setInterval(_MOVING_MILLISECONDS if self._feed.playing else _STILL_MILLISECONDS)
        if self._count() and self._feed.position != self._position:
            self._position = self._feed.position
            self.moved.emit()
