"""Changes to a layout, as the scene editor and `bssgui simulate` make them.

Each returns a new layout, or raises `InputError` and leaves the old one as it was.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from bssgui.core.errors import InputError
from bssgui.core.settings import Knob
from bssgui.scenes.layout import CLEARANCE, LAYOUT_KNOBS, Layout, Point, Talker, around

ANGLE = Knob("Direction", "°", -360, 360, 1.0, "From straight ahead (+y), positive towards +x.")
TURN = Knob(
    "Turn length", "s", 1, 120, 0.5, "Gives every talker one turn of this length, in order."
)
OVERLAP = Knob(
    "Overlap", "s", -60, 120, 0.5,
    "How long before one turn ends the next begins. Below 0 it is a pause; "
    "at the turn length, all talk at once.",
)  # fmt: skip

_MARGIN = 2 * CLEARANCE
_QUIET_SECONDS = 3.0  # before the first turn and after the last
_SPAN = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*s?\s*(?:[-–—−]|to)\s*(\d+(?:\.\d*)?|\.\d+)\s*s?")


class Thing(NamedTuple):
    """Something in a room that can be moved. `number` counts from 0 among its kind."""

    kind: Literal["Array", "Talker", "Noise source"]
    number: int = 0

    def __str__(self) -> str:
        return self.kind if self.kind == "Array" else f"{self.kind} {self.number + 1}"


def things(layout: Layout) -> dict[Thing, Point]:
    """Everything that can be moved, and where it stands."""
    return {
        Thing("Array"): layout.centre,
        **{Thing("Talker", n): talker.position for n, talker in enumerate(layout.talkers)},
        **{Thing("Noise source", n): point for n, point in enumerate(layout.noise_sources)},
    }


def offsets_of(layout: Layout) -> list[tuple[float, float]]:
    """The microphones' `(x, y)` from the middle of the array."""
    centre = layout.centre
    return [(x - centre[0], y - centre[1]) for x, y, _ in layout.microphones]


def _inside(point: Sequence[float], size: Point, margin: float = _MARGIN) -> Point:
    margins = margin, margin, _MARGIN
    x, y, z = (min(max(a, m), side - m) for a, side, m in zip(point, size, margins, strict=True))
    return x, y, z


def _gap(centre: Point, size: Point) -> float:
    return min(*centre[:2], size[0] - centre[0], size[1] - centre[1]) - _MARGIN


def _place_array(
    layout: Layout, centre: Point, offsets: Iterable[Sequence[float]], **changes: Any
) -> Layout:
    """The ring shrinks to stay in the room, and grows back when the wall gives way."""
    size = changes.get("size", layout.size)
    xs, ys = zip(*offsets, strict=True)
    shifts = [(x - sum(xs) / len(xs), y - sum(ys) / len(ys)) for x, y in zip(xs, ys, strict=True)]
    reach = max(math.hypot(*shift) for shift in shifts)
    x, y, z = centre = _inside(centre, size, reach + _MARGIN * (3 if layout.ring else 1))
    radius = layout.ring_radius
    if radius > _gap(layout.centre, layout.size) - 0.011:
        radius = max(radius, Layout.ring_radius)
    radius = max(min(radius, math.floor(100 * _gap(centre, size)) / 100), _MARGIN)
    microphones = tuple((x + across, y + along, z) for across, along in shifts)
    return replace(layout, microphones=microphones, ring_radius=radius, **changes)


def with_array(layout: Layout, offsets: Iterable[Sequence[float]]) -> Layout:
    """Another array in the same place, with microphones at these `(x, y)` in metres."""
    return _place_array(layout, layout.centre, offsets)


def move(layout: Layout, thing: Thing, point: Point) -> Layout:
    """Moves as near to `point` as the walls allow."""
    if thing.kind == "Array":
        return _place_array(layout, point, offsets_of(layout))
    point = _inside(point, layout.size)
    if thing.kind == "Talker":
        return with_talker(layout, thing.number, position=point)
    sources = list(layout.noise_sources)
    sources[thing.number] = point
    return replace(layout, noise_sources=tuple(sources))


def resize(layout: Layout, size: Point) -> Layout:
    """Everything stays where it is, unless a wall pushes it."""
    return _place_array(
        layout,
        layout.centre,
        offsets_of(layout),
        size=size,
        talkers=[replace(each, position=_inside(each.position, size)) for each in layout.talkers],
        noise_sources=[_inside(point, size) for point in layout.noise_sources],
    )


