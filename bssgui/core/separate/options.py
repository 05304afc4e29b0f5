"""What a user can choose. Importing this loads nothing heavy."""

from dataclasses import dataclass
from numbers import Integral

from bssgui.core.errors import InputError

METHODS = {
    "refined": "Unmixes every frequency, sorts them by talker, and filters out what still leaks.",
    "auxiva": "Independent vector analysis: the textbook method, quicker but less clean.",
}
DEFAULT_METHOD = next(iter(METHODS))
DEFAULT_SOURCES, MAX_SOURCES = 2, 8
DEFAULT_ITERATIONS, MAX_ITERATIONS = 30, 1000
MIN_FFT, MAX_FFT = 64, 65536


def _check_whole(what: str, value: object, least: int, most: int) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{what} must be a whole number from {least} to {most}, not {value!r}.")


def check_sources(sources: int, n_microphones: int) -> None:
    if sources > n_microphones:
        raise InputError(
            f"Separating {sources} talkers needs at least {sources} microphones, each on its own "
            f"channel, but there {'is' if n_microphones == 1 else 'are'} only {n_microphones}."
        )


@dataclass(frozen=True)
class Request:
    """How to separate. None leaves the choice to the method."""

    sources: int = DEFAULT_SOURCES
    method: str = DEFAULT_METHOD
    n_fft: int | None = None
    iterations: int | None = None
    online: bool = False

    def __post_init__(self) -> None:
        _check_whole("The number of talkers", self.sources, 2, MAX_SOURCES)
        if not isinstance(self.method, str) or self.method not in METHODS:
            raise InputError(f"There is no method {self.method!r}; choose {' or '.join(METHODS)}.")
        if self.n_fft is not None:
            _check_whole("The FFT size", self.n_fft, MIN_FFT, MAX_FFT)
            if self.n_fft % 4:
                raise InputError(f"The FFT size must be a multiple of 4, not {self.n_fft}.")
        if self.iterations is not None:
            _check_whole("The number of iterations", self.iterations, 1, MAX_ITERATIONS)
            if self.online:
                raise InputError(
                    "Online separation never stops learning, so it takes no iterations."
                )
