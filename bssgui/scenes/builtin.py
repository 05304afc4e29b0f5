"""The scenes that the window offers. Importing this loads nothing heavy."""

from dataclasses import replace
from importlib.resources import files
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from bssgui.core.errors import InputError
from bssgui.scenes.layout import Layout, Point, Talker, around, circular_array, line_array

if TYPE_CHECKING:
    from bssgui.scenes.room import Scene

# These open at start-up, so their room responses come ready-made with the sample data.
STORED = ("station", "cocktail")
RESPONSE_FILE = "responses.npz"

# Off the room's axes of symmetry, where reflections would arrive in pairs.
CENTRE = (2.9, 2.3, 1.3)


class BuiltinScene(NamedTuple):
    title: str
    description: str
    layout: Layout


def _talker(voice: str, angle: float, *turns: tuple[float, float]) -> Talker:
    return Talker(around(CENTRE, angle, 1.0), voice, turns)


def _station(microphones: tuple[Point, ...], snr_db: float, *talkers: Talker) -> Layout:
    duration = talkers[-1].turns[-1][1] + 8
    return Layout(
        microphones=microphones, talkers=talkers, duration=duration, ring=36, snr_db=snr_db
    )


def _party(microphones: tuple[Point, ...], *talkers: Talker) -> Layout:
    return Layout(
        microphones=microphones,
        talkers=talkers,
        duration=max(28, *(ceil(talker.turns[-1][1]) for talker in talkers)),
        noise_sources=((5.3, 0.6, 2.2),),
        snr_db=35,
    )


# Turns end in the voices' pauses.
SCENES = {
    "station": BuiltinScene(
        "Station, 4 microphones",
        "Two people speak in turn to a line of four microphones, with station noise all round.",
        _station(
            line_array(CENTRE, 4, 0.04),
            5,
            _talker("ljspeech", -30, (3, 18)),
            _talker("john", 40, (27, 42)),
        ),
    ),
    "paper": BuiltinScene(
        "Station, 2 microphones",
        "As in the paper: two microphones, 15 s turns, and noise from 36 loudspeakers at 6 dB SNR.",
        _station(
            line_array(CENTRE, 2, 0.04),
            6,
            _talker("norman", -40, (9, 24)),
            _talker("cori", 30, (36, 51)),
        ),
    ),
    "circle": BuiltinScene(
        "Station, circle of 6 microphones",
        "Three people speak in turn from different sides of a round array, in loud station noise.",
        _station(
            circular_array(CENTRE, 6, 0.045),
            3,
            _talker("cori", 20, (3, 18)),
            _talker("norman", 140, (24, 39)),
            _talker("ljspeech", -100, (45, 60)),
        ),
    ),
    "music": BuiltinScene(
        "Music, 4 microphones",
        "Two people speak in turn beside a loudspeaker as loud as they are, in a room that echoes.",
        Layout(
            microphones=circular_array(CENTRE, 4, 0.04),
            talkers=(_talker("john", -40, (4, 19)), _talker("cori", 150, (25, 40))),
            duration=45,
            rt60=0.45,
            noise_sources=(around(CENTRE, 55, 1.5),),
            snr_db=0,
            sound="music",
        ),
    ),
    "cocktail": BuiltinScene(
        "Cocktail party, 2 talkers",
        "A woman and a man talk at once into two microphones, in a quiet room.",
        _party(
            line_array(CENTRE, 2, 0.08),
            _talker("cori", -40, (0.2, 10.3), (12.3, 27.3)),
            _talker("john", 35, (0.8, 5), (6.8, 27.6)),
        ),
    ),
    "trio": BuiltinScene(
        "Cocktail party, 3 talkers",
        "Three people talk at once into a line of four microphones, in a quiet room.",
        _party(
            line_array(CENTRE, 4, 0.05),
            _talker("ljspeech", -50, (0.2, 23)),
            _talker("norman", 0, (0.8, 26.8)),
            _talker("cori", 45, (2, 27.2)),
        ),
    ),
    "meeting": BuiltinScene(
        "Meeting, 3 talkers, one walks",
        "Three people round a circle of six microphones interrupt each other, and one walks.",
        _party(
            circular_array(CENTRE, 6, 0.045),
            _talker("cori", -65, (0.5, 4), (8, 12.6), (19, 20.9), (28, 32.8), (36, 39.5)),
            _talker("john", 20, (3.2, 7.4), (11, 14.4), (22.5, 24.1), (30.5, 36.1), (37, 40.1)),
            replace(
                _talker("ljspeech", 95, (6.2, 11.2), (13.6, 28.3), (34, 37)),
                walk=120,
                walking=(15, 27),
            ),
        ),
    ),
}


def load_scene(key: str) -> "Scene":
    """Simulates one of `SCENES`."""
    import numpy as np

    from bssgui.scenes.room import Responses, simulate

    if key not in SCENES:
        raise InputError(f"There is no scene {key!r}; choose {', '.join(SCENES)}.")
    responses = None
    if key in STORED:
        with (files("bssgui.sample_data") / RESPONSE_FILE).open("rb") as file:
            stored = np.load(file)
            parts = (stored[f"{key}_{part}"].astype(np.float32) for part in Responses._fields)
            responses = Responses(*parts)
    return simulate(SCENES[key].layout, responses=responses)
