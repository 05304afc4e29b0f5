"""Filling the kernels' cache after an install, on all cores. Importing this loads nothing heavy.

Other processes do it, because the compiler holds the GIL against the window and the audio.
Whatever they miss is compiled when it is first called, so this only ever saves time.
"""

import os
import subprocess
import sys
import threading
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

SEPARATION, LATTICE = "separation", "lattice"
"""The groups of kernels, beside one for each enhancement method."""
LIST = Path(__file__).with_name("kernels.tsv")
"""Group, module, kernel and argument types. `python -m benchmarks.kernels` writes it."""

_lock = threading.Lock()
_started: dict[str, subprocess.Popen[bytes] | None] = {}


def listed(group: str) -> list[list[str]]:
    rows = (line.split("\t") for line in LIST.read_text("utf-8").splitlines())
    return [row[1:] for row in rows if row[0] == group]


@cache
def _stamp(group: str) -> Path | None:
    """The file that says that a group is compiled as its sources stand, or None if none can."""
    root, numba = Path(__file__).parents[2], find_spec("numba")
    folders = {root.joinpath(*module.split(".")[:-1]) for module, _, _ in listed(group)}
    sources = sorted(path for folder in folders for path in folder.glob("*.py"))
    sources.append(Path(numba.origin) if numba and numba.origin else LIST)
    state = sys.version, listed(group), [(str(path), path.stat().st_mtime_ns) for path in sources]
    own = os.environ.get("NUMBA_CACHE_DIR")
    for folder in [own] if own else [str(LIST.parent / "__pycache__"), "~/.cache/bssgui"]:
        with suppress(OSError, RuntimeError):  # There may be no home folder.
            (place := Path(folder).expanduser()).mkdir(parents=True, exist_ok=True)
            if os.access(place, os.W_OK):
                return place / f"{zlib.crc32(ascii(state).encode()):08x}.compiled"
    return None


def begin(group: str, gently: bool = False) -> bool:
    """Start on a group, if that is needed. Returns whether it is still being compiled.

    `gently` leaves the processor to whatever else wants it. The work goes on if this program ends.
    """
    with _lock:
        if group not in _started:
            _started[group] = None
            if (stamp := _stamp(group)) and not stamp.exists() and _may_launch():
                with suppress(OSError):
                    _started[group] = _launch(group, stamp, gently)
        process = _started[group]
    return process is not None and process.poll() is None


def finish(group: str) -> None:
    """Call it before a group's first kernel."""
    if begin(group) and (process := _started[group]):
        process.wait()


def _may_launch() -> bool:
    """A worker of a pool has no cores to spare, and a frozen program is no Python."""
    from multiprocessing import parent_process

    return bool(sys.executable) and not hasattr(sys, "frozen") and parent_process() is None


def _launch(group: str, stamp: Path, gently: bool) -> subprocess.Popen[bytes]:
    flags = ["CREATE_NO_WINDOW", *["BELOW_NORMAL_PRIORITY_CLASS"] * gently]
    # The same bssgui, even if this program found it through a path of its own.
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "bssgui.core.compiler", group, stamp],
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": path},
        creationflags=sum(getattr(subprocess, name, 0) for name in flags),
    )  # fmt: skip
    if gently and sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + 5)
    return process
