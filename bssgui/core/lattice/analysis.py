"""One whole run of LatticeICA: the paper's answer, the refined one, and how each was reached."""

import math
from dataclasses import dataclass

import numpy as np

from bssgui.core.lattice.cloud import Cloud, FlatCloudError, measure_cloud
from bssgui.core.lattice.doubts import FEW_OFF_LINE, doubt_about_data, doubt_about_lattice
from bssgui.core.lattice.matrices import inverse, is_crossed, spreads
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.paper import Lattice, fit_lattice
from bssgui.core.lattice.refinement import Strips, refine


@dataclass(frozen=True)
class Estimate:
    """`mixing` has the axes as columns, scaled for sources of unit variance, or is None."""

    mixing: np.ndarray | None
    doubt: str | None


@dataclass(frozen=True)
class Analysis:
    cloud: Cloud
    lattice: Lattice
    strips: tuple[Strips, Strips]
    strip_axes: np.ndarray  # from the strips' coordinates to the samples', less their mean
    n_turns: int
    paper: Estimate
    refined: Estimate

    @property
    def options(self) -> dict[str, float]:
        """The lattice's settings as they were applied, the automatic ones included."""
        lattice = self.lattice
        return {
            "rows": lattice.kept.shape[0],
            "columns": lattice.kept.shape[1],
            "threshold": lattice.threshold,
            "radius": lattice.radius / self.cloud.mean_radius,
            "max_points": lattice.n_used,
        }

    def estimate(self, refined: bool) -> Estimate:
        return self.refined if refined else self.paper


def analyse(samples: np.ndarray, options: LatticeOptions) -> Analysis:
    """`samples` is `(n_samples, 2)`. Raises `FlatCloudError` if they lie on one line."""
    cloud = measure_cloud(samples)
    lattice = fit_lattice(cloud, options)
    refinement = refine(cloud)
    (a, b), (c, d) = refinement.unmixing.tolist()
    if not 0 < abs(a * d - b * c) < math.inf:
        raise FlatCloudError(FEW_OFF_LINE)
    doubt = doubt_about_data(cloud, refinement)
    refined = cloud.colouring @ inverse(refinement.unmixing)
    paper = lattice.axes
    if paper is not None:
        paper = _in_order(paper * spreads(inverse(paper) @ cloud.colouring, cloud.round_covariance))
    return Analysis(
        cloud,
        lattice,
        refinement.strips,
        refined,
        refinement.n_turns,
        Estimate(paper, doubt or doubt_about_lattice(cloud, lattice, refinement)),
        Estimate(_in_order(refined), doubt),
    )


def _in_order(mixing: np.ndarray) -> np.ndarray:
    """The order and the signs that make the diagonal large and positive."""
    (a, b), (c, d) = mixing.tolist()
    if is_crossed(mixing):
        a, b, c, d = b, a, d, c
    first, second = (1 if a > 0 else -1), (1 if d > 0 else -1)
    return np.array([[a * first, b * second], [c * first, d * second]])
