"""`bssgui separate`."""

import argparse
from dataclasses import fields
from math import isnan
from pathlib import Path

from bssgui.audio.labels import LABEL_SUFFIXES
from bssgui.audio.output_file import check_outputs
from bssgui.cli.common import add_overwrite_argument, add_wiring_arguments, progress_bar, tell
from bssgui.core import compiling
from bssgui.core.errors import InputError
from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import AUTO, DEFAULT_ITERATIONS, SeparationOptions


def _count(text: str) -> int | str:
    return int(text) if text.lstrip("+-").isdecimal() else text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="IN",
        help="an audio file, or one mono file per microphone",
    )  # fmt: skip
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="OUT",
        help="the file to write, with one channel per talker",
    )  # fmt: skip
    parser.add_argument(
        "--labels", type=Path, metavar="FILE",
        help="also write who spoke when, as Audacity labels (.txt) or RTTM (.rttm)",
    )  # fmt: skip
    add_overwrite_argument(parser)
    parser.add_argument(
        "--sources", type=_count, default=SeparationOptions.sources, metavar="N",
        help="how many people talk, at most one per microphone, or auto (default: %(default)s)",
    )  # fmt: skip
    described = " ".join(f"{name}: {row.help}" for name, row in METHODS.items())
    parser.add_argument(
        "--method", choices=METHODS, default=SeparationOptions.method, metavar="M",
        help=f"{described} Default: %(default)s.",
    )  # fmt: skip
    parser.add_argument(
        "--online", action="store_true",
        help="learn while listening, as with live input: any length, in constant memory",
    )  # fmt: skip
    parser.add_argument("--dereverb", action="store_true", help="take out late echo first")
    parser.add_argument("--enhance", action="store_true", help="clean each track with the enhancer")
    add_wiring_arguments(parser)
    parser.add_argument(
        "--n-fft", type=int, metavar="N", help="the frame length in samples (default: about 256 ms)"
    )
    parser.add_argument(
        "--iterations", type=int, metavar="N",
        help=f"demixing updates, without --online (default: {DEFAULT_ITERATIONS})",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    options = SeparationOptions(
        **{field.name: getattr(arguments, field.name) for field in fields(SeparationOptions)}
    )
    if arguments.labels and arguments.labels.suffix.lower() not in LABEL_SUFFIXES:
        raise InputError(f"--labels takes a .txt or .rttm file, not {arguments.labels}.")
    sources = [*arguments.inputs, *([Path(arguments.array)] if arguments.array else [])]
    check_outputs([arguments.output, arguments.labels], sources, arguments.overwrite)
    compiling.begin(compiling.SEPARATION)

    from bssgui.runtime.inputs.microphones import Wiring
    from bssgui.runtime.inputs.recording import FileRecording
    from bssgui.runtime.separate.api import separate_to_file

    recording = FileRecording(arguments.inputs)
    seconds = recording.duration
    with progress_bar(seconds) as progress:
        messages, directions = separate_to_file(
            recording, arguments.output, options, Wiring(arguments.array, arguments.channels),
            lambda done: progress(done * (seconds or 0)), arguments.labels,
        )  # fmt: skip
    tell(messages)
    if options.sources == AUTO:
        print(f"Found {len(directions)} talker{'s' * (len(directions) != 1)}.")
    for number, degrees in enumerate(directions, 1):
        if not isnan(degrees):
            print(f"Track {number}: {round(degrees)} degrees")
    return 0
