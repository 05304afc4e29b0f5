"""Draws each layer of the scatter plot with a `Pen`."""

from collections.abc import Mapping

import numpy as np

from bssgui.core.lattice.analysis import LatticeFit
from bssgui.core.lattice.components import principal_axes
from bssgui.core.lattice.refinement import strip_centres
from bssgui.runtime.lattice.answers import Answer
from bssgui.runtime.lattice.diagram import Ink, Pen
from bssgui.runtime.lattice.layers import LAYERS, UNMIXERS, subscript

_AROUND = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_CIRCLE = np.array([np.cos(_AROUND), np.sin(_AROUND)]).T
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_AXIS_NAMES = {"paper": "ICA-", "refined": "ICA-", "fastica": "FastICA-", "pca": "PC"}
_HANDLE_NAMES = {"hand": "w", "turn": "y"}


def draw_truth(pen: Pen, tips: np.ndarray, movable: bool) -> None:
    role = LAYERS["truth"].role
    pen.stroke(Ink(role, 5, alpha=0.6), np.stack([0 * tips, tips], axis=1))
    if movable:
        pen.handles("truth", role, tips, [f"a{subscript(k)}" for k in range(len(tips))])


def draw_lattice(pen: Pen, fit: LatticeFit, layers: frozenset[str]) -> None:
    """The stages of the paper's method and of the refinement, for two channels."""
    cloud, lattice = fit.cloud, fit.lattice
    rows, columns = lattice.shape
    low, cell = cloud.low - cloud.mean, (cloud.high - cloud.low) / (columns, rows)
    fine = rows * columns > 1600
    shades = np.ceil(8 * np.sqrt(lattice.counts / max(lattice.counts.max(), 1))) * (
        "cells" in layers
    )
    pen.diagram.cells = shades.astype(np.uint8), np.c_[pen.matrix * cell, pen.place(low)]
    if "cells" in layers:
        upright = [(k, end) for k in range(columns + 1) for end in (0, rows)]
        level = [(end, k) for k in range(rows + 1) for end in (0, columns)]
        pen.stroke(Ink("muted", alpha=0.12 if fine else 0.22), low + cell * (upright + level))
    for name, chosen, width in ("kept", lattice.kept, 1), ("border", lattice.border, 2):
        if name in layers:
            corners = low + cell * (np.argwhere(chosen)[:, None, ::-1] + _SQUARE)
            pen.outline(Ink(LAYERS[name].role, 1 if fine else width), corners)
    if "circle" in layers:
        pen.outline(Ink(LAYERS["circle"].role, 2), lattice.radius * cloud.mean_radius * _CIRCLE)
    if "strips" in layers:
        _draw_strips(pen, fit)
    if "prototypes" in layers:
        size = 7 if max(rows, columns) < 20 else 3 if fine else 5
        prototypes = lattice.prototypes[lattice.kept] - cloud.mean
        pen.stroke(Ink(LAYERS["prototypes"].role, size, "dots"), prototypes)


def draw_corners(pen: Pen, fit: LatticeFit, layers: frozenset[str]) -> None:
    """P1, P2, …, with R1 and the figure that the axes are read from."""
    points, role = fit.cells.points - fit.cloud.mean, LAYERS["line"].role
    shown = [k for k in range(len(points)) if ("line" if k < 2 else "corners") in layers]
    pen.stroke(Ink(role, 10, "dots"), points[shown])
    for index in shown:
        pen.label(f"P{index + 1}", role, points[index], 0.9)
    if "line" in layers and len(points):
        pen.lines(Ink(role, 1.5, "dotted"), points[:1], points[1:2] - points[:1], "R1")
    if "corners" not in layers or points.shape != (4, 2):
        return
    if "paper" not in layers:
        along = (points[0] - points[1]) / np.linalg.norm(points[0] - points[1])
        feet = points[0] + np.outer((points[2:] - points[0]) @ along, along)
        pen.stroke(Ink(role, 1.2), np.stack([points[2:], feet], axis=1))
    elif fit.cells.super_gaussian:
        pen.stroke(Ink(role, 1.2), points)
    else:
        pen.outline(Ink(role, 1.2), points[[0, 2, 1, 3]])


def draw_axes(
    pen: Pen, answers: Mapping[str, Answer], layers: frozenset[str], named: str | None
) -> None:
    """Each method's axes as lines. Those of the method `named` get their names."""
    for method in UNMIXERS:
        answer, layer = answers.get(method), LAYERS[method]
        if method not in layers or not answer or answer.mixing is None:
            continue
        ink = Ink(layer.role, 2, "dashed" if layer.sign == "dashed" else "solid")
        names = [f"{_AXIS_NAMES.get(method)}{k + 1}" for k in range(len(answer.mixing))]
        if answer.doubt:
            ink, names = Ink(layer.role, 1, "dashed", 0.7), ["?"] * len(names)
        is_named = method == named and method in _AXIS_NAMES
        pen.lines(ink, np.zeros(len(names)), answer.mixing.T, *names * is_named)


def draw_grips(pen: Pen, layer: str, axes: np.ndarray, seen: np.ndarray) -> None:
    """Handles on the columns of `axes`, all equally far out in the space that `seen` leads to."""
    low, high = pen.diagram.view.corners
    room = max(min(*(pen.origin - low), *(high - pen.origin)), 0.15 * min(high - low))
    vectors = axes.T * (0.72 * room / np.linalg.norm(seen @ axes, axis=0).clip(1e-300))[:, None]
    names = [_HANDLE_NAMES[layer] + subscript(k) for k in range(len(vectors))]
    pen.handles(layer, LAYERS[layer].role, vectors, names)


def draw_spread(pen: Pen, covariance: np.ndarray) -> None:
    """The ellipse at two standard deviations, or in space one for each two principal axes."""
    axes, levels = principal_axes(covariance)
    halves = (2 * axes * levels).T
    rings = [_CIRCLE @ halves[[j, k]] for k in range(len(halves)) for j in range(k)]
    pen.outline(Ink(LAYERS["pca"].role, 2), np.array(rings))


def draw_space(pen: Pen, ends: np.ndarray, letter: str) -> None:
    """The three coordinate axes, out to the rows of `ends`, and a floor to judge depth by."""
    steps = np.linspace(-0.7, 0.7, 5)
    floor = [(at, end)[::way] for way in (1, -1) for at in steps for end in (-0.7, 0.7)]
    pen.stroke(Ink("muted", alpha=0.25), np.array(floor) @ ends[:2])
    pen.stroke(Ink("muted"), np.stack([-ends, ends], axis=1))
    for index, end in enumerate(ends):
        pen.label(letter + subscript(index), "text", 0.94 * end, 0.6)


def _draw_strips(pen: Pen, fit: LatticeFit) -> None:
    role = LAYERS["strips"].role
    axes = (fit.cloud.colouring @ np.linalg.inv(fit.refinement.unmixing)).T
    for source, strips in enumerate(fit.refinement.strips):
        both = axes[[source, 1 - source]]
        pen.lines(Ink(role, alpha=0.6), np.outer(strips.cuts, both[0]), both[1])
        pen.stroke(Ink(role, 7, "dots"), strip_centres(fit.cloud, fit.refinement, source) @ both)
