"""The window for a long time on the virtual array, listening and recording."""

import argparse
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import soundfile
from scipy import fft

from bssgui.audio.resampling import resample
from bssgui.gui.shell.display import make_application
from bssgui.gui.shell.launch import make_window
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.jobs.threads import stop_all
from bssgui.scenes.builtin import SCENES
from bssgui.scenes.layout import line_array
from bssgui.scenes.room import simulate
from tests import windows
from tests.driver import run_for, run_until, settle
from tests.virtual_array import virtual_array

CORRELATED_SECONDS = 6
STALL_SECONDS = 0.025


def station(n_channels: int, rate: int) -> np.ndarray:
    layout = SCENES["station"].layout
    scene = simulate(replace(layout, microphones=line_array(layout.centre, n_channels, 0.04)))
    return resample(scene.mixture, scene.rate, rate)


def round_trip(folder: Path, n_channels: int, rate: int) -> float:
    """How far the loudspeaker lags the array, from recordings that the sound server makes."""
    paths = [folder / f"{sink}.f32" for sink in ("array", "speakers")]
    widths, count = (n_channels, 2), CORRELATED_SECONDS * rate
    lengths = []
    for _ in range(200):  # The files grow in bursts, so their offset is an average.
        run_for(0.007)
        lengths.append([p.stat().st_size / 4 / n for p, n in zip(paths, widths, strict=True)])
    heard, played = (
        np.fromfile(path, "<f4", count * n, offset=4 * n * round(end - count))[::n]
        for path, n, end in zip(paths, widths, np.mean(lengths, axis=0), strict=True)
    )
    cross = fft.rfft(played) * fft.rfft(heard).conj()
    return np.argmax(fft.irfft(cross / (np.abs(cross) + 1e-20) ** 0.7)) / rate


def count_wrong(recording: Path, loop: np.ndarray) -> int:
    """Samples that differ from the unbroken loop: any loss spoils all that follow it."""
    wrong, at = 0, None
    for block in soundfile.blocks(recording, 1 << 18, dtype="float32"):
        at = int(np.argmin(np.abs(loop - block[0]).sum(axis=1))) if at is None else at
        expected = loop.take(np.arange(at, at + len(block)), axis=0, mode="wrap")
        wrong, at = (
            wrong + int((np.abs(block - expected) > 1e-6).any(axis=1).sum()),
            at + len(block),
        )
    return wrong


def soak(window, folder: Path, minutes: float, n_channels: int, rate: int, low_delay: bool) -> None:
    loop, raw = np.fromfile(folder / "loop.f32", ("<f4", n_channels)), folder / "raw.wav"
    print("| Minute | Memory (MB) | Delay shown (ms) | Round trip (ms) | Load | Frames a second |")
    print("|---|---|---|---|---|---|")
    window.tabs["enhance"].tuning.edit(low_delay=low_delay)
    window.sources.open(DeviceChoice("default"), Wiring("linear:0.04"))
    settle(window)
    studio, live, timeline = window.studio, window.studio.live, window.tabs["enhance"].timeline
    window.transport.hear("output")
    run_until(lambda: live.delay)
    run_for(2)
    live.record(raw, live.heard, overwrite=True)
    began, dropouts, frames = live.duration, studio.monitor.dropouts, timeline.n_frames
    for part in range(1, 7):
        since = time.monotonic()
        run_until(lambda end=began + 10 * minutes * part: live.duration > end, 9999, step=0.5)
        delay = round_trip(folder, n_channels, rate)
        rate_of_frames = (timeline.n_frames - frames) / (time.monotonic() - since)
        frames = timeline.n_frames
        print(
            f"| {minutes * part / 6:.1f} | {psutil.Process().memory_info().rss / 1e6:.0f} "
            f"| {1000 * live.delay:.0f} | {1000 * delay:.0f} | {live.load:.0%} "
            f"| {rate_of_frames:.0f} |",
            flush=True,
        )
    dropouts = studio.monitor.dropouts - dropouts
    live.stop_recording()
    live.halt()
    window.transport.hear(None)
    run_for(4)
    print(
        f"\nChannels used: {len(live.microphones.channels)}. Recorded: "
        f"{soundfile.info(raw).duration:.0f} s. Lost: {live.lost_seconds * rate:.0f} samples. "
        f"Unlike the source: {count_wrong(raw, loop)} samples. Loudspeaker dropouts: {dropouts}."
    )


def soak_new_window(folder: str, *run) -> None:
    make_application()
    window = make_window(Path(folder))
    window.resize(1366, 768)
    window.show()
    soak(window, Path(folder), *run)
    window.close()
    stop_all(5)


def watch_machine(stalls: list[float], done: threading.Event) -> None:
    """Times at which an idle process did not run either. No program can play through those."""
    while not done.is_set():
        before = time.perf_counter()
        time.sleep(0.002)
        if (stall := time.perf_counter() - before) > STALL_SECONDS:
            stalls.append(stall)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--minutes", type=float, nargs=3, default=(1, 5, 60), metavar="M",
        help="for low delay, for 8 channels at 48 kHz, and for 2 at 16 kHz",
    )  # fmt: skip
    parser.add_argument("--windows", action="store_true", help="run the Windows build under Wine")
    arguments = parser.parse_args()
    runs = (2, 16000, True), (8, 48000, False), (2, 16000, False)
    for minutes, (n_channels, rate, low_delay) in zip(arguments.minutes, runs, strict=True):
        if not minutes:
            continue
        title = f"{minutes:g} min, {n_channels} channels, {rate} Hz{', low delay' * low_delay}"
        print(f"\n{title}\n", flush=True)
        with virtual_array(station(n_channels, rate), rate) as array:
            for sink in ("array", "speakers"):
                array.record(sink)
            folder = windows.windows_path(array.folder) if arguments.windows else str(array.folder)
            run = folder, minutes, n_channels, rate, low_delay
            # In a new process, so that no run counts another's memory.
            words = ["-c", f"from benchmarks.soak import *; soak_new_window{run!r}"]
            stalls, done = [], threading.Event()
            threading.Thread(target=watch_machine, args=(stalls, done), daemon=True).start()
            status = (
                windows.run(words)
                if arguments.windows
                else subprocess.call([sys.executable, *words])
            )
            if status:
                sys.exit(status)
            done.set()
        print(
            f"Stalls of the whole machine over {1000 * STALL_SECONDS:.0f} ms: {len(stalls)}, "
            f"the longest {1000 * max(stalls, default=0):.0f} ms."
        )


if __name__ == "__main__":
    main()
