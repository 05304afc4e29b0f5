"""The one loudspeaker output that every session shares."""

import threading

from bssgui.audio.speaker import Speaker
from bssgui.runtime.jobs.threads import Notices


class Monitor:
    """`sound` names what is listened to. While it is None, no output device is opened."""

    def __init__(self, notices: Notices) -> None:
        self.sound: str | None = None
        self.device: str | None = None
        self._notices = notices
        self._speaker: Speaker | None = None
        self._lock = threading.Lock()

    def speaker(self) -> Speaker:
        """The chosen device. Changing over takes a moment, so keep this off the GUI thread."""
        with self._lock:
            if self._speaker is not None and self._speaker.device_name != self.device:
                self._speaker.close()
                self._speaker = None
            if self._speaker is None:
                self._speaker = Speaker(self.device, self._notices.about_devices)
            return self._speaker

    @property
    def delay(self) -> float | None:
        speaker = self._speaker
        return speaker.delay if speaker and speaker.ready and self.sound else None

    @property
    def dropouts(self) -> int:
        return self._speaker.dropouts if self._speaker else 0

    def listen(self, sound: str | None) -> None:
        if self._speaker and self.sound is None:
            self._speaker.retry()
        self.sound = sound
        if sound is None:
            self.hush()

    def hush(self) -> None:
        if self._speaker:
            self._speaker.clear()

    def close(self) -> None:
        with self._lock:
            if self._speaker:
                self._speaker.close()
