"""LatticeICA beside FastICA and Picard: crosstalk, speed of `fit`, and frames while dragging."""

import argparse
import os
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from picard import picard
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

from bssgui import LatticeICA
from bssgui.audio.files import read_audio
from bssgui.core.lattice.paper import PRINTED_SAMPLES
from bssgui.core.lattice.scores import crosstalk
from bssgui.gui.desk import Desk
from bssgui.gui.lattice.tab import LatticeTab
from bssgui.gui.preferences import Preferences
from bssgui.scenes.samples import VOICES, load_voice
from bssgui.scenes.teaching import Recipe

PAIRS = [
    ("speech", "speech"),
    ("uniform", "uniform"),
    ("laplace", "laplace"),
    ("uniform", "laplace"),
    ("speech", "uniform"),
    ("laplace", "gaussian"),
]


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
    if folder := os.environ.get("BSSGUI_RECORDINGS"):
        return [read_audio([path])[0][:, 0] for path in sorted(Path(folder).glob("speech/*.flac"))]
    print("BSSGUI_RECORDINGS is not set, so the speech below is synthetic.\n")
    return [load_voice(name) for name in VOICES]


def trials(
    kinds: tuple[str, str], n_samples: int, count: int, voices: list[np.ndarray], seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Mixtures and their matrices: Gaussian entries, with a condition number below 20."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        sources = np.empty((n_samples, 2))
        for column, (kind, talker) in enumerate(
            zip(kinds, random.permutation(len(voices)), strict=False)
        ):
            if kind == "speech":
                voice = voices[talker]
                start = random.integers(max(len(voice) - n_samples, 1))
                sources[:, column] = np.resize(voice[start:], n_samples)
            else:
                sources[:, column] = getattr(random, kind.replace("gaussian", "normal"))(
                    size=n_samples
                )
        while np.linalg.cond(mixing := random.normal(size=(2, 2))) > 20:
            pass
        yield (sources - sources.mean(axis=0)) / sources.std(axis=0) @ mixing.T, mixing


def worse_crosstalk(method: str, samples: np.ndarray, mixing: np.ndarray) -> float:
    """A refusal counts as no separation."""
    try:
        return float(crosstalk(METHODS[method](samples), mixing).max())
    except ValueError:
        return 0.0


def accuracy(voices: list[np.ndarray], count: int, seed: int) -> None:
    print(f"Crosstalk of the worse output in dB, median / 90th percentile of {count} mixtures\n")
    print(f"| Sources | {' | '.join(METHODS)} |\n|---|{'---|' * len(METHODS)}")
    for kinds in PAIRS:
        scores = [
            [worse_crosstalk(method, *trial) for method in METHODS]
            for trial in trials(kinds, PRINTED_SAMPLES, count, voices, seed)
        ]
        cells = (f"{a:.1f} / {b:.1f}" for a, b in np.percentile(scores, (50, 90), axis=0).T)
        print(f"| {' + '.join(kinds)} | {' | '.join(cells)} |", flush=True)


def speed(voices: list[np.ndarray], seed: int) -> None:
    methods = ("LatticeICA", "FastICA", "Picard")
    print("\nMedian CPU time of one fit, in ms\n")
    print(f"| Sources | Samples | {' | '.join(methods)} | FastICA / LatticeICA |\n|{'---|' * 6}")
    for n_samples, count in ((PRINTED_SAMPLES, 30), (1_000_000, 3)):
        for kinds in PAIRS[:3]:
            times: dict[str, list[float]] = {method: [] for method in methods}
            for samples, _ in trials(kinds, n_samples, count, voices, seed):
                for method in methods:
                    start = time.process_time()
                    METHODS[method](samples)
                    times[method].append(1000 * (time.process_time() - start))
            ours, fast, slow = (np.median(times[method]) for method in methods)
            print(
                f"| {kinds[0]} | {n_samples:,} | {ours:.2f} | {fast:.1f} | {slow:.0f} "
                f"| {fast / ours:.1f}× |",
                flush=True,
            )


def dragging(seconds: float = 3.0) -> None:
    """Moves the mouse without pause, and counts the new frames that get painted."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication.instance() or QApplication([])
    tab = LatticeTab(Desk(QWidget(), Preferences(QSettings("bssgui", "benchmark"))))
    tab.resize(1366, 660)
    tab.show()
    while not (tab.page and tab.page.frame):
        _spin(50)
    page, plot, painted = tab.page, tab.page.scatter, []

    class Watcher(QObject):
        def eventFilter(self, watched: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                painted.append(plot.frame.request.signal)
            return False

    plot.installEventFilter(watcher := Watcher(app))
    print(f"\nDragging a true axis in a 1366 × 660 tab, on Qt's {app.platformName()} platform\n")
    print("| Sources | Samples | Frames a second | CPU ms a frame |\n|---|---|---|---|")
    for n_samples in (PRINTED_SAMPLES, 1_000_000):
        for name, recipe in ("speech", Recipe()), ("uniform", Recipe(("uniform", "uniform"))):
            page.inputs.set_recipe(replace(recipe, n_samples=n_samples), None)
            page.inputs.changed.emit()
            while not page.settled:
                _spin(50)
            tip = plot.frame.view.to_pixels(plot.frame.handles[0])
            grip = plot.area.topLeft() + QPoint(*tip.round().astype(int).tolist())
            path = cycle([grip + QPoint(-(k % 97), k % 41) for k in range(97 * 41)])
            mouse = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
            mouse.timeout.connect(lambda path=path: QTest.mouseMove(plot, next(path)))
            QTest.mousePress(plot, Qt.MouseButton.LeftButton, pos=grip)
            painted.clear()
            mouse.start()
            start = time.process_time()
            _spin(round(1000 * seconds))
            used, n_frames = time.process_time() - start, len(set(painted))
            mouse.stop()
            QTest.mouseRelease(plot, Qt.MouseButton.LeftButton, pos=grip)
            print(
                f"| {name} | {n_samples:,} | {n_frames / seconds:.0f} "
                f"| {1000 * used / n_frames:.1f} |"
            )
    plot.removeEventFilter(watcher)
    tab.shut_down()
    tab.close()


def _spin(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("accuracy", "speed", "drag"))
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args(argv or [])
    voices = talkers()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        LatticeICA().fit(np.random.default_rng(0).random((PRINTED_SAMPLES, 2)))  # compiles
        if arguments.only in (None, "accuracy"):
            accuracy(voices, arguments.trials, arguments.seed)
        if arguments.only in (None, "speed"):
            speed(voices, arguments.seed)
    if arguments.only in (None, "drag"):
        dragging()


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
