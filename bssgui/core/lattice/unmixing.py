"""From channels to sources: what the library, the command and the tab all ask for."""

from dataclasses import dataclass

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.lattice.analysis import LatticeFit, analyse
from bssgui.core.lattice.components import mapped, strongest_components
from bssgui.core.lattice.matrices import in_order
from bssgui.core.lattice.options import LatticeOptions


@dataclass(frozen=True)
class Unmixing:
    """Samples are `mean + mixing @ sources`, and sources are `components @ (samples - mean)`."""

    mixing: np.ndarray  # (n_channels, n_sources)
    components: np.ndarray
    mean: np.ndarray
    doubt: str | None
    fit: LatticeFit | None  # in the space of the principal components, if there are fewer
    centre: np.ndarray | float = 0.0  # and the way from that space to the channels
    basis: np.ndarray | None = None

    @property
    def points(self) -> np.ndarray | None:
        """The paper's P1, P2, …, two for each source, if enough cells were kept."""
        if not self.fit or len(points := self.fit.cells.points) < 2 * len(self.components):
            return None
        return points if self.basis is None else self.centre + points @ self.basis.T

    def sources(self, samples: np.ndarray) -> np.ndarray:
        return mapped(samples, self.mean, self.components)


def unmix(
    samples: np.ndarray, options: LatticeOptions, refined: bool, n_sources: int | None = None
) -> Unmixing:
    """`samples` is float32 or float64 `(n_samples, n_channels)`."""
    n_channels = samples.shape[1]
    if n_sources is not None and n_sources > n_channels:
        raise InputError(f"{n_channels} channels cannot give {n_sources} components.")
    if n_sources in (None, n_channels) and n_channels > 1:
        fit = analyse(samples, options)
        mixing, doubt = _axes(fit, refined)
        return Unmixing(mixing, np.linalg.inv(mixing), fit.cloud.mean, doubt, fit)
    centre, basis = strongest_components(samples, n_sources or 1)
    reduced = mapped(samples, centre, basis.T)
    if n_sources == 1:
        level = reduced.std(dtype=float)
        return Unmixing(basis * level, basis.T / level, centre, None, None)
    fit = analyse(reduced, options)
    axes, doubt = _axes(fit, refined)
    mixing, mean = in_order(basis @ axes), centre + basis @ fit.cloud.mean
    return Unmixing(
        mixing, np.linalg.solve(basis.T @ mixing, basis.T), mean, doubt, fit, centre, basis
    )


def _axes(fit: LatticeFit, refined: bool) -> tuple[np.ndarray, str | None]:
    estimate = fit.estimate(refined)
    if estimate.mixing is None:
        raise InputError(estimate.doubt)
    return estimate.mixing, estimate.doubt
