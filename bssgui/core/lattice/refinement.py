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
_MIDDLE_SIZE = 40_000
_MAX_TURNS = 12
# In standard errors. What is left after a turn is about a quarter of that turn.
_ROUGH_TOLERANCE, _TOLERANCE = 1.5, 2.0
_JITTER = np.random.default_rng(0).normal(0, 0.5, (2, SURVEY_SIZE))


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

    def balance(points: np.ndarray, few: np.ndarray, tolerance: float, shake: bool) -> None:
        nonlocal n_turns
        state[:, GAIN], state[:, TILT] = 1.0, 0.0
        for _ in range(_MAX_TURNS):
            n_turns += 1
            if shake:
                few = _shaken(survey, unmixing, state, _JITTER)
            ranked = unmixing.astype(np.float32) @ few
            ranked.sort()
            cut(few if shake else points, ranked, unmixing, SHARES, cuts, sums)
            if turn(sums, cuts, unmixing, state) < tolerance:
                return

    # Most turns are made on few points; only the last ones need them all.
    balance(survey, survey, _ROUGH_TOLERANCE, shake=True)
    few = cloud.thinned(_RANKED_SIZE)
    if len(cloud) > 3 * _MIDDLE_SIZE:
        balance(cloud.thinned(_MIDDLE_SIZE), few, _TOLERANCE, shake=False)
    balance(cloud.points, few, _TOLERANCE, shake=False)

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


@kernel
def _shaken(
    points: np.ndarray, unmixing: np.ndarray, state: np.ndarray, jitter: np.ndarray
) -> np.ndarray:
    """Blurs each source. Otherwise the few spots of two square waves balance at any tilt."""
    a, b, c, d = unmixing[0, 0], unmixing[0, 1], unmixing[1, 0], unmixing[1, 1]
    first, second = state[0, BLUR] / (a * d - b * c), state[1, BLUR] / (a * d - b * c)
    shaken = np.empty(points.shape, np.float32)
    for i in range(points.shape[1]):
        shaken[0, i] = points[0, i] + d * first * jitter[0, i] - b * second * jitter[1, i]
        shaken[1, i] = points[1, i] - c * first * jitter[0, i] + a * second * jitter[1, i]
    return shaken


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
