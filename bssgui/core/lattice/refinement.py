"""The refinement: a second lattice that is turned until it lines up with the cloud.

The cloud is cut into strips that run along one axis. Each holds a set share of the points, so the
strips crowd together on a ridge and at an edge. If the axis is right, every strip's centre of
gravity lies on the other axis. If it is tilted, the strips on the two sides of a ridge, or along
an edge, become lopsided in opposite directions. All axes are turned until the strips balance,
and a strip counts for as much as the density changes across it.

In the terms of likelihood ICA, the weights are a linear spline fitted to each source's score
function, and a turn is a Newton step on E[ψ(y) z] = 0 for every source y and every other one z.
"""

import math
from dataclasses import dataclass

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice import strips
from bssgui.core.lattice.cloud import SURVEY_SIZE, Cloud
from bssgui.core.lattice.first_guess import first_guess
from bssgui.core.lattice.matrices import spreads
from bssgui.core.lattice.options import MAX_COMPONENTS
from bssgui.core.lattice.strips import BLUR, GAIN, N_CUTS, N_STRIPS, SHARPNESS, TILT, project

_STAGE_SIZES = (8192, 65536)
_MAX_TURNS, _MAX_LAST_TURNS = 12, 3
_JITTER = np.random.default_rng(0).normal(0, 0.5, (MAX_COMPONENTS, SURVEY_SIZE)).astype(np.float32)


@dataclass(frozen=True)
class Strips:
    """The strips across one recovered source, in standard deviations from that source's mean."""

    cuts: np.ndarray  # the source's value at each cut
    counts: np.ndarray  # points per strip, with the two open-ended ones
    sharpness: float  # Fisher information: 1 for a Gaussian, more for ridges and edges

    @property
    def is_silent(self) -> bool:
        """Whether nearly all of its samples have one value."""
        return bool(self.cuts[-4] - self.cuts[3] < 0.01)

    @property
    def is_shaped(self) -> bool:
        """Whether it is neither silent nor like a Gaussian."""
        return self.sharpness > 1.6 and not self.is_silent

    @property
    def has_ridge(self) -> bool:
        """Whether the middle is more crowded than a Gaussian's, which gives a ratio of 3.35."""
        return bool(self.cuts[-3] - self.cuts[2] > 3.35 * (self.cuts[-6] - self.cuts[5]))


@dataclass(frozen=True)
class Refinement:
    unmixing: np.ndarray  # from `Cloud.points` to sources of unit variance
    strips: tuple[Strips, ...]
    n_turns: int


def refine(cloud: Cloud) -> Refinement:
    few, n_sources = cloud.thinned(SURVEY_SIZE), cloud.n_channels
    unmixing, identity = first_guess(few), np.eye(n_sources)
    cuts, sums = np.empty((n_sources, N_CUTS)), np.empty((n_sources, N_STRIPS, 3))
    state, pairs = np.zeros((4, n_sources)), np.zeros((4, n_sources, n_sources))
    state[BLUR] = 0.3
    n_turns = 0

    # Most turns are made on few points; only the last ones need them all.
    size = few.shape[1]
    stages = [wanted for wanted in _STAGE_SIZES if 3 * wanted < len(cloud)]
    for stage, points in enumerate([few, *map(cloud.thinned, stages), cloud.points]):
        state[BLUR] *= math.sqrt(size / points.shape[1])
        pairs[GAIN], pairs[TILT] = 1.0, 0.0
        size = points.shape[1]
        for _ in range(_MAX_TURNS if size <= 3 * _STAGE_SIZES[-1] else _MAX_LAST_TURNS):
            n_turns += 1
            # Shaken at first, or the few spots of square waves would balance at any tilt.
            sources = _shaken(few, unmixing, _JITTER, state[BLUR] * (stage == 0))
            seen, through = (points, unmixing) if stage else (sources, identity)
            powers = strips.weigh_strips(seen, np.sort(sources), through, cuts, sums, state, pairs)
            if strips.turn(unmixing, powers, state, pairs) < _tolerance(size):
                break

    scales = spreads(unmixing, cloud.round_covariance)[:, None]
    cuts = (cuts - unmixing @ cloud.round_mean[:, None]) / scales
    sharpness = (state[SHARPNESS] * scales[:, 0] ** 2).tolist()
    return Refinement(
        unmixing / scales, tuple(map(Strips, cuts, sums[:, :-1, 0], sharpness)), n_turns
    )


def strip_centres(cloud: Cloud, refinement: Refinement, source: int) -> np.ndarray:
    """For two sources: each strip's centre of gravity, as rows of (this source, the other)."""
    points = cloud.without_outliers(cloud.thinned(_STAGE_SIZES[-1])) - cloud.round_mean[:, None]
    both = refinement.unmixing[[source, 1 - source]] @ points
    places = refinement.strips[source].cuts.searchsorted(both[0])
    counts, *sums = (np.bincount(places, weights) for weights in (None, *both))
    return np.transpose(sums)[counts > 0] / counts[counts > 0, None]


@kernel
def _shaken(
    points: np.ndarray, unmixing: np.ndarray, jitter: np.ndarray, blurs: np.ndarray
) -> np.ndarray:
    """The sources, each shaken by its blur times `jitter`."""
    sources = np.empty(points.shape, np.float32)
    for k in range(len(points)):
        source, noise, blur = sources[k], jitter[k], np.float32(blurs[k])
        project(points, 0 * k, unmixing[k], source)  # a literal 0 would compile it once more
        for i in range(len(source)):
            source[i] += blur * noise[i]
    return sources


def _tolerance(n_points: int) -> float:
    """The turn, in standard errors, that may be the last. About a quarter of it is left over."""
    return 1.5 if n_points <= SURVEY_SIZE else 3.0 if n_points <= _STAGE_SIZES[-1] else 6.0
