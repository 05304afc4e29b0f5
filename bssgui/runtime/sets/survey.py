"""A set behind the window: every file's scores under the settings being tuned."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bssgui.core.enhance.settings import Settings
from bssgui.core.tuning.activity import Span
from bssgui.runtime.enhance.views import spatial_part
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.jobs.processes import Processes
from bssgui.runtime.jobs.threads import Notices, Worker
from bssgui.runtime.sets.crew import Crew, Job
from bssgui.runtime.sets.journal import digest
from bssgui.runtime.sets.pairing import Entry, Folders, Pairing, pair_up
from bssgui.runtime.sets.rows import INPUT, OUTPUT, ScoredFile, too_few_channels
from bssgui.runtime.tuning.measures import OF_FILES, Known, measures_for
from bssgui.runtime.tuning.tradeoff import Grid, grid_of

_SETTLING_SECONDS = 0.4
_IDLE_SECONDS = 60
_MOST_KEPT = 4


class Request(NamedTuple):
    settings: Settings
    wiring: Wiring
    marks: Mapping[Path, tuple[Span, ...]]
    """The user's own, which stand in for a file's labels."""
    mapped: str | None = None
    """A measure that is wanted over the grid of α and β."""


class Scored(NamedTuple):
    """One file under some settings: its rows, or else what was wrong."""

    settings: Settings
    marks: tuple[Span, ...] | None
    before: ScoredFile | None = None
    after: ScoredFile | None = None
    fault: str = ""


class SetSurvey(Worker):
    """Works in other processes on the newest request, and keeps the answers to the last few."""

    def __init__(self, notices: Notices, folders: Folders, request: Request) -> None:
        super().__init__(notices)
        self.folders, self.request = folders, request
        self.measures = measures_for(max(folders.known, Known.MARKS), OF_FILES)
        self.pairing: Pairing | None = None
        self.latest: dict[str, Scored] = {}
        """By file. Old scores stay until new ones replace them."""
        self.revision = 0
        self._kept: dict[tuple[object, ...], dict[str, Any]] = {}
        self.start()

    def ask(self, request: Request) -> None:
        if request != self.request:
            self.request = request
            self.nudge()

    @property
    def entries(self) -> list[Entry]:
        """With the user's marks."""
        marks, entries = self.request.marks, self.pairing.entries if self.pairing else []
        return [replace(e, marks=marks[e.path]) if e.path in marks else e for e in entries]

    def grid(self, settings: Settings, measure: str) -> tuple[Grid, int]:
        """The mean over the files that are done, and how many those are."""
        found = list(self._kept.get(self._grid_key(self.request, settings, measure), {}).values())
        defined = [values for values in found if values is not None and np.isfinite(values).all()]
        means = np.mean(defined, axis=0).tolist() if defined else ()
        is_all = self.pairing is not None and len(found) == len(self.pairing.entries)
        return Grid.of(measure, means, bool(defined) or is_all), len(found)

    @staticmethod
    def _grid_key(request: Request, settings: Settings, measure: str) -> tuple[object, ...]:
        return "grid", spatial_part(settings), repr(request.wiring), measure

    def work(self) -> None:
        self.pairing = pair_up(self.folders)
        self.revision += 1
        answered = None
        while not self.stopping.is_set():
            if answered is self.request:
                self.rest()
                continue
            # One core is left for the window. Idle processes are ended, since each holds a network.
            with Processes(max((os.cpu_count() or 1) - 1, 1)) as processes:
                while answered is not self.request and not self.stopping.is_set():
                    self._answer(answered := self.request, processes)
                    self._wait_for_a_change(answered)

    def _wait_for_a_change(self, answered: Request) -> None:
        """And until the slider has come to rest."""
        self._nudged.clear()
        if answered is self.request:
            self.check_stop()
            self.rest(_IDLE_SECONDS)
        while answered is not self.request and not self._has_scores(self.request):
            answered = self.request
            self.stopping.wait(_SETTLING_SECONDS)

    def _has_scores(self, request: Request) -> bool:
        return ("scores", request.settings, repr(request.wiring)) in self._kept

    def _answer(self, request: Request, processes: Processes) -> None:
        settings, entries = request.settings, self.entries
        scores = self._store(("scores", settings, repr(request.wiring)))
        self.latest |= scores
        self.revision += 1

        def run(task: str, jobs: Iterable[Job]) -> Iterator[tuple[Entry, Any, str]]:
            return Crew(processes, request.wiring).run(
                task,
                takewhile(lambda _: self.request is request, jobs),
                lambda _: self.check_stop(),
            )

        if request.mapped:
            grids = self._store(self._grid_key(request, settings, request.mapped))
            tried = grid_of(settings)
            # In no order of their own, so that the files done so far are a fair sample.
            waiting = sorted(
                (e for e in entries if e.name not in grids), key=lambda e: digest(e.name)
            )
            for entry, values, _ in run(
                "scoring:sweep", ((e, tried, request.mapped) for e in waiting)
            ):
                grids[entry.name] = values and np.array(values)
                self.revision += 1
        wanted = {INPUT: None, OUTPUT: settings}
        waiting = [e for e in entries if e.name not in scores or scores[e.name].marks != e.marks]
        for entry, rows, fault in run(
            "scoring:score", ((e, wanted, self.measures) for e in waiting)
        ):
            if rows and not rows[1].figures:
                rows, fault = None, too_few_channels(entry.name, settings)
            before, after = rows or (None, None)
            scored = Scored(settings, entry.marks, before, after, fault)
            self.latest[entry.name] = scores[entry.name] = scored
            self.revision += 1

    def _store(self, key: tuple[object, ...]) -> dict[str, Any]:
        """The results under `key`. The oldest of its kind give way."""
        self._kept[key] = store = self._kept.pop(key, {})
        for old in [each for each in self._kept if each[0] == key[0]][:-_MOST_KEPT]:
            del self._kept[old]
        return store
