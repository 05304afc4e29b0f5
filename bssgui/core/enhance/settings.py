"""What can be set on an enhancer, with each default, range, unit and help text written once.

Imports nothing heavy: the command line reads this to print its help.
"""

from dataclasses import dataclass, replace

from bssgui.core.enhance.methods import METHODS, EnhanceMethod
from bssgui.core.errors import InputError
from bssgui.core.settings import Knob, check_fields

KNOBS = {
    "kurtosis_threshold": Knob(
        "K_th", "kurtosis", 0, 1000, 0.5,
        "A block whose score K_s reaches this counts as speech and is learnt from. "
        "Too high misses talkers; too low learns from noise.",
    ),
    "oversubtraction": Knob(
        "Over-subtraction α", "× noise", 0, 10, 0.05,
        "How many times the estimated noise power is subtracted. "
        "More is quieter, but thins the voice.",
    ),
    "floor": Knob(
        "Floor β", "× level", 0, 1, 0.005,
        "The gain left where the subtraction would remove everything. "
        "More keeps some background, which hides warbling.",
    ),
    "hangover": Knob(
        "Hangover", "blocks", 0, 20, 1,
        "How many blocks without speech the gated method keeps learning before it resets.",
    ),
    "iterations": Knob(
        "Iterations", "per block", 1, 500, 1,
        "Higher-order ICA steps per block, for gated and conventional. More converges further.",
    ),
    "processing_rate": Knob(
        "Processing rate", "Hz", 8000, 48000, 1,
        "The sample rate of the analysis. The output and the plots hold frequencies up to half "
        "of it. Left alone, tracking keeps the whole band and draws 8 kHz of it.",
    ),
}  # fmt: skip

FLAGS = {
    "method": "--method",
    "kurtosis_threshold": "--k-th",
    "oversubtraction": "--alpha",
    "floor": "--beta",
    "hangover": "--hangover",
    "iterations": "--iterations",
    "processing_rate": "--rate",
    "low_delay": "--low-delay",
}


class _Unset(float):
    """A default that `Settings` replaces with its method's."""


@dataclass(frozen=True)
class Settings:
    """Everything that decides an enhancer's output, apart from the audio and the geometry.

    `kurtosis_threshold` is K_th, where None means automatic; `oversubtraction` is α and `floor`
    is β. A `floor` that is left out, or a `processing_rate` of None, means the method's own.
    """

    method: str = next(iter(METHODS))
    kurtosis_threshold: float | None = None
    oversubtraction: float = 2.0
    floor: float = _Unset(METHODS[method].floor)
    hangover: int = 1
    iterations: int = 30
    processing_rate: int | None = None
    low_delay: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", str(self.method).strip().lower())
        if self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}; choose {', '.join(METHODS)}.")
        if str(self.kurtosis_threshold).strip().lower() == "auto":
            object.__setattr__(self, "kurtosis_threshold", None)
        if isinstance(self.floor, _Unset):
            object.__setattr__(self, "floor", self.row.floor)
        check_fields(self, KNOBS)
        if self.low_delay not in (True, False):
            raise InputError(f"Low delay must be true or false, not {self.low_delay!r}.")
        object.__setattr__(self, "low_delay", bool(self.low_delay))

    @property
    def row(self) -> EnhanceMethod:
        """What the table says of the chosen method."""
        return METHODS[self.method]

    def with_method(self, method: str) -> "Settings":
        """The same for another method. A β that was this method's own becomes that one's."""
        floor = Settings.floor if self.floor == self.row.floor else self.floor
        return replace(self, method=method, floor=floor)
