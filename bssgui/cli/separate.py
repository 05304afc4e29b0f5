"""`bssgui separate`."""

import argparse
from pathlib import Path

from bssgui.audio.labels import LABEL_SUFFIXES
from bssgui.audio.output_file import check_outputs
from bssgui.cli.common import add_overwrite_argument, channel_list, progress_bar, tell
from bssgui.core import compiling
from bssgui.core.errors import InputError
from bssgui.core.separate.methods import METHODS
from bssgui.core.separate.options import DEFAULT_ITERATIONS, SeparationOptions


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
    parser.add_argument(
        "--channels", type=channel_list, metavar="1,2", help="the channels to use, counted from 1"
    )
    parser.add_argument(
        "--n-fft", type=int, metavar="N", help="the frame length in samples (default: about 256 ms)"
    )
    parser.add_argument(
        "--iterations", type=int, metavar="N",
        help=f"demixing updates, without --online (default: {DEFAULT_ITERATIONS})",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    options = SeparationOptions(
        arguments.sources, arguments.method, arguments.n_fft, arguments.iterations, arguments.online
    )
    if arguments.labels and arguments.labels.suffix.lower() not in LABEL_SUFFIXES:
        raise InputError(f"--labels takes a .txt or .rttm file, not {arguments.labels}.")
    check_outputs([arguments.output, arguments.labels], arguments.inputs, arguments.overwrite)
    compiling.begin(compiling.SEPARATION)

    from bssgui.runtime.inputs.recording import FileRecording
    from bssgui.runtime.separate.api import separate_to_file

    recording = FileRecording(arguments.inputs)
    seconds = recording.duration
    with progress_bar(seconds) as progress:
        messages = separate_to_file(
            recording, arguments.output, options, arguments.channels,
            lambda done: progress(done * (seconds or 0)), arguments.labels,
        )  # fmt: skip
    tell(messages)
    return 0
