"""`bssgui lattice`: unmix instantaneous mixtures of sounds, numbers or pictures."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bssgui.cli.common import add_overwrite_argument, channel_list, tell
from bssgui.core.errors import InputError
from bssgui.core.lattice.options import KNOBS, MAX_SOURCES, LatticeOptions

if TYPE_CHECKING:
    from bssgui.core.lattice.unmixing import Unmixing
    from bssgui.scenes.teaching import Mixture

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        metavar="IN",
        nargs="+",
        help="an audio or CSV file of 2 to 8 channels, or a mono file or a picture for each",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="write the sources as audio or as .csv, or pictures into this folder",
    )
    add_overwrite_argument(parser)
    parser.add_argument(
        "--no-refine", dest="refine", action="store_false", help="give the paper's result"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--plot", metavar="FILE", help="save the scatter plot as .png or .svg")
    parser.add_argument(
        "--channels", type=channel_list, metavar="1,2", help="use only these channels or columns"
    )
    parser.add_argument(
        "--components",
        type=int,
        choices=range(2, MAX_SOURCES + 1),
        metavar="N",
        help="the number of sources, if there are fewer than channels",
    )
    lattice = parser.add_argument_group("the paper's lattice (each is automatic unless given)")
    for name, knob in KNOBS.items():
        kind = type(knob.step)
        flag = f"--{name.replace('_', '-')}"
        lattice.add_argument(flag, type=kind, metavar="N" if kind is int else "X", help=knob.help)


def run(arguments: argparse.Namespace) -> None:
    from bssgui.audio.output_file import check_outputs
    from bssgui.audio.pictures import is_picture
    from bssgui.core.lattice.unmixing import unmix
    from bssgui.runtime.lattice import files

    options = LatticeOptions(**{name: getattr(arguments, name) for name in KNOBS})
    inputs, output = arguments.inputs, arguments.output
    of_pictures, outputs = any(map(is_picture, inputs)), [output]
    if output and of_pictures:
        if is_picture(output) or Path(output).is_file():
            raise InputError(f"Each picture gets a file, so -o takes a folder, unlike {output}.")
        outputs = files.picture_paths(output, arguments.components or len(inputs))
    elif output and files.is_table(inputs[0]) and not files.is_table(output):
        raise InputError("A CSV file has no sample rate, so the output must end in .csv too.")
    check_outputs([*outputs, arguments.plot], inputs, arguments.overwrite)
    mixture = _read(arguments, of_pictures)
    if arguments.plot:
        _plot(arguments, mixture, options)
    found = unmix(mixture.samples, options, arguments.refine, arguments.components)
    if found.doubt:
        tell([f"Do not trust these axes. {found.doubt}"])
    if output and mixture.pictures is not None:
        files.write_pictures(outputs, mixture.pictures, files.picture_rows(found.mixing))
    elif output:
        rows = found.components
        rows = rows if files.is_table(output) else files.at_natural_level(rows)
        tell(files.write_signals(output, mixture, found.mean, rows))
    report = _report(found, arguments.refine)
    print(json.dumps(report, indent=2) if arguments.json else _summary(report))


def _read(arguments: argparse.Namespace, of_pictures: bool) -> "Mixture":
    from bssgui.runtime.lattice.files import picture_mixture, read_channels, read_pictures
    from bssgui.scenes.teaching import Mixture

    if of_pictures:
        if arguments.channels:
            raise InputError("Each picture is one mixture, so --channels does not apply.")
        return picture_mixture(read_pictures(arguments.inputs))
    most = None if arguments.components else MAX_SOURCES
    media, messages = read_channels(arguments.inputs, arguments.channels, most=most)
    tell(messages)
    return Mixture(media.values, media.rate)


def _plot(arguments: argparse.Namespace, mixture: "Mixture", options: LatticeOptions) -> None:
    try:
        from bssgui.gui.lattice.slides import save_plot
    except ImportError as error:
        raise InputError(f"--plot needs Qt, which cannot be loaded: {error}.") from None
    from bssgui.core.lattice.components import mapped, strongest_components
    from bssgui.scenes.teaching import Mixture

    if (count := arguments.components) and count < mixture.samples.shape[1]:
        centre, basis = strongest_components(mixture.samples, count)
        mixture = Mixture(mapped(mixture.samples, centre, basis.T), mixture.rate)
    save_plot(Path(arguments.plot), mixture, options, arguments.refine)


def _report(found: "Unmixing", refined: bool) -> dict[str, Any]:
    assert found.fit
    cloud, cells = found.fit.cloud, found.fit.cells
    return {
        "version": JSON_VERSION,
        "refined": refined,
        "mixing": found.mixing.tolist(),
        "points": None if found.points is None else found.points.tolist(),
        "doubt": found.doubt,
        "mean": found.mean.tolist(),
        "n_samples": len(cloud),
        "n_outliers": cloud.n_outliers,
        "kurtosis": cloud.kurtosis,
        "correlation": cloud.correlation,
        "rule": "diagonals" if cells.super_gaussian else "edges",
        **found.fit.applied_options,
        "kept_cells": cells.n_kept,
    }


def _summary(report: dict[str, Any]) -> str:
    scales = [max(map(abs, column)) for column in zip(*report["mixing"], strict=True)]
    *first, last = (f"{each:.2f}" for each in report["kurtosis"])
    sides = [report["rows"], report["columns"], *[report["rows"]] * (len(scales) - 2)]
    lines = [
        f"{report['n_samples']:,} samples, kurtosis {', '.join(first)} and {last}, "
        f"correlation {report['correlation']:.2f}",
        f"Lattice {' x '.join(map(str, sides))}, "
        + "TH {threshold}, {kept_cells} cells kept, axes from the {rule}".format(**report),
        *(
            f"P{number} = ({', '.join(f'{x:.4g}' for x in point)})"
            for number, point in enumerate(report["points"] or [], 1)
        ),
        f"Mixing matrix ({'refined' if report['refined'] else 'as in the paper'}), "
        "each column scaled to a largest entry of 1:",
        *(
            " ".join(f"{entry / scale:10.5f}" for entry, scale in zip(row, scales, strict=True))
            for row in report["mixing"]
        ),
    ]
    return "\n".join(lines)
