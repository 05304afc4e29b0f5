"""What the tab can show, and the methods that it can unmix with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlotLayer:
    """`sign` is how the legend draws it. A layer without one is a panel beside the plot."""

    label: str
    role: str  # the theme's name for its colour
    sign: str | None
    help: str


LAYERS = {
    "points": PlotLayer("Samples", "text", "dots", "one point for each instant"),
    "truth": PlotLayer("True axes", "purple", "solid", "the columns of A, which you can drag"),
    "circle": PlotLayer("Circle R", "yellow", "solid", "the circle in which points are left out"),
    "cells": PlotLayer("Cell counts", "blue", "shade", "the lattice, shaded by each cell's count"),
    "kept": PlotLayer("Kept cells", "blue", "box", "the cells with more than TH points"),
    "prototypes": PlotLayer("Prototypes", "blue", "dots", "each kept cell's centre of gravity"),
    "border": PlotLayer("Border cells", "orange", "box", "the kept cells with an empty neighbour"),
    "line": PlotLayer("P1, P2, R1", "red", "dotted", "the two farthest prototypes and their line"),
    "corners": PlotLayer("P3, P4", "red", "dots", "the prototypes farthest from R1"),
    "paper": PlotLayer("Paper's axes", "red", "dashed", "the axes by the paper's method"),
    "strips": PlotLayer("Strips", "green", "dots", "the refinement's strips and their centres"),
    "refined": PlotLayer("Refined axes", "green", "solid", "the axes after the refinement"),
    "pca": PlotLayer("PCA axes", "blue", "dashed", "the principal axes, and the spread along them"),
    "turn": PlotLayer("Turned axes", "blue", "solid", "two axes square in the whitened cloud"),
    "fastica": PlotLayer("FastICA's axes", "yellow", "dashed", "scikit-learn's FastICA's axes"),
    "hand": PlotLayer("Your axes", "orange", "solid", "axes that you drag yourself"),
    "curves": PlotLayer("Kurtosis, entropy", "text", None, "both measures against the angle"),
    "results": PlotLayer("Results", "text", None, "the unmixed cloud, sounds or pictures"),
    "scores": PlotLayer("Scores", "text", None, "the matrices, errors and crosstalk"),
}  # fmt: skip

# Each method has the layer of the same name.
UNMIXERS = {
    "paper": "Paper's W",
    "refined": "Refined W",
    "fastica": "FastICA",
    "pca": "PCA",
    "turn": "Whiten and turn",
    "hand": "Your axes",
}
# What a challenge hides: the truth, and all that comes near it.
REVEALING = frozenset(["truth", "line", "corners", "paper", "strips", "refined", "fastica"])
CELL_LAYERS = frozenset(["cells", "kept", "border", "prototypes"])
_IN_SPACE = {"points", "truth", "line", "corners", "paper", "refined", "pca", "fastica", "hand"}


def possible_layers(n_sources: int) -> frozenset[str]:
    if n_sources == 2:
        return frozenset(LAYERS)
    return frozenset(_IN_SPACE - ({"hand", "line", "corners"} if n_sources > 3 else set())) | {
        "results",
        "scores",
    }


def subscript(number: int) -> str:
    return "₁₂₃₄₅₆₇₈"[number]
