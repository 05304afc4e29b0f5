"""Loading and, on the first run, compiling the methods behind a live window."""

from functools import partial
from importlib import import_module

from bssgui.core.compiling import LATTICE, SEPARATION, begin
from bssgui.core.enhance.methods import METHODS
from bssgui.runtime.jobs.threads import Notices, Worker

_POLL_SECONDS = 0.03


class Preparation(Worker):
    """Prepares every enhancement method, and separation when it is wanted.

    Then it has the other tabs' kernels compiled, so that nobody waits for those later.
    """

    def __init__(self, notices: Notices) -> None:
        super().__init__(notices)
        self.ready: frozenset[str] = frozenset()
        self._wanted = tuple(METHODS)

    @property
    def current(self) -> str | None:
        waiting = (name for name in self._wanted if name not in self.ready)
        return None if self.failed else next(waiting, None)

    @property
    def progress(self) -> float:
        return (len(self.ready) + 0.5) / len(self._wanted)

    def has(self, name: str) -> bool:
        """Whether `name` is ready. If not, it comes next."""
        if name not in self.ready and name != self.current:
            self._wanted = (name, *(other for other in self._wanted if other != name))
            self.nudge()
        return name in self.ready

    def work(self) -> None:
        while not self.stopping.is_set():
            name = self.current
            if name is None:
                is_busy = any(begin(group, gently=True) for group in (SEPARATION, LATTICE))
                self.rest(10 * _POLL_SECONDS if is_busy else None)
                continue
            begin(name, gently=name != self._wanted[0])
            if name == SEPARATION:
                import_module("bssgui.runtime.separate.live_talkers")
                warm_up = import_module("bssgui.runtime.separate.api").warm_up
            else:
                import_module("bssgui.runtime.enhance.file_worker")
                import_module("bssgui.runtime.enhance.live_worker")
                warm_up = partial(import_module("bssgui.runtime.enhance.stage").warm_up, name)
            if begin(name):
                self.rest(_POLL_SECONDS)  # Something else may be wanted first meanwhile.
            else:
                warm_up()
                self.ready |= {name}
