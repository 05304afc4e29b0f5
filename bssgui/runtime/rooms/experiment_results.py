"""What the paper's experiment measured, as tables and files."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bssgui.audio.output_file import cannot_write, check_outputs, make_folder, mark, write_text
from bssgui.core.enhance.settings import Settings
from bssgui.runtime.storage.documents import (
    save_document,
    settings_to_fields,
)
from bssgui.runtime.storage.tables import csv_text
from bssgui.scenes.paper import N_PERIODS, PERIOD_SECONDS, Conditions

MEASURES = {
    "reference_nrr": "Reference NRR",
    "nrr": "Output NRR",
    "si_sdr_gain": "SI-SDR gain",
    "speech_distortion": "Speech distortion",
}
RESULT_FILES = "results.json", "results.csv", "summary.md"
FIGURE_FILES = "figure6.png", "figure6.svg", "figure7.png", "figure7.svg"
CLAIMED_DB = 6
EARLY_PERIODS = 3
_SPANS = [f"{n * PERIOD_SECONDS}–{(n + 1) * PERIOD_SECONDS} s" for n in range(N_PERIODS)]


class Trial(NamedTuple):
    talkers: tuple[str, str]
    noise: str


def mean(values: np.ndarray, axis: int | tuple[int, ...] | None = None) -> np.ndarray:
    """Of the values that are defined; NaN, without a warning, where none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.isfinite(values).sum(axis)


def check_folder(folder: Path, overwrite: bool) -> None:
    """Makes it, and refuses before the run what could not be written or is somebody else's."""
    make_folder(folder)
    check_outputs([folder / name for name in (*RESULT_FILES, *FIGURE_FILES)], (), overwrite)
    if not os.access(folder, os.W_OK):
        raise cannot_write(folder, "it is read-only")


def decibel_text(value: Any) -> str:
    return f"{round(float(value), 1) + 0:.1f}".replace("-", "−") if np.isfinite(value) else "–"


@dataclass(frozen=True, eq=False)
class Results:
    """`values` is `(method, trial, turn, period, measure)` in dB, with NaN for undefined."""

    conditions: Conditions
    settings: dict[str, Settings]
    """By name: a method's for the paper's settings, and any other for the user's own."""
    trials: list[Trial]
    values: np.ndarray
    synthetic: bool
    notes: list[str]

    @property
    def methods(self) -> list[str]:
        return list(self.settings)

    def of(self, method: str, measure: str) -> np.ndarray:
        """`(trial, turn, period)`."""
        return self.values[self.methods.index(method), ..., list(MEASURES).index(measure)]

    @property
    def caption(self) -> str:
        given, count = self.conditions, len(self.trials)
        voices = "synthetic" if self.synthetic else "supplied"
        return (
            f"{count} pair{'s' * (count > 1)} of {voices} voices, "
            f"{given.ring} noise source{'s' * (given.ring > 1)}, SNR {given.snr_db:g} dB, "
            f"RT60 {given.rt60:g} s, microphones {100 * given.spacing:g} cm apart"
        )

    def table(self) -> list[list[str]]:
        """Headings, then a row for each method: NRR period by period, and whole turns' means."""
        rows = [["Method", *(f"NRR {span}" for span in _SPANS), *MEASURES.values()]]
        for method in self.methods:
            periods = mean(self.of(method, "nrr"), (0, 1))
            turns = [mean(self.of(method, measure)) for measure in MEASURES]
            rows.append([method, *map(decibel_text, [*periods, *turns])])
        return rows

    def lead(self, measure: str) -> np.ndarray:
        """How far gated is ahead of conventional early in a turn, as `(trial, turn, period)`."""
        return (self.of("gated", measure) - self.of("conventional", measure))[..., :EARLY_PERIODS]

    def verdict(self) -> str:
        """The paper's claim against these figures. Empty unless both of its methods ran."""
        if not {"gated", "conventional"} <= set(self.methods):
            return ""

        def judge(measure: str) -> str:
            means = mean(self.lead(measure), (0, 1))
            outcome = "holds" if (means > CLAIMED_DB).any() else "fails"
            return f"{', '.join(map(decibel_text, means))} dB, so the claim {outcome}"

        return (
            f"The paper has gated more than {CLAIMED_DB} dB ahead of conventional early in a turn. "
            f"In the first three periods it leads at the output by {judge('nrr')} there, and in "
            f"the reference path by {judge('reference_nrr')} there."
        )

    def summary(self) -> str:
        """Markdown."""
        rows = self.table()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        table = "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
        heading = f"Means in dB, by time from a turn's start and over whole turns: {self.caption}."
        return "\n\n".join(filter(None, [heading, table, self.verdict()])) + "\n"

    def _periods(self) -> list[dict[str, Any]]:
        periods = []
        for index in np.ndindex(self.values.shape[:-1]):
            method, pair, turn, period = index
            start = round(self.conditions.starts[turn] + period * PERIOD_SECONDS, 3)
            figures = [round(v, 3) if np.isfinite(v) else None for v in self.values[index].tolist()]
            periods.append(
                {"method": self.methods[method], "pair": pair + 1, "turn": turn + 1}
                | {"start": start, "end": round(start + PERIOD_SECONDS, 3)}
                | dict(zip(MEASURES, figures, strict=True))
            )
        return periods

    def save(self, folder: Path) -> None:
        """Writes `RESULT_FILES`."""
        periods = self._periods()
        document, table_file, summary = (folder / name for name in RESULT_FILES)
        contents = {
            "conditions": asdict(self.conditions),
            "methods": self.methods,
            "settings": [settings_to_fields(settings) for settings in self.settings.values()],
            "pairs": [trial._asdict() for trial in self.trials],
            "notes": self.notes,
            "periods": periods,
        }
        save_document(document, "experiment", contents)
        write_text(table_file, csv_text(periods[0], (each.values() for each in periods)))
        write_text(summary, f"<!-- {mark()} -->\n{self.summary()}")
