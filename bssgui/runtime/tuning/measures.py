"""The measures, a row each, and which of them a reference allows. Imports nothing heavy."""

from collections.abc import Iterable
from enum import IntEnum
from math import isfinite
from typing import NamedTuple

Figures = dict[str, float]
"""By the name of the measure. NaN is undefined."""


class Known(IntEnum):
    """What is known of a recording. Each allows all that the one before does."""

    NOTHING = 0
    MARKS = 1
    CLEAN = 2
    PARTS = 3


class Measure(NamedTuple):
    label: str
    unit: str
    higher_is_better: bool
    needs: Known
    help: str
    stands_in: bool = False
    """An estimate, which is given only where there is no clean speech."""
    lacking: str = "needs speech"
    """Why it may be undefined."""

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def heading(self) -> str:
        return f"{self.label} (dB)".replace(") (", ", ") if self.unit == "dB" else self.label

    def number(self, value: float, signed: bool = False) -> str:
        """Without its unit."""
        digits = {"dB": 2 if signed else 1, "0 to 1": 3}.get(self.unit, 2)
        form = f"{'+' * signed}z.{digits}f"
        return format(value, form).replace("-", "−") if isfinite(value) else "–"

    def text(self, value: float) -> str:
        unit = {"dB": " dB", "kurtosis ratio": "×"}.get(self.unit, "")
        return self.number(value) + unit if isfinite(value) else self.lacking


MEASURES = {
    "si_sdr": Measure(
        "SI-SDR", "dB", True, Known.CLEAN, "The speech against all noise and damage."
    ),
    "sdr": Measure(
        "SDR", "dB", True, Known.CLEAN,
        "As SI-SDR, but it forgives a short filter, such as another microphone's colour.",
    ),
    "stoi": Measure("STOI", "0 to 1", True, Known.CLEAN, "Predicted intelligibility."),
    "estoi": Measure(
        "ESTOI", "0 to 1", True, Known.CLEAN,
        "Predicted intelligibility, truer than STOI in noise that comes and goes.",
    ),
    "sdr_estimate": Measure(
        "SDR (estimate)", "dB", True, Known.NOTHING,
        "The speech against noise and damage, judged from the noise heard between turns.", True,
    ),
    "pause_depth": Measure(
        "Pause depth", "dB", True, Known.NOTHING,
        "How far the pauses lie below the speech. Alone, it rewards a high α.", True,
        "needs a pause",
    ),
    "nrr": Measure(
        "NRR", "dB", True, Known.PARTS, "The mean gain in SNR. Alone, it rewards a high α."
    ),
    "nrr_estimate": Measure(
        "NRR (estimate)", "dB", True, Known.NOTHING,
        "The mean gain in SNR, judged from the noise heard between turns.", True,
    ),
    "speech_distortion": Measure(
        "Speech distortion", "dB", False, Known.PARTS,
        "What was changed in the speech. Lower is better.",
    ),
    "kurtosis_ratio": Measure(
        "Musical noise", "kurtosis ratio", False, Known.NOTHING,
        "How much spikier the noise in pauses has become. 1 is unchanged; far more warbles.",
        lacking="needs a pause",
    ),
    "misses": Measure(
        "Misses", "share", False, Known.MARKS, "The share of blocks with speech under K_th."
    ),
    "false_alarms": Measure(
        "False alarms", "share", False, Known.MARKS,
        "The share of blocks without speech that reach K_th.", lacking="needs a pause",
    ),
}  # fmt: skip

AGAINST_CLEAN = ("si_sdr", "sdr", "stoi", "estoi")
OF_WAVEFORMS = (*AGAINST_CLEAN, "pause_depth", "kurtosis_ratio")
"""Those that any tool's output can be given."""
OF_FILES = (*OF_WAVEFORMS, "nrr_estimate", "misses", "false_alarms")
OF_RUNS = (*AGAINST_CLEAN, "nrr", "speech_distortion")
OF_EXCERPTS = (
    "si_sdr", "sdr", "stoi", "sdr_estimate", "nrr", "nrr_estimate", "speech_distortion",
    "kurtosis_ratio",
)  # fmt: skip


def measures_for(known: Known, among: Iterable[str]) -> list[str]:
    """The first is the one that suggestions and rankings go by."""
    return [
        name
        for name in among
        if MEASURES[name].needs <= known and not (MEASURES[name].stands_in and known >= Known.CLEAN)
    ]


def allowance(known: Known, among: Iterable[str]) -> str:
    """A sentence that says what is measured, and what more would take."""
    names = measures_for(known, among)
    given = ("no reference", "marked speech", "clean speech", "speech and noise apart")[known]
    sentence = f"Measured with {given}: {', '.join(MEASURES[name].label for name in names)}."
    if known < Known.CLEAN:
        return f"{sentence} SI-SDR and STOI need the clean speech."
    if "nrr" in among and known < Known.PARTS:
        return f"{sentence} True NRR needs the speech as every microphone heard it."
    return sentence


def figures_text(figures: Figures, names: Iterable[str]) -> str:
    return ", ".join(
        f"{MEASURES[name].label} {MEASURES[name].text(figures[name])}" for name in names
    )
