"""How spectrograms are drawn: their band, their frequency axis and their range of levels."""

from dataclasses import dataclass, replace

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.settings import Knob, check_fields

DISPLAY_KNOBS = {
    "low_hz": Knob("Lowest frequency", "Hz", 0, 23800, 10, "The bottom of the spectrograms."),
    "high_hz": Knob("Highest frequency", "Hz", 200, 24000, 10, "The top of the spectrograms."),
    "range_db": Knob("Range of levels", "dB", 20, 120, 5, "More shows fainter sound."),
    "top_db": Knob("Brightest level", "dBFS", -120, 20, 5, "The level at the top of the colours."),
}  # fmt: skip
NARROWEST_HZ = 200
_LOWEST_LOG_HZ = 50


@dataclass(frozen=True)
class Display:
    """A `high_hz` or `top_db` of None follows the input."""

    low_hz: int = 0
    high_hz: int | None = None
    is_log: bool = False
    range_db: int = 60
    top_db: int | None = None

    def __post_init__(self) -> None:
        check_fields(self, DISPLAY_KNOBS)
        if self.high_hz and self.high_hz <= self.low_hz:
            raise InputError("The highest frequency must be above the lowest.")

    def level(self, hertz: float) -> float:
        """A frequency in the unit of a row's axis: kHz, or their logarithm."""
        return float(np.log10(max(hertz, _LOWEST_LOG_HZ) / 1000)) if self.is_log else hertz / 1000

    def hertz(self, level: np.ndarray | float) -> np.ndarray:
        return 1000 * np.asarray(10.0**level if self.is_log else level)

    def levels(self, top_hz: float) -> tuple[float, float]:
        """The ends of the axis, for pictures that reach `top_hz`."""
        high = min(self.high_hz or top_hz, top_hz)
        return self.level(max(min(self.low_hz, high - NARROWEST_HZ), 0)), self.level(high)

    def zoomed(self, factor: float, around: float, top_hz: float) -> "Display":
        """With `factor` times the span. The level `around` stays where it is, if it can."""
        ends = around + factor * (np.array(self.levels(top_hz)) - around)
        return self._between(ends, top_hz)

    def panned(self, shift: float, top_hz: float) -> "Display":
        return self._between(np.array(self.levels(top_hz)) + shift, top_hz)

    def _between(self, ends: np.ndarray, top_hz: float) -> "Display":
        bottom, top = self.level(0), self.level(top_hz)
        ends = (ends + max(bottom - ends[0], 0) - max(ends[1] - top, 0)).clip(bottom, top)
        low, high = map(round, self.hertz(ends).tolist())
        if high - low < NARROWEST_HZ:
            return self
        low = 0 if ends[0] <= bottom + 1e-9 else low
        return replace(self, low_hz=low, high_hz=None if ends[1] >= top - 1e-9 else high)
