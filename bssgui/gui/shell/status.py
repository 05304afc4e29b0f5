"""The status bar: what is being waited for, and how a live input is doing."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from bssgui.gui.widgets.controls import button, described, label
from bssgui.runtime.studio import Studio


def health(studio: Studio) -> str:
    session = studio.session
    if session is None:
        return ""
    used = [channel + 1 for channel in session.channels_in_use]
    parts = [f"{len(used)} of {session.n_channels} channels: {', '.join(map(str, used))}"]
    if len(used) == session.n_channels:
        parts = [f"{len(used)} channel{'s' * (len(used) > 1)}"]
    parts.append(f"{session.rate / 1000:g} kHz")
    parts += session.health()
    parts.append(f"{studio.monitor.dropouts} dropouts")
    return "  ·  ".join(parts)


class Status(QStatusBar):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio = studio
        self.activity = label()
        self.progress = described(QProgressBar(), "Progress", "How much of this job is done.")
        self.progress.setFixedSize(120, self.fontMetrics().height() - 4)
        self.progress.setTextVisible(False)
        self.cancel = button("Cancel", "Stop this job.", self._cancel)
        self.cancel.setFixedHeight(self.fontMetrics().height() + 4)
        self.health = described(
            label(muted=True), "Input and load",
            "Load is the share of real time that processing takes. Lost is input that was never "
            "processed, dropouts are holes in the sound, and delay is microphone to loudspeaker.",
        )  # fmt: skip
        for widget in (self.activity, self.progress, self.cancel, self.health):
            self.addPermanentWidget(widget)
        self.setContentsMargins(4, 0, 8, 0)
        self.setSizeGripEnabled(False)
        self.setFixedHeight(self.fontMetrics().height() + 10)

    def refresh(self) -> None:
        activity = self._studio.activity
        self.activity.setText(f"{activity.title[:70]}…" if activity else "")
        self.progress.setVisible(activity is not None)
        self.cancel.setVisible(activity is not None and activity.cancel is not None)
        if activity:
            self.progress.setMaximum(0 if activity.progress is None else 100)
            self.progress.setValue(round(100 * (activity.progress or 0)))
        self.health.setText(health(self._studio))

    def _cancel(self) -> None:
        if (activity := self._studio.activity) and activity.cancel:
            activity.cancel()
