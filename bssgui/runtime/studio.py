"""Everything that runs behind the window, with no Qt. One thread calls; nothing waits."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bssgui.core.compiling import SEPARATION
from bssgui.core.enhance.settings import Settings
from bssgui.core.separate.options import SeparationOptions
from bssgui.runtime.enhance.views import MAIN, Enhancement, EnhanceRequest
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import Source
from bssgui.runtime.jobs.preparation import Preparation
from bssgui.runtime.jobs.threads import Activity, Notices, Report, Task
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.live import LiveSession
from bssgui.runtime.session.monitor import Monitor

if TYPE_CHECKING:
    from bssgui.runtime.separate.talkers import Talkers

_BUSY_LOAD = 0.7


class _Opening(NamedTuple):
    source: Source
    session: Session
    when_ready: Callable[[Session], None]


class Studio:
    """One open source, with its enhancer and its separator. Call `poll` often."""

    def __init__(self) -> None:
        self.notices = Notices()
        self.monitor = Monitor(self.notices)
        self.source: Source | None = None
        self.session: Session | None = None
        self.enhancement: Enhancement | None = None
        self.talkers: Talkers | None = None
        self.request = EnhanceRequest()
        self.separating: SeparationOptions | None = None
        """While this is set, the talkers are separated, and they are what is heard."""
        self._preparation = Preparation(self.notices)
        self._opening: _Opening | None = None
        self._tasks: list[Task] = []

    @property
    def live(self) -> LiveSession | None:
        """For what only a device can do: levels, takes and a change of channels in flight."""
        return self.session if isinstance(self.session, LiveSession) else None

    @property
    def is_opening(self) -> bool:
        return self._opening is not None

    @property
    def is_mono(self) -> bool:
        return self.session is not None and len(self.session.microphones.candidates) < 2

    @property
    def is_muted_microphone(self) -> bool:
        """It could howl, so only Listen or its key may unmute it."""
        return self.live is not None and self.monitor.sound is None

    def can_run(self, settings: Settings) -> bool:
        """Whether the input has enough channels for the method."""
        session = self.session
        return session is None or settings.row.min_channels <= len(session.microphones.candidates)

    def open(
        self, source: Source, wiring: Wiring, when_ready: Callable[[Session], None] | None = None
    ) -> None:
        """The present source stays until this one is ready, so a bad one loses nothing."""
        self._cancel_opening()
        session: Session
        if isinstance(source, DeviceChoice):
            if self.session:
                self.session.release()
            session = LiveSession(source, wiring, self.monitor, self.notices)
        else:
            session = FileSession(source, wiring, self.monitor, self.notices)
        self._opening = _Opening(source, session, when_ready or (lambda ready: ready.play()))

    def rewire(self, wiring: Wiring) -> None:
        if self.live:
            self.live.rewire(wiring)
        elif self.session and self.source:
            self.open(self.source, wiring, self.session.hand_over)

    def save(self, path: Path, job: Callable[[Report], Iterable[str]]) -> None:
        """Let `job` write `path` in the background, and pass on the messages that it returns."""

        def work(report: Report) -> None:
            self.notices.tell(*job(report))
            self.notices.done(f"Saved {path}.")

        self._tasks.append(Task(self.notices, work))

    @property
    def is_writing(self) -> bool:
        return any(task.is_alive() for task in self._tasks)

    @property
    def activity(self) -> Activity | None:
        if self._opening:
            return Activity(f"Opening {self._opening.source.name}", None, self._cancel_opening)
        if self._tasks:
            return Activity("Saving", self._tasks[0].progress, self._tasks[0].stop)
        if self.session and (name := self._preparation.current):
            return Activity(f"Preparing {name}, slow only once", self._preparation.progress)
        if self.separating and self.talkers and (activity := self.talkers.activity):
            return activity
        return self.enhancement.activity if self.enhancement else None

    def poll(self) -> None:
        if self._opening and self._opening.session.ready:
            self._change_over(self._opening)
        elif self._opening and self._opening.session.failed:
            self._opening = None
        if self._preparation.ident is None and self.session:
            self._preparation.start()  # After the first source, which is then seen sooner.
        self._tasks = [task for task in self._tasks if task.is_alive()]
        if self.session and not self._opening and (saved := self.session.newly_saved()):
            self.notices.tell(f"{saved[0].name} was saved again, so it is loaded again.")
            self.rewire(self.session.wiring)
        if self.session:
            self._keep_enhancing(self.session)
            self._keep_separating(self.session)
            self._connect(self.session)

    def pass_on_request(self) -> None:
        """Start on a changed `request` now, and not at the next poll."""
        if self.session:
            self._keep_enhancing(self.session)

    def close(self) -> None:
        self._cancel_opening()
        self._stop_session()
        self._preparation.stop()
        for task in self._tasks:
            task.stop()
        self.monitor.close()

    def _cancel_opening(self) -> None:
        if self._opening:
            self._opening.session.stop()
        self._opening = None

    def _stop_session(self) -> None:
        # With no cycle left, their memory is free as soon as their threads end.
        if self.session:
            self.session.connect((), None)
        for worker in (self.enhancement, self.talkers, self.session):
            if worker:
                worker.stop()
        self.enhancement = self.talkers = self.session = None

    def _change_over(self, opening: _Opening) -> None:
        self._stop_session()
        self.source, self.session, self._opening = opening.source, opening.session, None
        self.separating = None  # It was asked of the last source.
        self.monitor.stop_clip()
        self.monitor.hush()
        opening.when_ready(opening.session)

    def _keep_enhancing(self, session: Session) -> None:
        usable = {
            lane: settings
            for lane, settings in self.request.lanes.items()
            if settings.method in self._preparation.ready and self.can_run(settings)
        }
        if not self._preparation.has(self.request.lanes[MAIN].method) or MAIN not in usable:
            return
        request = replace(self.request, lanes=usable)
        running = self.enhancement
        if running is None or (running.failed and request != running.request):
            from bssgui.runtime.enhance.file_worker import FileEnhancement
            from bssgui.runtime.enhance.live_worker import LiveEnhancement

            if running:
                running.stop()
            if isinstance(session, FileSession):
                self.enhancement = FileEnhancement(session, request)
            else:
                self.enhancement = LiveEnhancement(self.notices, request)
        elif request != running.request:
            running.ask(request)

    @property
    def is_recording_talkers(self) -> bool:
        """Then they are separated as they were, whatever is asked for."""
        return bool(self.session and self.talkers and self.session.recorded is self.talkers)

    def _keep_separating(self, session: Session) -> None:
        wanted, talkers = self.separating, self.talkers
        if talkers and not self.is_recording_talkers and self._is_spare(talkers, session):
            talkers.stop()
            self.talkers = None
        if wanted and self.talkers is None and self._preparation.has(SEPARATION):
            from bssgui.runtime.separate.live_talkers import LiveTalkers
            from bssgui.runtime.separate.talkers import FileTalkers

            if isinstance(session, FileSession):
                self.talkers = FileTalkers(session, wanted)
            else:
                self.talkers = LiveTalkers(wanted, session.microphones, session.rate)

    def _is_spare(self, talkers: "Talkers", session: Session) -> bool:
        """Behind another tab they run on, so that people keep their tracks, if there is time."""
        if wanted := self.separating:
            n_tracks = wanted.n_tracks(len(session.microphones.candidates))
            return (talkers.request, talkers.n_tracks) != (wanted, n_tracks)
        live = self.live
        return talkers.is_over or bool(live and live.overloaded and live.load > _BUSY_LOAD)

    def _connect(self, session: Session) -> None:
        """Supply the workers, and let the one that is looked at be heard."""
        working = [each for each in (self.enhancement, self.talkers) if each]
        heard = self.talkers if self.separating else self.enhancement
        session.connect(working, heard if heard and not heard.failed else None)
