"""Reasons not to trust the axes, each as a sentence for the user."""

import math

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice.boxes import Boxes
from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.matrices import best_order
from bssgui.core.lattice.paper import Lattice
from bssgui.core.lattice.refinement import Refinement
from bssgui.core.lattice.strips import project

GAUSSIAN = (
    "Two sources look Gaussian, or there are too few samples to tell: "
    "the cloud has no ridge or edge, so many pairs of axes fit it equally well."
)
DELAYED = (
    "The sound reaches the channels at different times, as with real microphones: "
    "the trace runs in loops instead of along arms, so no single matrix can unmix it."
)
DEPENDENT = (
    "The outputs grow loud together and the arms are blunt: "
    "echoes, delays or a further source have smeared them, so no single matrix can unmix it."
)
FEW_OFF_LINE = "One source sounds in only a few of the samples, which is too few to fix its axis."
TOO_SHORT = (
    "The stretch is too short: the trace has not had time to fill the plane, "
    "so its shape is an accident. Use more samples."
)
TOO_FEW_CELLS = (
    "Too few cells pass the threshold to place the points P. "
    "Lower TH or the radius, or change the number of cells."
)
_FEWEST_OFF_LINE = 4
_RUN, _MAX_RUNS, _MAX_LAG = 256, 128, 32
# The paper's axes count as lost when this share of one source would leak into the other.
_WORST_LEAK = 0.3


