"""Long jobs on every core, in processes, so that they never compete with the window for the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from multiprocessing import connection
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from bssgui.core.errors import InputError

Result = TypeVar("Result")
Arguments = tuple[Any, ...]

_MOST_ON_WINDOWS = 61
_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"
_POLL_SECONDS = 0.05


def _tie_to_parent(lifeline: Any) -> None:
    """The process ends as soon as the parent lets go of the pipe, by choice or by dying."""

    def watch() -> None:
        connection.wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    # Every core has a process. The variables reach the libraries that have yet to load.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    threadpool_limits(1)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts meanwhile inherits this, so Ctrl-C never finds it half loaded."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


class Processes:
    """Up to `count` workers, which end at once with the `with` block. With 0, the caller works."""

    def __init__(self, count: int | None = None) -> None:
        count = (os.cpu_count() or 1) if count is None else count
        self._count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
        self._stack = ExitStack()

    @classmethod
    def for_jobs(cls, n_jobs: int, most: int | None) -> Self:
        """For a command, which has nothing else to do, and so starts no process for one job."""
        count = min(n_jobs, most or os.cpu_count() or 1)
        return cls(count if count > 1 else 0)

    def __enter__(self) -> Self:
        if self._count:
            context = multiprocessing.get_context("spawn")  # A fork with threads can deadlock.
            lifeline, held = context.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(self._count, context, _tie_to_parent, (lifeline,))
            for each in (lifeline, self._pool, held):
                self._stack.enter_context(each)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def results(
        self,
        function: Callable[..., Result],
        jobs: Iterable[Arguments],
        progress: Callable[[int], None],
    ) -> Iterator[tuple[Arguments, Result]]:
        """Each job with `function(*job)`, as it ends. `progress` often takes how many have."""
        if not self._count:
            for n_done, job in enumerate(jobs, 1):
                yield job, function(*job)
                progress(n_done)
            return
        running: dict[Future[Result], Arguments] = {}
        jobs, n_done = iter(jobs), 0
        try:
            while True:
                with _interrupts_held():
                    for job in islice(jobs, 2 * self._count - len(running)):
                        running[self._pool.submit(function, *job)] = job
                if not running:
                    return
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    n_done += 1
                    yield running.pop(future), future.result()
                progress(n_done)
        except BrokenExecutor:
            raise InputError("A worker process was ended, perhaps for lack of memory.") from None


def run_in_processes(
    function: Callable[..., Result],
    jobs: Sequence[Arguments],
    progress: Callable[[float], None],
    n_processes: int | None = None,
) -> list[Result]:
    """`function(*job)` for every job. `progress` may raise, which ends them all at once."""
    with Processes(n_processes) as processes:
        ended = processes.results(function, jobs, lambda count: progress(count / len(jobs)))
        results = {id(job): result for job, result in ended}
    return [results[id(job)] for job in jobs]
