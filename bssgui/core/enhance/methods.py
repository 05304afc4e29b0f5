"""The enhancement methods, a row each. Nothing else compares a method's name.

Imports nothing heavy: a method's code loads when it is first used.
"""

from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bssgui.core.enhance.method import Method


@dataclass(frozen=True)
class EnhanceMethod:
    loader: str
    """Its subclass of `Method`, as `module:name` below this package."""
    help: str
    colour: str
    """A colour of the window's theme."""
    marker: str
    """▲, ●, ■ or ◆, for figures that are printed in grey."""
    min_channels: int
    score_scale: str
    """A K_th carries over only between methods that score on the same scale."""
    settings: tuple[str, ...]
    """What it reads of `Settings`, beside K_th, α, β and the rate."""
    floor: float = 0.03
    """Its own β. The paper's hides warbling, which a trained mask does not make."""
    run_in_seconds: float = 9.0
    """How much it must hear before its output is close to that of a run from the start."""

    @cached_property
    def code(self) -> "type[Method]":
        return resolve_name(f"{__package__}.{self.loader}")


# The first is the default, and works with one microphone.
METHODS = {
    "tracking": EnhanceMethod(
        "tracking.method:Tracking",
        "A speech network steers the array. Acts at once, and removes music and echo too.",
        "blue", "▲", min_channels=1, score_scale="tracking", settings=("low_delay",), floor=0.0,
        run_in_seconds=3.0,
    ),
    "gated": EnhanceMethod(
        "paper.methods:Gated",
        "The paper's proposal: learns from 3 s blocks, only while somebody talks.",
        "orange", "●", min_channels=2, score_scale="paper", settings=("hangover", "iterations"),
    ),
    "conventional": EnhanceMethod(
        "paper.methods:Conventional",
        "The paper's baseline: learns from every 3 s block, speech or not.",
        "purple", "■", min_channels=2, score_scale="paper", settings=("iterations",),
    ),
}  # fmt: skip
