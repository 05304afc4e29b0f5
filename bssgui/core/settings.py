"""How a number that users set is checked and shown. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from bssgui.core.errors import InputError

MAX_MICROPHONES = 8


def _is_number(value: Any, whole: bool) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not (whole and value % 1)


def whole_number(value: Any, label: str) -> int:
    """16000.0 is as good as 16000."""
    if not _is_number(value, whole=True):
        raise InputError(f"{label} must be a whole number, not {value!r}.")
    return int(value)


@dataclass(frozen=True)
class Knob:
    """A numeric setting. It is a whole number if `step` is an `int`."""

    label: str
    unit: str
    low: float
    high: float
    step: float
    help: str

    def check(self, value: Any) -> Any:
        """`value` as a plain int or float, since NumPy's numbers cannot be saved as JSON."""
        whole = isinstance(self.step, int)
        if not (_is_number(value, whole) and self.low <= value <= self.high):
            kind = "a whole number" if whole else "a number"
            raise InputError(
                f"{self.label} must be {kind} from {self.low:g} to {self.high:g}, not {value!r}."
            )
        return type(self.step)(value)


def check_fields(record: object, knobs: Mapping[str, Knob]) -> None:
    """Check a frozen dataclass in place. None passes where it is the field's default."""
    for name, knob in knobs.items():
        value = getattr(record, name)
        if value is not None or getattr(type(record), name, ...) is not None:
            object.__setattr__(record, name, knob.check(value))
