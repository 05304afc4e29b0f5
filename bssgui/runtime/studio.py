"""Everything that runs behind the window, with no Qt. One thread calls; nothing waits."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from bssgui.core.enhance.settings import Settings
from bssgui.core.separate.options import SeparationOptions
from bssgui.runtime.enhance.views import MAIN, EnhanceRequest
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import RecordedSource
from bssgui.runtime.jobs.preparation import SEPARATION, Preparation
from bssgui.runtime.jobs.threads import Notices, Task
from bssgui.runtime.session.base import Session
from bssgui.runtime.session.file import FileSession
from bssgui.runtime.session.live import Consumer, LiveSession
from bssgui.runtime.session.monitor import Monitor

if TYPE_CHECKING:
    from bssgui.runtime.enhance.file_worker import FileEnhancement
    from bssgui.runtime.enhance.live_worker import LiveEnhancement
    from bssgui.runtime.separate.talkers import FileTalkers, LiveTalkers

Source = RecordedSource | DeviceChoice


class _Opening(NamedTuple):
    source: Source
    session: Session
    when_ready: Callable[[Session], None]


class Activity(NamedTuple):
    """Something that the user waits for. `progress` is None while it is unknown."""

    title: str
    progress: float | None = None
    cancel: Callable[[], None] | None = None


class Studio:
    """One open source, with its enhancer and its separator. Call `poll` often."""

    def __init__(self) -> None:
        self.notices = Notices()
        self.monitor = Monitor(self.notices)
        self.source: Source | None = None
        self.session: Session | None = None
        self.enhancement: FileEnhancement | LiveEnhancement | None = None
        self.talkers: FileTalkers | LiveTalkers | None = None
        self.request = EnhanceRequest()
        self.separating: SeparationOptions | None = None
        """While this is set, the talkers are separated, and they are what is heard."""
        self.running: EnhanceRequest | None = None
        """The part of `request` that the enhancer has been given."""
        self._preparation = Preparation(self.notices)
        self._opening: _Opening | None = None
        self._tasks: list[Task[Iterable[str]]] = []

    @property
    def live(self) -> LiveSession | None:
        return self.session if isinstance(self.session, LiveSession) else None

    @property
    def playback(self) -> FileSession | None:
        return self.session if isinstance(self.session, FileSession) else None

    @property
    def analysis(self) -> "FileEnhancement | None":
        return None if self.enhancement is None or self.enhancement.live else self.enhancement

    @property
    def is_opening(self) -> bool:
        return self._opening is not None

    @property
    def is_mono(self) -> bool:
        return self.session is not None and len(self.session.microphones.candidates) < 2

    def can_run(self, settings: Settings) -> bool:
        """Whether the input has enough channels for the method."""
        session = self.session
        return session is None or settings.row.min_channels <= len(session.microphones.candidates)

    @property
    def delay(self) -> float | None:
        """Seconds from a live microphone to the loudspeaker, while it is listened to."""
        live, output = self.live, self.monitor.delay
        if live is None or output is None:
            return None
        return live.input_delay + (live.voice.delay if live.voice else 0) + output

    def open(
        self, source: Source, wiring: Wiring, when_ready: Callable[[Session], None] | None = None
    ) -> None:
        """The present source stays until this one is ready, so a bad one loses nothing."""
        self._cancel_opening()
        session: Session
        if isinstance(source, DeviceChoice):
            if self.live:
                self.live.halt()  # Some devices open only once.
            session = LiveSession(source, wiring, self.monitor, self.notices)
        else:
            session = FileSession(source, wiring, self.monitor, self.notices)
        self._opening = _Opening(source, session, when_ready or (lambda ready: ready.play()))

    def rewire(self, wiring: Wiring) -> None:
        if self.live:
            self.live.rewire(wiring)
        elif self.playback and self.source:
            self.open(self.source, wiring, self.playback.hand_over)

    def run(self, title: str, job: Callable[[Callable[[float], None]], Iterable[str]]) -> None:
        """Do `job` in the background, and pass on the messages that it returns."""
        self._tasks.append(Task(self.notices, job, title))

    @property
    def is_writing(self) -> bool:
        return any(task.is_alive() for task in self._tasks)

    @property
    def activity(self) -> Activity | None:
        if self._opening:
            return Activity(f"Opening {self._opening.source.name}", None, self._cancel_opening)
        if self._tasks:
            return Activity(self._tasks[0].title, self._tasks[0].progress, self._tasks[0].stop)
        if self.session and (name := self._preparation.current):
            return Activity(f"Preparing {name}, slow only once", self._preparation.progress)
        if self.separating and self.talkers and self.talkers.progress < 1:
            return Activity("Separating", self.talkers.progress, self.talkers.stop)
        if (analysis := self.analysis) and analysis.is_looking_ahead:
            return Activity("Analysing", analysis.progress, analysis.stop_looking_ahead)
        return None

    def poll(self) -> None:
        if self._opening and self._opening.session.ready:
            self._change_over(self._opening)
        elif self._opening and self._opening.session.failed:
            self._opening = None
        if self._preparation.ident is None and self.session:
            self._preparation.start()  # After the first source, which is then seen sooner.
        for task in [task for task in self._tasks if not task.is_alive()]:
            self._tasks.remove(task)
            self.notices.tell(*(task.result or ()))
        if self.session:
            self._keep_enhancing(self.session)
            self._keep_separating(self.session)
            self._connect()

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
        if self.live:
            self.live.consumers, self.live.voice = (), None
        elif self.playback:
            self.playback.voice = None
        for worker in (self.enhancement, self.talkers, self.session):
            if worker:
                worker.stop()
        self.enhancement = self.talkers = self.session = self.running = None

    def _change_over(self, opening: _Opening) -> None:
        self._stop_session()
        self.source, self.session, self._opening = opening.source, opening.session, None
        self.monitor.hush()
        if self.live:
            self.monitor.listen(None)  # An open microphone could howl.
            self.live.audible = True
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
        if self.enhancement is None or (self.enhancement.failed and request != self.running):
            from bssgui.runtime.enhance.file_worker import FileEnhancement
            from bssgui.runtime.enhance.live_worker import LiveEnhancement

            if isinstance(session, LiveSession):
                self.enhancement = LiveEnhancement(session, request)
            elif isinstance(session, FileSession):
                self.enhancement = FileEnhancement(session, request)
        elif request != self.running:
            self.enhancement.ask(request)
        self.running = request

    def _keep_separating(self, session: Session) -> None:
        wanted = self.separating
        # A recording's talkers are kept while they are not looked at; live ones cost too much.
        talkers = self.talkers
        if talkers and talkers.request != wanted and (wanted or talkers.live or talkers.is_over):
            talkers.stop()
            self.talkers = None
        if wanted and self.talkers is None and self._preparation.has(SEPARATION):
            from bssgui.runtime.separate.talkers import FileTalkers, LiveTalkers

            if isinstance(session, LiveSession):
                self.talkers = LiveTalkers(session, wanted)
            elif isinstance(session, FileSession):
                self.talkers = FileTalkers(session, wanted)

    def _connect(self) -> None:
        """Feed the live workers, and let the one that is looked at be heard."""
        enhancement, talkers = self.enhancement, self.talkers
        if self.live:
            fed: list[Consumer] = [each for each in (enhancement, talkers) if each and each.live]
            self.live.consumers, self.live.voice = tuple(fed), fed[-1] if fed else None
        elif self.playback:
            heard = talkers if self.separating else enhancement
            self.playback.voice = heard if heard and not heard.live and not heard.failed else None
