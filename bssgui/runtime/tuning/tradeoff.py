"""What α and β gain and what they cost, measured on an excerpt."""

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.runtime.jobs.threads import Notices, Worker

if TYPE_CHECKING:
    from bssgui.runtime.enhance.segments import Excerpt

ALPHAS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)
BETAS = (0.0, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5)


class Measure(NamedTuple):
    label: str
    unit: str
    higher_is_better: bool
    needs_references: bool | None
    """False for the estimates, which stand in only where there are no references."""
    help: str

    def text(self, value: float) -> str:
        if not np.isfinite(value):
            return "needs a pause" if self.needs_references is None else "needs speech"
        forms = {"dB": "{:.1f} dB", "kurtosis ratio": "{:.2f}×"}
        return forms.get(self.unit, "{:.2f}").format(value).replace("-", "−")


MEASURES = {
    "si_sdr": Measure("SI-SDR", "dB", True, True, "The speech against all noise and damage."),
    "stoi": Measure("STOI", "0 to 1", True, True, "Predicted intelligibility."),
    "sdr_estimate": Measure(
        "SDR (estimate)", "dB", True, False,
        "The speech against noise and damage, judged from the noise heard between turns.",
    ),
    "nrr": Measure("NRR", "dB", True, True, "The mean gain in SNR. Alone, it rewards a high α."),
    "nrr_estimate": Measure(
        "NRR (estimate)", "dB", True, False,
        "The mean gain in SNR, judged from the noise heard between turns.",
    ),
    "speech_distortion": Measure(
        "Speech distortion", "dB", False, True, "What was changed in the speech. Lower is better."
    ),
    "kurtosis_ratio": Measure(
        "Musical noise", "kurtosis ratio", False, None,
        "How much spikier the noise in pauses has become. 1 is unchanged; far more warbles.",
    ),
}  # fmt: skip

Figures = dict[str, float]


def measures_for(has_references: bool) -> list[str]:
    """The first is the one that suggestions go by."""
    return [n for n, each in MEASURES.items() if each.needs_references in (None, has_references)]


class Tradeoff(Worker):
    """Measures the current settings, and then one measure over the grid of α and β."""

    def __init__(self, notices: Notices) -> None:
        super().__init__(notices)
        self.revision = 0
        self._wanted: tuple[Excerpt, Settings, str] | None = None
        self._known: tuple[Excerpt | None, dict[tuple[float, float], Figures]] = (None, {})
        self.start()

    def ask(self, excerpt: "Excerpt", settings: Settings, measure: str) -> None:
        wanted = self._wanted
        if wanted is None or wanted[0] is not excerpt or wanted[1:] != (settings, measure):
            self._wanted = excerpt, settings, measure
            self.revision += 1
            self.nudge()

    def forget(self) -> None:
        if self._wanted:
            self._wanted = None
            self.nudge()
            self.revision += 1

    def _at(self, alpha: float, beta: float) -> Figures:
        excerpt, known = self._known
        return known.get((alpha, beta), {}) if self._wanted and excerpt is self._wanted[0] else {}

    def figures(self) -> Figures:
        """Every measure of the current settings, as far as they are known. NaN is undefined."""
        wanted = self._wanted
        return self._at(wanted[1].oversubtraction, wanted[1].floor) if wanted else {}

    def grid(self, measure: str) -> tuple[np.ndarray, bool]:
        """`(len(ALPHAS), len(BETAS))` values with NaN for the missing, and whether it is done."""
        cells = [self._at(alpha, beta).get(measure) for alpha, beta in product(ALPHAS, BETAS)]
        return np.array(cells, float).reshape(len(ALPHAS), -1), None not in cells

    def best(self, measure: str) -> tuple[float, float, float] | None:
        """α, β and the value there, once the whole grid is known."""
        values, done = self.grid(measure)
        if not done or np.isnan(values).all():
            return None
        sign = 1 if MEASURES[measure].higher_is_better else -1
        row, column = np.unravel_index(np.nanargmax(sign * values), values.shape)
        return ALPHAS[row], BETAS[column], float(values[row, column])

    def work(self) -> None:
        while not self.stopping.is_set():
            if not self._measure_one():
                self.rest()

    def _measure_one(self) -> bool:
        if (wanted := self._wanted) is None:
            self._known = None, {}  # An excerpt keeps its whole run in memory.
            return False
        from bssgui.runtime.tuning.quality import measure_excerpt

        excerpt, settings, measure = wanted
        if self._known[0] is not excerpt:
            self._known = excerpt, {}
        known, every = self._known[1], measures_for(excerpt.run.n_streams > 1)
        jobs = [((settings.oversubtraction, settings.floor), every)]
        jobs += [(point, [measure]) for point in product(ALPHAS, BETAS)]
        for point, names in jobs:
            if missing := set(names) - known.get(point, {}).keys():
                tried = replace(settings, oversubtraction=point[0], floor=point[1])
                known[point] = known.get(point, {}) | measure_excerpt(excerpt, tried, missing)
                self.revision += 1
                return True
        return False
