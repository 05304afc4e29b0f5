"""Turns the LatticeICA tab's settings into everything that it draws."""

from dataclasses import dataclass, field, replace

import numpy as np

from bssgui.core.errors import InputError
from bssgui.core.lattice.analysis import LatticeFit, analyse
from bssgui.core.lattice.cloud import MIN_SAMPLES
from bssgui.core.lattice.options import LatticeOptions
from bssgui.runtime.lattice.answer import Answer, judge
from bssgui.runtime.lattice.raster import Picture, View, density, envelope
from bssgui.runtime.session.base import Session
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
    """Without an `analysis`, the answers' doubts say why."""

    request: Request
    mixture: Mixture
    analysis: LatticeFit | None
    paper: Answer
    refined: Answer
    handles: np.ndarray | None  # the tips of the true axes, as rows
    view: View
    image: np.ndarray
    unmixed: Picture | None = None
    # Sources, mixtures and results, each with two envelopes where they exist.
    envelopes: tuple[tuple[np.ndarray, ...], ...] = ((), (), ())

    @property
    def n_drawn(self) -> int:
        """How many samples the waveforms show. The whole of a steady wave would be a solid bar."""
        recipe, n_samples = self.request.signal, len(self.mixture.samples)
        steady = isinstance(recipe, Recipe) and recipe.is_steady
        return min(n_samples, _WAVEFORM_COLUMNS) if steady else n_samples

    @property
    def answer(self) -> Answer:
        return self.refined if self.request.refined else self.paper

    def signals(self, row: int, n_samples: int | None = None) -> np.ndarray | None:
        """The beginning of the sources (0), mixtures (1) or results (2), as `(2, n_samples)`."""
        if row < 2:
            chosen = self.mixture.samples if row else self.mixture.sources
            return None if chosen is None else chosen[:n_samples].T
        if self.analysis is None or (mixing := self.answer.mixing) is None:
            return None
        cloud = self.analysis.cloud
        return (np.linalg.inv(mixing) @ cloud.colouring).astype(np.float32) @ cloud.points[
            :, :n_samples
        ]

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
        mixture, analysis = previous.mixture, previous.analysis
        answers = [previous.paper, previous.refined]
    else:
        mixture = _mixture(request)
        try:
            analysis = analyse(mixture.samples, request.options)
            answers = [judge(each, mixture) for each in (analysis.paper, analysis.refined)]
        except InputError as error:
            analysis, answers = None, [Answer(doubt=mixture.absent or str(error))] * 2
    if analysis:
        cloud = analysis.cloud
        points, matrix, offset = cloud.points, cloud.colouring, cloud.origin
        box = [cloud.low, cloud.high]
    else:
        samples = mixture.samples if len(mixture.samples) else np.zeros((1, 2))
        offset, matrix = samples[0].astype(float), np.eye(2)
        points = np.ascontiguousarray((samples - offset).T, np.float32)
        box = [offset + points.min(axis=1), offset + points.max(axis=1)]
    handles = _handles(mixture)
    corners = np.array(box if handles is None else [*box, *(1.25 * handles)])
    view = _view(request, corners.min(axis=0), corners.max(axis=0))
    image = density(points, matrix, offset, view).image
    frame = Frame(request, mixture, analysis, answers[0], answers[1], handles, view, image)

    rows = [frame.signals(row, frame.n_drawn) if len(mixture.samples) else None for row in range(3)]
    envelopes = tuple(
        () if pair is None else tuple(envelope(each, _WAVEFORM_COLUMNS) for each in pair)
        for pair in rows
    )
    if analysis is None or (mixing := frame.answer.mixing) is None:
        return replace(frame, envelopes=envelopes)
    unmixing, few = np.linalg.inv(mixing) @ cloud.colouring, cloud.thinned(_UNMIXED_POINTS)
    centre = unmixing @ cloud.round_mean
    swings = np.sort(abs(unmixing @ cloud.thinned(4096) - centre[:, None]), axis=None)
    # In coarse steps, so that the small plot's scale keeps still while the mixture moves.
    reach = np.full(
        2, 1.25 ** np.ceil(np.log(1.1 * swings[int(0.999 * len(swings))] + 0.3) / np.log(1.25))
    )
    small = View.around(-reach, reach, request.unmixed_size)
    return replace(frame, unmixed=density(few, unmixing, -centre, small), envelopes=envelopes)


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
