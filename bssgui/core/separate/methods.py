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
    """`(audio, framing, sought, iterations, progress)` to a track for each talker found."""
    online: str
    """`(framing, n_channels, sought)` to a `Link`, whose spare tracks are silent."""
    help: str

    def load(self, online: bool) -> Callable[..., Any]:
        return resolve_name(f"{__package__}.{self.online if online else self.batch}")


# The first is the default.
METHODS = {
    "refined": SeparateMethod(
        "batch:refined", "online:Refined",
        "Finds the talkers, unmixes every frequency, and filters out leaks and noise.",
    ),
    "auxiva": SeparateMethod(
        "batch:auxiva", "online:Auxiva",
        "Independent vector analysis: the textbook method, quicker but less clean.",
    ),
}  # fmt: skip
