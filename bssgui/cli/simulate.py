"""`bssgui simulate`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bssgui.cli.common import add_overwrite_argument
from bssgui.core.errors import InputError
from bssgui.core.settings import MAX_MICROPHONES, Knob
from bssgui.scenes import editing
from bssgui.scenes.builtin import SCENES
from bssgui.scenes.layout import LAYOUT_KNOBS, SCENE_RATE, Layout, around

if TYPE_CHECKING:
    from bssgui.runtime.rooms.source import RoomSource

_LAYOUT_OPTIONS = "rt60", "snr_db", "duration", "ring", "seed"
_MICROPHONES = Knob("Microphones", "", 1, MAX_MICROPHONES, 1, "For linear: and circular: arrays.")


def add_knob(
    parser: argparse.ArgumentParser, name: str, knob: Knob, default: float | None = None
) -> None:
    """A numeric option, whose flag is `name` without a unit."""
    unit = f" ({knob.unit})" if knob.unit else ""
    parser.add_argument(
        "--" + name.removesuffix("_db").replace("_", "-"), dest=name, default=default,
        type=type(knob.step), metavar="N" if isinstance(knob.step, int) else "X",
        help=f"{knob.label}{unit}. {knob.help}" + " Default: %(default)s." * (default is not None),
    )  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scene", nargs="?", default=next(iter(SCENES)), metavar="SCENE",
        help=f"what to start from: a scene file, or {', '.join(SCENES)} (default: %(default)s)",
    )  # fmt: skip
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="the folder to write into"
    )
    add_overwrite_argument(parser)
    parser.add_argument(
        "--speech", nargs="+", action="extend", metavar="FILE",
        help="one dry recording, or one sample voice, for each talker",
    )  # fmt: skip
    parser.add_argument("--noise", type=Path, metavar="FILE", help="what the loudspeakers play")
    parser.add_argument(
        "--angles", nargs="+", type=float, metavar="DEGREES",
        help="one direction for each talker, from broadside towards the last channel",
    )  # fmt: skip
    parser.add_argument(
        "--array",
        help="a preset, linear:SPACING or circular:RADIUS in metres, or a coordinates file",
    )
    add_knob(parser, "microphones", _MICROPHONES)
    add_knob(parser, "turn", editing.TURN)
    add_knob(parser, "overlap", editing.OVERLAP)
    for name in _LAYOUT_OPTIONS:
        add_knob(parser, name, LAYOUT_KNOBS[name])
    add_knob(parser, "rate", SCENE_RATE)


def run(arguments: argparse.Namespace) -> int:
    from bssgui.runtime.rooms.export import export_room
    from bssgui.scenes.samples import SAMPLE_RATE

    rate = SAMPLE_RATE if arguments.rate is None else arguments.rate
    source = _source(arguments)
    for name in export_room(source, arguments.output, rate, overwrite=arguments.overwrite):
        print(arguments.output / name)
    return 0


def _source(arguments: argparse.Namespace) -> "RoomSource":
    from bssgui.runtime.rooms.source import RoomSource

    if arguments.scene in SCENES:
        source = RoomSource(SCENES[arguments.scene].layout)
    elif Path(arguments.scene).suffix or Path(arguments.scene).exists():
        source = RoomSource.load(Path(arguments.scene))
    else:
        raise InputError(
            f"There is no scene {arguments.scene!r}; give a scene file or {', '.join(SCENES)}."
        )
    layout = _with_talkers(_with_array(source.layout, arguments), arguments)
    if (arguments.turn, arguments.overlap) != (None, None):
        length, overlap = editing.turn_pattern(layout)
        layout = editing.arrange_turns(
            layout,
            length if arguments.turn is None else arguments.turn,
            overlap if arguments.overlap is None else arguments.overlap,
        )
    given = {
        name: value for name in _LAYOUT_OPTIONS if (value := getattr(arguments, name)) is not None
    }
    if "duration" in given:
        layout = editing.with_duration(layout, given.pop("duration"))
    layout = replace(layout, **given)
    if arguments.noise and not layout.loudspeakers:
        raise InputError("This scene has no loudspeaker to play --noise: give --ring 1 or more.")
    return RoomSource(layout, arguments.noise.absolute() if arguments.noise else source.noise)


def _with_array(layout: Layout, arguments: argparse.Namespace) -> Layout:
    from bssgui.scenes.arrays import array_offsets

    count = arguments.microphones
    if count is not None:
        _MICROPHONES.check(count)
        if arguments.array is None:
            raise InputError("--microphones goes with --array linear:SPACING or circular:RADIUS.")
    if arguments.array is None:
        return layout
    offsets = array_offsets(arguments.array, count or len(layout.microphones))
    if count not in (None, len(offsets)):
        raise InputError(f"{arguments.array} has {len(offsets)} microphones, not {count}.")
    return editing.with_array(layout, offsets)


def _with_talkers(layout: Layout, arguments: argparse.Namespace) -> Layout:
    from bssgui.scenes.samples import VOICES

    voices, angles = arguments.speech or [], arguments.angles or []
    if voices and angles and len(voices) != len(angles):
        raise InputError(f"There are {len(voices)} voices but {len(angles)} angles.")
    count = len(voices or angles or layout.talkers)
    layout = replace(layout, talkers=layout.talkers[:count])
    while len(layout.talkers) < count:
        layout = editing.add_talker(layout, VOICES)
    for number, voice in enumerate(voices):
        name = voice if voice in VOICES else str(Path(voice).absolute())
        layout = editing.with_talker(layout, number, voice=name)
    for number, angle in enumerate(angles):
        editing.ANGLE.check(angle)
        position = layout.talkers[number].position
        x, y, _ = around(layout.centre, angle, layout.distance_of(position))
        layout = editing.with_talker(layout, number, position=(x, y, position[2]))
    return layout
