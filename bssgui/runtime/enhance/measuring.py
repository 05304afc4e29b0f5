"""The figures of a run whose recording has a reference."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.sets.rows import INPUT, OUTPUT, ScoredFile
from bssgui.runtime.tuning.measures import AGAINST_CLEAN, Known

_MEASURED_SECONDS = 600
"""Of speech and noise that are streamed, so that memory stays bounded."""


class Outcome(NamedTuple):
    messages: list[str]
    """For the user."""
    rows: Sequence[ScoredFile] = ()
    """The figures of the input and of the output, if they were asked for and can be had."""


class Measuring:
    """Keeps microphone 1, its speech and the output as they pass."""

    def __init__(self, recording: Recording, stage: EnhanceStage) -> None:
        self._recording, self._stage = recording, stage
        clean = recording.clean
        seconds = min(2 * (recording.duration or np.inf), _MEASURED_SECONDS)  # Headers can err.
        room = len(clean.audio) if clean else round(seconds * recording.rate)
        self._inputs = np.empty((1 if clean else 2, room), np.float32)
        self._output = np.empty(room, np.float32)
        self._n_in = self._n_out = 0

    def hear(self, chunk: np.ndarray) -> np.ndarray:
        free = self._inputs[:, self._n_in :][:, : len(chunk)]
        free[:] = chunk[: free.shape[1], : len(free), self._stage.microphones.channels[0]].T
        self._n_in += len(chunk)
        return chunk

    def keep(self, output: np.ndarray) -> None:
        free = self._output[self._n_out :][: len(output)]
        free[:] = output[: len(free)]
        self._n_out += len(output)

    def outcome(self, messages: list[str]) -> Outcome:
        from bssgui.runtime.tuning.judge import Judge, mean_of_known

        recording, clean = self._recording, self._recording.clean
        heard, *speech = self._inputs[:, : self._n_in]
        judge = Judge(heard, recording.rate, clean.audio if clean else speech[0])
        before = judge.figures(heard, AGAINST_CLEAN)
        after = judge.figures(self._output, AGAINST_CLEAN)
        for name in ("nrr", "speech_distortion") if recording.known is Known.PARTS else ():
            after[name] = mean_of_known(getattr(block, name) for block in self._stage.blocks)
        if clean:
            messages = [*messages, *clean.account]
        if not clean and self._n_in > len(heard):
            covered = len(heard) / recording.rate
            messages = [*messages, f"SDR and STOI cover the first {covered:.0f} s."]
        return Outcome(messages, [ScoredFile("", INPUT, before), ScoredFile("", OUTPUT, after)])
