"""Everything that decides what the tab shows. A step of a lesson is one such state."""

from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from bssgui.core.errors import InputError
from bssgui.core.lattice.options import MAX_SOURCES, LatticeOptions
from bssgui.core.settings import Knob
from bssgui.runtime.lattice.layers import LAYERS, REVEALING, UNMIXERS, possible_layers
from bssgui.scenes.gallery import PICTURES
from bssgui.scenes.teaching import Matrix, Recipe, check_matrix, random_mixing

KNOBS = {
    "seconds": Knob(
        "Window", "s", 0.1, 20, 0.1,
        "How much of the recent past is plotted. Longer is steadier; shorter follows faster.",
    ),
    "frequency": Knob(
        "Frequency", "Hz", 100, 3900, 10.0,
        "The middle of the bin. Voices are strongest below 1000 Hz.",
    ),
    "whitening": Knob(
        "Whitening", "%", 0, 100, 1.0,
        "Squeezes the cloud along its principal axes, until it is equally wide in every direction.",
    ),
    "turn": Knob(
        "Turn", "°", 0, 180, 0.1, "The angle of the first axis in the whitened cloud.",
    ),
    "iteration": Knob(
        "FastICA stops after", "iterations", 1, 200, 1, "Shows FastICA on its way to the axes.",
    ),
    "yaw": Knob(
        "View from", "°", -180, 180, 1.0, "Walks round the cloud. Dragging the plot does the same.",
    ),
    "pitch": Knob("Tilt", "°", -90, 90, 1.0, "Looks at the cloud from above or below."),
}  # fmt: skip
Readout = Literal[
    "samples", "truth", "kurtosis", "circle", "cells", "kept", "prototypes", "border", "line",
    "corners", "spread", "turn", "axes",
]  # fmt: skip
_Coordinate = Annotated[float, Meta(ge=-1e70, le=1e70)]
_SOUND_ORDER = "ljspeech", "john", "cori", "norman", "uniform", "laplace", "sine", "sawtooth"


def _check_knobs(record: Struct) -> None:
    for name in KNOBS.keys() & record.__struct_fields__:
        if (value := getattr(record, name)) is not None:
            KNOBS[name].check(value)


class MixtureChoice(Struct, frozen=True):
    """Where the mixtures come from. The settings of the other kinds are kept for a return."""

    kind: Literal["sounds", "pictures", "files", "feed"] = "sounds"
    sounds: Recipe = Recipe()
    pictures: Recipe = Recipe(("mountains", "flower"), ((1.0, 0.5), (0.7, 1.0)))
    files: tuple[str, ...] = ()  # keys to one recording or table, or to a picture for each mixture
    frozen: str | None = None  # the key to a held stretch of the feed
    channels: tuple[Annotated[int, Meta(ge=0)], ...] = ()  # from 0; none stands for all
    seconds: float = 2.0
    edges: bool = True  # plot differences of nearby pixels, not pixels
    frequency: float | None = None  # look at this one bin, phase-aligned

    def __post_init__(self) -> None:
        _check_knobs(self)
        if len(self.pictures.sources) > len(PICTURES):
            raise InputError(f"At most {len(PICTURES)} pictures can be mixed.")

    @property
    def recipe(self) -> Recipe | None:
        return {"sounds": self.sounds, "pictures": self.pictures}.get(self.kind)

    def with_recipe(self, **changes: Any) -> "MixtureChoice":
        assert self.recipe
        return replace(self, **{self.kind: Recipe(**vars(self.recipe) | changes)})

    def remixed(self, count: int | None = None, seed: int | None = None) -> "MixtureChoice":
        """With a new matrix, for `count` sources. Without a `seed`, nobody knows which."""
        assert self.recipe
        used, of_pictures = self.recipe.sources, self.kind == "pictures"
        spare = [each for each in (PICTURES if of_pictures else _SOUND_ORDER) if each not in used]
        sources = (*used, *spare)[: count or len(used)]
        mixing = random_mixing(len(sources), np.random.default_rng(seed), of_pictures)
        return self.with_recipe(sources=sources, mixing=mixing)

    def channels_of(self, count: int) -> list[int]:
        """Which of `count` channels are the mixtures."""
        return [each for each in self.channels or range(count) if each < count][:MAX_SOURCES]


class LatticeState(Struct, frozen=True):
    choice: MixtureChoice = MixtureChoice()
    options: LatticeOptions = LatticeOptions()
    layers: frozenset[str] = frozenset(["points"])
    method: str = "refined"
    readout: Readout = "samples"  # the live numbers under the plot
    whitening: float = 0.0
    turn: float = 0.0
    iteration: int | None = None  # None lets FastICA finish
    hand: Matrix | None = None  # the user's axes as columns; None is the channels' own
    challenge: bool = False
    yaw: float = 30.0
    pitch: float = 20.0
    zoom: tuple[_Coordinate, _Coordinate, Annotated[float, Meta(ge=1e-70, le=1e70)]] | None = None
    """The middle of the plot, and its height."""

    def __post_init__(self) -> None:
        _check_knobs(self)
        if unknown := self.layers - LAYERS.keys() | {self.method} - UNMIXERS.keys():
            raise InputError(f"There is no layer or method {min(unknown)!r}.")
        if self.hand is not None:
            check_matrix(self.hand, len(self.hand))

    def shown_layers(self, n_sources: int) -> frozenset[str]:
        layers = self.layers
        if self.challenge:
            layers = layers - REVEALING | {"hand", "results", "scores"}
        return layers & possible_layers(n_sources)

    def shown_method(self, n_sources: int) -> str:
        if self.challenge and (self.method in REVEALING or n_sources > 2):
            return "hand"
        return self.method if self.method in possible_layers(n_sources) else "refined"

    def hand_axes(self, n_sources: int) -> np.ndarray:
        fits = self.hand is not None and len(self.hand) == n_sources
        return np.array(self.hand) if fits else np.eye(n_sources)


def carried(shown: LatticeState, left: LatticeState, entered: LatticeState) -> LatticeState:
    """The step `entered`, with the user's changes to whatever it shares with the step `left`."""
    kept = ["options"]
    if left.choice == entered.choice:
        kept += ["choice", "hand", "challenge", "yaw", "pitch"]
    same = [name for name in kept if getattr(left, name) == getattr(entered, name)]
    return replace(entered, **{name: getattr(shown, name) for name in same})


def between(start: LatticeState, end: LatticeState, share: float) -> LatticeState:
    """`end`, with its whitening, turn and viewpoint `share` of a smooth way from `start`'s."""
    if start.choice != end.choice or share >= 1:
        return end
    eased = share * share * (3 - 2 * share)
    moving = ("whitening", "turn", "yaw", "pitch")
    ends = {name: (getattr(start, name), getattr(end, name)) for name in moving}
    return replace(end, **{name: a + eased * (b - a) for name, (a, b) in ends.items()})
