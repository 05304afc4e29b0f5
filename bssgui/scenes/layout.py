"""What stands where in a simulated room, and who speaks when. Imports nothing heavy.

Points are `(x, y, z)` in metres from a corner of the floor. Angles are degrees from broadside
(the y axis), positive towards +x, where a line array has its last channel.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from bssgui.core.errors import InputError
from bssgui.core.settings import MAX_MICROPHONES, Knob, check_fields
from bssgui.scenes.samples import NOISES

Point = tuple[float, float, float]

CLEARANCE = 0.05  # metres from anything to a wall, and from a source to a microphone
MAX_NOISE_SOURCES = 8
MAX_BYTES = 10**9
_STRIDE, _MOST_STRIDES = 0.05, 72  # metres between the places of a walk; for all walks together

LAYOUT_KNOBS = {
    "rt60": Knob("RT60", "s", 0, 2, 0.01, "How long an echo takes to fall by 60 dB; 0 is none."),
    "snr_db": Knob("SNR", "dB", -30, 100, 0.5, "Speech over noise at microphone 1, in the turns."),
    "duration": Knob("Duration", "s", 0.1, 600, 0.1, "The length of the scene."),
    "ring": Knob("Noise ring", "loudspeakers", 0, 72, 1, "Plays the noise from all round."),
    "ring_radius": Knob("Ring radius", "m", 0.1, 25, 0.1, "From the array to the noise ring."),
    "seed": Knob("Seed", "", 0, 2**31 - 1, 1, "Another seed gives another take of the noise."),
}
ROOM_SIDE = Knob("A side of the room", "m", 1.5, 50, 0.1, "Width, depth or height.")
SCENE_RATE = Knob("Sample rate", "Hz", 8000, 48000, 1, "Of the simulation and its files.")
TALKER_GAIN = Knob("Talker level", "dB", -60, 60, 0.5, "How loudly this talker speaks.")
TALKER_WALK = Knob(
    "Walk", "°", -360, 360, 5.0, "How far this talker walks round the array, clockwise; 0 stands."
)


def around(centre: Sequence[float], angle: float, distance: float) -> Point:
    """The point that is `distance` metres from `centre` in the direction `angle`, as high."""
    x, y, z = centre
    radians = math.radians(angle)
    return x + distance * math.sin(radians), y + distance * math.cos(radians), z


def line_array(centre: Sequence[float], count: int, spacing: float) -> tuple[Point, ...]:
    """Microphones along the x axis, `spacing` metres apart."""
    return tuple(around(centre, 90, (index - (count - 1) / 2) * spacing) for index in range(count))


def circular_array(centre: Sequence[float], count: int, radius: float) -> tuple[Point, ...]:
    """Points on a level circle, the first towards +x, then anticlockwise, as in `circular:R`."""
    return tuple(around(centre, 90 - 360 * index / count, radius) for index in range(count))


def _numbers(values: Iterable[Any], count: int, what: str) -> Any:
    """`count` finite floats as a tuple, so that lists and arrays compare and hash alike."""
    try:
        numbers = tuple(map(float, values))
    except (TypeError, ValueError, OverflowError):
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"{what} must be {count} numbers, not {values!r}.")
    return numbers


@dataclass(frozen=True)
class Talker:
    """Speaks in `turns`, each `(start, end)` in seconds, going on where the last turn stopped.

    `voice` names a sample voice or one of the caller's own signals. The talker walks `walk`
    degrees round the array, steadily over the seconds `walking`, or else from first word to last.
    """

    position: Point
    voice: str
    turns: tuple[tuple[float, float], ...]
    gain_db: float = 0.0
    walk: float = 0.0
    walking: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        turns = tuple(sorted(_numbers(turn, 2, "A turn") for turn in self.turns))
        object.__setattr__(self, "turns", turns)
        object.__setattr__(self, "position", _numbers(self.position, 3, "A talker's position"))
        check_fields(self, {"gain_db": TALKER_GAIN, "walk": TALKER_WALK})
        if self.walking is not None:
            object.__setattr__(self, "walking", (span := _numbers(self.walking, 2, "A walk")))
            if span[0] >= span[1]:
                raise InputError(f"A walk cannot run from {span[0]:g} s to {span[1]:g} s.")
        if not isinstance(self.voice, str):
            raise InputError(f"A talker's voice must be a name, not {self.voice!r}.")
        if not turns:
            raise InputError("A talker needs at least one turn.")
        free_from = 0.0
        for start, end in turns:
            if start < 0 or end - start < 0.01:
                raise InputError(f"A turn cannot run from {start:g} s to {end:g} s.")
            if start < free_from:
                raise InputError(f"Two turns of one talker overlap at {start:g} s.")
            free_from = end


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A box-shaped room with an array, talkers and noise.

    The noise comes from the points `noise_sources` and from `ring` loudspeakers round the array,
    which together emit as much as one point. With neither, it is the microphones' own hiss.
    `snr_db` holds at microphone 1, over the time in which anybody has a turn.
    """

    microphones: tuple[Point, ...]
    talkers: tuple[Talker, ...]
    duration: float
    size: Point = (6.0, 5.0, 3.0)
    rt60: float = 0.2
    noise_sources: tuple[Point, ...] = ()
    ring: int = 0
    ring_radius: float = 2.0
    snr_db: float = 6.0
    seed: int = 0
    sound: str = "station"
    """The sample noise that the loudspeakers play, unless they are given another."""

    def __post_init__(self) -> None:
        for name in "microphones", "noise_sources":
            points = tuple(_numbers(point, 3, "A position") for point in getattr(self, name))
            object.__setattr__(self, name, points)
        object.__setattr__(self, "talkers", tuple(self.talkers))
        object.__setattr__(self, "size", _numbers(self.size, 3, "The room's size"))
        check_fields(self, LAYOUT_KNOBS)
        if not isinstance(self.sound, str) or self.sound not in NOISES:
            raise InputError(f"There is no sound {self.sound!r}; choose {', '.join(NOISES)}.")
        for side in self.size:
            ROOM_SIDE.check(side)
        if not 1 <= len(self.microphones) <= MAX_MICROPHONES:
            raise InputError(f"A scene needs 1 to {MAX_MICROPHONES} microphones.")
        if len(self.talkers) > MAX_MICROPHONES:
            raise InputError(f"A scene can have {MAX_MICROPHONES} talkers at most.")
        if len(self.noise_sources) > MAX_NOISE_SOURCES:
            raise InputError(f"A scene can have {MAX_NOISE_SOURCES} noise sources at most.")
        for number, point in enumerate(self.microphones, 1):
            self._check_inside(point, f"Microphone {number}")
        for number, talker in enumerate(self.talkers, 1):
            for point in self.route(talker):
                self._check_source(point, f"Talker {number}")
            if talker.turns[-1][1] > self.duration:
                raise InputError(f"Talker {number} speaks past the end at {self.duration:g} s.")
        for number, point in enumerate(self.loudspeakers):
            on_ring = number < self.ring
            name = "The noise ring" if on_ring else f"Noise source {number - self.ring + 1}"
            self._check_source(point, name)

    def _check_inside(self, point: Point, name: str) -> None:
        if any(min(at, side - at) < CLEARANCE for at, side in zip(point, self.size, strict=True)):
            raise InputError(f"{name} must be inside the room, {CLEARANCE:g} m from every wall.")

    def _check_source(self, point: Point, name: str) -> None:
        self._check_inside(point, name)
        if any(math.dist(point, microphone) < CLEARANCE for microphone in self.microphones):
            raise InputError(f"{name} must be at least {CLEARANCE:g} m from every microphone.")

    def check_size(self, rate: int) -> None:
        """Refuses a scene whose talkers, speech, noise and mixture would not fit in memory."""
        SCENE_RATE.check(rate)
        per_second = 4 * rate * len(self.microphones) * (len(self.talkers) + 3)
        if self.duration * per_second > MAX_BYTES:
            raise InputError(
                f"With this many microphones and talkers at {rate} Hz, a scene can last "
                f"{MAX_BYTES // per_second} s at most, not {self.duration:g} s."
            )

    @property
    def centre(self) -> Point:
        """The middle of the array."""
        x, y, z = (sum(axis) / len(axis) for axis in zip(*self.microphones, strict=True))
        return x, y, z

    @property
    def loudspeakers(self) -> tuple[Point, ...]:
        """Everything that plays noise: the ring, then the point sources."""
        centre = self.centre
        ring = (around(centre, 360 * n / self.ring, self.ring_radius) for n in range(self.ring))
        return *ring, *self.noise_sources

    def route(self, talker: Talker) -> tuple[Point, ...]:
        """A talker's position, and then even steps of their walk, which keeps off the walls."""
        angle, distance = self.angle_of(talker.position), self.distance_of(talker.position)
        most = _MOST_STRIDES // max(sum(each.walk != 0 for each in self.talkers), 1)
        count = min(math.ceil(abs(math.radians(talker.walk)) * distance / _STRIDE), most)
        places = [talker.position]
        for step in range(1, count + 1):
            x, y, _ = around(self.centre, angle + talker.walk * step / count, distance)
            x, y = (min(max(at, 2 * CLEARANCE), side - 2 * CLEARANCE)
                    for at, side in ((x, self.size[0]), (y, self.size[1])))  # fmt: skip
            places.append((x, y, talker.position[2]))
        return tuple(places)

    def angle_of(self, point: Point) -> float:
        """The direction of `point` from the array, from −180° to 180°."""
        x, y, _ = self.centre
        return math.degrees(math.atan2(point[0] - x, point[1] - y))

    def distance_of(self, point: Point) -> float:
        """From the array to `point`, as seen from above."""
        return math.dist(self.centre[:2], point[:2])
