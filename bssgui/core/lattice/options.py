"""What can be set in LatticeICA. Imports nothing heavy: the command line reads it for its help."""

from dataclasses import dataclass

from bssgui.core.settings import Knob, check_fields

MAX_SOURCES = 8
MAX_COMPONENTS = 10  # in the library: scikit-learn's checks fit ten columns

KNOBS = {
    "rows": Knob(
        "Rows N", "cells", 2, 100, 1,
        "How many cells the lattice has from bottom to top. More gives finer but emptier cells.",
    ),
    "columns": Knob(
        "Columns M", "cells", 2, 100, 1,
        "How many cells the lattice has from left to right. More gives finer but emptier cells.",
    ),
    "threshold": Knob(
        "Threshold TH", "points", 0, 1_000_000, 1,
        "A cell is kept if it holds more points than this. Higher keeps only the crowded core.",
    ),
    "radius": Knob(
        "Radius R", "× mean", 0, 10, 0.01,
        "Points nearer to the centre than this many mean distances are left out. "
        "Too large removes the corners.",
    ),
    "max_points": Knob(
        "Thin to", "points", 16, 10_000_000, 1,
        "The lattice counts a random choice of at most this many points. "
        "Fewer is quicker and rougher.",
    ),
}  # fmt: skip


@dataclass(frozen=True)
class LatticeOptions:
    """The paper's lattice. None stands for the automatic rule."""

    rows: int | None = None
    columns: int | None = None
    threshold: int | None = None
    radius: float | None = None
    max_points: int | None = None

    def __post_init__(self) -> None:
        check_fields(self, KNOBS)
