"""How well the room map places talkers, and how well its strip says who speaks.

`--fit` varies each constant on other rooms than those of the table.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bssgui.audio.arrays import presets
from bssgui.audio.files import read_audio
from bssgui.audio.resampling import resample
from bssgui.core.separate import bearings
from bssgui.runtime.separate.api import separate
from bssgui.scenes.layout import Layout, Talker, around, circular_array, line_array
from bssgui.scenes.room import simulate

RATE, SECONDS, N_ROOMS = 16000, 8, 24
TUNING, HELD_OUT = 0, 1
CENTRE = (2.9, 2.4, 0.8)
ARRAYS = [
    circular_array(CENTRE, 4, 0.032),
    circular_array(CENTRE, 6, 0.045),
    circular_array(CENTRE, 4, 0.04),
    line_array(CENTRE, 4, 0.04),
]
RECORDED_DEGREES = (135, 90, 45)
TRIED = {
    "FRAME_SECONDS": (0.016, 0.024, 0.048),
    "BAND_HZ": ((250, 4000), (500, 7000)),
    "ELEVATIONS": ((0,), (0, 40, 60)),
    "OVER_THE_FLOOR": (16, 64),
    "ONSET": (0, 1, 4),
    "MEMORY_STEPS": (5, 20),
    "LEAK": (0.005, 0.04),
    "AUDIBLE": (0.3, 3),
    "LATELY": (0.3, 0.8),
    "USUAL_STEPS": (10, 50),
    "SPEAKING_THERE": (0.05, 0.5),
    "BETTER_CLAIM": (1.2, 4, 1e9),
}


@dataclass(frozen=True, eq=False)
class Room:
    """The talkers are in the order of the tracks that hold most of them."""

    mixture: np.ndarray
    positions: np.ndarray
    tracks: np.ndarray
    talkers: np.ndarray
    degrees: np.ndarray


def rooms(corpus: Path, seed: int) -> Iterator[Room]:
    """One to three talkers, 40° or more apart, whose turns overlap. Every other room hisses."""
    from scipy.optimize import linear_sum_assignment

    voices = sorted((corpus / "speech").iterdir())
    for index in range(N_ROOMS):
        rng = np.random.default_rng([seed, index])
        count, microphones = 1 + index % 3, ARRAYS[index // 6]
        is_line = microphones is ARRAYS[-1]
        degrees = rng.uniform(-60, -30) + np.cumsum([0, *rng.uniform(40, 50, count - 1)])
        degrees += 0 if is_line else rng.uniform(-120, 100)
        talkers, spoken = [], {}
        for k, voice in enumerate(rng.choice(len(voices), count, replace=False)):
            audio, rate = read_audio(voices[voice])
            spoken[str(k)] = resample(audio[: SECONDS * rate], rate, RATE)[:, 0]
            distance, lift = rng.uniform(0.5, 2.2), np.radians(0 if is_line else rng.uniform(0, 50))
            x, y, z = around(CENTRE, degrees[k], distance * np.cos(lift))
            turn = (0.5 + 1.2 * k, 5 + 1.2 * k)
            talkers.append(Talker((x, y, z + distance * np.sin(lift)), str(k), (turn,)))
        hisses = index % 2
        layout = Layout(
            microphones=microphones, talkers=tuple(talkers), duration=SECONDS,
            rt60=rng.uniform(0.2, 0.7), ring=0 if hisses else 8,
            snr_db=rng.uniform(5, 15) if hisses else rng.uniform(15, 40),
        )  # fmt: skip
        scene = simulate(layout, spoken)
        tracks = separate(scene.mixture, RATE, max(count, 2)).audio
        heard = np.array(scene.talkers)[:, :, 0].T
        _, order = linear_sum_assignment(heard.T @ tracks, maximize=True)
        yield Room(scene.mixture, scene.positions, tracks[:, order], heard, degrees)


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.abs((first - second + 180) % 360 - 180), nan=180)


def scores(cases: list[Room]) -> str:
    whole, live, missed, false = [], [], [], []
    for room in cases:
        found = bearings.track_directions(room.mixture, room.tracks, RATE, room.positions)
        whole += [*_apart(found, room.degrees)]
        follower = bearings.Bearings(RATE, len(room.degrees), room.positions)
        steps = follower.push(room.mixture, room.tracks)
        live += [*_apart(steps.degrees, room.degrees)[steps.power > 0]]
        size = round(follower.step_seconds * RATE)
        power = room.talkers[: len(steps.power) * size].reshape(len(steps.power), size, -1).var(1)
        loud = np.percentile(power, 95, axis=0)
        missed += [*(steps.power == 0)[power > loud / 30]]
        false += [*(steps.power > 0)[power < loud / 1000]]
    errors = (f"{np.median(each):.1f}° | {np.percentile(each, 90):.1f}°" for each in (whole, live))
    return f"{' | '.join(errors)} | {np.mean(missed):.1%} | {np.mean(false):.1%}"


def recorded_errors(recordings: Path) -> list[float]:
    from scipy.optimize import linear_sum_assignment

    positions, errors = presets()["respeaker-usb"].positions, []
    for path in sorted((recordings / "arrays").glob("*cm.flac")):
        (audio, rate), count = read_audio(path), int(path.name.split("-")[1][0])
        found = bearings.track_directions(
            audio, separate(audio, rate, max(count, 2)).audio, rate, positions
        )
        apart = _apart(found[:, None], np.array(RECORDED_DEGREES[:count]))
        errors += [*apart[linear_sum_assignment(apart)]]
    return errors


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.bearings", description=__doc__)
    parser.add_argument("--fit", action="store_true")
    fit = parser.parse_args().fit
    cases = list(rooms(Path(os.environ["BSSGUI_CORPUS"]), TUNING if fit else HELD_OUT))
    print("| | Whole: median | 90% | Live: median | 90% | Speech missed | Silence lit |")
    print("|---" * 7 + "|")
    print(f"| {N_ROOMS} rooms | {scores(cases)} |")
    for name, values in TRIED.items() if fit else ():
        for value in values:
            with patch.object(bearings, name, value):
                print(f"| {name} = {value} | {scores(cases)} |", flush=True)
    if not fit:
        errors = recorded_errors(Path(os.environ["BSSGUI_RECORDINGS"]))
        print(f"\nReSpeaker recordings: median {np.median(errors):.1f}°, most {max(errors):.0f}°")


if __name__ == "__main__":
    main()
