"""The live numbers under the plot: one line for each kind of step."""

import math
import re
from collections.abc import Callable

import numpy as np

from bssgui.core.lattice.analysis import LatticeFit
from bssgui.core.lattice.components import principal_axes, whitening
from bssgui.core.lattice.shadows import GAUSSIAN_ENTROPY
from bssgui.runtime.lattice.layers import UNMIXERS
from bssgui.runtime.lattice.sketch import Sketch
from bssgui.runtime.lattice.state import Readout


def readout(sketch: Sketch) -> str:
    name, fit = sketch.state.readout, sketch.solution.fit
    if not fit:
        return f"n = {len(sketch.mixture.samples):,}"
    if sketch.state.challenge:
        name = "turn" if sketch.method == "turn" else "axes"
    if sketch.n_sources > 2 and name in _OF_A_PLANE:
        name = "axes" if name == "turn" else "kept"
    return minus(_READOUTS[name](sketch, fit))


def minus(text: str) -> str:
    """With real minus signs before numbers."""
    return re.sub(r"(?<!e)-(?=\d)", "−", text)


def decibels(levels: np.ndarray) -> str:
    """Both results' crosstalk, or the worst of more. Float32 carries nothing below −120 dB."""
    shown = levels if len(levels) == 2 else [levels.max()]
    text = ", ".join(f"{level:z.0f}" if level > -120 else "<-120" for level in shown)
    return minus(text if len(levels) == 2 else f"at worst {text}")


def _listed(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}"


def _angles(mixing: np.ndarray) -> str:
    """From the x₁ axis, between −90° and 90°."""
    turns = (90 - (90 - math.degrees(math.atan2(y, x))) % 180 for x, y in mixing.T.tolist())
    return _listed([f"{turn:z.2f}°" for turn in turns])


def _true_angles(sketch: Sketch) -> str | None:
    truth = sketch.mixture.mixing
    return (
        _angles(truth)
        if truth is not None and len(truth) == 2 and "truth" in sketch.layers
        else None
    )


def _point(number: int, point: np.ndarray) -> str:
    return f"P{number} = ({point[0]:.3g}, {point[1]:.3g})"


def _samples(sketch: Sketch, fit: LatticeFit) -> str:
    outliers = f", {fit.cloud.n_outliers:,} far outliers left out" if fit.cloud.n_outliers else ""
    return f"n = {len(fit.cloud):,} points of {sketch.n_sources} mixtures{outliers}"


def _truth(sketch: Sketch, fit: LatticeFit) -> str:
    angles = _true_angles(sketch)
    return f"True axes at {angles}" if angles else _samples(sketch, fit)


def _kurtosis(sketch: Sketch, fit: LatticeFit) -> str:
    kind = "super-Gaussian: arms" if sum(fit.cloud.kurtosis) > 0 else "sub-Gaussian: edges"
    listed = _listed([f"{each:z.2f}" for each in fit.cloud.kurtosis])
    return f"Kurtosis {listed}, ρ = {fit.cloud.correlation:z.2f} → {kind}"


def _circle(sketch: Sketch, fit: LatticeFit) -> str:
    cloud, lattice = fit.cloud, fit.lattice
    return (
        f"R = {lattice.radius * cloud.mean_radius:.3g} = {lattice.radius:.2f} × mean distance; "
        f"{lattice.n_used:,} of {len(cloud):,} points used, {lattice.counts.sum():,} outside R"
    )


def _cells(sketch: Sketch, fit: LatticeFit) -> str:
    counts = fit.lattice.counts
    return (
        f"{len(counts)} × {counts.shape[1]} cells, {np.count_nonzero(counts):,} occupied; "
        f"the fullest holds {counts.max():,} points"
    )


def _kept(sketch: Sketch, fit: LatticeFit) -> str:
    cells, (rows, columns) = fit.cells, fit.cells.shape
    n_cells = columns * rows ** (sketch.n_sources - 1)
    drawn = "; cells are drawn for two sources only" * (sketch.n_sources > 2)
    return f"TH = {cells.threshold:,} keeps {cells.n_kept:,} of {n_cells:,} cells{drawn}"


def _prototypes(sketch: Sketch, fit: LatticeFit) -> str:
    lattice = fit.lattice
    return f"{lattice.n_kept:,} prototypes stand for {lattice.counts[lattice.kept].sum():,} points"


def _border(sketch: Sketch, fit: LatticeFit) -> str:
    return (
        f"{fit.lattice.border.sum():,} of the {fit.lattice.n_kept:,} kept cells are on the border"
    )


def _line(sketch: Sketch, fit: LatticeFit) -> str:
    if len(points := fit.lattice.points) < 2:
        return "There are not two border cells."
    return f"{_point(1, points[0])}, {_point(2, points[1])}, {math.dist(*points[:2]):.3g} apart"


def _corners(sketch: Sketch, fit: LatticeFit) -> str:
    if len(points := fit.lattice.points) < 4:
        return "R1 does not have border cells on both sides."
    return f"{_point(3, points[2])}, {_point(4, points[3])}"


def _spread(sketch: Sketch, fit: LatticeFit) -> str:
    seen = whitening(fit.cloud.covariance, sketch.state.whitening / 100)
    covariance = seen @ fit.cloud.covariance @ seen
    levels = _listed([f"{each:#.3g}" for each in principal_axes(covariance)[1]])
    correlation = covariance[0, 1] / math.sqrt(covariance[0, 0] * covariance[1, 1])
    return f"Spread {levels} along the principal axes; correlation {correlation:z.2f}"


def _turn(sketch: Sketch, fit: LatticeFit) -> str:
    assert sketch.solution.shadows
    turn = sketch.state.turn
    (k1, h1), (k2, h2) = (sketch.solution.shadows.at(turn + more) for more in (0, 90))
    return (
        f"At {turn:.1f}°: kurtosis {k1:z.2f} and {k2:z.2f}; entropy {h1:z.2f} and {h2:z.2f} nats "
        f"(a Gaussian: 0 and {GAUSSIAN_ENTROPY:.2f})"
    )


def _axes(sketch: Sketch, fit: LatticeFit) -> str:
    answer = sketch.answer
    name = UNMIXERS[sketch.method] + (f" ({answer.note})" if answer.note else "")
    if answer.mixing is None or answer.doubt:
        return f"{name}: no axes to trust"
    parts = [f"{sketch.n_sources} axes"]
    if sketch.n_sources == 2:
        true = _true_angles(sketch)
        parts = [_angles(answer.mixing) + (f" (true: {true})" if true else "")]
    if answer.crosstalk is not None and sketch.layers & {"scores", "truth"}:
        parts.append(f"crosstalk {decibels(answer.crosstalk)} dB")
    return f"{name}: {'; '.join(parts)}"


_READOUTS: dict[Readout, Callable[[Sketch, LatticeFit], str]] = {
    "samples": _samples,
    "truth": _truth,
    "kurtosis": _kurtosis,
    "circle": _circle,
    "cells": _cells,
    "kept": _kept,
    "prototypes": _prototypes,
    "border": _border,
    "line": _line,
    "corners": _corners,
    "spread": _spread,
    "turn": _turn,
    "axes": _axes,
}
_OF_A_PLANE = {"circle", "cells", "prototypes", "border", "line", "corners", "turn"}
