"""The program that `compiling` starts: `python -m bssgui.core.compiler GROUP STAMP`."""

import gc
import multiprocessing
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from bssgui.core.compiling import listed

_MOST_PROCESSES = 8
# Loops are vectorised as ever, but not also copied many times, which is a third of LLVM's work.
# These options hold for a whole process, so they are never set in one that is the user's.
_LLVM_OPTIONS = "-unroll-runtime=false", "-enable-epilogue-vectorization=false"


def _load(group: str) -> list[tuple[Any, list[str]]]:
    """Each function with all its signatures, so that only one process writes to its cache."""
    gc.disable()
    from bssgui.core import kernel

    kernel.runs_kernels = False
    jobs: dict[Any, list[str]] = {}
    for module, name, signature in listed(group):
        if found := getattr(import_module(module), name, None):
            jobs.setdefault(found.py_func, []).append(signature)
    return list(jobs.items())


def _work(group: str, n_taken: Any) -> None:
    jobs = _load(group)
    from llvmlite.binding import set_option
    from numba import types

    from bssgui.core.kernel import cached

    for option in _LLVM_OPTIONS:
        set_option("bssgui", option)
    while True:
        with n_taken.get_lock():
            number, n_taken.value = n_taken.value, n_taken.value + 1
        if number >= len(jobs):
            return
        function, signatures = jobs[number]
        for signature in signatures:
            with suppress(Exception):  # The list may be older than the kernel or than Numba.
                cached(function).compile(eval(signature, vars(types)))


def main(group: str, stamp: Path) -> None:
    # This process has no threads, so a fork is safe, and spares each worker Numba's start.
    forks = sys.platform == "linux"
    context: Any = multiprocessing.get_context("fork" if forks else "spawn")
    if forks:
        from numba.core.registry import cpu_target

        _load(group)
        cpu_target.target_context.refresh()
    n_cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    arguments = group, context.Value("i")
    workers = [
        context.Process(target=_work, args=arguments) for _ in range(min(n_cores, _MOST_PROCESSES))
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    stamp.touch()
    os._exit(0)  # Freeing Numba's objects would keep the caller waiting.


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
