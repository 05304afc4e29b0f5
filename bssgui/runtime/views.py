"""What the window asks of an enhancer and what it gets back, live or recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np

from bssgui.core.records import Block
from bssgui.core.settings import Settings
from bssgui.runtime.tiles import Tile

if TYPE_CHECKING:
    from bssgui.core.stft import Framing

MAIN = "main"

LAYERS = {
    "input": "Input",
    "noise": "Noise estimate",
    "output": "Output",
    "primary": "Primary path",
    "second-order speech": "Second-order output: speech",
    "second-order noise": "Second-order output: noise",
}
SOUNDS = {
    "input": "Input",
    "output": "Output",
    "primary": "Primary path",
    "noise": "Noise estimate",
    "removed": "What was removed",
}


@dataclass(frozen=True)
class Request:
    """`lanes` are the settings to run, by name. `MAIN` is seen and heard; the rest are curves."""

    lanes: Mapping[str, Settings] = field(default_factory=lambda: {MAIN: Settings()})
    layers: frozenset[str] = frozenset(("input", "noise", "output"))
    match_loudness_to: str | None = None
    """A lane whose loudness the output is played at."""


@dataclass(frozen=True, eq=False)
class Detail:
    """Why a block scored as it did, and where its filters pointed."""

    framing: "Framing"
    kurtosis: np.ndarray
    """`(n_outputs, n_bins)`."""
    primary: np.ndarray
    reference: np.ndarray
    """`(n_channels, n_bins)` weights, as they were at the block's end."""


@dataclass(frozen=True, eq=False)
class Shown:
    """A block, with the settings that made it: it is stale if they are no longer the lane's."""

    block: Block
    settings: Settings
    detail: Detail | None = None


class Enhancement(Protocol):
    """Every method returns at once, with what there is so far."""

    revision: int
    """Rises whenever blocks change."""
    activity: str
    """What is being waited for, if anything."""

    def ask(self, request: Request) -> None: ...
    def look_at(self, start: float, end: float) -> None: ...
    def tiles(self, layer: str, start: float, end: float) -> list[tuple[Tile, bool]]:
        """Each tile, and whether it is stale."""

    def blocks(self, lane: str, start: float, end: float) -> list[Shown]: ...
    def stop(self) -> None: ...
