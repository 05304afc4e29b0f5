"""The LatticeICA tab's lessons: a few settings each, with what to notice."""

from dataclasses import dataclass, field
from typing import Literal

from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.paper import PRINTED_SIDE, PRINTED_THRESHOLD
from bssgui.runtime.lattice.steps import STEPS
from bssgui.scenes.teaching import Recipe


@dataclass(frozen=True)
class Part:
    title: str
    text: str
    recipe: Recipe = field(default_factory=Recipe)
    options: LatticeOptions = field(default_factory=LatticeOptions)
    frequency: float | None = None
    refined: bool = True
    hidden: frozenset[str] = frozenset()  # layers that would only distract


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    parts: tuple[Part, ...]
    controls: Literal["lattice", "medium", None] = None  # the group of controls to unfold


PRINTED_OPTIONS = LatticeOptions(PRINTED_SIDE, PRINTED_SIDE, PRINTED_THRESHOLD)
_LATTICE = STEPS[-1].layers - {"points", "refined", "truth"}
_REFINED = frozenset(["refined"])
_UNIFORM = Recipe(("uniform", "uniform"))
_TURNED = (1.106, -0.516), (0.716, 0.76)  # the paper's A times a rotation by 60°
_LEVELS = (1.0, 0.5), (0.4, 1.0)
_APART = Recipe(mixing=_LEVELS, n_samples=160_000, delay=0.0004)

LESSONS = (
    Lesson("The paper's experiment", "Two voices, with the paper's settings and figures", (
        Part(
            "As printed",
            "The paper's A, 33,684 samples, 13 × 13 cells and TH 149, on other voices. Its printed "
            "figures stand under ours. Press New excerpt to see how much they owe to the speech.",
            options=PRINTED_OPTIONS, refined=False, hidden=_REFINED,
        ),
        Part(
            "Refined",
            "The paper rests its axes on four cells. The refinement asks every point, and most of "
            "all those on the arms, where one talker pauses. Scroll to zoom in on the difference.",
            options=PRINTED_OPTIONS,
        ),
    )),
    Lesson("The parallelogram", "Bounded sources show their axes as edges", (
        Part(
            "Unmixed",
            "Two independent uniform sources fill a square: knowing one says nothing about the "
            "other. Drag the handles a₁ and a₂ to mix them.",
            Recipe(_UNIFORM.sources, ((1.0, 0.0), (0.0, 1.0))), hidden=_LATTICE,
        ),
        Part(
            "Mixed",
            "A shears the square into a parallelogram whose edges run along the columns of A. "
            "P1 to P4 find its corners, and unmixing makes it a square again.",
            _UNIFORM,
        ),
        Part(
            "One of each",
            "A voice gives a ridge and uniform noise gives two edges. The paper must choose "
            "diagonals or edges for both axes; the refinement treats each source for itself.",
            Recipe(("ljspeech", "uniform")),
        ),
    )),
    Lesson("Two Gaussians", "Why they cannot be separated", (
        Part(
            "An ellipse",
            "Two Gaussians make an ellipse with no arm and no corner, and unmixed they make a "
            "disc, which looks the same at every angle. Nothing marks the axes.",
            Recipe(("gaussian", "gaussian")), hidden=_LATTICE,
        ),
        Part(
            "Another A",
            "This A is the last one with the sources turned by 60°. The true axes are quite "
            "different, but the cloud is the same, so no method could tell the two apart.",
            Recipe(("gaussian", "gaussian"), _TURNED), hidden=_LATTICE,
        ),
        Part(
            "Only one Gaussian",
            "One Gaussian is allowed. The other source's edges give one axis, and the direction "
            "in which the strips balance gives the second.",
            Recipe(("gaussian", "uniform")), hidden=_LATTICE,
        ),
    )),
    Lesson("Coarse or fine", "What the number of cells does to the paper's method", (
        Part(
            "Too coarse",
            "With 3 × 3 cells, each prototype averages over a large part of the cloud, so P1 to "
            "P4 fall far from the corners and the axes tilt.",
            _UNIFORM, LatticeOptions(3, 3, 19), refined=False, hidden=_REFINED,
        ),
        Part(
            "About right",
            "With 26 × 26 cells the border follows the outline, while a full cell still holds "
            "enough points to pass TH for certain.",
            _UNIFORM, LatticeOptions(26, 26, 19), refined=False, hidden=_REFINED,
        ),
        Part(
            "Too fine",
            "With 80 × 80 cells and the same TH, a cell passes only by luck. The kept cells are "
            "scattered, and P1 to P4 are wherever chance put them.",
            _UNIFORM, LatticeOptions(80, 80, 19), refined=False, hidden=_REFINED,
        ),
    ), "lattice"),
    Lesson("Real microphones", "Why a delay defeats the method, and what brings it back", (
        Part(
            "No delay",
            "On a mixing desk each voice reaches both channels at the same instant, and the arms "
            "are sharp. Now move the Delay slider.",
            Recipe(mixing=_LEVELS, n_samples=_APART.n_samples), hidden=_LATTICE,
        ),
        Part(
            "14 cm apart",
            "Sound needs 0.4 ms for 14 cm. That shifts each frequency by another phase, so the "
            "arms open into loops, and no single matrix can unmix them.",
            _APART, hidden=_LATTICE,
        ),
        Part(
            "One frequency bin",
            "In one bin a delay is just a phase: take it out and the arms return. This is why the "
            "other paper, Fujihara et al., learns one complex matrix for each bin.",
            _APART, frequency=400.0, hidden=_LATTICE,
        ),
    ), "medium"),
)  # fmt: skip
