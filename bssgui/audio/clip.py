"""Playing short clips."""

from collections.abc import Callable

import numpy as np

from bssgui.audio.jitter_buffer import PACED
from bssgui.audio.speaker import Speaker

PADDING = 0.02  # Seconds of silence that push a clip's end through the resampler.


class ClipPlayer:
    """Plays one mono clip at a time, without blocking. The device opens at the first `play`.

    `on_error(message)` is called from another thread. Set `device_name` to change the output.
    """

    def __init__(
        self, on_error: Callable[[str], None] | None = None, device_name: str | None = None
    ) -> None:
        self.device_name, self._on_error = device_name, on_error
        self._speaker: Speaker | None = None
        self._duration = 0.0

    def play(self, audio: np.ndarray, rate: int) -> None:
        """Play `(n_samples,)` audio in place of whatever is playing."""
        if self._speaker and self._speaker.device_name != self.device_name:
            self.close()
        self._speaker = self._speaker or Speaker(self.device_name, self._on_error)
        self._speaker.retry()
        self._speaker.clear()
        self._duration = len(audio) / rate
        padded = np.pad(np.reshape(audio, len(audio)), (0, round(PADDING * rate)))
        self._speaker.write(padded, rate, PACED)

    @property
    def position(self) -> float | None:
        """Seconds into the clip, or None when nothing is playing."""
        if not self._speaker or (left := self._speaker.queued - PADDING) <= 0:
            return None
        return max(self._duration - left - self._speaker.latency, 0.0)

    def stop(self) -> None:
        if self._speaker:
            self._speaker.clear()

    def close(self) -> None:
        if self._speaker:
            self._speaker.close()
            self._speaker = None
