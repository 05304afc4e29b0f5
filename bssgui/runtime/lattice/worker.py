"""Makes the LatticeICA tab's frames away from the window's thread."""

from collections import deque
from collections.abc import Callable

from bssgui.runtime.jobs.threads import Notices, Worker
from bssgui.runtime.lattice.frames import Frame, Request, make_frame


class FrameWorker(Worker):
    """Answers the newest request. Calls `deliver` on its own thread, with None after a failure."""

    def __init__(self, notices: Notices, deliver: Callable[[Frame | None], None]) -> None:
        super().__init__(notices)
        self._deliver = deliver
        self._waiting: deque[Request] = deque(maxlen=1)
        self.start()

    def ask(self, request: Request) -> None:
        self._waiting.append(request)
        self.nudge()

    def work(self) -> None:
        frame = None
        while not self.stopping.is_set():
            if not self._waiting:
                self.rest()
                continue
            try:
                frame = make_frame(self._waiting.pop(), frame)
            except Exception as error:  # The next request may be fine.
                self.notices.fail(error)
                frame = None
            self.check_stop()
            self._deliver(frame)
