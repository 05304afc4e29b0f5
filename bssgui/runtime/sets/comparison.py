"""Scoring settings and other tools on a set, into a folder."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from bssgui.audio.file_state import stamp
from bssgui.audio.output_file import make_folder
from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.jobs.processes import Processes
from bssgui.runtime.sets.crew import Crew, about
from bssgui.runtime.sets.journal import Journal, code_digest, digest
from bssgui.runtime.sets.pairing import Entry, Folders, Pairing
from bssgui.runtime.sets.report import report_html, worst_files
from bssgui.runtime.sets.rows import INPUT, MeanEstimate, ScoredFile, ScoreTable, too_few_channels
from bssgui.runtime.storage.tables import csv_text
from bssgui.runtime.tuning.measures import OF_FILES, measures_for

OUTPUTS = "files.csv", "summary.csv", "report.html"
Wanted = dict[str, Settings | Path | None]


@dataclass(frozen=True)
class Comparison:
    """With no `settings`, every method runs on the recordings that allow it."""

    folders: Folders
    settings: Mapping[str, Settings] = field(default_factory=dict)
    others: Mapping[str, Path] = field(default_factory=dict)
    wiring: Wiring = field(default_factory=Wiring)

    def __post_init__(self) -> None:
        names = [INPUT, *self.ours, *self.others]
        for name in names:
            if names.count(name) > 1:
                raise InputError(f"Two of the things to compare are named {name}: rename one.")

    @property
    def ours(self) -> Mapping[str, Settings]:
        return self.settings or {method: Settings(method) for method in METHODS}

    @property
    def measures(self) -> list[str]:
        return measures_for(self.folders.known, OF_FILES)

    def wanted(self, entry: Entry) -> Wanted:
        return {INPUT: None, **self.ours, **entry.others}

    def keys(self, entry: Entry) -> dict[str, str]:
        """For each method, a name for all that its row depends on."""
        array = self.wiring.array
        files = entry.path, entry.clean, Path(array) if isinstance(array, str | Path) else None
        shared = digest(
            code_digest(), entry.name, list(map(_state, files)), entry.marks, self.wiring,
            self.measures,
        )  # fmt: skip
        return {
            method: digest(shared, method, _state(what) if isinstance(what, Path) else what)
            for method, what in self.wanted(entry).items()
        }


def _state(path: Path | None) -> object:
    return path and (now := stamp(path)) and (str(path.absolute()), now)


def compare(
    comparison: Comparison,
    pairing: Pairing,
    folder: Path,
    processes: Processes,
    overwrite: bool = False,
    tell: Callable[[list[str]], None] = lambda messages: None,
    progress: Callable[[int], None] = lambda n_files: None,
) -> tuple[ScoreTable, list[str]]:
    """Write `OUTPUTS`. Returns the figures, and what had to be left out.

    `progress` may raise to stop. What was done until then is not done again.
    """
    entries = {entry.name: entry for entry in pairing.entries}
    keys = {name: comparison.keys(entry) for name, entry in entries.items()}
    faults, notes, rows = [*pairing.faults], [*pairing.notes], []

    def fail(fault: str) -> None:
        faults.append(fault)
        tell([fault])

    def take(row: ScoredFile) -> None:
        entry = entries[row.file]
        rows.append(row)
        notes.extend(news := [about(entry, note) for note in row.notes])
        tell(news)
        if row.fault:
            fail(row.fault)
        elif not row.figures and comparison.settings:
            fail(too_few_channels(entry.name, comparison.settings[row.method]))

    make_folder(folder)
    every_key = {key for own in keys.values() for key in own.values()}
    with closing(Journal(folder, every_key, overwrite)) as journal:
        for name in OUTPUTS:
            journal.check_output(folder / name, overwrite)
        tell([*faults, *notes])
        for row in journal.rows.values():
            take(row)
        jobs = []
        for name, entry in entries.items():
            wanted = comparison.wanted(entry).items()
            if missing := {m: what for m, what in wanted if keys[name][m] not in journal.rows}:
                jobs.append((entry, missing, comparison.measures))
        if n_done := len(entries) - len(jobs):
            tell([f"{n_done} of {len(entries)} files are known from an earlier run."])
        crew = Crew(processes, comparison.wiring)
        scored = crew.run("scoring:score", jobs, lambda count: progress(n_done + count))
        for entry, new, fault in scored:
            if fault:
                fail(fault)
            for row in new or ():
                if not row.fault:
                    journal.add(keys[entry.name][row.method], row)
                take(row)

        table = ScoreTable(rows, [*comparison.ours, *comparison.others], comparison.measures)
        if not table.files:
            raise InputError(f"None of the recordings in {comparison.folders.noisy} can be scored.")
        journal.write_output(folder / OUTPUTS[0], files_csv(table))
        journal.write_output(folder / OUTPUTS[1], _summary_csv(table))
        worst = worst_files(table, comparison.ours)
        shows = [(entries[name], comparison.wanted(entries[name])) for name in worst]
        shown = crew.run("exhibits:exhibit", shows, lambda _: progress(len(entries)))
        found = {entry.name: exhibit for entry, exhibit, _ in shown}
        exhibits = {name: found[name] for name in worst if found[name]}
        page = report_html(comparison, table, exhibits, sorted(faults), sorted(notes))
        journal.write_output(folder / OUTPUTS[2], page)
    return table, faults


def files_csv(table: ScoreTable) -> str:
    rows = (own[file] for file in table.files for own in table.rows.values() if file in own)
    lines = (
        [row.file, row.method, *map(row.figures.get, table.measures), 1000 * row.delay]
        for row in rows
    )
    return csv_text(["file", "method", *table.measures, "delay_ms"], lines)


def _summary_csv(table: ScoreTable) -> str:
    endings = "", "_gain", "_gain_low", "_gain_high", "_files"
    lines = []
    for method, own in table.rows.items():
        line: list[object] = [method, len(own)]
        for measure in table.measures:
            mean = MeanEstimate.of(table.values(method, measure))
            line += [mean.mean, *table.gain(method, measure)[:3], mean.count]
        lines.append(line)
    header = (measure + ending for measure in table.measures for ending in endings)
    return csv_text(["method", "files", *header], lines)
