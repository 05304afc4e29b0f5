"""LatticeICA step by step: what to draw, what to say, and the numbers of the moment."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bssgui.runtime.lattice.frames import Frame


@dataclass(frozen=True)
class Step:
    """`refined` says whose result the step is about; None leaves that to the user."""

    title: str
    layers: frozenset[str]
    text: str
    measure: Callable[[Frame], str]
    refined: bool | None = None

    def numbers(self, frame: Frame) -> str:
        return self.measure(frame) if frame.analysis else f"n = {len(frame.mixture.samples):,}"


def _angles(mixing: np.ndarray, decimals: int = 2) -> str:
    """From the x₁ axis, between −90° and 90°."""
    turns = (90 - (90 - math.degrees(math.atan2(y, x))) % 180 for x, y in mixing.T.tolist())
    return " and ".join(f"{turn:z.{decimals}f}°" for turn in turns)


def _point(number: int, point: np.ndarray) -> str:
    return f"P{number} = ({point[0]:.3g}, {point[1]:.3g})"


def _samples(frame: Frame) -> str:
    text = f"n = {len(frame.mixture.samples):,}"
    if frame.mixture.mixing is not None:
        text += f", true axes at {_angles(frame.mixture.mixing)}"
    if frame.analysis and (outliers := frame.analysis.cloud.n_outliers):
        text += f", {outliers:,} far outliers left out"
    return text


def _kurtosis(frame: Frame) -> str:
    assert frame.analysis
    cloud = frame.analysis.cloud
    kind = (
        "super-Gaussian: arms" if frame.analysis.lattice.super_gaussian else "sub-Gaussian: edges"
    )
    first, second = cloud.kurtosis
    return f"Kurtosis {first:z.2f} and {second:z.2f}, ρ = {cloud.correlation:z.2f} → {kind}"


def _circle(frame: Frame) -> str:
    assert frame.analysis
    cloud, lattice = frame.analysis.cloud, frame.analysis.lattice
    return (
        f"R = {lattice.radius * cloud.mean_radius:.3g} = {lattice.radius:.2f} × mean distance; "
        f"{lattice.n_used:,} of {len(cloud):,} points used, {lattice.counts.sum():,} outside R"
    )


def _cells(frame: Frame) -> str:
    assert frame.analysis
    counts = frame.analysis.lattice.counts
    return (
        f"{len(counts)} × {counts.shape[1]} cells, {np.count_nonzero(counts):,} occupied; "
        f"the fullest holds {counts.max():,} points"
    )


def _kept(frame: Frame) -> str:
    assert frame.analysis
    lattice = frame.analysis.lattice
    return f"TH = {lattice.threshold:,} keeps {lattice.kept.sum():,} of {lattice.kept.size:,} cells"


def _prototypes(frame: Frame) -> str:
    assert frame.analysis
    lattice = frame.analysis.lattice
    return (
        f"{lattice.kept.sum():,} prototypes stand for {lattice.counts[lattice.kept].sum():,} points"
    )


def _border(frame: Frame) -> str:
    assert frame.analysis
    lattice = frame.analysis.lattice
    return f"{lattice.border.sum():,} of the {lattice.kept.sum():,} kept cells are on the border"


def _first_pair(frame: Frame) -> str:
    assert frame.analysis
    if len(points := frame.analysis.lattice.points) < 2:
        return "There are not two border cells."
    return f"{_point(1, points[0])}, {_point(2, points[1])}, {math.dist(*points[:2]):.3g} apart"


def _second_pair(frame: Frame) -> str:
    assert frame.analysis
    if len(points := frame.analysis.lattice.points) < 4:
        return "R1 does not have border cells on both sides."
    return f"{_point(3, points[2])}, {_point(4, points[3])}"


def _axes(frame: Frame, refined: bool) -> str:
    estimate, truth = frame.refined if refined else frame.paper, frame.mixture.mixing
    if estimate.mixing is None or estimate.doubt:
        return "no axes to trust"
    true = "" if truth is None else f" (true: {_angles(truth)})"
    return f"axes at {_angles(estimate.mixing)}{true}"


def _paper_axes(frame: Frame) -> str:
    assert frame.analysis
    rule = "Diagonals" if frame.analysis.lattice.super_gaussian else "Edges"
    return f"{rule}: {_axes(frame, False)}"


def _turns(frame: Frame) -> str:
    assert frame.analysis
    return f"After {frame.analysis.refinement.n_turns} turns: {_axes(frame, True)}"


def _result(frame: Frame) -> str:
    refined = frame.request.refined
    return f"{'Refined' if refined else 'As in the paper'}: {_axes(frame, refined)}"


def _layers(names: str) -> frozenset[str]:
    return frozenset(["points", *names.split()])


STEPS = (
    Step(
        "The scatter plot", _layers("truth"),
        "Each instant is one point: mixture x₁ across, mixture x₂ up. "
        "A source on its own moves the point along one column of A, so finding these two "
        "directions is all that separation takes.",
        _samples,
    ),
    Step(
        "Arms or edges?", _layers(""),
        "Positive kurtosis means sources that are mostly quiet, like speech, which draw two arms. "
        "Negative kurtosis means sources that fill a range, which draw a parallelogram.",
        _kurtosis,
    ),
    Step(
        "Leave out the centre", _layers("circle"),
        "Points near the centre say little about direction, so those inside radius R are dropped. "
        "A long recording is also thinned at random.",
        _circle,
    ),
    Step(
        "Count the cells", _layers("circle cells"),
        "A lattice of N rows and M columns is laid over the cloud, and each cell counts its "
        "points. Point at a cell to read its count.",
        _cells,
    ),
    Step(
        "Keep the crowded cells", _layers("circle cells kept"),
        "A cell is kept if it holds more than TH points. "
        "Stray points drop out, and the shape of the cloud remains.",
        _kept,
    ),
    Step(
        "Prototypes", _layers("circle kept prototypes"),
        "Each kept cell is replaced by one prototype, the centre of gravity of its points. "
        "It leans towards the dense side, so it is more precise than the cell.",
        _prototypes,
    ),
    Step(
        "The border", _layers("circle kept prototypes border"),
        "A kept cell is on the border if one of its four neighbours is too empty. "
        "Only the border's prototypes go on to the next step.",
        _border,
    ),
    Step(
        "P1, P2 and the line R1", _layers("prototypes border line"),
        "P1 and P2 are the two border prototypes that lie farthest apart. "
        "The line R1 through them cuts the plane in two.",
        _first_pair, refined=False,
    ),
    Step(
        "P3 and P4", _layers("prototypes border line corners"),
        "P3 and P4 are the border prototypes farthest from R1, one on each side. "
        "The four points are the tips of the arms, or the corners of the parallelogram.",
        _second_pair, refined=False,
    ),
    Step(
        "The paper's axes", _layers("line corners paper truth"),
        "For arms the axes are the diagonals P1P2 and P3P4; for a parallelogram they run along "
        "its edges P1P3 and P1P4. They are the columns of W, the estimate of A.",
        _paper_axes, refined=False,
    ),
    Step(
        "Refine", _layers("strips refined truth"),
        "Strips along each axis hold set shares of all the points, so they crowd on an arm or at "
        "an edge. A wrong tilt makes them lopsided, so the axes turn until the strips' centres of "
        "gravity line up.",
        _turns, refined=True,
    ),
    Step(
        "Unmix", _layers("circle cells kept prototypes border line corners paper refined truth"),
        "y = W⁻¹x stands the axes upright and gives the sources back, up to order and scale. "
        "Compare the results' waveforms with the sources', and click one to hear it.",
        _result,
    ),
)  # fmt: skip
