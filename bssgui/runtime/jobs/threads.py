"""Background threads that stop when asked and never swallow an error."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from bssgui.core.errors import InputError

Report = Callable[[float], None]
"""Takes the share that is done, and raises once the job is cancelled."""


class Tone(Enum):
    GOOD = auto()
    ADVICE = auto()
    ERROR = auto()


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Tone = Tone.ADVICE
    topic: str = ""
    """Good news replaces the earlier errors on its topic."""

    @property
    def is_error(self) -> bool:
        return self.tone is Tone.ERROR


class Activity(NamedTuple):
    """Something that the user waits for. `progress` is None while it is unknown."""

    title: str
    progress: float | None = None
    cancel: Callable[[], None] | None = None


class Notices:
    """Messages for the user. Any thread posts; the window takes."""

    def __init__(self) -> None:
        self._waiting: deque[Notice] = deque()
        self.stale: Collection[str] = ()
        """Texts that the user has just read, and that are not passed on again."""

    def tell(self, *texts: str) -> None:
        self._waiting.extend(map(Notice, texts))

    def done(self, text: str) -> None:
        self._waiting.append(Notice(text, Tone.GOOD))

    def about_devices(self, text: str, is_error: bool = True) -> None:
        self._waiting.append(Notice(text, Tone.ERROR if is_error else Tone.GOOD, "devices"))

    def fail(self, error: BaseException | str) -> None:
        if isinstance(error, str | InputError):
            self._waiting.append(Notice(str(error), Tone.ERROR))
            return
        logging.getLogger("bssgui").error("Unexpected error", exc_info=error)
        self.fail(f"Unexpected error, written to the log: {type(error).__name__}: {error}")

    def take(self) -> list[Notice]:
        taken = [self._waiting.popleft() for _ in range(len(self._waiting))]
        return [notice for notice in taken if notice.text not in self.stale]


class Worker(threading.Thread):
    """Runs `work` until it returns or `stop` is called. Stopping never waits."""

    def __init__(self, notices: Notices) -> None:
        super().__init__(name=f"bssgui {type(self).__name__}", daemon=True)
        self.notices = notices
        self.stopping = threading.Event()
        self.failed = False
        self._nudged = threading.Event()

    def work(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        try:
            self.work()
        except CancelledError:
            pass
        except Exception as error:
            if not self.stopping.is_set():
                self.notices.fail(error)
            self.failed = True

    def nudge(self) -> None:
        """End the current or the next `rest`."""
        self._nudged.set()

    def rest(self, seconds: float | None = None) -> None:
        self._nudged.wait(seconds)
        self._nudged.clear()

    def stop(self) -> None:
        self.stopping.set()
        self.nudge()

    def check_stop(self) -> None:
        if self.stopping.is_set():
            raise CancelledError


class Task(Worker):
    """One job, which reports its progress."""

    def __init__(self, notices: Notices, job: Callable[[Report], object]) -> None:
        super().__init__(notices)
        self.progress = 0.0
        self._job = job
        self.start()

    def work(self) -> None:
        self._job(self.report)

    def report(self, fraction: float) -> None:
        self.progress = fraction
        self.check_stop()


def stop_all(timeout: float) -> bool:
    """Stop every worker and wait for them. False if one is still busy after `timeout` seconds."""
    workers = [thread for thread in threading.enumerate() if isinstance(thread, Worker)]
    deadline = time.monotonic() + timeout
    for worker in workers:
        worker.stop()
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
    return not any(worker.is_alive() for worker in workers)
