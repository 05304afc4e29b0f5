"""Slow work in the background, with its result or its error handed to the window's thread."""

import threading
from collections.abc import Callable
from typing import TypeVar, cast

from PySide6.QtCore import QObject, Signal

from bssgui.runtime.jobs.threads import Notices, Report, Task

Result = TypeVar("Result")


class Jobs(QObject):
    """Nothing polls: a job wakes the event loop. One that was stopped is never heard from."""

    message = Signal(str)
    progressed = Signal()
    _finished = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.notices = Notices()
        self.running: list[Task] = []
        self._finished.connect(self._finish)

    def run(
        self,
        job: Callable[[], Result],
        done: Callable[[Result], None],
        failed: Callable[[], None] = lambda: None,
    ) -> None:
        def work(report: Report) -> None:
            try:
                result = job()
            except Exception as error:
                report(1.0)  # Raises if it was stopped.
                self.notices.fail(error)
                self._finished.emit(threading.current_thread(), failed)
            else:
                report(1.0)
                self._finished.emit(threading.current_thread(), lambda: done(result))

        self.running.append(Task(self.notices, work))

    def report(self, fraction: float) -> None:
        """For a job to call with its progress. Raises once the job is stopped."""
        cast(Task, threading.current_thread()).report(fraction)
        self.progressed.emit()

    def tell_notices(self) -> None:
        for notice in self.notices.take():
            self.message.emit(notice.text)

    def stop(self) -> None:
        while self.running:
            self.running.pop().stop()

    def _finish(self, task: Task, then: Callable[[], None]) -> None:
        if task in self.running:
            self.running.remove(task)
            self.progressed.emit()
            then()
            self.tell_notices()
