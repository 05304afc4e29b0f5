"""The figures of a run whose recording has a reference."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.inputs.recording import Recording
from bssgui.runtime.sets.rows import INPUT, OUTPUT, Row
from bssgui.runtime.tuning.measures import AGAINST_CLEAN, Known

_MEASURED_SECONDS = 600
"""Of speech and noise that are streamed, so that memory stays bounded."""


class Outcome(NamedTuple):
    messages: list[str]
    """For the user."""
    rows: Sequence[Row] = ()
    """The figures of the input and of the output, if they were asked for and can be had."""


class Measuring:
    """Keeps microphone 1, its speech and the output as they pass."""

    def __init__(self, recording: Recording, stage: EnhanceStage) -> None:
        self._recording, self._stage = recording, stage
        clean = recording.clean
        self._room = len(clean.audio) if clean else _MEASURED_SECONDS * recording.rate
        self._inputs: list[np.ndarray] = []
        self._outputs: list[np.ndarray] = []
        self._n_in = self._n_out = 0

    def hear(self, chunk: np.ndarray) -> np.ndarray:
        if self._n_in < self._room:
            streams = slice(1 if self._recording.clean else 2)
            self._inputs.append(chunk[:, streams, self._stage.microphones.channels[0]].T.copy())
        self._n_in += len(chunk)
        return chunk

    def keep(self, output: np.ndarray) -> None:
        if self._n_out < self._room:
            self._outputs.append(output)
        self._n_out += len(output)

    def outcome(self, messages: list[str]) -> Outcome:
        from bssgui.runtime.tuning.judge import Judge, mean_of_known

        recording, clean = self._recording, self._recording.clean
        heard, *speech = np.concatenate(self._inputs, axis=1)[:, : self._room]
        judge = Judge(heard, recording.rate, clean.audio if clean else speech[0])
        before = judge.figures(heard, AGAINST_CLEAN)
        after = judge.figures(np.concatenate(self._outputs), AGAINST_CLEAN)
        for name in ("nrr", "speech_distortion") if recording.known is Known.PARTS else ():
            after[name] = mean_of_known(getattr(block, name) for block in self._stage.blocks)
        if clean:
            messages = [*messages, *clean.account]
        if not clean and self._n_in > self._room:
            minutes = _MEASURED_SECONDS // 60
            messages = [*messages, f"SDR and STOI cover the first {minutes} minutes."]
        return Outcome(messages, [Row("", INPUT, before), Row("", OUTPUT, after)])
