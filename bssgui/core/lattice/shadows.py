"""How far from Gaussian the shadow of a whitened cloud is, angle by angle."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from bssgui.core.lattice.cloud import Cloud
from bssgui.core.lattice.components import whitening

GAUSSIAN_ENTROPY = math.log(2 * math.pi * math.e) / 2  # the most that unit variance can have
_N_ANGLES, _N_POINTS = 90, 8192


@dataclass(frozen=True)
class Shadows:
    """Of the direction at each of `angles`, from 0° to 180°, in the whitened plane."""

    angles: np.ndarray
    kurtosis: np.ndarray  # excess
    entropy: np.ndarray  # nats

    def at(self, angle: float) -> tuple[float, float]:
        kurtosis, entropy = (
            float(np.interp(angle % 180, self.angles, each))
            for each in (self.kurtosis, self.entropy)
        )
        return kurtosis, entropy


def measure_shadows(cloud: Cloud) -> Shadows:
    """The kurtosis of all points, and Vasicek's estimate of the entropy from some of them."""
    angles = np.linspace(0, 180, _N_ANGLES + 1)
    cos, sin = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    u, v = _whitened(cloud, cloud.points)
    uu, uv, vv = u * u, u * v, v * v
    moments = uu @ uu, 4 * (uu @ uv), 6 * (uu @ vv), 4 * (uv @ vv), vv @ vv
    fourths = np.array(moments, float) @ [cos ** (4 - k) * sin**k for k in range(5)]
    few = _whitened(cloud, cloud.thinned(_N_POINTS))
    ranked = np.array([cos, sin], np.float32).T @ few
    ranked.sort()
    n = ranked.shape[1]
    gap = max(round(math.sqrt(n) / 6), 1)
    middles = np.arange(0, n, max(gap // 4, 1))
    starts, stops = (middles - gap).clip(0), (middles + gap).clip(max=n - 1)
    widths = (ranked[:, stops] - ranked[:, starts]).clip(1e-6)
    # At a density of 1, the digamma function gives the mean logarithm of such a spacing.
    entropy = (np.log(widths) - digamma(stops - starts)).mean(axis=1) + digamma(n + 1)
    return Shadows(angles, fourths / len(u) - 3, entropy)


def _whitened(cloud: Cloud, points: np.ndarray) -> np.ndarray:
    matrix = (whitening(cloud.covariance) @ cloud.colouring).astype(np.float32)
    return matrix @ (cloud.without_outliers(points) - cloud.round_mean[:, None].astype(np.float32))
