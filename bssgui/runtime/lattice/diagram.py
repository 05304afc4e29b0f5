"""A plot as plain geometry, and the pen that draws a space of any dimension on it."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bssgui.runtime.lattice.raster import Viewport

Style = Literal["solid", "dashed", "dotted", "dots"]


@dataclass(frozen=True)
class Ink:
    role: str  # the theme's name for a colour
    width: float = 1.0  # in pixels
    style: Style = "solid"
    alpha: float = 1.0


@dataclass(frozen=True)
class Handle:
    """The end of axis `index` of `layer`. `vector` is that axis in the samples' space."""

    layer: str
    index: int
    place: np.ndarray
    vector: np.ndarray
    matrix: np.ndarray  # from that space to the plane

    def moved(self, by: np.ndarray) -> np.ndarray:
        """The nearest vector whose place is so much further on."""
        return self.vector + np.linalg.pinv(self.matrix) @ by


@dataclass
class Diagram:
    """Places are in the plane of the plot. Images have their bottom row first."""

    view: Viewport
    whole: Viewport  # what the view would be without a zoom
    image: np.ndarray
    names: tuple[str, str] = "", ""  # without them there are no axes
    ticks: tuple[list[tuple[float, str]], ...] | None = None
    faint: bool = False  # whether the points step back behind the marks
    cells: tuple[np.ndarray, np.ndarray] | None = None  # shades, and (column, row, 1) to places
    strokes: list[tuple[Ink, np.ndarray]] = field(default_factory=list)  # ends of lines, or dots
    labels: list[tuple[str, str, np.ndarray]] = field(default_factory=list)  # text, role, place
    handles: list[Handle] = field(default_factory=list)


class Pen:
    """Draws vectors from a cloud's mean at `origin + matrix @ vector`, within `box`.

    `line` is the height of the lettering in pixels.
    """

    def __init__(
        self,
        diagram: Diagram,
        matrix: np.ndarray,
        origin: np.ndarray,
        line: float,
        box: np.ndarray | None = None,
    ) -> None:
        self.diagram, self.matrix, self.origin = diagram, matrix, origin
        self._box = diagram.view.corners if box is None else box
        self._gap = line / diagram.view.scale
        self._taken: list[np.ndarray] = []

    def place(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.matrix.T + self.origin

    def stroke(self, ink: Ink, vectors: np.ndarray) -> None:
        """Dots, or a line between each two of `vectors`, `(..., n_channels)`."""
        if vectors.size:
            self.diagram.strokes.append((ink, self.place(vectors).reshape(-1, 2)))

    def outline(self, ink: Ink, corners: np.ndarray) -> None:
        """Closed figures, `(..., n_corners, n_channels)`."""
        self.stroke(ink, np.stack([corners, np.roll(corners, -1, axis=-2)], axis=-2))

    def lines(self, ink: Ink, through: np.ndarray, along: np.ndarray, *names: str) -> None:
        """Rows of `through` and `along` give lines from edge to edge, named near a free end."""
        starts, steps = np.broadcast_arrays(self.place(through), along @ self.matrix.T)
        chords = _chords(starts, steps, self._box)
        self.diagram.strokes.append((ink, chords[np.isfinite(chords[:, 0, 0])].reshape(-1, 2)))
        if not names:
            return
        inner = self._box + np.array([[2.6, 1.2], [-2.6, -1.2]]) * self._gap
        for name, (first, last) in zip(names, _chords(starts, steps, inner), strict=False):
            for share in 1, 0, 0.85, 0.15:
                place = first + share * (last - first)
                if np.isfinite(place[0]) and self._is_free(place):
                    self._write(name, ink.role, place)
                    break

    def label(self, text: str, role: str, vector: np.ndarray, turn: float = 0.0) -> None:
        """Outwards from the place of `vector`, but turned off the axis that it lies on."""
        x, y = (self.matrix @ vector).tolist()
        angle, place = math.atan2(y, x) + turn, self.place(vector)
        self._taken.append(place)
        self._write(
            text, role, place + 1.2 * self._gap * np.array([math.cos(angle), math.sin(angle)])
        )

    def handles(self, layer: str, role: str, vectors: np.ndarray, names: list[str]) -> None:
        self.stroke(Ink(role, 17, "dots"), vectors)
        self.stroke(Ink("plot", 10, "dots"), vectors)
        for index, (vector, name) in enumerate(zip(vectors, names, strict=True)):
            self.diagram.handles.append(
                Handle(layer, index, self.place(vector), vector, self.matrix)
            )
            self.label(name, role, vector, -1.1)

    def _is_free(self, place: np.ndarray) -> bool:
        return all(math.dist(place, other) > 2.4 * self._gap for other in self._taken)

    def _write(self, text: str, role: str, place: np.ndarray) -> None:
        self._taken.append(place)
        self.diagram.labels.append((text, role, place))


def _chords(starts: np.ndarray, steps: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Where each line enters and leaves the box, `(n_lines, 2, 2)`, or NaN if it misses."""
    with np.errstate(all="ignore"):
        crossings = (box[:, None] - starts) / steps
        ends = np.array([crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)]).T
        ends[~(ends[:, 0] < ends[:, 1]) | ~np.isfinite(ends).all(axis=1)] = np.nan
        return starts[:, None] + ends[..., None] * steps[:, None]
