"""Reasons not to trust the axes, each as a sentence for the user."""

import math

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.paper import Lattice
from bssgui.core.lattice.refinement import Refinement, Strips

GAUSSIAN = (
    "Both sources look Gaussian, or there are too few samples to tell: "
    "the cloud has no ridge or edge, so many pairs of axes fit it equally well."
)
DELAYED = (
    "The sound reaches the two channels at different times, as with real microphones: "
    "the trace runs in loops instead of along arms, so no single matrix can unmix it."
)
DEPENDENT = (
    "The two outputs grow loud together and the arms are blunt: "
    "echoes, delays or a third source have smeared them, so no single matrix can unmix it."
)
TOO_FEW_CELLS = (
    "Too few cells pass the threshold to place P1 to P4. "
    "Lower TH or the radius, or change the number of cells."
)
_RUN, _MAX_RUNS, _MAX_LAG = 256, 128, 32
# The paper's axes count as lost when this share of one source would leak into the other.
_WORST_LEAK = 0.3


def doubt_about_data(cloud: Cloud, refinement: Refinement) -> str | None:
    """Why no method could find the axes of this cloud, if that is so."""
    loop_size, loop_score, together, memory = _trace_statistics(
        cloud.points[0], cloud.points[1], refinement.unmixing, cloud.round_mean
    )
    if loop_score > 4.2 or (loop_score > 3.3 and loop_size > 0.09):
        return DELAYED
    # Chance gives a χ² of 14 degrees of freedom, and more if neighbouring samples are alike.
    chance = 24 / len(cloud)
    chance = max(chance, min(chance * (1 + memory) / (1.001 - memory) / 2, 0.04), 0.002)
    if all(_negentropy(strips) < chance for strips in refinement.strips):
        return GAUSSIAN
    blunt = min(strips.sharpness for strips in refinement.strips) < 3.5
    if blunt and together > 0.15 * max(1.0, math.sqrt(30_000 / len(cloud))):
        return DEPENDENT
    return None


def doubt_about_lattice(cloud: Cloud, lattice: Lattice, refinement: Refinement) -> str | None:
    """Why the paper's axes are lost, judged by the ridges and edges that the refinement found."""
    if (axes := lattice.axes) is None:
        return TOO_FEW_CELLS
    (a, b), (c, d) = abs(refinement.unmixing @ np.linalg.solve(cloud.colouring, axes)).tolist()
    if (c < _WORST_LEAK * a and b < _WORST_LEAK * d) or (
        a < _WORST_LEAK * c and d < _WORST_LEAK * b
    ):
        return None
    if refinement.strips[0].has_ridge != refinement.strips[1].has_ridge:
        return (
            "One source has a ridge and the other has edges, "
            "but the paper's rule takes diagonals for both axes or edges for both."
        )
    feature = "arms" if lattice.super_gaussian else "corners"
    return (
        f"P1 to P4 miss the {feature} of the cloud: "
        f"{lattice.kept.sum()} kept cells are too few or too rough to trace its outline."
    )


def _negentropy(strips: Strips) -> float:
    """How far the strips' counts are from a Gaussian's, in nats."""
    below = [0.0, *(math.erfc(-cut / math.sqrt(2)) / 2 for cut in strips.cuts.tolist()), 1.0]
    shares = (strips.counts / strips.counts.sum()).tolist()
    return sum(
        share * math.log(share / max(high - low, 1e-5))
        for share, low, high in zip(shares, below, below[1:], strict=False)
        if share
    )


@kernel
def _trace_statistics(
    first: np.ndarray, second: np.ndarray, unmixing: np.ndarray, mean: np.ndarray
) -> tuple[float, float, float, float]:
    """Measures the outputs' trace on short runs spread over the whole signal.

    Gives the area swept by the trace or its slope at the most telling lag, as a correlation and
    in standard errors; the correlation of the magnitudes; and that of neighbouring samples.
    An instantaneous mixture of independent sources sweeps no area in the long run.
    """
    span = _RUN + _MAX_LAG + 1
    n_runs = min(_MAX_RUNS, len(first) // span)
    single = np.float32
    a, b, c, d = (
        single(unmixing[0, 0]),
        single(unmixing[0, 1]),
        single(unmixing[1, 0]),
        single(unmixing[1, 1]),
    )
    u0, v0, cap, loud = single(mean[0]), single(mean[1]), single(8), single(2)
    ys, zs = np.empty(span, single), np.empty(span, single)
    lags = (2, 4, 8, 16, 32, 1, 2, 4)
    n_plain = 5  # the later lags apply to the slope, which stresses the high frequencies
    areas, squares, powers = np.zeros(len(lags)), np.zeros(len(lags)), np.zeros(4)
    size_y = size_z = sizes = square_y = square_z = 0.0
    for run in range(n_runs):
        start = run * (len(first) // n_runs)
        us, vs = first[start : start + span], second[start : start + span]
        for i in range(len(us)):
            ys[i] = min(max(a * (us[i] - u0) + b * (vs[i] - v0), -cap), cap)
            zs[i] = min(max(c * (us[i] - u0) + d * (vs[i] - v0), -cap), cap)
        for k in range(len(lags)):
            if k == n_plain:
                for i in range(span - 1):
                    ys[i], zs[i] = ys[i + 1] - ys[i], zs[i + 1] - zs[i]
            if k % n_plain == 0:
                yy = zz = y1 = z1 = y2 = z2 = yz = single(0)
                for i in range(_RUN):
                    yy += ys[i] * ys[i]
                    zz += zs[i] * zs[i]
                    # Capped again, so that a few outliers do not pass for dependence.
                    y, z = min(abs(ys[i]), loud), min(abs(zs[i]), loud)
                    y1, z1, y2, z2, yz = y1 + y, z1 + z, y2 + y * y, z2 + z * z, yz + y * z
                powers[2 * (k // n_plain)] += yy
                powers[2 * (k // n_plain) + 1] += zz
                if k == 0:
                    size_y, size_z, sizes = size_y + y1, size_z + z1, sizes + yz
                    square_y, square_z = square_y + y2, square_z + z2
            later_y, later_z = ys[lags[k] :], zs[lags[k] :]
            area = single(0)
            for i in range(_RUN):
                area += later_y[i] * zs[i] - later_z[i] * ys[i]
            areas[k] += area
            squares[k] += area * area
    if n_runs == 0:
        return 0.0, 0.0, 0.0, 0.0
    best_size = best_score = 0.0
    for k in range(len(lags)):
        at = 2 * (k // n_plain)
        size = abs(areas[k]) / 2 / np.sqrt(powers[at] * powers[at + 1])
        score = abs(areas[k]) / np.sqrt(squares[k])
        if size > 0.03 and score > best_score:
            best_size, best_score = size, score
    n = n_runs * _RUN
    spreads = (square_y - size_y**2 / n) * (square_z - size_z**2 / n)
    together = (sizes - size_y * size_z / n) / np.sqrt(max(spreads, 1e-4 * n * n))
    memory = 1 - min(powers[2] / powers[0], powers[3] / powers[1], 2.0) / 2
    return best_size, best_score, together, memory
