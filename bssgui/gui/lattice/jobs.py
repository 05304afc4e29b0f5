"""Slow work in the background, with its result or its error handed to the window's thread."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from bssgui.runtime.jobs.threads import Notices, Task

Result = TypeVar("Result")


class Jobs(QObject):
    """Nothing polls: a finished job wakes the event loop."""

    message = Signal(str)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.notices = Notices()
        self._tasks: list[Task[None]] = []
        self._stopped = False
        self._finished.connect(self._finish)

    def run(
        self,
        job: Callable[[], Result],
        done: Callable[[Result], None],
        failed: Callable[[], None] = lambda: None,
    ) -> None:
        def work(report: Callable[[float], None]) -> None:
            try:
                result = job()
            except Exception as error:
                self.notices.fail(error)
                self._finished.emit(failed)
            else:
                report(1.0)
                self._finished.emit(lambda: done(result))

        self._tasks = [*(task for task in self._tasks if task.is_alive()), Task(self.notices, work)]

    def tell_notices(self) -> None:
        for notice in self.notices.take():
            self.message.emit(notice.text)

    def stop(self) -> None:
        self._stopped = True
        for task in self._tasks:
            task.stop()

    def _finish(self, then: Callable[[], None]) -> None:
        if not self._stopped:
            then()
            self.tell_notices()
