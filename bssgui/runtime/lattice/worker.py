"""Makes the LatticeICA tab's sketches away from the window's thread."""

from collections import deque
from collections.abc import Callable

from bssgui.runtime.jobs.threads import Notices, Worker
from bssgui.runtime.lattice.sketch import Sketch, SketchRequest, make_sketch


class SketchWorker(Worker):
    """Answers the newest request. Calls `deliver` on its own thread, with None after a failure."""

    def __init__(self, notices: Notices, deliver: Callable[[Sketch | None], None]) -> None:
        super().__init__(notices)
        self._deliver = deliver
        self._waiting: deque[SketchRequest] = deque(maxlen=1)
        self.start()

    def ask(self, request: SketchRequest) -> None:
        self._waiting.append(request)
        self.nudge()

    def work(self) -> None:
        sketch = None
        while not self.stopping.is_set():
            if not self._waiting:
                self.rest()
                continue
            try:
                sketch = make_sketch(self._waiting.pop(), sketch)
            except Exception as error:  # The next request may be fine.
                self.notices.fail(error)
                sketch = None
            self.check_stop()
            self._deliver(sketch)
