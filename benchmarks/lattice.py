"""LatticeICA beside FastICA and Picard: crosstalk, speed of `fit`, and frames while dragging."""

import argparse
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from picard import picard
from PySide6.QtCore import QEvent, QObject, QPoint, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

from bssgui import LatticeICA
from bssgui.audio.files import read_audio
from bssgui.core.lattice.paper import PRINTED_SAMPLES
from bssgui.core.lattice.scores import crosstalk
from bssgui.gui.preferences import Preferences
from bssgui.gui.shell.window import Window
from bssgui.scenes.samples import VOICES, load_voice
from tests.driver import run_for, run_until

PAIRS = [
    ("speech", "speech"),
    ("uniform", "uniform"),
    ("laplace", "laplace"),
    ("uniform", "laplace"),
    ("speech", "uniform"),
    ("laplace", "gaussian"),
]
MIXED = ("uniform", "laplace", "speech") * 2
MANY = [
    *(("speech",) * count for count in (3, 4, 6, 8)),
    *((kind,) * count for kind in ("uniform", "laplace") for count in (3, 6)),
    MIXED[:3],
    MIXED,
]
# What is dragged: a lesson's step, the layer whose first handle is held, and the samples.
DRAGS = {
    "True axis, two voices, all panels": ("steps", 12, "truth", PRINTED_SAMPLES),
    "True axis, the paper's layers": ("experiment", 0, "truth", PRINTED_SAMPLES),
    "Your axis, two voices": ("hand", 0, "hand", PRINTED_SAMPLES),
    "The turn, with its curves": ("why", 4, "turn", PRINTED_SAMPLES),
    "True axis, two 512 × 512 pictures": ("pictures", 3, "truth", None),
    "Your axis, two 512 × 512 pictures": ("pictures", 2, "hand", None),
    "True axis, three voices in space": ("many", 3, "truth", PRINTED_SAMPLES),
    "True axis, a million samples": ("steps", 12, "truth", 1_000_000),
}


def _picard(samples: np.ndarray) -> np.ndarray:
    whitening, rotation, _ = picard(samples.T, ortho=False, extended=True, random_state=0)
    return np.linalg.inv(rotation @ whitening)


METHODS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "LatticeICA": lambda samples: LatticeICA().fit(samples).mixing_,
    "As in the paper": lambda samples: LatticeICA(refine=False).fit(samples).mixing_,
    "FastICA": lambda samples: FastICA(random_state=0).fit(samples).mixing_,
    "Picard": _picard,
}


def talkers() -> list[np.ndarray]:
    paths = []
    if folder := os.environ.get("BSSGUI_RECORDINGS"):
        paths = sorted(Path(folder).glob("speech/*.flac"))
    else:
        print("BSSGUI_RECORDINGS is not set, so the speech below is synthetic.\n")
    return [read_audio([path])[0][:, 0] for path in paths] or [*map(load_voice, VOICES)]


