"""Turns a state of the LatticeICA tab into everything that it draws."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from bssgui.core.lattice.cloud import MIN_SAMPLES
from bssgui.core.lattice.edges import stretched
from bssgui.core.lattice.shadows import Shadows
from bssgui.runtime.lattice.answers import Answer, Solution
from bssgui.runtime.lattice.diagram import Diagram
from bssgui.runtime.lattice.files import picture_mixture, picture_rows, unmixed_picture
from bssgui.runtime.lattice.layers import REVEALING, UNMIXERS
from bssgui.runtime.lattice.plots import PlotRoom, mixtures_diagram, results_diagram
from bssgui.runtime.lattice.raster import envelope
from bssgui.runtime.lattice.state import LatticeState, MixtureChoice
from bssgui.scenes.teaching import MAX_SAMPLES, Media, Mixture, mix, mix_pictures, one_bin

SOURCES, MIXTURES, RESULTS = range(3)
_WAVEFORM_COLUMNS = 240
_LOUDNESS, _PEAK = 0.05, 0.9
_ON_THE_BOARD = "paper", "refined", "fastica"

Feed = Callable[[float], tuple[np.ndarray, int]]
"""Gives the last so many seconds of the window's file or device, and their rate."""


@dataclass(frozen=True)
class SketchRequest:
    state: LatticeState = field(default_factory=LatticeState)
    library: Mapping[str, Media] = field(default_factory=dict)
    room: PlotRoom = field(default_factory=PlotRoom)
    feed: Feed | None = None
    hurried: bool = False  # leave out the slow scores
    mixture: Mixture | None = None  # in place of the state's choice


@dataclass(frozen=True)
class Sketch:
    """In a challenge, `mixture` has no truth and `answers` none that would give it away."""

    request: SketchRequest
    solution: Solution
    mixture: Mixture
    layers: frozenset[str]
    method: str
    answers: dict[str, Answer]
    pending: tuple[str, ...]  # the methods that hurry has left out
    main: Diagram
    small: Diagram | None
    shadows: Shadows | None
    tiles: dict[int, list[np.ndarray]] = field(default_factory=dict)  # envelopes or pictures

    @property
    def state(self) -> LatticeState:
        return self.request.state

    @property
    def n_sources(self) -> int:
        return self.mixture.samples.shape[1]

    @property
    def answer(self) -> Answer:
        return self.answers[self.method]

    @property
    def warning(self) -> str | None:
        """The doubt about the answer, once anything of it is on show."""
        doubt, is_shown = self.answer.doubt, self.layers & {self.method, "results", "scores"}
        if not doubt or (self.solution.fit and not is_shown):
            return None
        return doubt if self.answer.mixing is None else f"Not to be trusted. {doubt}"

    @property
    def n_drawn(self) -> int:
        """How many samples the waveforms show. The whole of a steady wave would be a solid bar."""
        recipe, n_samples = self.state.choice.recipe, len(self.mixture.samples)
        steady = recipe and recipe.is_steady and not self.request.mixture
        return min(n_samples, _WAVEFORM_COLUMNS) if steady else n_samples

    def signals(self, row: int, n_samples: int | None = None) -> np.ndarray | None:
        """The beginning of the sources, mixtures or results, as `(n_sources, n_samples)`."""
        if row != RESULTS:
            chosen = self.mixture.samples if row == MIXTURES else self.mixture.sources
            return None if chosen is None or not len(chosen) else chosen[:n_samples].T
        if not self.solution.fit or self.answer.mixing is None:
            return None
        cloud = self.solution.fit.cloud
        unmixing = np.linalg.solve(self.answer.mixing, cloud.colouring)
        return unmixing.astype(np.float32) @ cloud.points[:, :n_samples]

    def audio(self, row: int, column: int) -> np.ndarray | None:
        """One of the `signals`, at a level that is easy on the ears whatever its own."""
        if (
            not self.mixture.rate
            or (signals := self.signals(row)) is None
            or column >= len(signals)
        ):
            return None
        signal = signals[column] - signals[column].mean()
        return signal / (max(signal.std() / _LOUDNESS, abs(signal).max() / _PEAK) or 1)