def _with_talkers(layout: Layout, talkers: Sequence[Talker]) -> Layout:
    ends = [talker.turns[-1][1] for talker in talkers]
    return replace(layout, talkers=tuple(talkers), duration=max([layout.duration, *ends]))


def with_talker(layout: Layout, number: int, **changes: Any) -> Layout:
    """Changes one talker. The scene grows to hold the turns."""
    talkers = list(layout.talkers)
    talkers[number] = replace(talkers[number], **changes)
    return _with_talkers(layout, talkers)


def with_duration(layout: Layout, duration: float) -> Layout:
    """Turns are cut off at the new end, but no talker is silenced."""
    LAYOUT_KNOBS["duration"].check(duration)
    talkers = []
    for number, talker in enumerate(layout.talkers, 1):
        turns = [(start, min(end, duration)) for start, end in talker.turns]
        if not (kept := tuple((start, end) for start, end in turns if end - start > 0.05)):
            raise InputError(f"Talker {number} starts at {turns[0][0]:g} s, too near the end.")
        talkers.append(replace(talker, turns=kept))
    return replace(layout, talkers=tuple(talkers), duration=duration)


def _free_place(layout: Layout, distance: float) -> Point:
    """In front of the array if there is room, in the direction furthest from everybody else's."""
    taken = [layout.angle_of(point) for point in things(layout).values()][1:]

    def merit(angle: int) -> tuple[bool, bool, float]:
        point = around(layout.centre, angle, distance)
        gap = min((abs((angle - other + 180) % 360 - 180) for other in taken), default=0)
        return point == _inside(point, layout.size), abs(angle) <= 60 and gap > 19, round(gap)

    angle = max(sorted(range(-170, 181, 10), key=abs), key=merit)
    return _inside(around(layout.centre, angle, distance), layout.size)


def add_talker(layout: Layout, voices: Iterable[str]) -> Layout:
    """With the least used of `voices`. The newcomer joins in a chorus, or else speaks last."""
    used = [talker.voice for talker in layout.talkers]
    length, overlap = turn_pattern(layout)
    start = layout.talkers[-1].turns[0][0] + length - overlap if used else _QUIET_SECONDS
    turn = round(start, 2), round(start + length, 2)
    talker = Talker(_free_place(layout, 1.0), min(voices, key=used.count), (turn,))
    return _with_talkers(layout, [*layout.talkers, talker])


def add_noise_source(layout: Layout) -> Layout:
    return replace(layout, noise_sources=(*layout.noise_sources, _free_place(layout, 1.6)))


def remove(layout: Layout, thing: Thing) -> Layout:
    name = {"Talker": "talkers", "Noise source": "noise_sources"}[thing.kind]
    kept: Any = [each for n, each in enumerate(getattr(layout, name)) if n != thing.number]
    return replace(layout, **{name: kept})


def turn_pattern(layout: Layout) -> tuple[float, float]:
    """The turn length and the overlap, judged by the first two talkers' first turns."""
    turns = sorted(talker.turns[0] for talker in layout.talkers) or [(0.0, 15.0)]
    length = min(max(turns[0][1] - turns[0][0], TURN.low), TURN.high)
    overlap = turns[0][1] - turns[1][0] if len(turns) > 1 else -2 * _QUIET_SECONDS
    return round(length, 2), round(min(max(overlap, OVERLAP.low), length), 2)


def arrange_turns(layout: Layout, length: float, overlap: float) -> Layout:
    """One turn each, in order, in a scene just long enough."""
    TURN.check(length)
    OVERLAP.check(overlap)
    step = length - min(overlap, length)
    starts = [_QUIET_SECONDS + n * step for n in range(len(layout.talkers))]
    talkers = tuple(
        replace(talker, turns=((round(start, 2), round(start + length, 2)),))
        for talker, start in zip(layout.talkers, starts, strict=True)
    )
    duration = round(max(starts, default=0) + length + _QUIET_SECONDS, 2)
    if duration > (longest := LAYOUT_KNOBS["duration"].high):
        raise InputError(f"These turns take {duration:g} s, but a scene can last {longest:g} s.")
    return replace(layout, talkers=talkers, duration=duration)


def format_turns(turns: Iterable[tuple[float, float]]) -> str:
    return ", ".join(f"{start:g}-{end:g}" for start, end in turns)


def parse_turns(text: str) -> tuple[tuple[float, float], ...]:
    """The inverse of `format_turns`."""
    if _SPAN.sub("", text).strip(" \t,;"):
        raise InputError(f"Give turns in seconds, as in 3-18, 27.5-42, not {text!r}.")
    return tuple((float(start), float(end)) for start, end in _SPAN.findall(text))
