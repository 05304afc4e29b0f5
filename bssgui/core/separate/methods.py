"""The separation methods, a row each. Nothing else compares a method's name.

Imports nothing heavy: a method's code loads when it is first used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class SeparateMethod:
    """Its two functions are named as `module:name` below this package."""

    batch: str
    """`(audio, framing, n_sources, iterations, progress)` to the tracks."""
    online: str
    """`(framing, n_channels, n_sources)` to a `Chain`."""
    help: str

    def load(self, online: bool) -> Callable[..., Any]:
        return resolve_name(f"{__package__}.{self.online if online else self.batch}")


# The first is the default.
METHODS = {
    "refined": SeparateMethod(
        "batch:refined", "online:refined",
        "Unmixes every frequency, sorts them by talker, and filters out what still leaks.",
    ),
    "auxiva": SeparateMethod(
        "batch:auxiva", "online:auxiva",
        "Independent vector analysis: the textbook method, quicker but less clean.",
    ),
}  # fmt: skip