def make_sketch(request: SketchRequest, previous: Sketch | None = None) -> Sketch:
    """Reuses the solution of `previous` if only the way of showing it has changed."""
    state = request.state
    if (
        previous
        and not is_moving(state.choice)
        and _question(previous.request) == _question(request)
    ):
        solution = previous.solution
    else:
        solution = Solution(request.mixture or _mixture(request), state.options)
    mixture, count = solution.mixture, solution.mixture.samples.shape[1]
    layers, method = state.shown_layers(count), state.shown_method(count)
    if mixture.mixing is None:
        layers -= {"truth"}
    needed = {method} | layers & UNMIXERS.keys()
    wanted = needed | {*_ON_THE_BOARD} if "scores" in layers else needed
    if state.challenge:
        wanted -= REVEALING
        mixture = replace(mixture, sources=None, mixing=None, extents=None)
    pending = tuple(
        each for each in wanted - needed if request.hurried and solution.is_slow(each, state)
    )
    answers = {
        each: solution.answer(each, state) for each in UNMIXERS if each in wanted - {*pending}
    }
    small, fit = None, solution.fit
    has_results = "results" in layers and answers[method].mixing is not None
    if fit and has_results and count <= 3 and mixture.pictures is None and "curves" not in layers:
        small = results_diagram(fit.cloud, answers[method], state, request.room)
    sketch = Sketch(
        request, solution, mixture, layers, method, answers, pending,
        mixtures_diagram(solution, answers, state, request.room), small,
        solution.shadows if "curves" in layers else None,
    )  # fmt: skip
    for row in _rows(sketch, has_results):
        if (tiles := _tiles(sketch, row)) is not None:
            sketch.tiles[row] = tiles
    return sketch


def is_moving(choice: MixtureChoice) -> bool:
    return choice.kind == "feed" and not choice.frozen


def recent_media(feed: Feed, seconds: float, name: str = "") -> Media:
    audio, rate = feed(seconds)
    return Media(name, audio[-MAX_SAMPLES:], rate)


def _rows(sketch: Sketch, has_results: bool) -> list[int]:
    """The sources come with the truth. Pictures need room, so their results replace them."""
    crowded = has_results and (sketch.mixture.pictures is not None or "curves" in sketch.layers)
    with_sources = "truth" in sketch.layers and not crowded
    return [SOURCES] * with_sources + [MIXTURES] + [RESULTS] * has_results


def _tiles(sketch: Sketch, row: int) -> list[np.ndarray] | None:
    pictures = sketch.mixture.sources if row == SOURCES else sketch.mixture.pictures
    if sketch.mixture.pictures is None or pictures is None:
        signals = sketch.signals(row, sketch.n_drawn)
        return None if signals is None else [*envelope(signals, _WAVEFORM_COLUMNS)]
    step = max(max(pictures.shape[1:3]) // sketch.request.room.picture_side, 1)
    pictures = np.ascontiguousarray(pictures[:, ::step, ::step])
    if row != RESULTS:
        return [each if each.dtype == np.uint8 else stretched(each) for each in pictures]
    return [unmixed_picture(pictures, each) for each in result_rows(sketch)]


def result_rows(sketch: Sketch) -> np.ndarray:
    """The unmixing matrix. A picture is a negative only if the true matrix makes it one."""
    mixing = sketch.answer.mixing
    assert mixing is not None
    has_true_signs = sketch.mixture.mixing is not None and sketch.method in REVEALING
    if sketch.mixture.pictures is None or has_true_signs:
        return np.linalg.inv(mixing)
    return picture_rows(mixing)


def _question(request: SketchRequest) -> tuple[object, ...]:
    return request.state.choice, request.state.options, request.mixture


def _mixture(request: SketchRequest) -> Mixture:
    choice, library = request.state.choice, request.library
    if choice.kind == "pictures":
        return mix_pictures(choice.pictures, choice.edges, library)
    if choice.kind == "sounds":
        frequency = choice.frequency if len(choice.sounds.sources) == 2 else None
        return mix(choice.sounds, frequency, library)
    if choice.kind == "files":
        if not choice.files:
            return _nothing("Open a recording or a CSV file of two or more channels, or pictures.")
        media = library[choice.files[0]]
        if media.is_picture:
            pictures = np.array([library[key].values for key in choice.files])
            return picture_mixture(pictures, choice.edges)
    elif choice.frozen:
        media = library[choice.frozen]
    elif not request.feed:
        return _nothing("Open a file or a device in the window, and press play.")
    elif len((media := recent_media(request.feed, choice.seconds)).values) < MIN_SAMPLES:
        return _nothing("Press play to see the sound.")
    if len(channels := choice.channels_of(media.values.shape[1])) < 2:
        return _nothing("LatticeICA needs two or more channels.")
    mixture = Mixture(media.values[:, channels], media.rate)
    in_one_bin = choice.frequency and media.rate and len(channels) == 2
    return one_bin(mixture, choice.frequency or 0) if in_one_bin else mixture


def _nothing(why: str) -> Mixture:
    return Mixture(np.zeros((0, 2), np.float32), absent=why)
