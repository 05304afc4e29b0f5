"""The one loudspeaker output that every session shares."""

import threading

import numpy as np

from bssgui.audio.jitter_buffer import PACED
from bssgui.audio.speaker import Speaker
from bssgui.runtime.jobs.threads import Notices

_PADDING_SECONDS = 0.02  # Silence that pushes a clip's end through the resampler.


class Monitor:
    """`sound` names what is listened to. While it is None, no output device is opened.

    A clip plays whatever `sound` is, and has the loudspeaker to itself.
    """

    def __init__(self, notices: Notices) -> None:
        self.sound: str | None = None
        self.device: str | None = None
        self._gain = 1.0
        self._notices = notices
        self._speaker: Speaker | None = None
        self._lock = threading.Lock()
        self._clip_seconds: float | None = None

    def speaker(self) -> Speaker:
        """The chosen device. Changing over takes a moment."""
        with self._lock:
            if self._speaker is not None and self._speaker.device_name != self.device:
                self._speaker.close()
                self._speaker = None
            if self._speaker is None:
                self._speaker = Speaker(self.device, self._notices.about_devices)
            self._speaker.gain = self._gain
            return self._speaker

    def set_volume(self, decibels: float) -> None:
        self._gain = 10 ** (decibels / 20)
        if self._speaker:
            self._speaker.gain = self._gain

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

    @property
    def audible(self) -> str | None:
        """The sound that a session should write now."""
        return self.sound if self.clip_position is None else None

    def play_clip(self, audio: np.ndarray, rate: int) -> None:
        """Play mono or stereo audio in place of whatever is playing."""
        speaker = self.speaker()
        self._clip_seconds = None
        speaker.retry()
        speaker.clear()
        padding = np.zeros((round(_PADDING_SECONDS * rate), *audio.shape[1:]), audio.dtype)
        speaker.write(np.concatenate([audio, padding]), rate, PACED)
        self._clip_seconds = len(audio) / rate

    @property
    def clip_position(self) -> float | None:
        """Seconds into the clip, or None when none is playing."""
        speaker, seconds = self._speaker, self._clip_seconds
        if speaker is None or seconds is None:
            return None
        if (left := speaker.queued - _PADDING_SECONDS) <= 0:
            self._clip_seconds = None
            return None
        return max(seconds - left - speaker.latency, 0.0)

    def stop_clip(self) -> None:
        if self.clip_position is not None:
            self._clip_seconds = None
            self.hush()

    def hush(self) -> None:
        """Drop what a session has written."""
        if self._speaker and self.clip_position is None:
            self._speaker.clear()

    def close(self) -> None:
        with self._lock:
            if self._speaker:
                self._speaker.close()
