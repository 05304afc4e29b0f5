"""What was measured on a set, and its means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.runtime.tuning.measures import MEASURES, Figures
from bssgui.runtime.tuning.thresholds import Verdicts

INPUT, OUTPUT = "input", "output"


@dataclass(slots=True)
class ScoredFile:
    """One method on one file. It has no figures if the method cannot run on it."""

    file: str
    method: str
    figures: Figures = field(default_factory=dict)
    delay: float = 0.0
    """Seconds that were taken out: the input's behind the clean speech, an output's behind that."""
    scores: list[float] = field(default_factory=list)
    voiced: list[bool] = field(default_factory=list)
    truth: list[bool] | None = None
    """For each block: its K_s, whether that counted as speech, and whether it is."""
    notes: list[str] = field(default_factory=list)
    fault: str = ""


def too_few_channels(file: str, settings: Settings) -> str:
    return f"{file} has too few working channels for {settings.method}."


class MeanEstimate(NamedTuple):
    """A mean over `count` files, with its 95 % confidence interval by Student's t."""

    mean: float
    low: float
    high: float
    count: int  # type: ignore[assignment]

    @classmethod
    def of(cls, values: Sequence[float] | np.ndarray) -> "MeanEstimate":
        """NaN is left out."""
        from scipy.special import stdtrit

        known = np.asarray(values, float)[np.isfinite(values)]
        count = len(known)
        mean = float(known.mean()) if count else np.nan
        half = stdtrit(count - 1, 0.975) * known.std(ddof=1) / count**0.5 if count > 1 else np.nan
        return cls(mean, float(mean - half), float(mean + half), count)

    def text(self, measure: str) -> str:
        """As a gain."""
        mean, low, high = (MEASURES[measure].number(each, signed=True) for each in self[:3])
        return mean + f" [{low}, {high}]" * (self.count > 1)


class ScoreTable:
    """The rows that have figures, by method and then by file."""

    def __init__(
        self, rows: Iterable[ScoredFile], methods: Iterable[str], measures: Sequence[str]
    ) -> None:
        by_method: dict[str, dict[str, ScoredFile]] = {method: {} for method in (INPUT, *methods)}
        for row in sorted(rows, key=lambda row: row.file):
            if row.figures:
                by_method[row.method][row.file] = row
        self.rows = {method: own for method, own in by_method.items() if own}
        self.measures = measures

    @property
    def files(self) -> list[str]:
        return list(self.rows.get(INPUT, ()))

    def values(self, method: str, measure: str) -> np.ndarray:
        """For each of `files`, with NaN where there is none."""
        own = self.rows.get(method, {})
        rows = (own.get(file) for file in self.files)
        return np.array([row.figures.get(measure, np.nan) if row else np.nan for row in rows])

    def gains(self, method: str, measure: str, over: str = INPUT) -> np.ndarray:
        return self.values(method, measure) - self.values(over, measure)

    def mean(self, method: str, measure: str) -> float:
        return MeanEstimate.of(self.values(method, measure)).mean

    def gain(self, method: str, measure: str, over: str = INPUT) -> MeanEstimate:
        return MeanEstimate.of(self.gains(method, measure, over))

    def blocks(self, method: str) -> Verdicts:
        """Of every file. If some files' truth is known, only theirs."""
        rows = list(self.rows.get(method, {}).values())
        marked = [row for row in rows if row.truth is not None]
        scores = np.array([score for row in marked or rows for score in row.scores])
        voiced = np.array([each for row in marked or rows for each in row.voiced], bool)
        truth = np.array([each for row in marked for each in row.truth or ()], bool)
        return Verdicts(scores, voiced, truth if marked else None)

    def text(self) -> str:
        """For a terminal: each measure's mean, and its gain over the input."""
        lines = [["", *self.rows], ["files", *(str(len(own)) for own in self.rows.values())]]
        for name in self.measures:
            cells = []
            for method in self.rows:
                gain, mean = self.gain(method, name), MEASURES[name].number(self.mean(method, name))
                cells.append(mean + f"  {gain.text(name)}" * (method != INPUT and gain.count > 0))
            lines.append([MEASURES[name].heading, *cells])
        if len(self.files) == 1:
            del lines[1]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = "\n".join("   ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return text.replace("−", "-").replace("–", "-")
