"""Running a job on each recording of a set, so that a bad one stops nothing."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pkgutil import resolve_name
from typing import Any

from bssgui.core.errors import InputError
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.jobs.processes import Processes
from bssgui.runtime.sets.pairing import Entry

Job = tuple[Entry, *tuple[Any, ...]]


class Crew:
    """A task is named as `module:function` in this package, so only the workers load its code.

    It takes an entry, the wiring, and the rest of the job.
    """

    def __init__(self, processes: Processes, wiring: Wiring) -> None:
        self._processes, self._wiring = processes, wiring

    def run(
        self, task: str, jobs: Iterable[Job], progress: Callable[[int], None]
    ) -> Iterator[tuple[Entry, Any, str]]:
        """As they end, each entry with its result, or with None and what went wrong.

        `progress` often takes the jobs done, and may raise to stop.
        """
        calls = ((task, entry, self._wiring, *rest) for entry, *rest in jobs)
        for (_, entry, *_), (result, fault) in self._processes.results(_attempt, calls, progress):
            yield entry, result, fault


def about(entry: Entry, message: str) -> str:
    """With the file's name in it."""
    return message if entry.path.name in message else f"{entry.name}: {message}"


def _attempt(task: str, entry: Entry, *arguments: Any) -> tuple[Any, str]:
    try:
        return resolve_name(f"{__package__}.{task}")(entry, *arguments), ""
    except Exception as error:
        if isinstance(error, InputError):
            return None, about(entry, str(error))
        logging.getLogger(__name__).exception("%s failed unexpectedly", entry.path)
        return None, about(entry, f"{type(error).__name__}: {error}")
