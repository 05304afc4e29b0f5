"""What α and β gain and what they cost, measured on an excerpt."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary, ref

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.core.tuning.activity import Span
from bssgui.runtime.enhance.views import Enhancement, spatial_part
from bssgui.runtime.jobs.threads import Notices, Worker
from bssgui.runtime.tuning.measures import MEASURES, OF_EXCERPTS, Figures, Known, measures_for

if TYPE_CHECKING:
    from bssgui.runtime.tuning.quality import Examiner

ALPHAS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0)
BETAS = (0.0, 0.03, 0.06, 0.1, 0.2, 0.3, 0.5)
_MOST_KEPT = 20_000
_WAIT_SECONDS = 0.02


def grid_of(
    settings: Settings, alphas: Sequence[float] = ALPHAS, betas: Sequence[float] = BETAS
) -> list[Settings]:
    return [replace(settings, oversubtraction=a, floor=b) for a, b in product(alphas, betas)]


class Grid(NamedTuple):
    """One measure over α and β."""

    measure: str
    values: np.ndarray
    """`(len(ALPHAS), len(BETAS))`, with NaN for what is missing."""
    is_done: bool

    @classmethod
    def of(cls, measure: str, cells: Sequence[float | None] = (), is_done: bool = False) -> "Grid":
        """From the values of `grid_of`, or from none."""
        values = np.array(cells if len(cells) else [None] * len(ALPHAS) * len(BETAS), float)
        return cls(measure, values.reshape(len(ALPHAS), -1), is_done)

    def best(self) -> tuple[float, float, float] | None:
        """α, β and the value there, once the whole grid is known."""
        if not self.is_done or np.isnan(self.values).all():
            return None
        place = np.nanargmax(MEASURES[self.measure].sign * self.values)
        row, column = np.unravel_index(place, self.values.shape)
        return ALPHAS[row], BETAS[column], float(self.values[row, column])


class Question(NamedTuple):
    enhancement: Enhancement
    known: Known
    span: Span
    compared: tuple[Settings, ...]
    """The first is the one that is heard."""
    mapped: str | None
    """The measure that is wanted over the grid around the first."""


class Tradeoff(Worker):
    """Measures the input and some settings, and then one measure over the grid of α and β.

    Figures are kept for as long as the recording is open, so going back to any costs nothing.
    """

    def __init__(self, notices: Notices) -> None:
        super().__init__(notices)
        self.revision = 0
        self._question: Question | None = None
        self._kept: WeakKeyDictionary[Enhancement, dict[tuple[Span, Settings | None], Figures]]
        self._kept = WeakKeyDictionary()
        self._examiner: Examiner | None = None
        self._asked_of: ref[Enhancement] | None = None
        self.start()

    def ask(self, question: Question | None) -> None:
        if question != self._question:
            self._question = question
            self.revision += 1
            self.nudge()

    def figures(self, settings: Settings | None) -> Figures:
        """As far as they are known. None stands for the input."""
        if (question := self._question) is None:
            return {}
        return self._kept.get(question.enhancement, {}).get((question.span, settings), {})

    def grid(self, measure: str) -> Grid:
        if (question := self._question) is None:
            return Grid.of(measure)
        points = _grid(spatial_part(question.compared[0]))
        cells = [self.figures(settings).get(measure) for settings in points]
        return Grid.of(measure, cells, None not in cells)

    def work(self) -> None:
        while not self.stopping.is_set():
            self.rest(self._step(self._question))

    def _step(self, question: Question | None) -> float | None:
        """Measure one setting. Returns how long to rest."""
        # An excerpt keeps its whole run in memory, so it is let go of when nothing is asked.
        if question is None:
            if self._asked_of and (enhancement := self._asked_of()):
                enhancement.excerpt_of(None, Settings())
            self._examiner = self._asked_of = None
            return None
        from bssgui.runtime.tuning.quality import Examiner

        kept, span = self._kept.setdefault(question.enhancement, {}), question.span
        if len(kept) > _MOST_KEPT:
            kept.clear()
        for settings, names in _jobs(question):
            if missing := set(names) - kept.get((span, settings), {}).keys():
                self._asked_of = ref(question.enhancement)
                excerpt = question.enhancement.excerpt_of(span, settings or question.compared[0])
                if excerpt is None:
                    return _WAIT_SECONDS
                if self._examiner is None or self._examiner.excerpt is not excerpt:
                    self._examiner = Examiner(excerpt)
                figures = self._examiner.figures(settings, missing)
                kept[span, settings] = kept.get((span, settings), {}) | figures
                self.revision += 1
                return 0
        return None


_grid = lru_cache(maxsize=8)(grid_of)


def _jobs(question: Question) -> Iterator[tuple[Settings | None, Sequence[str]]]:
    heard, *pins = question.compared
    every = measures_for(question.known, OF_EXCERPTS)
    yield from ((settings, every) for settings in (heard, None, *pins))
    if question.mapped:
        yield from ((settings, [question.mapped]) for settings in _grid(spatial_part(heard)))
