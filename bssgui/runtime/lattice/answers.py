"""Each method's estimate of the mixing matrix, set against the truth where that is known."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.lattice.analysis import Estimate, LatticeFit, analyse
from bssgui.core.lattice.components import principal_axes, whitening
from bssgui.core.lattice.matrices import in_order, spreads
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.scores import aligned, amari_error, crosstalk, matched
from bssgui.core.lattice.shadows import Shadows, measure_shadows
from bssgui.runtime.lattice.state import LatticeState
from bssgui.scenes.teaching import Mixture

_FASTICA_BUDGET = 40_000_000  # values times iterations, so that a drag never waits for long
# Stopping FastICA early is what the iteration slider is for.
warnings.filterwarnings("ignore", "FastICA did not converge")


@dataclass(frozen=True)
class Answer:
    """`mixing` is scaled for results of unit variance. `printed` is as the scoreboard shows it.

    A method's own axes get the order and signs of the true ones, and in `printed` their scale too.
    `error` needs true axes, and `crosstalk` needs an invertible matrix to be the whole truth.
    """

    mixing: np.ndarray | None = None
    doubt: str | None = None
    printed: np.ndarray | None = None
    error: float | None = None
    crosstalk: np.ndarray | None = None
    note: str = ""  # how it got there


class Solution:
    """One mixture, with each method's answer worked out when it is first asked for."""

    def __init__(self, mixture: Mixture, options: LatticeOptions) -> None:
        self.mixture, self.failure = mixture, mixture.absent
        self.fit: LatticeFit | None = None
        self._fastica: dict[int | None, tuple[Estimate, str]] = {}
        self.n_iterations = 1  # that FastICA takes if it is not stopped
        try:
            self.fit = None if mixture.absent else analyse(mixture.samples, options)
        except InputError as error:
            self.failure = str(error)

    @cached_property
    def shadows(self) -> Shadows | None:
        return measure_shadows(self.fit.cloud) if self.fit else None

    def is_slow(self, method: str, state: LatticeState) -> bool:
        """Whether its answer would take as long as a frame of a drag."""
        if not self.fit:
            return False
        if method == "paper":
            return self.fit.cloud.n_channels > 2 and "paper" not in vars(self.fit)
        return method == "fastica" and state.iteration not in self._fastica

    def answer(self, method: str, state: LatticeState) -> Answer:
        if not (fit := self.fit):
            return Answer(doubt=self.failure)
        covariance = fit.cloud.covariance
        if method in ("paper", "refined"):
            turns = f"{fit.refinement.n_turns} turns"
            rule = "" if method == "refined" else _rule(fit)
            return self._judged(fit.estimate(method == "refined"), rule or turns)
        if method == "fastica":
            if state.iteration not in self._fastica:
                self._fastica[state.iteration] = self._run_fastica(state.iteration)
            return self._judged(*self._fastica[state.iteration])
        if method == "pca":
            axes = principal_axes(covariance)[0]
        elif method == "turn":
            cos, sin = math.cos(math.radians(state.turn)), math.sin(math.radians(state.turn))
            axes = whitening(covariance, -1) @ [[cos, -sin], [sin, cos]]
        else:
            axes = state.hand_axes(len(covariance))
        if _is_singular(axes):
            return Answer(doubt="These axes lack a direction, so they cannot unmix: part them.")
        return self._as_given(axes * spreads(np.linalg.inv(axes), covariance))

    def _run_fastica(self, iteration: int | None) -> tuple[Estimate, str]:
        """scikit-learn's, with its defaults. The seed makes an early stop a step of one run."""
        from sklearn.decomposition import FastICA

        samples, failed = self.mixture.samples, Estimate(None, "FastICA fails on these samples.")
        most = min(iteration or 200, max(_FASTICA_BUDGET // samples.size, 10))
        try:
            ica = FastICA(max_iter=most, random_state=0).fit(samples.astype(float))
        except ValueError:
            return failed, ""
        if _is_singular(ica.mixing_):
            return failed, ""
        self.n_iterations = self.n_iterations if iteration else ica.n_iter_
        verb = "stopped after" if ica.n_iter_ == most else "converged in"
        note = f"{verb} {ica.n_iter_} iteration{'s' * (ica.n_iter_ > 1)}"
        return Estimate(in_order(ica.mixing_), None), note

    def _judged(self, estimate: Estimate, note: str) -> Answer:
        mixing, truth = estimate.mixing, self._truth
        if mixing is None:
            return Answer(doubt=estimate.doubt)
        if truth is None:
            return Answer(mixing, estimate.doubt, mixing / abs(mixing).max(axis=0), note=note)
        mixing = aligned(mixing, truth)
        return Answer(mixing, estimate.doubt, matched(mixing, truth), *self._scores(mixing), note)

    def _as_given(self, mixing: np.ndarray) -> Answer:
        """Result 1 belongs to axis 1, however that is dragged."""
        error, levels = self._scores(mixing)
        if levels is not None and self._truth is not None:
            levels = levels[abs(np.linalg.solve(aligned(mixing, self._truth), mixing)).argmax(0)]
        return Answer(mixing, None, mixing / abs(mixing).max(axis=0), error, levels)

    def _scores(self, mixing: np.ndarray) -> tuple[float | None, np.ndarray | None]:
        """The error, and the crosstalk in the order of the true axes."""
        if (truth := self._truth) is None or self.mixture.delayed:
            return None, None
        levels = None if self.mixture.aligned else crosstalk(mixing, truth)
        return amari_error(mixing, truth), levels

    @cached_property
    def _truth(self) -> np.ndarray | None:
        truth = self.mixture.mixing
        return None if truth is None or _is_singular(truth) else truth


def _rule(fit: LatticeFit) -> str:
    return "diagonals" if fit.cells.super_gaussian else "edges"


def _is_singular(axes: np.ndarray) -> bool:
    rows = axes / abs(axes).max(axis=1, keepdims=True).clip(1e-300)
    return not abs(np.linalg.det(rows / abs(rows).max(axis=0).clip(1e-300))) > 1e-9
