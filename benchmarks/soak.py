"""The window for a long time on the virtual array, listening and recording."""

import argparse
import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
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
from tests.driver import run_for, run_until, settle
from tests.virtual_array import virtual_array

CORRELATED_SECONDS = 6


def station(n_channels: int, rate: int) -> np.ndarray:
    layout = SCENES["station"].layout
    scene = simulate(replace(layout, microphones=line_array(layout.centre, n_channels, 0.04)))
    return resample(scene.mixture, scene.rate, rate)


def round_trip(array) -> float:
    """How far the loudspeaker lags the array, from recordings that the sound server makes."""
    paths = [array.folder / f"{sink}.f32" for sink in ("array", "speakers")]
    widths, count = (array.n_channels, 2), CORRELATED_SECONDS * array.rate
    lengths = []
    for _ in range(200):  # The files grow in bursts, so their offset is an average.
        run_for(0.007)
        lengths.append([p.stat().st_size / 4 / n for p, n in zip(paths, widths, strict=True)])
    heard, played = (
        np.fromfile(path, "<f4", count * n, offset=4 * n * round(end - count))[::n]
        for path, n, end in zip(paths, widths, np.mean(lengths, axis=0), strict=True)
    )
    cross = fft.rfft(played) * fft.rfft(heard).conj()
    return np.argmax(fft.irfft(cross / (np.abs(cross) + 1e-20) ** 0.7)) / array.rate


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
    loop, raw = station(n_channels, rate), folder / "raw.wav"
    print(f"\n{minutes:g} min, {n_channels} channels, {rate} Hz{', low delay' * low_delay}\n")
    print("| Minute | Memory (MB) | Delay shown (ms) | Round trip (ms) | Load | Frames a second |")
    print("|---|---|---|---|---|---|")
    with virtual_array(loop, rate) as array:
        window.tabs["enhance"].tuning.edit(low_delay=low_delay)
        window.sources.open(DeviceChoice("default", n_channels, rate), Wiring("linear:0.04"))
        settle(window)
        studio, live, timeline = window.studio, window.studio.live, window.tabs["enhance"].timeline
        window.transport.hear("output")
        run_for(2)
        for sink in ("array", "speakers"):
            array.record(sink)
        live.record(raw, live.heard, overwrite=True)
        began, dropouts, frames = live.duration, studio.monitor.dropouts, timeline.n_frames
        for part in range(1, 7):
            since = time.monotonic()
            run_until(lambda end=began + 10 * minutes * part: live.duration > end, 9999, step=0.5)
            delay = round_trip(array)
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


def soak_new_window(*run) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CONFIG_HOME"] = name
        make_application()
        window = make_window()
        window.resize(1366, 768)
        window.show()
        soak(window, Path(name), *run)
        window.close()
        stop_all(5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--minutes", type=float, nargs=3, default=(1, 5, 30), metavar="M",
        help="for low delay, for 8 channels at 48 kHz, and for 4 at 16 kHz",
    )  # fmt: skip
    runs = (2, 16000, True), (8, 48000, False), (4, 16000, False)
    for minutes, run in zip(parser.parse_args().minutes, runs, strict=True):
        if minutes:  # In a new process, so that no run counts another's memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(soak_new_window, minutes, *run).result()


if __name__ == "__main__":
    main()
