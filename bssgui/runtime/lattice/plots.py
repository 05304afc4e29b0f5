"""The scatter plots: a plane for two sources, a space for three, and pairs for more."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.components import whitening
from bssgui.runtime.lattice import marks
from bssgui.runtime.lattice.answers import Answer, Solution
from bssgui.runtime.lattice.diagram import Diagram, Ink, Pen
from bssgui.runtime.lattice.layers import CELL_LAYERS, LAYERS, subscript
from bssgui.runtime.lattice.raster import DOT, Viewport, count_dots, shaded
from bssgui.runtime.lattice.state import LatticeState

_FEW, _MANY = 4096, 100_000  # points that give a cloud's size, and that fill a small plot
_OVER_POINTS = {"kept", "prototypes", "strips"}


@dataclass(frozen=True)
class PlotRoom:
    """The room for the plots, in pixels."""

    size: tuple[int, int] = (640, 480)
    small_size: tuple[int, int] = (200, 200)
    picture_side: int = 256
    line: int = 16  # the height of the lettering
    view: Viewport | None = None  # kept while it suits the cloud
    hold_view: bool = False  # kept even if it does not, as during a drag


def mixtures_diagram(
    solution: Solution, answers: Mapping[str, Answer], state: LatticeState, room: PlotRoom
) -> Diagram:
    mixture, fit = solution.mixture, solution.fit
    count = mixture.samples.shape[1]
    layers, method = state.shown_layers(count), state.shown_method(count)
    tips = None
    if "truth" in layers and mixture.mixing is not None and mixture.extents is not None:
        tips = (mixture.mixing * mixture.extents).T
    cloud = fit.cloud if fit else _bare_cloud(mixture.samples)
    share = state.whitening / 100 if fit else 0.0
    seen = whitening(cloud.covariance, share) if share else np.eye(count)
    if count > 3:
        return _pairs(cloud, seen, tips, answers, state, room)
    matrix = seen if count == 2 else _camera(state) @ seen
    origin = (1 - share) * cloud.mean if count == 2 else np.zeros(2)
    # The true axes keep their room while they are hidden, so that the cloud keeps still.
    reached = np.zeros((1, count))
    if mixture.mixing is not None and mixture.extents is not None and not state.challenge:
        reached = 1.2 * (mixture.mixing * mixture.extents).T @ seen
    if count == 3:
        radius = max(_radius(cloud, seen), *np.linalg.norm(reached, axis=1) / 1.1) or 1.0
        corners = np.array([[-radius] * 2, [radius] * 2])
    else:
        box = _spread_box(cloud, seen) if share else np.array([cloud.low, cloud.high]) - cloud.mean
        corners = origin + np.r_[box, reached]
    view, whole = _views(corners, state, room, settled=share in (0, 1))
    image = np.zeros((1, 1), np.uint8)
    if "points" in layers:
        offset = origin - matrix @ cloud.colouring @ cloud.round_mean
        image = shaded(count_dots(cloud.points, matrix @ cloud.colouring, offset, view))
    names = _names(state, share, mixture.pictures is not None) if count == 2 else ("", "")
    diagram = Diagram(view, whole, image, names, faint=bool(layers & _OVER_POINTS))
    pen = Pen(diagram, matrix, origin, room.line)
    if count == 3:
        marks.draw_space(pen, radius * np.linalg.inv(seen), "z" if share else "x")
    if fit and count == 2 and layers & (CELL_LAYERS | {"circle", "strips"}):
        marks.draw_lattice(pen, fit, layers)
    if tips is not None:
        marks.draw_truth(pen, tips, movable=True)
    if not fit:
        return diagram
    if layers & {"line", "corners"}:
        marks.draw_corners(pen, fit, layers)
    if "pca" in layers:
        marks.draw_spread(pen, cloud.covariance)
    marks.draw_axes(pen, answers, layers, method)
    if "turn" in layers and (turned := answers["turn"].mixing) is not None:
        marks.draw_grips(pen, "turn", turned, seen)
    if "hand" in layers:
        marks.draw_grips(pen, "hand", state.hand_axes(count), seen)
    return diagram


def results_diagram(cloud: Cloud, answer: Answer, state: LatticeState, room: PlotRoom) -> Diagram:
    """Two results with their histograms, or three in space."""
    assert answer.mixing is not None
    count, unmixing = cloud.n_channels, np.linalg.inv(answer.mixing)
    # In coarse steps, so that the scale keeps still while the mixture moves.
    reach = 1.25 ** math.ceil(math.log(1.1 * _radius(cloud, unmixing, count == 2) + 0.3, 1.25))
    view = Viewport.around(np.full(2, -reach), np.full(2, reach), room.small_size, 0.95)
    camera = np.eye(2) if count == 2 else _camera(state)
    matrix = camera @ unmixing @ cloud.colouring
    counts = count_dots(cloud.thinned(_MANY), matrix, -matrix @ cloud.round_mean, view)
    names = ("Result y₁ (std. dev.)", "Result y₂") if count == 2 else ("", "")
    diagram = Diagram(view, view, shaded(counts), names)
    pen = Pen(diagram, camera, np.zeros(2), room.line)
    if count == 3:
        marks.draw_space(pen, 0.9 * reach * np.eye(3), "y")
        return diagram
    role = "muted" if answer.doubt else LAYERS[state.shown_method(2)].role
    bars = []
    for axis in 0, 1:
        shadow, along = counts.sum(axis=axis), np.eye(2)[axis] * DOT / view.scale
        at = np.flatnonzero(shadow)
        feet = view.corners[0] + np.outer(at + 0.5, along)
        heights = shadow[at] * (0.15 * min(view.size) / DOT / max(shadow.max(), 1))
        bars.append(np.stack([feet, feet + np.outer(heights, along[::-1])], axis=1))
    pen.stroke(Ink(role, DOT), np.concatenate(bars))
    pen.lines(Ink(role, alpha=0.6), np.zeros(2), np.eye(2))
    return diagram


def _pairs(
    cloud: Cloud,
    seen: np.ndarray,
    tips: np.ndarray | None,
    answers: Mapping[str, Answer],
    state: LatticeState,
    room: PlotRoom,
) -> Diagram:
    """Below the diagonal each two mixtures, and above it each two results, in unit squares."""
    count = cloud.n_channels
    layers, answer = state.shown_layers(count), answers[state.shown_method(count)]
    side = max(min(room.size) // count // DOT, 2)
    view = Viewport((count / 2, count / 2), side * DOT, (side * DOT * count,) * 2)
    tile = Viewport((0.0, 0.0), side * DOT, (side * DOT,) * 2)
    sides = {True: seen}
    if "results" in layers and answer.mixing is not None:
        sides[False] = np.linalg.inv(answer.mixing)
    # Every channel gets the same room, whatever its level.
    for lower, matrix in sides.items():
        sides[lower] = matrix * (0.46 / _swings(cloud, matrix).clip(1e-300))[:, None]
    counts, few = np.zeros((side * count,) * 2, np.uint32), cloud.thinned(_MANY // 3)
    middles, letter = np.arange(count) + 0.5, "z" if state.whitening else "x"
    diagram = Diagram(
        view, view, counts,
        ("Mixtures below the diagonal" + ", results above it" * (len(sides) > 1), " "),
        tuple([(at, str(k)) for k, at in enumerate(way, 1)] for way in (middles, middles[::-1])),
    )  # fmt: skip
    for row, column in permutations(range(count), 2):
        if (both := sides.get(row > column)) is None:
            continue
        matrix, bottom = both[[column, row]], count - 1 - row
        if "points" in layers:
            plane = matrix @ cloud.colouring
            dots = count_dots(few, plane, -plane @ cloud.round_mean, tile)
            counts[bottom * side :, column * side :][:side, :side] = dots
        box = np.array([(column, bottom), (column + 1, bottom + 1)], float)
        pen = Pen(diagram, matrix, box.mean(axis=0), room.line, box)
        if row > column:
            if tips is not None:
                pen.lines(Ink(LAYERS["truth"].role, 3, alpha=0.45), np.zeros(count), tips)
            marks.draw_axes(pen, answers, layers, None)
    # One stroke for each ink, not for each square.
    merged: dict[Ink, list[np.ndarray]] = {}
    for ink, ends in diagram.strokes:
        merged.setdefault(replace(ink, width=max(ink.width - 1, 1)), []).append(ends)
    grid = [(k, end)[::way] for way in (1, -1) for k in range(count + 1) for end in (0, count)]
    diagram.strokes = [(ink, np.concatenate(ends)) for ink, ends in merged.items()]
    diagram.strokes.append((Ink("grid"), np.array(grid, float)))
    for k, at in enumerate(middles):
        name = f"{letter}{subscript(k)}" + f", y{subscript(k)}" * (len(sides) > 1)
        diagram.labels.append((name, "text", np.array([at, count - at])))
    diagram.image = shaded(counts)
    return diagram


def _bare_cloud(samples: np.ndarray) -> Cloud:
    """Samples that cannot be whitened, with as much of a `Cloud` as a plot needs."""
    count = samples.shape[1]
    samples = samples if len(samples) else np.zeros((1, count))
    mean, identity, zero = samples.mean(axis=0, dtype=float), np.eye(count), np.zeros(count)
    scale = float(abs(samples - mean).max()) or 1.0
    points = np.ascontiguousarray((samples - mean).T / scale, np.float32)
    return Cloud(
        points, mean, scale * identity, math.inf, 0, zero, identity, mean, identity, (), 0.0,
        samples.min(axis=0).astype(float), samples.max(axis=0).astype(float),
    )  # fmt: skip


def _camera(state: LatticeState) -> np.ndarray:
    """From space, where the third axis points up, to the plane of the screen."""
    yaw, pitch = math.radians(state.yaw), math.radians(state.pitch)
    right, away = (math.cos(yaw), math.sin(yaw), 0), np.array([-math.sin(yaw), math.cos(yaw), 0])
    return np.array([right, math.sin(pitch) * away + (0, 0, math.cos(pitch))])


def _centred(cloud: Cloud, matrix: np.ndarray, size: int) -> np.ndarray:
    plane = matrix @ cloud.colouring
    return plane @ cloud.without_outliers(cloud.thinned(size)) - (plane @ cloud.round_mean)[:, None]


def _spread_box(cloud: Cloud, matrix: np.ndarray) -> np.ndarray:
    points = _centred(cloud, matrix, _MANY)
    return np.array([points.min(axis=1), points.max(axis=1)])


def _swings(cloud: Cloud, matrix: np.ndarray) -> np.ndarray:
    """How far each row of `matrix` takes the points, but for the farthest thousandth."""
    swings = np.sort(abs(_centred(cloud, matrix, _FEW)))
    return swings[:, int(0.999 * swings.shape[1])]


def _radius(cloud: Cloud, matrix: np.ndarray, square: bool = False) -> float:
    if square:
        return float(_swings(cloud, matrix).max())
    lengths = np.sort(np.linalg.norm(_centred(cloud, matrix, _FEW), axis=0))
    return float(lengths[int(0.999 * len(lengths))])


def _views(
    corners: np.ndarray, state: LatticeState, room: PlotRoom, settled: bool
) -> tuple[Viewport, Viewport]:
    """The view, and the view without a zoom. While whitening moves, it follows smoothly."""
    low, high, whole = corners.min(axis=0), corners.max(axis=0), room.view
    if whole and room.hold_view:
        whole = replace(whole, size=room.size)
    elif not (whole and settled and whole.size == room.size and whole.suits(low, high)):
        whole = Viewport.around(low, high, room.size, 0.92)
    if not state.zoom:
        return whole, whole
    x, y, height = state.zoom
    scale = min(max(room.size[1] / height, whole.scale / 2), 200 * whole.scale)
    return Viewport((x, y), scale, room.size), whole


def _names(state: LatticeState, share: float, of_pictures: bool) -> tuple[str, str]:
    choice = state.choice
    if of_pictures:
        detail = ", difference of nearby pixels" if choice.edges else ", brightness"
    else:
        detail = f" at {choice.frequency:g} Hz, phase-aligned" if choice.frequency else ""
    name = "Mixture x" if not share else "Whitened z" if share == 1 else "Partly whitened z"
    return f"{name}₁{detail}", f"{name}₂"