def doubt_about_data(cloud: Cloud, refinement: Refinement) -> str | None:
    """Why no method could find the axes of this cloud, if that is so."""
    n, length = len(cloud), min(_RUN, len(cloud) - _MAX_LAG - 1)
    if length < _MAX_LAG:
        return TOO_SHORT
    n_sources, strips = cloud.n_channels, refinement.strips
    if any(_few_off_line(cloud, refinement, source) for source in range(n_sources)):
        return FEW_OFF_LINE
    n_runs = min(_MAX_RUNS, n // (length + _MAX_LAG + 1))
    # A delay or an echo spoils nearly every pair, so each source is tried with one other.
    pairs = [[k, (k + 1) % n_sources] for k in range(0, n_sources, 2)]
    loudness = np.empty((len(pairs), 2, n_runs))
    rows, means = refinement.unmixing[pairs,], (refinement.unmixing @ cloud.round_mean)[pairs,]
    traces = [
        _trace_statistics(cloud.points, rows[k], means[k], length, loudness[k])
        for k in range(len(pairs))
    ]
    loop_size, loop_score, *_ = max(traces, key=lambda trace: trace[1])
    # Among three or more, one slow source does no harm: the others fill the space round it.
    memories = sorted([each for trace in traces for each in trace[2:]][:n_sources])
    memory = memories[-1 if n_sources == 2 else -2]
    if loop_score > 4.2 or (loop_score > 3.3 and loop_size > 0.09):
        return DELAYED
    # Neighbouring samples that are alike count as one.
    if n < 25 * min((1 + memory) / (1.001 - memory), 66):
        return TOO_SHORT
    # Sharp arms can be trusted even if the sources keep time, as two instruments do.
    for pair, levels in zip(pairs, loudness, strict=True):
        blunt = min(strips[k].sharpness for k in pair) < 12
        if blunt and _togetherness(levels) > max(0.45, 4.2 / math.sqrt(n_runs)):
            return DEPENDENT
    # Chance gives a χ² of 14 degrees of freedom, and more if neighbouring samples are alike.
    chance = max(24 / n, min(12 / n * (1 + memory) / (1.001 - memory), 0.04), 0.002)
    if sum(_negentropy(each.cuts, each.counts) < chance for each in strips) > 1:
        return GAUSSIAN
    return None


def doubt_about_lattice(
    cloud: Cloud, lattice: Lattice | Boxes, refinement: Refinement
) -> str | None:
    """Why the paper's axes are lost, judged by the ridges and edges that the refinement found."""
    if (axes := lattice.axes) is None:
        return TOO_FEW_CELLS
    gains = abs(refinement.unmixing @ np.linalg.solve(cloud.colouring, axes))
    gains = gains[:, best_order(gains)]
    if (np.linalg.norm(gains, axis=0) < math.hypot(1, _WORST_LEAK) * gains.diagonal()).all():
        return None
    if len({strips.has_ridge for strips in refinement.strips}) > 1:
        return (
            "One source has a ridge and another has edges, "
            "but the paper's rule takes diagonals for all axes or edges for all."
        )
    feature = "arms" if lattice.super_gaussian else "corners"
    return (
        f"P1 to P{len(lattice.points)} miss the {feature} of the cloud: "
        f"{lattice.n_kept} kept cells are too few or too rough to trace its outline."
    )


def _few_off_line(cloud: Cloud, refinement: Refinement, source: int) -> bool:
    """Whether a source is nothing but a click or two."""
    cuts, row = refinement.strips[source].cuts.tolist(), refinement.unmixing[source]
    if not refinement.strips[source].is_silent:
        return False
    swings = abs(row @ cloud.points - row @ cloud.round_mean - cuts[len(cuts) // 2])
    return int(np.count_nonzero(swings > 0.05)) < _FEWEST_OFF_LINE


@kernel
def _negentropy(cuts: np.ndarray, counts: np.ndarray) -> float:
    """How far the strips' counts are from a Gaussian's, in nats."""
    n = total = low = 0.0
    for k in range(len(counts)):
        high = math.erfc(-cuts[k] / math.sqrt(2)) / 2 if k < len(cuts) else 1.0
        total += counts[k] * math.log(max(counts[k], 1.0) / max(high - low, 1e-5))
        n, low = n + counts[k], high
    return total / n - math.log(n)


@kernel
def _togetherness(loudness: np.ndarray) -> float:
    """The correlation between the two outputs' changes of level from run to run."""
    both, n_runs = 0.0, loudness.shape[1]
    first = second = 0.02 * n_runs  # steady sources do not correlate by their slight ripple
    for run in range(1, n_runs):
        y = min(max(loudness[0, run] - loudness[0, run - 1], -2.0), 2.0)
        z = min(max(loudness[1, run] - loudness[1, run - 1], -2.0), 2.0)
        both, first, second = both + y * z, first + y * y, second + z * z
    return both / math.sqrt(first * second)


@kernel
def _trace_statistics(
    points: np.ndarray, rows: np.ndarray, means: np.ndarray, length: int, loudness: np.ndarray
) -> tuple[float, float, float, float]:
    """Measures two outputs' trace on runs of `length` spread over the whole signal.

    Gives the area swept by the trace or its slope at the most telling lag, as a correlation and
    in standard errors, and each one's correlation of neighbouring samples. An instantaneous mix of
    independent sources sweeps no area in the long run. Fills `loudness` with each run's log power.
    """
    span, n_runs, single = length + _MAX_LAG + 1, loudness.shape[1], np.float32
    y0, z0, cap = single(means[0]), single(means[1]), single(8)
    ys, zs = np.empty(span, single), np.empty(span, single)
    lags = (2, 4, 8, 16, 32, 1, 2, 4)
    n_plain = 5  # the later lags apply to the slope, which stresses the high frequencies
    areas, squares, powers = np.zeros(len(lags)), np.zeros(len(lags)), np.zeros(4)
    for run in range(n_runs):
        start = run * (points.shape[1] // n_runs)
        project(points, start, rows[0], ys)
        project(points, start, rows[1], zs)
        for i in range(span):
            ys[i], zs[i] = min(max(ys[i] - y0, -cap), cap), min(max(zs[i] - z0, -cap), cap)
        for k in range(len(lags)):
            if k == n_plain:
                for i in range(span - 1):
                    ys[i], zs[i] = ys[i + 1] - ys[i], zs[i + 1] - zs[i]
            if k % n_plain == 0:
                yy = zz = single(1e-9)
                for i in range(length):
                    yy += ys[i] * ys[i]
                    zz += zs[i] * zs[i]
                powers[2 * (k // n_plain)] += yy
                powers[2 * (k // n_plain) + 1] += zz
                loudness[0, run], loudness[1, run] = math.log(yy), math.log(zz)
            later_y, later_z = ys[lags[k] :], zs[lags[k] :]
            area = single(0)
            for i in range(length):
                area += later_y[i] * zs[i] - later_z[i] * ys[i]
            areas[k] += area
            squares[k] += area * area
    best_size = best_score = 0.0
    for k in range(len(lags)):
        at = 2 * (k // n_plain)
        size = abs(areas[k]) / 2 / np.sqrt(powers[at] * powers[at + 1])
        score = abs(areas[k]) / np.sqrt(squares[k])
        if size > 0.03 and score > best_score:
            best_size, best_score = size, score
    rough = min(powers[2] / powers[0], 2.0), min(powers[3] / powers[1], 2.0)
    return best_size, best_score, 1 - rough[0] / 2, 1 - rough[1] / 2