def trials(
    kinds: tuple[str, ...], n_samples: int, count: int, voices: list[np.ndarray], seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Mixtures and their matrices: Gaussian entries, with a condition number below 20.

    Where the talkers run out, they speak again from other places in their recordings.
    """
    random, size = np.random.default_rng(seed), len(kinds)
    for _ in range(count):
        sources = np.empty((n_samples, size))
        order = np.resize(random.permutation(len(voices)), size)
        for column, (kind, talker) in enumerate(zip(kinds, order, strict=True)):
            if kind == "speech":
                voice = voices[talker]
                start = random.integers(
                    len(voice) - n_samples if n_samples < len(voice) else len(voice)
                )
                sources[:, column] = np.resize(np.roll(voice, -start), n_samples)
            else:
                draw = getattr(random, kind.replace("gaussian", "normal"))
                sources[:, column] = draw(size=n_samples)
        while np.linalg.cond(mixing := random.normal(size=(size, size))) > 20:
            pass
        yield (sources - sources.mean(axis=0)) / sources.std(axis=0) @ mixing.T, mixing


def named(kinds: tuple[str, ...]) -> str:
    distinct = " + ".join(dict.fromkeys(kinds))
    return " + ".join(kinds) if len(kinds) == 2 else f"{len(kinds)} of {distinct}"


def worst_crosstalk(method: str, samples: np.ndarray, mixing: np.ndarray) -> float:
    """A refusal counts as no separation."""
    try:
        return float(crosstalk(METHODS[method](samples), mixing).max())
    except ValueError:
        return 0.0


def accuracy(table: list[tuple[str, ...]], voices: list[np.ndarray], count: int, seed: int) -> None:
    print(f"\nCrosstalk of the worst output in dB, median / 90th percentile of {count} mixtures\n")
    print(f"| Sources | {' | '.join(METHODS)} |\n|---|{'---|' * len(METHODS)}")
    for kinds in table:
        scores = [
            [worst_crosstalk(method, *trial) for method in METHODS]
            for trial in trials(kinds, PRINTED_SAMPLES, count, voices, seed)
        ]
        cells = (f"{a:.1f} / {b:.1f}" for a, b in np.percentile(scores, (50, 90), axis=0).T)
        print(f"| {named(kinds)} | {' | '.join(cells)} |", flush=True)


def speed(voices: list[np.ndarray], seed: int) -> None:
    methods = ("LatticeICA", "FastICA", "Picard")
    print("\nMedian CPU time of one fit, in ms\n")
    print(f"| Sources | Samples | {' | '.join(methods)} | FastICA / LatticeICA |\n|{'---|' * 6}")
    short, long = [*PAIRS[:3], *MANY[:1], *MANY[2:]], [*PAIRS[:2], MANY[2]]
    for n_samples, count, table in (30_000, 7, short), (1_000_000, 1, long):
        for kinds in table:
            times: dict[str, list[float]] = {method: [] for method in methods}
            for samples, _ in trials(kinds, n_samples, count, voices, seed):
                for method in methods:
                    start = time.process_time()
                    METHODS[method](samples)
                    times[method].append(1000 * (time.process_time() - start))
            ours, fast, slow = (np.median(times[method]) for method in methods)
            print(
                f"| {named(kinds)} | {n_samples:,} | {ours:.2f} | {fast:.1f} | {slow:.0f} "
                f"| {fast / ours:.1f}× |",
                flush=True,
            )


def dragging(seconds: float = 2.0) -> None:
    """Moves the mouse without pause, and counts the new sketches that get painted."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication.instance() or QApplication([])
    folder = tempfile.TemporaryDirectory()
    window = Window(Preferences(QSettings(f"{folder.name}/p.ini", QSettings.Format.IniFormat)))
    window.resize(1366, 740)
    window.show()
    window.tabs.show("lattice")
    tab = window.tabs["lattice"]
    run_until(lambda: tab.page and tab.page.sketch, 600)
    page, model, plot, painted = tab.page, tab.page.model, tab.page.exhibit.scatter, set()

    class Watcher(QObject):
        def eventFilter(self, watched: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                painted.add(plot.sketch.state)
            return False

    port = plot.viewport()
    port.installEventFilter(watcher := Watcher(app))
    print(f"\nDragging in a 1366 × 740 window, on Qt's {app.platformName()} platform\n")
    print("| Drag | Frames a second | CPU ms a frame |\n|---|---|---|")
    for name, (lesson, step, layer, n_samples) in DRAGS.items():
        model.put(model.value.opened(lesson).at(step))
        if n_samples:
            model.edit_recipe(n_samples=n_samples)
        run_until(lambda: page.settled)
        held = next(each for each in page.sketch.main.handles if each.layer == layer)
        grip = plot.pixel_of(held.place).toPoint()
        path = cycle([grip + QPoint(-(k % 97), 3 * (k % 41)) for k in range(97 * 41)])
        mouse = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)
        mouse.timeout.connect(lambda path=path: QTest.mouseMove(port, next(path)))
        QTest.mousePress(port, Qt.MouseButton.LeftButton, pos=grip)
        painted.clear()
        mouse.start()
        start = time.process_time()
        run_for(seconds)
        used, n_frames = time.process_time() - start, len(painted)
        mouse.stop()
        QTest.mouseRelease(port, Qt.MouseButton.LeftButton, pos=grip)
        print(f"| {name} | {n_frames / seconds:.0f} | {1000 * used / n_frames:.1f} |", flush=True)
    port.removeEventFilter(watcher)
    window.shut_down()
    window.hide()
    folder.cleanup()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("accuracy", "many", "speed", "drag"))
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv or [])
    voices = talkers()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        LatticeICA().fit(np.random.default_rng(0).random((PRINTED_SAMPLES, 2)))  # compiles
        if arguments.only in (None, "accuracy"):
            accuracy(PAIRS, voices, arguments.trials, arguments.seed)
        if arguments.only in (None, "many"):
            accuracy(MANY, voices, arguments.trials // 5, arguments.seed)
        if arguments.only in (None, "speed"):
            speed(voices, arguments.seed)
    if arguments.only in (None, "drag"):
        dragging()


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
