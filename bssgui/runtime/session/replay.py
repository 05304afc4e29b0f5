"""The last utterance again, part after part, for rooms in which live monitoring would howl."""

import numpy as np

from bssgui.runtime.session.monitor import Monitor

KEPT_SECONDS = 30
_LONGEST_SECONDS, _WITHOUT_SPEECH_SECONDS = 15, 3
_STRETCH_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS, _SHORTEST_SECONDS, _MARGIN_SECONDS = 1.2, 0.4, 0.3
_OVER_THE_QUIET_DB, _UNDER_THE_LOUD_DB = 8, 25
_SILENCE_SECONDS = 0.7


def last_utterance(audio: np.ndarray, rate: int) -> slice:
    """The last speech in `(n, n_tracks)` audio, from one pause to the next. A click is none."""
    size = round(_STRETCH_SECONDS * rate)
    stretches = audio[: len(audio) // size * size].reshape(-1, size, audio.shape[1])
    levels = 10 * np.log10(stretches.var(axis=1).sum(axis=1) + 1e-20)
    quiet, loud = np.percentile(levels, (10, 98)) if len(levels) else (0, 0)
    active = np.flatnonzero(levels > max(quiet + _OVER_THE_QUIET_DB, loud - _UNDER_THE_LOUD_DB))
    pauses = np.flatnonzero(np.diff(active) * _STRETCH_SECONDS > _LONGEST_PAUSE_SECONDS)
    margin = round(_MARGIN_SECONDS * rate)
    for run in reversed(np.split(active, pauses + 1)):
        if len(run) * _STRETCH_SECONDS >= _SHORTEST_SECONDS:
            end = min((run[-1] + 1) * size + margin, len(audio))
            return slice(max(run[0] * size - margin, end - _LONGEST_SECONDS * rate, 0), end)
    return slice(max(len(audio) - _WITHOUT_SPEECH_SECONDS * rate, 0), len(audio))


def speakers_in(audio: np.ndarray) -> np.ndarray:
    """Which of `(n, n_tracks)` are worth playing. The rest hold only silence or another's leak."""
    power = audio.var(axis=0)
    return power >= power.max() * 10 ** (-_UNDER_THE_LOUD_DB / 10)


class Replay:
    """Plays equally long `parts`, which all began at `start` seconds on the time axis.

    Each ends in silence, so that the room's echo is over before the input counts again.
    """

    def __init__(
        self, parts: dict[str, np.ndarray], rate: int, start: float, monitor: Monitor
    ) -> None:
        self._titles, self._rate, self._start, self._monitor = list(parts), rate, start, monitor
        self._silence = np.zeros(round(_SILENCE_SECONDS * rate), np.float32)
        self._seconds = len(parts[self._titles[0]]) / rate
        pieces = [piece for part in parts.values() for piece in (part, self._silence)]
        monitor.play_clip(np.concatenate(pieces), rate)

    @property
    def is_over(self) -> bool:
        return self._monitor.clip_position is None

    def _place(self) -> tuple[float, float]:
        return divmod(self._monitor.clip_position or 0, self._seconds + _SILENCE_SECONDS)

    @property
    def title(self) -> str:
        """Of the part that is heard."""
        return self._titles[min(int(self._place()[0]), len(self._titles) - 1)]

    @property
    def span(self) -> tuple[float, float]:
        return self._start, self._start + self._seconds

    @property
    def position(self) -> float:
        return self._start + min(self._place()[1], self._seconds)

    def cancel(self) -> None:
        """Skip to the closing silence."""
        self._titles, self._start, self._seconds = [""], self.position, 0
        self._monitor.play_clip(self._silence, self._rate)
