"""Finding K_th, α and β for a set, and checking them on files that had no say."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.core.enhance.settings import KNOBS, Settings
from bssgui.core.errors import InputError
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.jobs.processes import Processes
from bssgui.runtime.sets.crew import Crew, Job, about
from bssgui.runtime.sets.journal import digest
from bssgui.runtime.sets.pairing import Entry
from bssgui.runtime.sets.rows import INPUT, MeanEstimate, ScoreTable, too_few_channels
from bssgui.runtime.storage.documents import (
    load_document,
    load_preset,
    save_document,
    settings_to_fields,
)
from bssgui.runtime.tuning.measures import MEASURES, OF_FILES, Known, measures_for
from bssgui.runtime.tuning.thresholds import suggest_threshold
from bssgui.runtime.tuning.tradeoff import ALPHAS, grid_of

BEFORE, TUNED = "before", "tuned"
_MOST_SEARCHED = 120
_HELD_OUT_SHARE = 0.25
_BETAS = 0.0, 0.1, 0.3, 0.5
_ERRORS = "misses", "false_alarms"
# Roughly how long each pass over a file takes, for an even progress bar.
_COSTS = {"look": 1, "coarse": 4, "threshold": 3, "fine": 3, "check": 2}


@dataclass(frozen=True)
class Tuned:
    settings: Settings
    measure: str | None
    """What was raised. None if only marks were known, so that K_th alone was set."""
    n_searched: int
    held_out: ScoreTable
    faults: list[str]

    def verdict(self) -> str:
        table, count = self.held_out, len(self.held_out.files)
        where = f"On the {count} held-out file{'s' * (count > 1)}"
        if self.measure is None:
            changes = (
                f"{MEASURES[name].label.lower()} go from {table.mean(BEFORE, name):.0%} "
                f"to {table.mean(TUNED, name):.0%}"
                for name in _ERRORS
                if np.isfinite(table.mean(TUNED, name))
            )
            return f"{where}, {' and '.join(changes)}."
        measure, change = MEASURES[self.measure], table.gain(TUNED, self.measure, BEFORE)
        outcome = "a clear gain" if change.low > 0 else "no clear gain"
        over_input, over_start = (
            g.text(self.measure) for g in (table.gain(TUNED, self.measure), change)
        )
        return (
            f"{where}, {measure.heading} gains {over_input} over the input and {over_start} over "
            f"the settings before: {outcome} from tuning."
        )

    def save(self, path: Path) -> None:
        """A preset, with a record of where it came from."""
        settings, table = settings_to_fields(self.settings), self.held_out
        means = {
            method: {n: mean for n in table.measures if np.isfinite(mean := table.mean(method, n))}
            for method in table.rows
        }
        record = {
            "measure": self.measure,
            "searched_files": self.n_searched,
            "held_out_files": len(table.files),
            "held_out_means": means,
            "checksum": _checksum(self.settings),
        }
        save_document(path, "preset", {"settings": settings, "tuned": record})


def _checksum(settings: Settings) -> str:
    return digest(json.dumps(settings_to_fields(settings)))


def is_as_tuned(path: Path) -> bool:
    """Whether `path` is a preset that tuning wrote, and that nobody has changed."""
    with suppress(InputError, KeyError, TypeError):
        return load_document(path, "preset")["tuned"]["checksum"] == _checksum(load_preset(path))
    return False


def split(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those to search on and those to hold out. Mixes of the same speech stay together."""
    groups: dict[Path, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: digest(entry.name)):
        groups.setdefault(entry.clean or entry.path, []).append(entry)
    if len(groups) < 2:
        raise InputError(
            "Tuning needs at least two recordings of different speech, each with its reference, "
            "so that one can be held out."
        )
    n_held = max(round(_HELD_OUT_SHARE * len(groups)), min(2, len(groups) // 2))
    searched: list[Entry] = []
    held: list[Entry] = []
    for number, group in enumerate(groups.values()):
        (held if number < n_held or len(searched) >= _MOST_SEARCHED else searched).extend(group)
    return searched, held


class Search:
    """One setting at a time: α and β on a coarse grid, then K_th, then α and β finely."""

    def __init__(
        self,
        measure: str | None,
        wiring: Wiring,
        processes: Processes,
        tell: Callable[[list[str]], None] = lambda messages: None,
        progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        """`progress` may raise to stop."""
        self._measure, self._tell, self._progress = measure, tell, progress
        self._names = measures_for(Known.CLEAN if measure else Known.MARKS, OF_FILES)
        self._crew = Crew(processes, wiring)
        self._faults: dict[str, str] = {}
        self._done = self._work = 0

    def run(self, entries: Sequence[Entry], start: Settings) -> Tuned:
        """What it does not tune stays as in `start`."""
        searched, held = split([e for e in entries if self._measure or e.marks is not None])
        passes = ["look", "coarse", "threshold", "fine"] if self._measure else ["look"]
        self._work = sum(map(_COSTS.__getitem__, passes)) * len(searched)
        self._work += _COSTS["check"] * len(held)
        seen = self._table("look", searched, {BEFORE: start}, "to search on")
        scores, _, truth = seen.blocks(BEFORE)
        suggestion = suggest_threshold(scores, truth)
        if self._measure:
            middle = suggestion[0] if suggestion else float(np.median(scores))
            best = self._search(searched, start, middle)
        elif suggestion:
            best = replace(start, kurtosis_threshold=_on_knob("kurtosis_threshold", suggestion[0]))
        else:
            raise InputError("The labels must leave some blocks with speech and some without.")
        table = self._table("check", held, {BEFORE: start, TUNED: best}, "that were held out")
        return Tuned(best, self._measure, len(seen.files), table, list(self._faults.values()))

    def _search(self, entries: Sequence[Entry], start: Settings, middle: float) -> Settings:
        best = self._best("coarse", entries, [start, *grid_of(start, ALPHAS, _BETAS)])
        thresholds = [_on_knob("kurtosis_threshold", middle * each) for each in (0, 0.5, 1, 2)]
        tried = [best, *(replace(best, kurtosis_threshold=each) for each in (None, *thresholds))]
        best = self._best("threshold", entries, tried, must_be_clear=True)
        alphas = _around("oversubtraction", best.oversubtraction, ALPHAS)
        betas = _around("floor", best.floor, _BETAS)
        return self._best("fine", entries, [best, *grid_of(best, alphas, betas)])

    def _best(
        self,
        step: str,
        entries: Sequence[Entry],
        tried: list[Settings],
        must_be_clear: bool = False,
    ) -> Settings:
        """The first, unless another is better: if it `must_be_clear`, by more than chance."""
        assert self._measure
        tried = list(dict.fromkeys(tried))
        jobs = [(entry, tried, self._measure) for entry in entries]
        found = {entry.name: values for entry, values in self._run(step, "scoring:sweep", jobs)}
        values = np.array([found[name] for name in sorted(found)]).reshape(-1, len(tried))
        gains = (values - values[:, :1])[np.isfinite(values).all(axis=1)]
        if not len(gains):
            label = MEASURES[self._measure].label
            raise InputError(f"{label} is undefined on these files: they hold too little speech.")
        best = int(gains.mean(axis=0).argmax())
        return tried[0 if must_be_clear and not MeanEstimate.of(gains[:, best]).low > 0 else best]

    def _table(
        self, step: str, entries: Sequence[Entry], ours: Mapping[str, Settings], which: str
    ) -> ScoreTable:
        jobs = [(entry, {INPUT: None, **ours}, self._names) for entry in entries]
        rows = []
        for entry, own in self._run(step, "scoring:score", jobs):
            if own[-1].figures:
                rows += own
                self._tell([about(entry, note) for note in own[0].notes])
            else:
                self._fail(entry, too_few_channels(entry.name, ours[BEFORE]))
        if not rows:
            raise InputError(f"None of the recordings {which} can be scored.")
        return ScoreTable(rows, ours, self._names)

    def _run(self, step: str, task: str, jobs: Sequence[Job]) -> Iterator[tuple[Entry, Any]]:
        def progress(count: int) -> None:
            self._progress((self._done + _COSTS[step] * count) / self._work)

        good = [job for job in jobs if job[0].name not in self._faults]
        for entry, result, fault in self._crew.run(task, good, progress):
            if fault:
                self._fail(entry, fault)
            else:
                yield entry, result
        self._done += _COSTS[step] * len(jobs)

    def _fail(self, entry: Entry, fault: str) -> None:
        self._faults[entry.name] = fault
        self._tell([fault])


def _on_knob(name: str, value: float) -> float:
    knob = KNOBS[name]
    return round(min(max(round(value / knob.step) * knob.step, knob.low), knob.high), 3)


def _around(name: str, value: float, coarse: Sequence[float]) -> list[float]:
    """Finer steps between the coarse values on either side."""
    low = max((each for each in coarse if each < value), default=value)
    high = min((each for each in coarse if each > value), default=value)
    sides = (np.linspace(value, end, 3, endpoint=False) for end in (low, high))
    return sorted({_on_knob(name, float(each)) for side in sides for each in side})
