"""`bssgui enhance`."""

import argparse
import os
import signal
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields, replace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.audio.output_file import check_outputs, file_identity
from bssgui.cli.common import (
    add_device_arguments,
    add_overwrite_argument,
    add_wiring_arguments,
    on_interrupt,
    progress_bar,
    tell,
)
from bssgui.core import compiling
from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import FLAGS, KNOBS, Settings
from bssgui.core.errors import InputError
from bssgui.runtime.tuning.measures import OF_RUNS, Known, allowance, measures_for

if TYPE_CHECKING:
    from bssgui.runtime.inputs.microphones import Wiring
    from bssgui.runtime.sets.pairing import Entry
    from bssgui.runtime.sets.rows import ScoredFile

_MOST_ALIKE = 3  # Then a message is only counted.


def _threshold(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a number or auto, not {text!r}") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", type=Path, metavar="IN",
        help="an audio file, one mono file per microphone, many recordings, or a folder of them",
    )  # fmt: skip
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="the mono file to write, or a folder"
    )
    add_overwrite_argument(parser)
    add_device_arguments(parser)
    parser.add_argument("--seconds", type=float, metavar="N", help="how long to listen")
    add_wiring_arguments(parser)
    parser.add_argument(
        "--clean", "--speech", dest="speech", type=Path, metavar="FILE",
        help="the input's clean speech, at any rate or level, or a folder of it: prints measures",
    )  # fmt: skip
    parser.add_argument(
        "--noise",
        type=Path,
        metavar="FILE",
        help="the input's noise, which with --speech adds up to it",
    )
    parser.add_argument(
        "--report", type=Path, metavar="FILE.json",
        help="write each block's figures; .csv gives a table, and .txt or .rttm labels",
    )  # fmt: skip

    group = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    group.add_argument(
        "--settings", type=Path, metavar="FILE", default=None,
        help="a preset to start from; the options below override it",
    )  # fmt: skip
    described = " ".join(f"{name}: {row.help}" for name, row in METHODS.items())
    group.add_argument(
        FLAGS["method"],
        choices=METHODS,
        metavar="M",
        help=f"{described} Default: {Settings.method}.",
    )
    for name, knob in KNOBS.items():
        defaults = {method: getattr(Settings(method), name) for method in METHODS}
        first, *_ = usual = set(defaults.values())
        each = ", ".join(f"{value} for {method}" for method, value in defaults.items())
        default = each if len(usual) > 1 else first
        is_threshold = name == "kurtosis_threshold"
        group.add_argument(
            FLAGS[name], dest=name, type=_threshold if is_threshold else type(knob.step),
            metavar="X|auto" if is_threshold else "X",
            help=f"{knob.help} Default: {'auto' if default is None else default}.",
        )  # fmt: skip
    group.add_argument(
        FLAGS["low_delay"], action=argparse.BooleanOptionalAction,
        help="Cut the tracking method's delay to 16 ms, at some cost in quality.",
    )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.inputs) == (arguments.device is not None):
        raise InputError("Give either an input file or --device.")
    live_options = arguments.seconds, arguments.device_channels, arguments.device_rate
    if arguments.inputs and any(option is not None for option in live_options):
        raise InputError("--seconds, --device-channels and --device-rate go with --device.")

    from bssgui.audio.writer import OUTPUT_SUFFIXES
    from bssgui.runtime.inputs.microphones import Wiring
    from bssgui.runtime.storage.documents import load_preset

    given = {f.name: getattr(arguments, f.name) for f in fields(Settings) if f.name in arguments}
    start = load_preset(arguments.settings) if arguments.settings else Settings()
    settings = replace(start.with_method(given.get("method", start.method)), **given)
    compiling.begin(settings.method)
    wiring = Wiring(arguments.array, arguments.channels)
    protected = [Path(name) for name in (arguments.settings, arguments.array) if name]
    output = Path(arguments.output)
    is_folder = output.is_dir() or arguments.output.endswith(("/", os.sep))
    is_folder |= len(arguments.inputs) > 1 and not output.suffix
    is_folder |= any(path.is_dir() for path in arguments.inputs)
    if ((arguments.speech or arguments.noise) and not arguments.inputs) or (
        arguments.noise and is_folder
    ):
        raise InputError("--speech and --noise go with one input file.")
    if is_folder and arguments.inputs:
        return _many_files(arguments, wiring, settings, protected)
    if arguments.speech and arguments.speech.is_dir():
        arguments.speech = _entries(arguments)[0][0].clean
    inputs = [*arguments.inputs, arguments.speech, arguments.noise, *protected]
    check_outputs([output, arguments.report], inputs, arguments.overwrite)
    if arguments.report and arguments.report.suffix.lower() in OUTPUT_SUFFIXES:
        raise InputError(
            f"A report is text, so name it .json, .csv or .txt, not {arguments.report}."
        )
    (_one_file if arguments.inputs else _from_device)(arguments, wiring, settings)
    return 0


