"""The work on one recording of a set. It runs in a process of its own."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from bssgui.audio.resampling import resample
from bssgui.core.enhance.pipeline import Progress
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.enhance.spatial import Paths
from bssgui.core.enhance.subtraction import Subtractor
from bssgui.core.errors import InputError
from bssgui.runtime.enhance.stage import EnhanceStage
from bssgui.runtime.enhance.views import spatial_part
from bssgui.runtime.inputs.clean import Aligned, check_length, gathered, read_aligned
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.recording import FileRecording
from bssgui.runtime.sets.pairing import Entry
from bssgui.runtime.sets.rows import ScoredFile, too_few_channels
from bssgui.runtime.tuning.judge import Judge, mean_of_known
from bssgui.runtime.tuning.thresholds import Verdicts

OPENING_SECONDS = 120
"""How much of a recording is run for every α and β, or again for the report."""


class Example:
    """An open recording with its references. Only mono signals are held whole."""

    def __init__(
        self, entry: Entry, recording: FileRecording, wiring: Wiring, seconds: float = np.inf
    ) -> None:
        self.entry, self.rate = entry, recording.rate
        self._recording, self._seconds = recording, seconds
        if seconds == np.inf:
            check_length(entry.path, recording.n_samples, self.rate)
        self.microphones = recording.microphones(wiring)
        self._channel = self.microphones.channels[0]
        self.heard = gathered(
            entry.path, (chunk[:, 0, self._channel] for chunk in self._chunks()), self.rate
        )
        if not self.heard.any():
            raise InputError(f"{entry.path} is silent.")
        self.notes = [*recording.messages, *self.microphones.faults]
        self.clean = self._aligned(entry.clean, is_clean=True) if entry.clean else None
        self.notes += self.clean.messages if self.clean else []
        speech = self.clean.audio if self.clean else None
        self.judge = Judge(self.heard, self.rate, speech, entry.marks)

    def allows(self, settings: Settings) -> bool:
        return settings.row.min_channels <= len(self.microphones.channels)

    def enhanced(self, settings: Settings) -> tuple[np.ndarray, list[Block]]:
        """Exactly what `enhance` gives."""
        stage = EnhanceStage(settings, self.rate, self.microphones)
        return np.concatenate(list(stage.over(self._chunks()))), stage.blocks

    def subtraction(self, settings: Settings) -> Callable[[Settings], np.ndarray]:
        """Learn once, for the outputs of settings that differ from these only in α and β."""
        pieces: list[Paths] = []

        def keep(progress: Progress) -> None:
            pieces.append(replace(progress.step.paths, shares=None))

        stage = EnhanceStage(settings, self.rate, self.microphones, observer=keep)
        for _ in stage.over(self._chunks()):
            pass
        framing = stage.splitter.framing

        def output(tried: Settings) -> np.ndarray:
            subtractor = Subtractor(framing, 1)
            audio = np.concatenate([subtractor.push(paths, tried).audio[:, 0] for paths in pieces])
            aligned = audio[framing.lag_frames * framing.hop :]
            return resample(aligned, framing.rate, self.rate)[: len(self.heard)]

        return output

    def other(self, path: Path) -> Aligned:
        """Another tool's output."""
        return self._aligned(path, is_clean=False)

    def _aligned(self, path: Path, is_clean: bool) -> Aligned:
        # An output is most like the speech, if that is known, and may have lost all of the noise.
        guide = self.heard if is_clean or not self.clean else self.clean.audio
        guide = np.pad(guide, (0, len(self.heard) - len(guide)))
        n_channels = self._recording.n_channels
        return read_aligned(path, guide, self.rate, n_channels, self._channel, is_clean=is_clean)

    def _chunks(self) -> Iterator[np.ndarray]:
        count = 0
        with closing(self._recording.chunks()) as chunks:
            for chunk in chunks:
                yield chunk
                if (count := count + len(chunk)) >= self._seconds * self.rate:
                    return


@contextmanager
def opened(entry: Entry, wiring: Wiring, seconds: float = np.inf) -> Iterator[Example]:
    recording = FileRecording([entry.path])
    with recording.decoding_once():
        yield Example(entry, recording, wiring, seconds)


def score(
    entry: Entry, wiring: Wiring, wanted: Mapping[str, Settings | Path | None], names: Sequence[str]
) -> list[ScoredFile]:
    """A row for each of our settings, for another tool's file, or, with None, for the input."""
    rows = []
    with opened(entry, wiring) as example:
        for method, what in wanted.items():
            row = ScoredFile(entry.name, method)
            if isinstance(what, Settings):
                if example.allows(what):
                    row = measured(row, example.judge, *example.enhanced(what), names)
            elif what is None:
                row.figures, row.notes = example.judge.figures(example.heard, names), example.notes
                row.delay = example.clean.delay if example.clean else 0.0
            else:
                try:
                    other = example.other(what)
                except InputError as error:
                    row.fault = str(error)
                else:
                    row.figures = example.judge.figures(other.audio, names)
                    row.notes, row.delay = other.messages, 0 - other.delay
            rows.append(row)
    return rows


def measured(
    row: ScoredFile,
    judge: Judge,
    output: np.ndarray,
    blocks: Sequence[Block],
    names: Collection[str],
) -> ScoredFile:
    """`row` with the figures of one of our own outputs."""
    figures = judge.figures(output, names)
    if "nrr_estimate" in names:
        figures["nrr_estimate"] = mean_of_known(block.nrr_estimate for block in blocks)
    verdicts = Verdicts.of(blocks, judge.marks, len(judge.heard) / judge.rate)
    if verdicts.truth is not None:
        figures["misses"] = mean_of_known(1.0 - verdicts.voiced[verdicts.truth])
        figures["false_alarms"] = mean_of_known(1.0 * verdicts.voiced[~verdicts.truth])
    return replace(
        row, figures=figures, scores=verdicts.scores.round(3).tolist(),
        voiced=verdicts.voiced.tolist(),
        truth=None if verdicts.truth is None else verdicts.truth.tolist(),
    )  # fmt: skip


def sweep(entry: Entry, wiring: Wiring, tried: Sequence[Settings], measure: str) -> list[float]:
    """One measure of each of the settings. Neighbours that differ only in α and β learn once."""
    values = []
    with opened(entry, wiring, OPENING_SECONDS) as example:
        for learnt, group in groupby(tried, spatial_part):
            if not example.allows(learnt):
                raise InputError(too_few_channels(entry.name, learnt))
            output = example.subtraction(learnt)
            values += [example.judge.figures(output(each), [measure])[measure] for each in group]
    return values
