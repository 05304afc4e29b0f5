"""The window: its start, its frame rate, and how soon it answers a slider."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QObject

from bssgui.core.enhance.methods import METHODS
from bssgui.gui.shell.display import make_application
from bssgui.gui.shell.launch import make_window
from bssgui.runtime.enhance.views import MAIN
from bssgui.runtime.inputs.sources import FileSource, SceneSource
from bssgui.runtime.jobs.threads import stop_all
from bssgui.runtime.rooms.source import RoomSource
from bssgui.scenes.builtin import SCENES, load_scene
from tests.driver import run_for, run_until, settle
from tests.virtual_array import virtual_array

BARE = """
import os, time, pyqtgraph as pg
class Plot(pg.PlotWidget):
    def paintEvent(self, event):
        super().paintEvent(event)
        print(time.time(), flush=True)
        os._exit(0)
application = pg.mkQApp()
plot = Plot()
plot.show()
application.exec()
"""
OURS = """
import gc, os, time
from bssgui.cli import main
times, freeze = {}, gc.freeze
def timed(self, event):
    paint(self, event)
    now = time.time()
    times.setdefault("painted", now)
    if self.rows[0].tiles and self.canvas.session and self.canvas.session.position > 0:
        times.setdefault("moving", now)
    if self.rows[2].tiles:
        print(times["painted"], times.get("moving", now), now, flush=True)
        os._exit(0)
def built():
    # Only now, so that the program loads its modules as it does for a user.
    global paint
    from bssgui.gui.timeline.widget import Timeline
    paint, Timeline.paintEvent, gc.freeze = Timeline.paintEvent, timed, freeze
    freeze()
gc.freeze = built
main([])
"""


def seconds_to(program: str) -> np.ndarray:
    began = time.time()
    command = [sys.executable, "-c", program]
    printed = subprocess.run(command, capture_output=True).stdout
    return np.array(printed.split(), float) - began


def start() -> None:
    seconds_to(OURS)
    runs = [(seconds_to(BARE), seconds_to(OURS)) for _ in range(7)]
    (bare,), usual = (np.median(each, axis=0) for each in zip(*runs, strict=True))
    print("| Start (s) | First paint | Scene moves | Output drawn |\n|---|---|---|---|")
    print(f"| Bare pyqtgraph window | {bare:.2f} | | |")
    print(f"| bssgui | {usual[0]:.2f} ({usual[0] / bare:.2f}×) | {usual[1]:.2f} | {usual[2]:.2f} |")


class Frames(QObject):
    """When a timeline was painted."""

    def __init__(self, timeline) -> None:
        super().__init__(timeline)
        self.times: list[float] = []
        timeline.viewport().installEventFilter(self)

    def eventFilter(self, _, event) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.times.append(time.perf_counter())
        return False

    def row(self, name: str, seconds: float, meanwhile=lambda: run_for(0.5)) -> None:
        self.times, began, cpu = [], time.perf_counter(), time.process_time()
        while (elapsed := time.perf_counter() - began) < seconds:
            meanwhile()
        gap = f"{1000 * np.diff(self.times).max():.0f}" if len(self.times) > 1 else "–"
        load = (time.process_time() - cpu) / elapsed
        print(f"| {name} | {len(self.times) / elapsed:.0f} | {gap} | {load:.1%} |", flush=True)


def frame_rates(window, frames: Frames, long_file: Path) -> None:
    print("\n| At 1920 × 1080 | Frames a second | Longest gap (ms) | CPU |\n|---|---|---|---|")
    room_map(window)
    window.sources.open(SceneSource())
    settle(window)
    window.transport.seek(15)
    frames.row("Scrolling", 15)
    tuning = window.tabs["enhance"].tuning
    levels = iter(np.abs(np.sin(np.arange(1, 9999) / 30)) * 6)
    frames.row(
        "While α is dragged", 5,
        lambda: (tuning.slide("oversubtraction", next(levels)), run_for(0.016)),
    )  # fmt: skip
    tuning.reset()
    window.sources.open(FileSource((long_file,)))
    run_until(lambda: not window.studio.is_opening and window.studio.enhancement)
    frames.row("While an hour-long file is analysed", 10)
    settle(window)
    window.studio.session.pause()
    run_for(2)
    frames.row("Paused", 5, lambda: run_for(5))


def room_map(window) -> None:
    window.tabs.show("separate")
    frames, studio = Frames(window.tabs["separate"].timeline), window.studio
    window.sources.open(SceneSource("meeting"))
    run_until(lambda: not studio.is_opening and studio.talkers and studio.talkers.complete)
    settle(window)
    for name, presenting in ("The room map", False), ("The room map, presenting", True):
        window.desk.present(presenting)
        window.transport.seek(16)
        studio.session.play()
        run_for(0.5)
        frames.row(name, 8)
    window.desk.present(False)
    window.tabs.show("enhance")


def redraw_seconds(window, **change) -> float:
    """From a change until a frame shows it in every block and tile in view."""
    tab, view = window.tabs["enhance"], window.desk.view
    timeline = tab.timeline

    def is_loaded() -> bool:
        blocks = [s for s in tab.plots.output_nrr.curves[0].blocks if s.block.start < view.end]
        fresh = [s.settings == tab.tuning.settings for s in blocks if s.block.end > view.start]
        return bool(fresh) and all(fresh)

    began = time.perf_counter()
    tab.tuning.edit(**change)
    while not (timeline.is_painted and not timeline.colours.unfinished and is_loaded()):
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    return time.perf_counter() - began


def heard_seconds(window, array) -> float:
    """From raising β to 1 in a pause until the loudspeaker's level has jumped."""
    speakers, delays, tuning = array.record(), [], window.tabs["enhance"].tuning
    window.transport.hear("output")
    for _ in range(7):
        tuning.edit(oversubtraction=10.0, floor=0.0)
        window.transport.seek(25)
        window.studio.session.play()
        run_for(1.5)
        before = len(speakers())
        tuning.edit(floor=1.0)
        run_for(0.8)
        power = np.convolve(speakers()[before:] ** 2, np.ones(80), "same")
        delays.append(np.argmax(power > 0.3 * np.median(power[-4000:])) / array.rate)
    window.transport.hear(None)
    window.studio.session.pause()
    return float(np.median(delays))


