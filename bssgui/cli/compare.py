"""`bssgui compare`."""

import argparse
from pathlib import Path

from bssgui.cli.common import (
    add_jobs_argument,
    add_overwrite_argument,
    add_wiring_arguments,
    checked_jobs,
    progress_bar,
    tell,
)
from bssgui.core.errors import InputError
from bssgui.runtime.tuning.measures import OF_FILES, allowance


def _tool(text: str) -> tuple[str, Path]:
    name, _, folder = text.partition("=")
    if not (name.strip() and folder):
        raise argparse.ArgumentTypeError(f"give NAME=FOLDER, not {text!r}")
    return name.strip(), Path(folder).expanduser()  # No shell expands a ~ after the sign.


def add_set_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("noisy", type=Path, metavar="NOISY", help="a folder of recordings")
    parser.add_argument(
        "--clean", type=Path, metavar="CLEAN",
        help="a folder of their clean speech, by the same names, at any rate or level",
    )  # fmt: skip
    parser.add_argument(
        "--labels", type=Path, metavar="LABELS",
        help="when somebody talks: a folder of Audacity labels or RTTM, or one RTTM file",
    )  # fmt: skip
    add_wiring_arguments(parser)
    add_jobs_argument(parser)
    add_overwrite_argument(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="REPORT",
        help="the folder for files.csv, summary.csv and report.html; a stopped run goes on",
    )  # fmt: skip
    add_set_arguments(parser)
    parser.add_argument(
        "--settings", nargs="+", action="extend", default=[], type=Path, metavar="PRESET",
        help="the presets to compare (default: every method that a recording allows)",
    )  # fmt: skip
    parser.add_argument(
        "--also", nargs="+", action="extend", default=[], type=_tool, metavar="NAME=FOLDER",
        help="another tool's outputs, to be scored beside ours",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    jobs = checked_jobs(arguments)
    from bssgui.runtime.inputs.microphones import Wiring
    from bssgui.runtime.jobs.processes import Processes
    from bssgui.runtime.sets.comparison import OUTPUTS, Comparison, compare
    from bssgui.runtime.sets.pairing import Folders, pair_up
    from bssgui.runtime.sets.report import threshold_advice
    from bssgui.runtime.sets.rows import INPUT
    from bssgui.runtime.storage.documents import named_presets

    others = dict(arguments.also)
    if len(others) < len(arguments.also):
        raise InputError("Each --also needs a name of its own.")
    folders = Folders(arguments.noisy, arguments.clean, arguments.labels)
    settings = named_presets(arguments.settings, taken=[INPUT, *others])
    comparison = Comparison(folders, settings, others, Wiring(arguments.array, arguments.channels))
    pairing = pair_up(folders, others, arguments.output)
    count = len(pairing.entries)
    with (
        Processes.for_jobs(count, jobs) as pool,
        progress_bar(count, "files", logs=True) as progress,
    ):
        try:
            table, faults = compare(
                comparison, pairing, arguments.output, pool, arguments.overwrite, tell, progress
            )
        except KeyboardInterrupt:
            tell(["The same command goes on from here."])
            raise
    print(allowance(folders.known, OF_FILES), table.text(), sep="\n\n", end="\n\n")
    for method in comparison.ours:
        if advice := threshold_advice(table, method):
            print(f"{method}: {advice}")
    print(f"Wrote {', '.join(OUTPUTS)} into {arguments.output}.")
    return status(faults)


def status(faults: list[str]) -> int:
    if faults:
        tell([f"{len(faults)} left out, as named above."])
    return 1 if faults else 0
