"""The refinement: a second lattice that is turned until it lines up with the cloud.

The cloud is cut into strips that run along one axis. Each holds a set share of the points, so the
strips crowd together on a ridge and at an edge. If the axis is right, every strip's centre of
gravity lies on the other axis. If it is tilted, the strips on the two sides of a ridge, or along
an edge, become lopsided in opposite directions. Both axes are turned until the strips balance,
and a strip counts for as much as the density changes across it.

In the terms of likelihood ICA, the weights are a linear spline fitted to each source's score
function, and a turn is a Newton step on E[ψ(y1) y2] = E[ψ(y2) y1] = 0.
"""

import math
from dataclasses import dataclass

import numpy as np

from bssgui.core.kernel import kernel
from bssgui.core.lattice.cloud import SURVEY_SIZE, Cloud
from bssgui.core.lattice.matrices import spreads
from bssgui.core.lattice.strips import BLUR, N_CUTS, SHARES, SHARPNESS, cut, restart, turn

_N_ANGLES, _N_SHADOW_BINS = 24, 48
_STAGE_SIZES = (8192, 65536)
_MAX_TURNS, _MAX_LAST_TURNS = 12, 3
_JITTER = np.random.default_rng(0).normal(0, 0.5, (2, SURVEY_SIZE)).astype(np.float32)
_NO_JITTER = np.zeros_like(_JITTER)
_IDENTITY = np.eye(2)


@dataclass(frozen=True)
class Strips:
    """The strips across one recovered source, in standard deviations from that source's mean."""

    cuts: np.ndarray  # the source's value at each cut
    counts: np.ndarray  # points per strip, with the two open-ended ones
    centres: np.ndarray  # (n_strips, 2): the mean of this source and of the other one
    sharpness: float  # Fisher information: 1 for a Gaussian, more for ridges and edges

    @property
    def has_ridge(self) -> bool:
        """Whether the middle is more crowded than a Gaussian's, which gives a ratio of 3.35."""
        return bool(self.cuts[-3] - self.cuts[2] > 3.35 * (self.cuts[-6] - self.cuts[5]))


@dataclass(frozen=True)
class Refinement:
    unmixing: np.ndarray  # from `Cloud.points` to sources of unit variance
    strips: tuple[Strips, Strips]
    n_turns: int


def refine(cloud: Cloud) -> Refinement:
    survey = cloud.thinned(SURVEY_SIZE)
    angle = _sharpest_angle(survey[0], survey[1])
    cos, sin = math.cos(angle), math.sin(angle)
    unmixing = np.array([[cos, sin], [-sin, cos]])
    cuts, sums = np.empty((2, N_CUTS)), np.empty((2, N_CUTS + 2, 6))
    state = np.zeros((2, 4))
    state[:, BLUR] = 0.3
    n_turns = 0

    # Most turns are made on few points; only the last ones need them all.
    size = survey.shape[1]
    stages = [wanted for wanted in _STAGE_SIZES if 3 * wanted < len(cloud)]
    for stage, points in enumerate([survey, *map(cloud.thinned, stages), cloud.points]):
        restart(state, math.sqrt(size / points.shape[1]))
        size = points.shape[1]
        for _ in range(_MAX_TURNS if size <= 3 * _STAGE_SIZES[-1] else _MAX_LAST_TURNS):
            n_turns += 1
            if stage:
                ranked = _project(survey, unmixing, _NO_JITTER, state)
                ranked.sort()
                cut(points, ranked, unmixing, SHARES, cuts, sums)
            else:
                # Shaken, or the few spots of two square waves would balance at any tilt.
                shaken = _project(points, unmixing, _JITTER, state)
                cut(shaken, np.sort(shaken), _IDENTITY, SHARES, cuts, sums)
            if turn(sums, cuts, unmixing, state) < _tolerance(size):
                break

    scales = spreads(unmixing, cloud.round_covariance)
    centres = np.empty((2, N_CUTS + 1, 2))
    _standardise(sums, unmixing @ cloud.round_mean, scales, unmixing, cuts, centres)
    first, second = (
        Strips(cuts[k], sums[k, :-1, 0], centres[k], state.item(k, SHARPNESS) * scales[k] ** 2)
        for k in range(2)
    )
    return Refinement(unmixing, (first, second), n_turns)


@kernel
def _project(
    points: np.ndarray, unmixing: np.ndarray, jitter: np.ndarray, state: np.ndarray
) -> np.ndarray:
    """The two sources, each shaken by its blur times `jitter`."""
    sources = np.empty(points.shape, np.float32)
    for k in range(2):
        a, b, blur = unmixing[k, 0], unmixing[k, 1], state[k, BLUR]
        for i in range(points.shape[1]):
            sources[k, i] = a * points[0, i] + b * points[1, i] + blur * jitter[k, i]
    return sources


@kernel
def _standardise(
    sums: np.ndarray,
    means: np.ndarray,
    scales: tuple[float, float],
    unmixing: np.ndarray,
    cuts: np.ndarray,
    centres: np.ndarray,
) -> None:
    """Rescales `unmixing` and `cuts` to sources of zero mean and unit variance; fills `centres`."""
    for own in range(2):
        other = 1 - own
        unmixing[own, 0] /= scales[own]
        unmixing[own, 1] /= scales[own]
        for k in range(N_CUTS):
            cuts[own, k] = (cuts[own, k] - means[own]) / scales[own]
        for k in range(N_CUTS + 1):
            count = max(sums[own, k, 0], 1.0)
            centres[own, k, 0] = (sums[own, k, 1] / count - means[own]) / scales[own]
            centres[own, k, 1] = (sums[own, k, 3] / count - means[other]) / scales[other]


def _tolerance(n_points: int) -> float:
    """The turn, in standard errors, that may be the last. About a quarter of it is left over."""
    return 1.5 if n_points <= SURVEY_SIZE else 3.0 if n_points <= _STAGE_SIZES[-1] else 6.0


@kernel
def _sharpest_angle(first: np.ndarray, second: np.ndarray) -> float:
    """The turn of the round cloud at which its two shadows have the least entropy."""
    entropy = np.zeros(_N_ANGLES // 2)
    counts = np.zeros(_N_SHADOW_BINS)
    places = np.zeros(len(first), np.uint32)
    bins_per_unit = np.float32(min(5.0, 0.4 * len(first) ** (1 / 3)))
    for step in range(_N_ANGLES):
        cos = np.float32(np.cos(np.pi * step / _N_ANGLES)) * bins_per_unit
        sin = np.float32(np.sin(np.pi * step / _N_ANGLES)) * bins_per_unit
        for i in range(len(first)):
            place = cos * first[i] + sin * second[i] + np.float32(_N_SHADOW_BINS / 2 + 0.5)
            places[i] = np.int32(min(max(place, np.float32(0)), np.float32(_N_SHADOW_BINS - 1)))
        for i in range(len(first)):
            counts[places[i]] += 1
        for place in range(_N_SHADOW_BINS):
            entropy[step % len(entropy)] -= counts[place] * np.log(max(counts[place], 1.0))
            counts[place] = 0
    return np.pi * entropy.argmin() / _N_ANGLES
