"""One whole run of LatticeICA: the paper's answer, the refined one, and how each was reached."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bssgui.core import compiling
from bssgui.core.lattice.boxes import Boxes, fit_boxes
from bssgui.core.lattice.cloud import Cloud, measure_cloud
from bssgui.core.lattice.doubts import FEW_OFF_LINE, doubt_about_data, doubt_about_lattice
from bssgui.core.lattice.matrices import in_order, spreads
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.paper import Lattice, fit_lattice
from bssgui.core.lattice.pauses import heed_pauses
from bssgui.core.lattice.refinement import Refinement, refine
from bssgui.core.lattice.survey import OUTLIER_FACTOR, FlatCloudError


@dataclass(frozen=True)
class Estimate:
    """`mixing` has the axes as columns, scaled for sources of unit variance, or is None."""

    mixing: np.ndarray | None
    doubt: str | None


@dataclass(frozen=True)
class LatticeFit:
    """The paper's part is worked out when it is first asked for."""

    cloud: Cloud
    options: LatticeOptions
    refinement: Refinement
    refined: Estimate

    @cached_property
    def lattice(self) -> Lattice:
        """Every stage of the paper's method, which only two channels have."""
        return fit_lattice(self.cloud, self.options)

    @cached_property
    def cells(self) -> Lattice | Boxes:
        return self.lattice if self.cloud.n_channels == 2 else fit_boxes(self.cloud, self.options)

    @cached_property
    def paper(self) -> Estimate:
        cloud, axes = self.cloud, self.cells.axes
        doubt = self.refined.doubt or doubt_about_lattice(cloud, self.cells, self.refinement)
        if axes is None:
            return Estimate(None, doubt)
        return Estimate(_standard(cloud, np.linalg.solve(axes, cloud.colouring)), doubt)

    @property
    def applied_options(self) -> dict[str, float]:
        """The lattice's settings, the automatic ones included."""
        lattice = self.cells
        return {
            "rows": lattice.shape[0],
            "columns": lattice.shape[1],
            "threshold": lattice.threshold,
            "radius": lattice.radius,
            "max_points": lattice.n_used,
        }

    def estimate(self, refined: bool) -> Estimate:
        return self.refined if refined else self.paper


def analyse(samples: np.ndarray, options: LatticeOptions) -> LatticeFit:
    """`samples` is `(n_samples, n_sources)`. Raises `FlatCloudError` if they lack a dimension."""
    compiling.finish(compiling.LATTICE)
    cloud = measure_cloud(samples)
    refinement = refine(cloud)
    n_shaped = sum(strips.is_shaped for strips in refinement.strips)
    if n_shaped < cloud.n_channels and _outliers_line_up(cloud):
        # They may be a source of impulses, of which trimming has left only the floor.
        whole = measure_cloud(samples, trim=False)
        again = refine(whole)
        if sum(strips.is_shaped or strips.is_silent for strips in again.strips) > n_shaped:
            cloud, refinement = whole, again
    unmixing = refinement.unmixing
    if not (np.isfinite(unmixing).all() and 0 < abs(np.linalg.det(unmixing)) < math.inf):
        raise FlatCloudError(FEW_OFF_LINE)
    doubt = doubt_about_data(cloud, refinement)
    if cloud.n_channels > 2 and not doubt:
        unmixing = heed_pauses(cloud, refinement)
    return LatticeFit(cloud, options, refinement, Estimate(_standard(cloud, unmixing), doubt))


def _outliers_line_up(cloud: Cloud) -> bool:
    lengths = np.linalg.norm(cloud.points, axis=0)
    far = lengths > OUTLIER_FACTOR * math.sqrt(2 * cloud.n_channels)
    directions = cloud.points[:, far] / lengths[far]
    return bool(np.linalg.eigvalsh(directions @ directions.T)[-1] > max(0.9 * far.sum(), 2.5))


def _standard(cloud: Cloud, unmixing: np.ndarray) -> np.ndarray:
    """The mixing matrix for what unmixes the round cloud."""
    scales = spreads(unmixing, cloud.round_covariance)
    return in_order(cloud.colouring @ np.linalg.inv(unmixing) * scales)
