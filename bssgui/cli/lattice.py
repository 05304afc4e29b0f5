"""`bssgui lattice`: unmix two instantaneous mixtures."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.audio.output_file import check_outputs
from bssgui.cli.common import add_overwrite_argument, channel_list, tell
from bssgui.core.errors import InputError
from bssgui.core.lattice.options import KNOBS, LatticeOptions

if TYPE_CHECKING:
    import numpy as np

    from bssgui.core.lattice.analysis import LatticeFit
    from bssgui.runtime.lattice.files import Recording

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="an audio file, or a CSV file of two columns")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="write the two sources as audio, or as .csv"
    )
    add_overwrite_argument(parser)
    parser.add_argument(
        "--no-refine", dest="refine", action="store_false", help="give the paper's result"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--plot", metavar="FILE", help="save the scatter plot as .png or .svg")
    parser.add_argument(
        "--channels", type=channel_list, metavar="1,2", help="the two channels or columns to use"
    )
    lattice = parser.add_argument_group("the paper's lattice (each is automatic unless given)")
    for name, knob in KNOBS.items():
        kind = type(knob.step)
        flag = f"--{name.replace('_', '-')}"
        lattice.add_argument(flag, type=kind, metavar="N" if kind is int else "X", help=knob.help)


def run(arguments: argparse.Namespace) -> None:
    from bssgui.core.lattice.analysis import analyse
    from bssgui.runtime.lattice.files import is_table, read_pair

    options = LatticeOptions(**{name: getattr(arguments, name) for name in KNOBS})
    check_outputs([arguments.output, arguments.plot], [arguments.input], arguments.overwrite)
    if arguments.output and is_table(arguments.input) and not is_table(arguments.output):
        raise InputError("A CSV file has no sample rate, so the output must end in .csv too.")
    recording = read_pair(arguments.input, arguments.channels)
    tell(recording.messages)
    analysis = analyse(recording.samples, options)
    estimate = analysis.estimate(arguments.refine)
    if arguments.plot:
        _plot(arguments.plot, recording, options, arguments.refine)
    if estimate.mixing is None:
        raise InputError(estimate.doubt)
    if estimate.doubt:
        tell([f"Do not trust these axes. {estimate.doubt}"])
    if arguments.output:
        _write_sources(arguments.output, recording, estimate.mixing, analysis.cloud.mean)
    report = _report(analysis, arguments.refine)
    print(json.dumps(report, indent=2) if arguments.json else _summary(report))


def _plot(path: str, recording: "Recording", options: LatticeOptions, refined: bool) -> None:
    try:
        from bssgui.gui.lattice.export import save_plot
    except ImportError as error:
        raise InputError(f"--plot needs Qt, which cannot be loaded: {error}.") from None
    from bssgui.runtime.lattice.frames import Request, make_frame
    from bssgui.scenes.teaching import Mixture

    mixture = Mixture(recording.samples, recording.rate)
    save_plot(Path(path), make_frame(Request(mixture, options, refined=refined)))


def _write_sources(
    path: str, recording: "Recording", mixing: "np.ndarray", mean: "np.ndarray"
) -> None:
    import numpy as np

    from bssgui.audio.table import write_table
    from bssgui.audio.writer import AudioWriter
    from bssgui.runtime.lattice.files import is_table

    samples = recording.samples
    if is_table(path) or recording.rate is None:
        write_table(path, (samples - mean) @ np.linalg.inv(mixing).T, ("source 1", "source 2"))
        return
    # Unit variance would be deafening: each source keeps its level in the channel it is louder in.
    unmixing = np.linalg.inv(mixing / abs(mixing).max(axis=0))
    with AudioWriter(path, recording.rate, 2) as writer:
        for start in range(0, len(samples), 1 << 18):
            writer.write((samples[start : start + (1 << 18)] - mean) @ unmixing.T)
    tell(writer.messages)


def _report(analysis: "LatticeFit", refined: bool) -> dict[str, Any]:
    cloud, lattice, estimate = analysis.cloud, analysis.lattice, analysis.estimate(refined)
    assert estimate.mixing is not None
    return {
        "version": JSON_VERSION,
        "refined": refined,
        "mixing": estimate.mixing.tolist(),
        "points": lattice.points.tolist() if len(lattice.points) == 4 else None,
        "doubt": estimate.doubt,
        "mean": cloud.mean.tolist(),
        "n_samples": len(cloud),
        "n_outliers": cloud.n_outliers,
        "kurtosis": cloud.kurtosis,
        "correlation": cloud.correlation,
        "rule": "diagonals" if lattice.super_gaussian else "edges",
        **analysis.applied_options,
        "kept_cells": int(lattice.kept.sum()),
    }


def _summary(report: dict[str, Any]) -> str:
    scales = [max(map(abs, column)) for column in zip(*report["mixing"], strict=True)]
    lines = [
        "{n_samples:,} samples, kurtosis {kurtosis[0]:.2f} and {kurtosis[1]:.2f}, "
        "correlation {correlation:.2f}".format(**report),
        "Lattice {rows} x {columns}, TH {threshold}, {kept_cells} cells kept, "
        "axes from the {rule}".format(**report),
        *(f"P{k} = ({x:.4g}, {y:.4g})" for k, (x, y) in enumerate(report["points"] or [], 1)),
        f"Mixing matrix ({'refined' if report['refined'] else 'as in the paper'}), "
        "each column scaled to a largest entry of 1:",
        *(f"{a / scales[0]:10.5f} {b / scales[1]:10.5f}" for a, b in report["mixing"]),
    ]
    return "\n".join(lines)
