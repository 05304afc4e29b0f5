"""Turns the LatticeICA tab's settings into everything that it draws."""

from dataclasses import dataclass, field, replace

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.lattice.analysis import Analysis, Estimate, analyse
from bssgui.core.lattice.cloud import MIN_SAMPLES
from bssgui.core.lattice.matrices import inverse, is_crossed
from bssgui.core.lattice.options import LatticeOptions
from bssgui.core.lattice.scores import amari_error, crosstalk, matched
from bssgui.runtime.lattice_raster import View, density, envelope
from bssgui.runtime.session import Session
from bssgui.scenes.teaching import MAX_SAMPLES, Mixture, Recipe, mix, one_bin

_WAVEFORM_COLUMNS = 240
_LOUDNESS, _PEAK = 0.05, 0.9
# The small unmixed plot has fewer pixels than this.
_UNMIXED_POINTS = 100_000


@dataclass(frozen=True)
class Tap:
    """The last `seconds` of two channels, counted from 0, of a playing file or a live device."""

    feed: Session
    channels: tuple[int, int]
    seconds: float

    def read(self) -> Mixture:
        audio, rate = self.feed.recent(self.seconds)
        absent = None if len(audio) >= MIN_SAMPLES else "Press play to see the sound."
        return Mixture(audio[-MAX_SAMPLES:, self.channels], rate, absent=absent)


@dataclass(frozen=True)
class Score:
    error: float  # Amari's
    crosstalk: np.ndarray  # per output, in dB


@dataclass(frozen=True)
class Request:
    signal: Recipe | Mixture | Tap = field(default_factory=Recipe)
    options: LatticeOptions = field(default_factory=LatticeOptions)
    frequency: float | None = None  # look at this one bin, phase-aligned
    refined: bool = True
    size: tuple[int, int] = (640, 480)
    unmixed_size: tuple[int, int] = (200, 200)
    view: View | None = None  # kept while it suits the cloud
    hold_view: bool = False  # kept even if it does not, as during a drag


@dataclass(frozen=True)
class Frame:
    """`problem` says why there is no `analysis`."""

    request: Request
    mixture: Mixture
    analysis: Analysis | None
    problem: str | None
    view: View
    image: np.ndarray
    unmixed_view: View | None = None
    unmixed_image: np.ndarray | None = None
    # Sources, mixtures and results, each with two envelopes where they exist.
    envelopes: tuple[tuple[np.ndarray, ...], ...] = ((), (), ())

    @property
    def n_drawn(self) -> int:
        """How many samples the waveforms show. The whole of a steady wave would be a solid bar."""
        recipe, n_samples = self.request.signal, len(self.mixture.samples)
        steady = isinstance(recipe, Recipe) and recipe.is_steady
        return min(n_samples, _WAVEFORM_COLUMNS) if steady else n_samples

    @property
    def estimate(self) -> Estimate:
        return self.estimate_by(self.request.refined)

    def estimate_by(self, refined: bool) -> Estimate:
        """The axes, in the order and with the signs of the true ones if those are known."""
        if self.analysis is None:
            return Estimate(None, self.problem)
        estimate, truth = self.analysis.estimate(refined), self.mixture.mixing
        if estimate.mixing is None or truth is None:
            return estimate
        gains = inverse(estimate.mixing) @ truth
        order = [1, 0] if is_crossed(gains) else [0, 1]
        return replace(
            estimate, mixing=estimate.mixing[:, order] * np.copysign(1, gains[order, (0, 1)])
        )

    def printed_matrix(self, refined: bool) -> np.ndarray | None:
        """W as the paper prints it: at the scale of A, or with 1 as each column's larger entry."""
        mixing, truth = self.estimate_by(refined).mixing, self.mixture.mixing
        if mixing is None:
            return None
        if truth is None or not _separable(truth):
            return mixing / abs(mixing).max(axis=0)
        return matched(mixing, truth)

    def score(self, refined: bool) -> Score | None:
        """None unless a matrix is the whole truth, and one that can be inverted."""
        mixing, truth = self.estimate_by(refined).mixing, self.mixture.mixing
        if mixing is None or truth is None or self.mixture.delayed or not _separable(truth):
            return None
        return Score(amari_error(mixing, truth), crosstalk(mixing, truth))

    @property
    def handles(self) -> np.ndarray | None:
        return _handles(self.mixture)

    def signals(self, row: int, n_samples: int | None = None) -> np.ndarray | None:
        """The beginning of the sources (0), mixtures (1) or results (2), as `(2, n_samples)`."""
        if row < 2:
            chosen = self.mixture.samples if row else self.mixture.sources
            return None if chosen is None else chosen[:n_samples].T
        if self.analysis is None or (mixing := self.estimate.mixing) is None:
            return None
        cloud = self.analysis.cloud
        return (inverse(mixing) @ cloud.colouring).astype(np.float32) @ cloud.points[:, :n_samples]

    def audio(self, row: int, column: int) -> np.ndarray | None:
        """One of the `signals`, at a level that is easy on the ears whatever its own."""
        if (pair := self.signals(row)) is None or not pair.size:
            return None
        signal = pair[column] - pair[column].mean()
        return signal / (max(signal.std() / _LOUDNESS, abs(signal).max() / _PEAK) or 1)


