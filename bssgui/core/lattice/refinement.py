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
from bssgui.core.lattice.strips import BLUR, GAIN, N_CUTS, SHARES, SHARPNESS, TILT, cut, turn

_N_ANGLES, _N_SHADOW_BINS = 24, 48
_RANKED_SIZE = 4096
_STAGE_SIZES = (8192, 65536)
_MAX_TURNS = 12
_JITTER = np.random.default_rng(0).normal(0, 0.5, (2, SURVEY_SIZE)).astype(np.float32)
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
    size, few = survey.shape[1], cloud.thinned(_RANKED_SIZE)
    stages = [wanted for wanted in _STAGE_SIZES if 3 * wanted < len(cloud)]
    for stage, points in enumerate([survey, *map(cloud.thinned, stages), cloud.points]):
        state[:, BLUR] *= math.sqrt(size / points.shape[1])
        state[:, GAIN], state[:, TILT] = 1.0, 0.0
        size = points.shape[1]
        for _ in range(_MAX_TURNS):
            n_turns += 1
            rows = unmixing.astype(np.float32)
            if stage:
                cut(points, np.sort(rows @ few), unmixing, SHARES, cuts, sums)
            else:
                # Shaken, or the few spots of two square waves would balance at any tilt.
                shaken = rows @ points + state[:, BLUR, None].astype(np.float32) * _JITTER[:, :size]
                cut(shaken, np.sort(shaken), _IDENTITY, SHARES, cuts, sums)
            if turn(sums, cuts, unmixing, state) < _tolerance(size):
                break

    spreads = np.sqrt((unmixing @ cloud.round_covariance * unmixing).sum(axis=1))
    means = unmixing @ cloud.round_mean
    counts = sums[:, :-1, 0]
    centres = sums[:, :-1, (1, 3)] / np.maximum(counts, 1)[..., None]
    first, second = (
        Strips(
            (cuts[source] - means[source]) / spreads[source],
            counts[source],
            (centres[source] - means[order]) / spreads[order],
            float(state[source, SHARPNESS] * spreads[source] ** 2),
        )
        for source, order in enumerate((slice(None), slice(None, None, -1)))
    )
    return Refinement(unmixing / spreads[:, None], (first, second), n_turns)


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
