"""The first run after installing, when no kernel is compiled yet, against a later one."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile

from bssgui.scenes.builtin import load_scene

ROOT = Path(__file__).parents[1]
WINDOW = """
import os, sys
from PySide6.QtCore import QTimer
from bssgui.cli import main
from bssgui.gui.shell.window import Window
name, show = sys.argv[1], Window.show
def is_drawn(window):
    tab = window.tabs.current
    if name == "lattice":
        return tab.page and tab.page.sketch
    return (tab.tracks[0] if name == "separate" else tab.plots.spectrograms["output"]).tiles
def shown(window):
    show(window)
    window.tabs.show(name)
    timer = QTimer(window, interval=20)
    timer.timeout.connect(lambda: is_drawn(window) and os._exit(0))
    timer.start()
Window.show = shown
main([])
"""
RUNS = {
    "`enhance`": ["-m", "bssgui", "enhance", "station.wav", "-o", "out.wav"],
    "`separate`": ["-m", "bssgui", "separate", "cocktail.wav", "-o", "out.wav"],
    "`lattice`": ["-m", "bssgui", "lattice", "cocktail.wav", "-o", "out.wav"],
    "Window, to the output": ["-c", WINDOW, "enhance"],
    "Window, straight to Separate": ["-c", WINDOW, "separate"],
    "Window, straight to LatticeICA": ["-c", WINDOW, "lattice"],
}


def seconds(words: list[str], folder: Path, cache: str) -> float:
    environment = {"NUMBA_CACHE_DIR": cache, "XDG_CONFIG_HOME": cache, "PYTHONPATH": str(ROOT)}
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, *words], cwd=folder, env=os.environ | environment, check=True,
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=120,
    )  # fmt: skip
    return time.perf_counter() - began


def wait_for_compilers(cache: str) -> None:
    """A window leaves them at work on what might be wanted next."""

    def is_compiler(process: Path) -> bool:
        try:
            return cache.encode() in (process / "cmdline").read_bytes()
        except OSError:
            return False

    while any(map(is_compiler, Path("/proc").glob("[0-9]*"))):
        time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.first_run", description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the rows that hold it")
    word = parser.parse_args().word
    print("| Seconds | First run | Later run | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key in "station", "cocktail":
            scene = load_scene(key)
            soundfile.write(folder / f"{key}.wav", scene.mixture, scene.rate)
        for title in filter(lambda title: word in title, RUNS):
            cache, times = tempfile.mkdtemp(dir=folder), []
            for _ in range(2):
                times.append(seconds(RUNS[title], folder, cache))
                wait_for_compilers(cache)
            print(f"| {title} | {times[0]:.1f} | {times[1]:.1f} | {times[0] / times[1]:.1f} |")


if __name__ == "__main__":
    main()
