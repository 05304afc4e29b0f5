"""What the window asks of an enhancer and what it gets back, live or recorded."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.core.tuning.activity import Span
from bssgui.runtime.jobs.threads import Activity, Notices, Worker
from bssgui.runtime.session.display import Display
from bssgui.runtime.session.tiles import Tile
from bssgui.runtime.sets.pairing import Folders

if TYPE_CHECKING:
    from bssgui.core.stft import Framing
    from bssgui.runtime.enhance.segments import Excerpt

MAIN = "main"
PINS = ("A", "B")

LAYERS = {
    "waveform": "Waveform",
    "input": "Input",
    "mask": "Speech mask",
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
class EnhanceRequest:
    """`lanes` are the settings to run, by name. `MAIN` is seen and heard; the rest are curves."""

    lanes: Mapping[str, Settings] = field(default_factory=lambda: {MAIN: Settings()})
    layers: frozenset[str] = frozenset(("input", "mask", "output"))
    match_loudness_to: str | None = None
    """A lane whose loudness the output is played at."""
    side_by_side: bool = False
    """Whether the outputs of both pins are drawn, as layers with the pins' names."""

    def __post_init__(self) -> None:
        if self.match_loudness_to not in self.lanes:  # It may need more microphones than there are.
            object.__setattr__(self, "match_loudness_to", None)

    @property
    def contrasts(self) -> bool:
        return self.side_by_side and self.lanes.keys() >= {*PINS}

    @property
    def users(self) -> dict[str, Settings]:
        """The settings that the user chose, by name: the pins, and those heard if they are none."""
        pins = {name: settings for name, settings in self.lanes.items() if name in PINS}
        return pins if self.lanes[MAIN] in pins.values() else {"mine": self.lanes[MAIN], **pins}


@dataclass(frozen=True)
class EnhanceState:
    """What a workspace holds of the Enhance tab."""

    settings: Settings = field(default_factory=Settings)
    pins: dict[str, Settings] = field(default_factory=dict)
    thresholds: dict[str, float | None] = field(default_factory=dict)
    """The K_th that was last used on each scale of scores."""
    layers: tuple[str, ...] = tuple(sorted(EnhanceRequest.layers))
    workbench: bool = False
    side_by_side: bool = False
    display: Display = field(default_factory=Display)
    marks: tuple[Span, ...] | None = None
    """The speech in the workspace's source, as the user marked it."""
    set: Folders | None = None
    set_marks: tuple[tuple[Path, tuple[Span, ...]], ...] = ()
    """The same for other files."""

    def __post_init__(self) -> None:
        if unknown := (self.pins.keys() - PINS) | ({*self.layers} - LAYERS.keys()):
            raise InputError(f"There is no pin or plot {min(unknown)!r}.")
        for threshold in self.thresholds.values():
            Settings(kurtosis_threshold=threshold)
        for spans in (self.marks or (), *(spans for _, spans in self.set_marks)):
            if not all(0 <= start < end < 1e9 for start, end in spans):
                raise InputError("A mark must start at 0 s or later, and before it ends.")


@lru_cache(maxsize=64)
def spatial_part(settings: Settings) -> Settings:
    """Settings that differ only in α and β learn the same."""
    return replace(settings, oversubtraction=Settings.oversubtraction, floor=Settings.floor)


def summary(settings: Settings) -> str:
    """K_th, α and β, and whatever else the method reads that is not at its default."""
    threshold = settings.kurtosis_threshold
    parts = [settings.method, f"K_th {'auto' if threshold is None else f'{threshold:g}'}"]
    parts += [f"α {settings.oversubtraction:g}", f"β {settings.floor:g}"]
    for name in ("processing_rate", *settings.row.settings):
        if (value := getattr(settings, name)) != getattr(Settings, name):
            parts.append(name.replace("_", " ") + f" {value}" * (value is not True))
    return ", ".join(parts)


def comparisons(settings: Settings) -> dict[str, Settings]:
    """The other methods at the same α and β. A K_th goes only to those on its scale."""
    own = Settings(settings.method, oversubtraction=settings.oversubtraction, floor=settings.floor)
    scale = settings.row.score_scale
    return {
        method: (settings if row.score_scale == scale else own).with_method(method)
        for method, row in METHODS.items()
        if method != settings.method
    }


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
    """A block, with the settings that made it."""

    block: Block
    settings: Settings
    detail: Detail | None = None

    def is_stale(self, settings: Settings) -> bool:
        """Whether it must be learnt again. α and β follow too quickly to be worth marking."""
        return spatial_part(self.settings) != spatial_part(settings)

    def voiced_at(self, threshold: float | None) -> bool:
        """The label under another K_th, which is known before anything is learnt again."""
        if threshold is None or threshold == self.settings.kurtosis_threshold:
            return self.block.voiced
        return self.block.score >= threshold


class Enhancement(Worker, ABC):
    """Enhances a session for the window. No method waits."""

    relearns: bool
    """Whether the past is done again with new settings, or stays as it was decided."""

    def __init__(self, notices: Notices, request: EnhanceRequest) -> None:
        super().__init__(notices)
        self.request = request
        self.revision = 0
        """Rises when there is something new to draw."""

    def ask(self, request: EnhanceRequest) -> None:
        self.request = request
        self.nudge()

    @property
    def settled(self) -> bool:
        """Whether everything that was asked for is there."""
        return True

    @property
    def activity(self) -> Activity | None:
        return None

    def look_at(self, start: float, end: float) -> None:
        """Say which seconds are in view."""

    def excerpt_of(self, span: tuple[float, float] | None, settings: Settings) -> "Excerpt | None":
        """Ask for the segments of `span`, and get them once they are there. None lets them go."""
        return None

    @abstractmethod
    def tiles(self, layer: str, start: float, end: float) -> list[tuple[Tile, bool]]:
        """Each tile, and whether it is stale."""

    @abstractmethod
    def blocks(self, lane: str, start: float, end: float) -> list[Shown]: ...
