"""Long jobs on every core, in processes, so that they never compete with the window for the GIL."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from multiprocessing import connection
from typing import Any, TypeVar

Result = TypeVar("Result")

_POLL_SECONDS = 0.05


def _tie_to_parent(lifeline: Any) -> None:
    """The process ends as soon as the parent lets go of the pipe, by choice or by dying."""

    def watch() -> None:
        connection.wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def run_in_processes(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    progress: Callable[[float], None],
    n_processes: int | None = None,
) -> list[Result]:
    """`function(*job)` for every job. `progress` may raise, which ends them all at once."""
    context = multiprocessing.get_context("spawn")  # Forking a process with threads can deadlock.
    lifeline, held = context.Pipe(duplex=False)
    count = min(n_processes or os.cpu_count() or 1, len(jobs))
    with lifeline, ProcessPoolExecutor(count, context, _tie_to_parent, (lifeline,)) as pool, held:
        futures = [pool.submit(function, *job) for job in jobs]
        while True:
            done, waiting = wait(futures, _POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            progress(len(done) / len(jobs))
            if not waiting:
                return [future.result() for future in futures]
