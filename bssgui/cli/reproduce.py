"""`bssgui reproduce`."""

import argparse
from pathlib import Path

from bssgui.cli.common import (
    add_jobs_argument,
    add_overwrite_argument,
    checked_jobs,
    progress_bar,
    tell,
)
from bssgui.cli.simulate import add_knob
from bssgui.core.enhance.methods import METHODS
from bssgui.core.errors import InputError
from bssgui.scenes.paper import CONDITION_KNOBS, Conditions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="the folder to write into"
    )
    add_overwrite_argument(parser)
    parser.add_argument(
        "--speech", type=Path, metavar="DIR",
        help="dry speech, a file or a subfolder for each talker (default: the sample voices)",
    )  # fmt: skip
    parser.add_argument(
        "--noise", type=Path, metavar="DIR|FILE",
        help="noise recordings, which the pairs take in turn (default: the sample station)",
    )  # fmt: skip
    parser.add_argument(
        "--methods", nargs="+", choices=METHODS, default=list(METHODS), metavar="M",
        help=f"some of {', '.join(METHODS)} (default: all)",
    )  # fmt: skip
    parser.add_argument(
        "--settings", nargs="+", action="extend", default=[], type=Path, metavar="PRESET",
        help="presets of your own, which run beside the methods with the paper's settings",
    )  # fmt: skip
    for name, knob in CONDITION_KNOBS.items():
        add_knob(parser, name, knob, getattr(Conditions, name))
    add_jobs_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    jobs = checked_jobs(arguments)
    from bssgui.runtime.rooms.experiment import run_experiment
    from bssgui.runtime.rooms.experiment_results import check_folder
    from bssgui.runtime.storage.documents import named_presets

    conditions = Conditions(**{name: getattr(arguments, name) for name in CONDITION_KNOBS})
    own = named_presets(arguments.settings, taken=METHODS)
    folder = arguments.output
    check_folder(folder, arguments.overwrite)
    with progress_bar(100, "%") as progress:
        results = run_experiment(
            conditions, arguments.speech, arguments.noise, arguments.methods,
            lambda fraction: progress(100 * fraction), jobs, own,
        )  # fmt: skip
    results.save(folder)
    tell(results.notes)
    print(results.summary(), end="")
    try:
        from bssgui.gui.rooms.figures import save_figures
    except ImportError as error:  # A server may lack the system libraries that Qt draws with.
        raise InputError(f"{folder} has the numbers, but the figures need Qt: {error}.") from None
    save_figures(results, folder)
    return 0