def make_frame(request: Request, previous: Frame | None = None) -> Frame:
    """Reuses the analysis of `previous` if only the way of showing it has changed."""
    if isinstance(request.signal, Tap):
        request = replace(request, signal=request.signal.read())
    if previous and _question(previous.request) == _question(request):
        mixture, analysis, problem = previous.mixture, previous.analysis, previous.problem
    else:
        mixture, analysis, problem = _mixture(request), None, None
        try:
            analysis = analyse(mixture.samples, request.options)
        except InputError as error:
            problem = mixture.absent or str(error)
    if analysis:
        cloud = analysis.cloud
        points, matrix, offset, box = (
            cloud.points,
            cloud.colouring,
            cloud.origin,
            [cloud.low, cloud.high],
        )
    else:
        samples = mixture.samples if len(mixture.samples) else np.zeros((1, 2))
        offset, matrix = samples[0].astype(float), np.eye(2)
        points = np.ascontiguousarray((samples - offset).T, np.float32)
        box = [offset + points.min(axis=1), offset + points.max(axis=1)]
    handles = _handles(mixture)
    corners = np.array(box if handles is None else [*box, *handles])
    view = _view(request, corners.min(axis=0), corners.max(axis=0))
    frame = Frame(request, mixture, analysis, problem, view, density(points, matrix, offset, view))

    rows = [frame.signals(row, frame.n_drawn) if len(mixture.samples) else None for row in range(3)]
    envelopes = tuple(
        () if pair is None else tuple(envelope(each, _WAVEFORM_COLUMNS) for each in pair)
        for pair in rows
    )
    if analysis is None or (mixing := frame.estimate.mixing) is None:
        return replace(frame, envelopes=envelopes)
    unmixing, few = inverse(mixing) @ cloud.colouring, cloud.thinned(_UNMIXED_POINTS)
    centre = unmixing @ cloud.round_mean
    swings = np.sort(abs(unmixing @ cloud.thinned(4096) - centre[:, None]), axis=None)
    reach = np.full(2, 1.15 * swings[int(0.999 * len(swings))])
    small = View.around(-reach, reach, request.unmixed_size)
    image = density(few, unmixing, -centre, small)
    return replace(frame, unmixed_view=small, unmixed_image=image, envelopes=envelopes)


def _separable(mixing: np.ndarray) -> bool:
    (a, b), (c, d) = mixing.tolist()
    return abs(a * d - b * c) > 1e-9


def _question(request: Request) -> tuple[object, ...]:
    return request.signal, request.options, request.frequency


def _mixture(request: Request) -> Mixture:
    signal, frequency = request.signal, request.frequency
    if isinstance(signal, Recipe):
        return mix(signal, frequency)
    assert isinstance(signal, Mixture)
    return (
        one_bin(signal, frequency) if frequency and signal.rate and len(signal.samples) else signal
    )


def _handles(mixture: Mixture) -> np.ndarray | None:
    """The tips of the true axes, as rows."""
    if mixture.mixing is None or mixture.extents is None:
        return None
    return (mixture.mixing * mixture.extents).T


def _view(request: Request, low: np.ndarray, high: np.ndarray) -> View:
    view = request.view
    if view and request.hold_view:
        return replace(view, size=request.size)
    if view and view.size == request.size and view.suits(low, high):
        return view
    return View.around(low, high, request.size)
