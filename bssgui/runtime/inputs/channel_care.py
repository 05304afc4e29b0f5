"""The stage that leaves out a bad channel while it is bad."""

from collections import Counter

import numpy as np

from bssgui.core.health.evidence import FRAME_SECONDS
from bssgui.core.health.watch import Fault, HealthWatch, Verdict
from bssgui.core.stage import Stage
from bssgui.runtime.inputs.microphones import Microphones

_MOST_FAILURES_TOLD = 3  # For each channel.
_SYMPTOMS = {
    Fault.DEAD: "is dead from {} and left out: check its cable and input",
    Fault.NOISY: "has static, hum or crackle from {} and is left out: check its cable and capsule",
    Fault.COPY: "copies another from {} and is left out",
}


class ChannelCare(Stage):
    """Good channels pass unchanged, with no delay, and bad ones fade to silence.

    Talkers are given as the first channel hears them, so that one always holds the verdict's
    reference: a good microphone, plus any voice that only another channel carries.
    """

    def __init__(self, microphones: Microphones, rate: int, n_streams: int) -> None:
        self._microphones, self._rate = microphones, rate
        n_channels = len(microphones.channels)
        self.watch = HealthWatch(rate, n_channels)
        self.verdicts = [self.watch.verdict]
        """Every one so far."""
        self._is_watching = len(set(microphones.channels)) > 1
        self._old = self._new = np.eye(n_channels, dtype=np.float32)
        self._fade = round(FRAME_SECONDS * rate / 2)
        self._n_samples = 0
        self._nothing = np.zeros((0, n_streams, n_channels), np.float32)
        self._messages: list[str] = []
        self._failures: Counter[int] = Counter()

    @property
    def left_out(self) -> list[int]:
        """The input's channels that are bad at present."""
        faults = zip(self._microphones.channels, self.verdicts[-1].faults, strict=True)
        return [channel for channel, fault in faults if fault]

    def push(self, chunk: np.ndarray) -> np.ndarray:
        if not self._is_watching:
            return chunk
        pieces = []
        for verdict in self.watch.push(chunk[:, 0]):
            before, chunk = np.split(chunk, [verdict.start - self._n_samples])
            pieces.append(self._mix(before))
            self._old, self._new = self._new, _mixing(verdict)
            self._tell(self.verdicts[-1], verdict)
            self.verdicts.append(verdict)
        return np.concatenate([*pieces, self._mix(chunk)]) if pieces else self._mix(chunk)

    def flush(self) -> np.ndarray:
        return self._nothing

    def messages(self) -> list[str]:
        return self._messages + [
            f"Channel {self._number(k)} was dead until {self._time(until)}."
            for k, until in self.watch.late_starts.items()
        ]

    def _mix(self, chunk: np.ndarray) -> np.ndarray:
        age = self._n_samples - self.verdicts[-1].start
        self._n_samples += len(chunk)
        mixed = _apply(self._new, chunk)
        if age < self._fade and len(self.verdicts) > 1:
            head = chunk[: self._fade - age]
            share = ((age + np.arange(len(head))) / self._fade).astype(np.float32)[:, None, None]
            faded = share * mixed[: len(head)] + (1 - share) * _apply(self._old, head)
            mixed = np.concatenate([faded, mixed[len(head) :]])
        return mixed

    def _tell(self, old: Verdict, new: Verdict) -> None:
        when = self._time(new.start)
        for k, (was, fault) in enumerate(zip(old.faults, new.faults, strict=True)):
            channel = f"Channel {self._number(k)}"
            is_known = (
                not self._failures[k] and self._microphones.channels[k] in self._microphones.idle
            )
            self._failures[k] += fault not in (was, None)
            if k in new.voices and k not in old.voices and k != new.good[0]:
                self._messages.append(
                    f"{channel} has a voice of its own from {when}, which is kept."
                )
            elif fault == was or self._failures[k] > _MOST_FAILURES_TOLD + (fault is not None):
                continue
            elif fault is None:
                self._messages.append(f"{channel} is back in use from {when}.")
            elif self._failures[k] > _MOST_FAILURES_TOLD:
                self._messages.append(f"{channel} keeps failing, and is left out whenever it does.")
            elif not is_known:
                self._messages.append(f"{channel} {_SYMPTOMS[fault].format(when)}.")

    def _number(self, k: int) -> int:
        return self._microphones.channels[k] + 1

    def _time(self, sample: int) -> str:
        return f"{sample / self._rate:.1f} s"


def _mixing(verdict: Verdict) -> np.ndarray:
    """`(n_inputs, n_outputs)`. A copy does no harm where it is."""
    matrix = np.diag([fault in (None, Fault.COPY) for fault in verdict.faults]).astype(np.float32)
    matrix[verdict.reference, 0] = 1
    return matrix


def _apply(matrix: np.ndarray, chunk: np.ndarray) -> np.ndarray:
    if np.array_equal(matrix, np.eye(len(matrix))):
        return chunk
    return (chunk.reshape(-1, len(matrix)) @ matrix).reshape(chunk.shape)