def responses(window, name: str, methods, array=None) -> None:
    tuning = window.tabs["enhance"].tuning
    for method in methods:
        tuning.reset()
        tuning.choose_method(method)
        heard = (
            f"{1000 * heard_seconds(window, array):.0f}" if array and method == "tracking" else "–"
        )
        window.transport.seek(window.studio.session.duration - 40)
        session, alpha, relearnt = window.studio.session, [], []
        session.loop = session.position, session.position + 6
        for step in range(18):
            session.play() if step < 9 else session.pause()
            settle(window)
            alpha.append(redraw_seconds(window, oversubtraction=1 + step / 8, floor=0.03))
        session.loop = None
        drawn = " / ".join(f"{1000 * np.median(part):.0f}" for part in (alpha[9:], alpha[:9]))
        for step in range(3 if array else 1):
            settle(window)
            nudged = redraw_seconds(window, kurtosis_threshold=14.0 + step)
            relearnt.append((nudged, redraw_seconds(window, kurtosis_threshold=300.0 + step)))
            tuning.edit(kurtosis_threshold=14.0 + step)
        cells = drawn, heard, " / ".join(f"{each:.2f}" for each in np.median(relearnt, axis=0))
        print(f"| {name} | {method} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CONFIG_HOME"] = name
        start()
        audio = load_scene("station").mixture[:, ::3]
        with soundfile.SoundFile(folder / "hour.flac", "w", 16000, 2) as file:
            while file.frames < 3600 * 16000:
                file.write(audio)
        make_application()
        window = make_window()
        window.resize(1920, 1080)
        window.show()
        frames = Frames(window.tabs["enhance"].timeline)
        frame_rates(window, frames, folder / "hour.flac")
        print(
            "\n| Near the end of | Method | α drawn, paused / looping (ms) | β heard (ms) "
            "| K_th nudged / moved far (s) |"
        )
        print("|---|---|---|---|---|")
        responses(window, "An hour, 2 channels", ["tracking"])
        memory = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        layout = SCENES["paper"].layout
        first, second = layout.talkers
        talkers = replace(first, turns=((45, 60),)), replace(second, turns=((165, 180),))
        window.sources.open(RoomSource(replace(layout, duration=210, talkers=talkers)))
        settle(window)
        with virtual_array(audio[:16000], 16000) as array:
            responses(window, "A 210 s scene, 2 channels", METHODS, array)
            assert window.studio.enhancement.blocks(MAIN, 209, 210)
            window.shut_down()
        print(f"\nPeak memory with the hour-long file open and re-tuned: {memory / 1e6:.0f} MB.")
        stop_all(5)


if __name__ == "__main__":
    main()
