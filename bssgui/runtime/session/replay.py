"""The last seconds again, before and after, for rooms in which live monitoring would howl."""

import time

import numpy as np

from bssgui.audio.jitter_buffer import PACED
from bssgui.runtime.session.monitor import Monitor

REPLAY_SECONDS = 15
_SILENCE_SECONDS = 0.7
_QUEUE_SECONDS = 0.3


class Replay:
    """Each half ends in silence, so that the room's echo is over before the input counts again."""

    def __init__(self, before_and_after: np.ndarray, rate: int) -> None:
        halves = np.pad(before_and_after, ((0, round(_SILENCE_SECONDS * rate)), (0, 0)))
        self._audio, self._rate = halves.T.ravel(), rate
        self._written = self._heard = 0
        self._began = time.monotonic()

    @property
    def stage(self) -> str:
        return "before" if self._heard < len(self._audio) / 2 else "after"

    def cancel(self) -> None:
        """Skip to the closing silence."""
        self._written = max(self._written, len(self._audio) - round(_SILENCE_SECONDS * self._rate))

    def advance(self, monitor: Monitor) -> bool:
        """Keep the loudspeaker fed. False once it has all been heard, or cannot be."""
        speaker = monitor.speaker()
        if self._written == 0 and speaker.error and time.monotonic() - self._began < 0.05:
            speaker.retry()
        if speaker.queued < _QUEUE_SECONDS:
            piece = self._audio[self._written :][: round(_QUEUE_SECONDS * self._rate)]
            speaker.write(piece, self._rate, PACED)
            self._written += len(piece)
        self._heard = self._written - round(speaker.queued * self._rate)
        return self._heard < len(self._audio) and not speaker.error
