"""Tests with the oldest release of every dependency that we allow: `python3 run.py lowest`.

Arguments go to pytest, in place of the few tests below. `tests` runs the whole suite.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
HOME = ROOT / ".venv" / "lowest"
PYTHON = HOME / ("Scripts" if os.name == "nt" else "bin") / "python"
# Numba compiles afresh here, so each method costs a quarter of a minute.
TESTS = {
    "tests/gui/test_whole_job.py::test_the_workbench_figures_are_those_of_the_saved_output":
        "numba onnxruntime pyqtgraph PySide6-Essentials scipy",
    "tests/rooms/test_experiment.py::test_the_command_writes_figures_and_numbers_that_agree":
        "pyroomacoustics threadpoolctl tqdm",
    "tests/audio/test_damage.py": "av",
    "tests/audio/test_resampling.py": "av numpy",
    "tests/audio/test_files.py": "av soundfile",
    "tests/audio/test_live.py::test_capture_is_exact": "pulsectl sounddevice",
    "tests/core/test_documents.py": "msgspec",
    "tests/lattice/test_estimator.py::test_it_passes_scikit_learns_checks": "scikit-learn",
    "tests/lattice/test_command.py::test_three_pictures_come_back_as_a_viewer_shows_them": "pillow",
}  # fmt: skip


def install(project):
    def uv(*words):
        subprocess.run([sys.executable, "-m", "uv", *words, "-q"], cwd=ROOT, check=True)

    requirements = [Requirement(line) for line in project["dependencies"]]
    if untested := {each.name for each in requirements} - set(" ".join(TESTS.values()).split()):
        sys.exit(f"Name a test that uses {', '.join(untested)} in {__file__}.")
    # Exactly the bound, so that one with no wheel, or one that another package forbids, fails.
    pinned = [line.replace(">=", "==") for line in project["dependencies"]]
    uv("venv", "--clear", "--python", sys.executable, HOME)
    uv("pip", "install", "--python", HOME, "--only-binary", ":all:", *pinned)
    uv("pip", "install", "--python", HOME, "-e", ".[test]", *pinned)


if __name__ == "__main__":
    install(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"])
    # Two releases of Numba would keep overwriting each other's cache.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(HOME.with_name("lowest-kernels"))}
    words = sys.argv[1:] or ["-n", "2", "--dist", "loadfile", *TESTS]
    sys.exit(subprocess.call([PYTHON, "-m", "pytest", "-q", *words], cwd=ROOT, env=environment))
