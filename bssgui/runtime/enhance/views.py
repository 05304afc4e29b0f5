"""What the window asks of an enhancer and what it gets back, live or recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.records import Block
from bssgui.core.enhance.settings import Settings

if TYPE_CHECKING:
    from bssgui.core.stft import Framing

MAIN = "main"
PINS = ("A", "B")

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
class EnhanceRequest:
    """`lanes` are the settings to run, by name. `MAIN` is seen and heard; the rest are curves."""

    lanes: Mapping[str, Settings] = field(default_factory=lambda: {MAIN: Settings()})
    layers: frozenset[str] = frozenset(("input", "noise", "output"))
    match_loudness_to: str | None = None
    """A lane whose loudness the output is played at."""


@lru_cache(maxsize=64)
def spatial_part(settings: Settings) -> Settings:
    """Settings that differ only in α and β learn the same."""
    return replace(settings, oversubtraction=Settings.oversubtraction, floor=Settings.floor)


def comparisons(settings: Settings) -> dict[str, Settings]:
    """The other methods at the same α and β. A K_th goes only to those on its scale."""
    own = Settings(oversubtraction=settings.oversubtraction, floor=settings.floor)
    scale = settings.row.score_scale
    return {
        method: replace(settings if row.score_scale == scale else own, method=method)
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