def _one_file(arguments: argparse.Namespace, wiring: "Wiring", settings: Settings) -> None:
    from bssgui.runtime.inputs.recording import FileRecording

    # A bad file is refused before the slow imports.
    recording = FileRecording(arguments.inputs, arguments.speech, arguments.noise)
    from bssgui.runtime.enhance.export import enhance_recording

    output, report = Path(arguments.output), arguments.report
    with progress_bar(recording.duration) as progress:
        outcome = enhance_recording(
            recording, wiring, settings, output, report, progress, measures=True
        )
    tell(outcome.messages)
    _print_measures(outcome.rows, recording.known)


def _print_measures(rows: Sequence["ScoredFile"], known: Known) -> None:
    from bssgui.runtime.sets.rows import OUTPUT, ScoreTable

    if rows:
        names = measures_for(known, OF_RUNS)
        print(allowance(known, OF_RUNS), ScoreTable(rows, [OUTPUT], names).text(), sep="\n\n")


def _entries(arguments: argparse.Namespace) -> tuple[list["Entry"], list[str]]:
    """The recordings, each with any clean speech, and what is missing."""
    from bssgui.audio.writer import OUTPUT_SUFFIXES
    from bssgui.runtime.sets.pairing import Entry, find_recordings, with_clean

    output, clean = Path(arguments.output), arguments.speech
    apart, entries = [output, clean], []
    faults: list[str] = []
    for path in arguments.inputs:
        if not path.is_dir():
            entries.append(Entry(path.name, path))
        elif file_identity(path) == file_identity(output):
            raise InputError(f"The outputs would lie among the inputs in {path}: choose a folder.")
        elif output.suffix.lower() in OUTPUT_SUFFIXES and not output.is_dir():
            raise InputError(f"{path} is a folder, so give a folder to write into, not {output}.")
        else:
            within = f"{path.resolve().name}/" * (len(arguments.inputs) > 1)
            found = find_recordings(path, apart, faults)
            entries += [Entry(within + name, file) for name, file in found.items()]
    if clean:
        entries = with_clean(entries, clean, [*arguments.inputs, output], faults, [])
    return entries, faults


def _many_files(
    arguments: argparse.Namespace, wiring: "Wiring", settings: Settings, protected: list[Path]
) -> int:
    entries, faults = _entries(arguments)
    tell(faults)
    from bssgui.runtime.enhance.batch import enhance_files

    failures, rows, counts = 0, [], Counter[str]()
    results = enhance_files(
        entries, wiring, settings, Path(arguments.output), arguments.report, protected,
        arguments.overwrite,
    )  # fmt: skip
    with progress_bar(len(entries), "files") as progress:
        for done, (entry, outcome, succeeded) in enumerate(results, 1):
            path = entry.path
            counts.update(outcome.messages)
            news = (
                text for text in outcome.messages if not succeeded or counts[text] <= _MOST_ALIKE
            )
            tell(text if str(path) in text else f"{path}: {text}" for text in news)
            rows += [replace(row, file=entry.name) for row in outcome.rows]
            failures += not succeeded
            progress(done)
    tell(f"In all, {n} files: {text}" for text, n in counts.items() if n > _MOST_ALIKE)
    _print_measures(rows, Known.PARTS if any("nrr" in r.figures for r in rows) else Known.CLEAN)
    if failures:
        tell([f"{failures} of {len(entries)} files failed."])
    return 1 if failures or faults else 0


def _from_device(arguments: argparse.Namespace, wiring: "Wiring", settings: Settings) -> None:
    from bssgui.runtime.enhance.export import enhance_device
    from bssgui.runtime.inputs.device import DeviceChoice

    if arguments.seconds is None or not 0.1 <= arguments.seconds < inf:
        raise InputError("With --device, say how long to listen with --seconds, 0.1 or more.")
    choice = DeviceChoice(arguments.device, arguments.device_channels, arguments.device_rate)
    listening, stop = threading.Event(), threading.Event()

    def interrupt(number: int, frame: object) -> None:
        """The first Ctrl-C ends the recording in good order. A closing terminal signals twice."""
        if (stop.is_set() and number == signal.SIGINT) or not listening.is_set():
            raise KeyboardInterrupt
        stop.set()

    with on_interrupt(interrupt), progress_bar(arguments.seconds) as draw:

        def progress(seconds: float) -> None:
            listening.set()
            draw(seconds)

        messages = enhance_device(
            choice, arguments.seconds, wiring, settings, Path(arguments.output), arguments.report,
            progress, stop,
        )  # fmt: skip
    tell(messages)
    if stop.is_set():
        tell([f"{arguments.output} holds what was heard until now."])
        raise KeyboardInterrupt
