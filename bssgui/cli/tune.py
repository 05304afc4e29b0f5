"""`bssgui tune`."""

import argparse
from dataclasses import replace
from pathlib import Path

from bssgui.audio.output_file import atomic_output, check_outputs
from bssgui.cli.common import checked_jobs, progress_bar, tell
from bssgui.cli.compare import add_set_arguments, status
from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.runtime.tuning.measures import AGAINST_CLEAN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="PRESET", help="the preset to write"
    )
    add_set_arguments(parser)
    parser.add_argument(
        "--measure", choices=AGAINST_CLEAN, metavar="M",
        type=lambda word: word.lower().replace("-", "_"),
        help=f"what to raise: {', '.join(AGAINST_CLEAN)} (default: {AGAINST_CLEAN[0]})",
    )  # fmt: skip
    parser.add_argument(
        "--settings", type=Path, metavar="PRESET", help="a preset to start from, and to beat"
    )
    parser.add_argument(
        "--method", choices=METHODS, metavar="M",
        help=f"one of {', '.join(METHODS)} (default: the preset's, or {Settings.method})",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    jobs = checked_jobs(arguments)
    if not arguments.clean and (arguments.measure or not arguments.labels):
        raise InputError(
            "Tuning needs --clean. With --labels and no --measure, it sets K_th alone."
        )

    from bssgui.runtime.enhance.views import summary
    from bssgui.runtime.inputs.microphones import Wiring
    from bssgui.runtime.jobs.processes import Processes
    from bssgui.runtime.sets.pairing import Folders, pair_up
    from bssgui.runtime.sets.search import Search, is_as_tuned
    from bssgui.runtime.storage.documents import load_preset

    start = load_preset(arguments.settings) if arguments.settings else Settings()
    if arguments.method:
        is_same_scale = METHODS[arguments.method].score_scale == start.row.score_scale
        threshold = start.kurtosis_threshold if is_same_scale else None
        start = replace(start.with_method(arguments.method), kurtosis_threshold=threshold)
    measure = arguments.measure or (AGAINST_CLEAN[0] if arguments.clean else None)
    output, wiring = arguments.output, Wiring(arguments.array, arguments.channels)
    pairing = pair_up(Folders(arguments.noisy, arguments.clean, arguments.labels))
    inputs = [path for entry in pairing.entries for path in (entry.path, entry.clean)]
    inputs += [arguments.settings, arguments.labels, arguments.array]
    check_outputs([output], inputs, arguments.overwrite or is_as_tuned(output))
    tell([*pairing.faults, *pairing.notes])
    with (
        atomic_output(output) as temporary,
        Processes.for_jobs(len(pairing.entries), jobs) as pool,
        progress_bar(100, "%", logs=True) as progress,
    ):
        search = Search(measure, wiring, pool, tell, lambda share: progress(100 * share))
        tuned = search.run(pairing.entries, start)
        tuned.save(temporary)
    found = summary(tuned.settings).replace("α", "alpha").replace("β", "beta")
    print(
        f"{output}: {found}, from {tuned.n_searched} of the files.",
        tuned.verdict().replace("−", "-"),
        tuned.held_out.text(),
        sep="\n\n",
    )
    return status([*pairing.faults, *tuned.faults])
