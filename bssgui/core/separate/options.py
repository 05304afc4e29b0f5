"""What a user can choose. Importing this loads nothing heavy."""

from dataclasses import dataclass
from typing import Final, Literal

from bssgui.core.errors import InputError
from bssgui.core.separate.methods import METHODS
from bssgui.core.settings import MAX_MICROPHONES, Knob, check_fields

AUTO: Final = "auto"
Sources = int | Literal["auto"]
MOST_FOUND = 4
DEFAULT_ITERATIONS = 30
KNOBS = {
    "sources": Knob(
        "The number of talkers", "talkers", 2, MAX_MICROPHONES, 1,
        "How many tracks to make: at most one per microphone.",
    ),
    "n_fft": Knob("The FFT size", "samples", 64, 65536, 1, "Longer frames hold more of the echo."),
    "iterations": Knob("The number of iterations", "", 1, 1000, 1, "More converges further."),
}  # fmt: skip


def check_sources(sources: Sources, n_microphones: int) -> None:
    if sources != AUTO and sources > n_microphones:
        raise InputError(
            f"Separating {sources} talkers needs at least {sources} microphones, each on its own "
            f"channel, but there {'is' if n_microphones == 1 else 'are'} only {n_microphones}."
        )


@dataclass(frozen=True)
class Sought:
    """How many talkers to look for."""

    most: int
    is_expected: bool
    """The user has said that there are so many, so only strong doubt leaves a track spare."""


@dataclass(frozen=True)
class SeparationOptions:
    """How to separate. None leaves the choice to the method."""

    sources: Sources = 2
    method: str = next(iter(METHODS))
    n_fft: int | None = None
    iterations: int | None = None
    online: bool = False
    dereverb: bool = False
    """Take out late echo first."""
    enhance: bool = False
    """Clean each track with the enhancer."""

    def __post_init__(self) -> None:
        if isinstance(self.sources, str) and self.sources != AUTO:
            raise InputError(f"The number of talkers is a number or 'auto', not {self.sources!r}.")
        is_auto = isinstance(self.sources, str)
        check_fields(self, {k: knob for k, knob in KNOBS.items() if k != "sources" or not is_auto})
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}; choose {' or '.join(METHODS)}.")
        if self.n_fft is not None and self.n_fft % 4:
            raise InputError(f"The FFT size must be a multiple of 4, not {self.n_fft}.")
        if self.iterations is not None and self.online:
            raise InputError("Online separation never stops learning, so it takes no iterations.")

    def n_tracks(self, n_microphones: int) -> int:
        """With `auto`, as many as might be found."""
        return min(MOST_FOUND, n_microphones) if self.sources == AUTO else self.sources
