"""Every feature through the command line and the library, on short and long inputs.

A command is timed from its start to its exit, and the library call once it is warm. Whatever the
short runs show would take too long is marked as skipped: raise `--most-seconds` to run it.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import soundfile

import bssgui
from benchmarks.paper import print_table
from bssgui.scenes.layout import Layout, Talker, around, line_array
from bssgui.scenes.room import simulate
from bssgui.scenes.samples import load_noise, load_voice

RATE = 16000
LENGTHS = {"3 s": 3, "3 min": 180, "30 min": 1800}
# The command's words, and the same through the library.
FEATURES: dict[str, Callable[[np.ndarray], object]] = {
    "enhance --method gated": lambda audio: bssgui.enhance(audio, RATE, "gated"),
    "enhance --method conventional": lambda audio: bssgui.enhance(audio, RATE, "conventional"),
    "enhance --method tracking": lambda audio: bssgui.enhance(audio, RATE, "tracking"),
    "separate": lambda audio: bssgui.separate(audio, RATE),
    "separate --online": lambda audio: bssgui.separate(audio, RATE, online=True),
    "separate --method auxiva": lambda audio: bssgui.separate(audio, RATE, method="auxiva"),
    "separate --sources auto --dereverb --enhance --array linear:0.04": lambda audio: (
        bssgui.separate(audio, RATE, "auto", dereverb=True, enhance=True, array="linear:0.04")
    ),
    "lattice": lambda audio: bssgui.LatticeICA().fit_transform(audio),
}


def half_minute() -> np.ndarray:
    """Eight microphones: two talkers who overlap, a pause, and station noise."""
    centre = 3.0, 2.4, 1.3
    talkers = (
        Talker(around(centre, -35, 1), "john", ((0, 12),)),
        Talker(around(centre, 40, 1), "cori", ((1, 3), (9, 21))),
    )
    layout = Layout(
        microphones=line_array(centre, 8, 0.04), talkers=talkers, duration=30, rt60=0.25, ring=12
    )
    scene = simulate(layout, {name: load_voice(name) for name in ("john", "cori")}, load_noise())
    mixture = scene.speech + scene.noise
    return mixture * np.float32(0.5 / abs(mixture).max())


def run_command(words: Sequence[object]) -> tuple[float, float]:
    """Seconds and peak megabytes. Raises InputError if the command refuses."""
    command = [sys.executable, "-m", "bssgui", *map(str, words)]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        seconds, errors = time.perf_counter() - start, process.stderr.read().decode()
    if process.returncode:
        raise (RuntimeError if "Traceback" in errors else bssgui.InputError)(errors)
    return seconds, peak / 1e6


def feature_row(
    name: str, loop: np.ndarray, files: dict[int, Path], most_seconds: float
) -> list[object]:
    def command(length: int) -> tuple[float, float]:
        return run_command([*name.split(), files[length], "-o", files[length].with_stem("out")])

    def library(length: int) -> float:
        audio = np.resize(loop, (length * RATE, loop.shape[1]))
        start = time.perf_counter()
        FEATURES[name](audio)
        return time.perf_counter() - start

    FEATURES[name](loop[: 7 * RATE])  # Compiles whatever is not cached yet.
    cells, expected = [], 0.0
    for length in files:
        if expected > most_seconds:
            cells.append("skipped")
            continue
        try:
            (seconds, megabytes), inside = command(length), library(length)
        except bssgui.InputError:
            cells.append("past its limit")
            continue
        cells.append(f"{seconds:.2f} / {inside:.3g} ({megabytes:.0f})")
        expected = 10 * inside
    return [f"`{name}`", loop.shape[1], *cells]


def feature_rows(folder: Path, options: argparse.Namespace) -> Iterator[list[object]]:
    scene = half_minute()
    for n_channels in options.channels:
        loop = np.ascontiguousarray(scene[:, :n_channels])
        files = {n: folder / f"{n}.wav" for n in LENGTHS.values() if n <= options.longest}
        for length, path in files.items():
            soundfile.write(path, np.resize(loop, (length * RATE, n_channels)), RATE)
        for name in FEATURES:
            if options.only in name and (name != "lattice" or n_channels == 2):
                yield feature_row(name, loop, files, options.most_seconds)


def other_rows(folder: Path) -> Iterator[list[object]]:
    many = [folder / f"take{index}.wav" for index in range(8)]
    minutes = np.tile(half_minute()[:, :2], (6, 1))
    for path in many:
        soundfile.write(path, minutes, RATE)
    for name, words in {
        "`--help`": ["--help"],
        "`enhance --help`": ["enhance", "--help"],
        "`simulate`": ["simulate", "-o", folder / "scene"],
        "`enhance`, 8 files of 3 min": ["enhance", *many, "-o", folder / "clean"],
    }.items():
        seconds, megabytes = run_command(words)
        yield [name, f"{seconds:.2f}", round(megabytes)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--channels", type=int, nargs="+", default=[2, 4, 8])
    parser.add_argument("--longest", type=int, default=1800, help="the longest input, in seconds")
    parser.add_argument("--most-seconds", type=float, default=25, help="for any one run")
    parser.add_argument("--only", default="", help="only features whose name contains this")
    options = parser.parse_args(argv or [])
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # LatticeICA rightly doubts a room.
        print_table(
            "Seconds through the command line / the library (the command's peak memory in MB)",
            ["Feature", "Channels", *(k for k, n in LENGTHS.items() if n <= options.longest)],
            feature_rows(Path(name), options),
        )
        if not options.only:
            print_table("Other commands", ["Command", "Seconds", "MB"], other_rows(Path(name)))


if __name__ == "__main__":
    main(sys.argv[1:])
