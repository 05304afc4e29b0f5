"""The set of recordings that is open in the window."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from bssgui.core.errors import InputError
from bssgui.gui.desk import Desk
from bssgui.gui.tuning.marks import Marks
from bssgui.gui.tuning.model import Tuning
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.inputs.sources import FileSource
from bssgui.runtime.jobs.threads import Report
from bssgui.runtime.sets.pairing import Entry, Folders
from bssgui.runtime.tuning.measures import OF_EXCERPTS, allowance

if TYPE_CHECKING:
    from bssgui.runtime.sets.survey import Request, SetSurvey


class OpenSet(QObject):
    changed = Signal()

    def __init__(self, desk: Desk, tuning: Tuning, marks: Marks) -> None:
        super().__init__()
        self._desk, self._tuning, self._marks = desk, tuning, marks
        self.survey: SetSurvey | None = None
        self.is_covered = False
        """Whether the map and the threshold curve are of the whole set."""
        self.mapped: str | None = None
        self._wiring = Wiring()
        self._coming: tuple[SetSurvey, bool] | None = None
        self._by_path: dict[object, Entry] = {}

    @property
    def entry(self) -> Entry | None:
        """The one that is open."""
        return self._by_path.get(self._marks.key)

    @property
    def name(self) -> str:
        return self.survey.folders.noisy.name if self.survey else ""

    @property
    def folders(self) -> Folders | None:
        survey = self._coming[0] if self._coming else self.survey
        return survey.folders if survey else None

    def holds(self, path: Path) -> bool:
        return bool((folders := self.folders) and path.is_relative_to(folders.noisy))

    def open(self, folders: Folders, wiring: Wiring | None = None, shows: bool = True) -> None:
        """The present set stays until this one is found to be good. It then `shows` a file."""
        if self._coming:
            self._coming[0].stop()
        self._wiring = wiring or self._wiring
        from bssgui.runtime.sets.survey import SetSurvey  # It loads only when a set is opened.

        self._coming = SetSurvey(self._desk.studio.notices, folders, self._request()), shows
        self.changed.emit()

    def choose_reference(self, kind: str, title: str) -> None:
        if (folders := self.folders) and (folder := self._desk.ask.folder(title)):
            self.open(replace(folders, **{kind: folder}))

    def close(self) -> None:
        for survey in (self.survey, self._coming[0] if self._coming else None):
            if survey:
                survey.stop()
        self._coming, self.is_covered = None, False
        self._adopt(None)

    def cover(self, whole: bool) -> None:
        self.is_covered = whole
        self.changed.emit()

    def show(self, entry: Entry) -> None:
        source = FileSource((entry.path,), entry.clean)
        studio = self._desk.studio
        if source != studio.source:
            if self.entry and (session := studio.session):  # What holds for all is said once.
                known = allowance(session.known, OF_EXCERPTS)
                studio.notices.stale = {*session.microphones.hints, known}
            self._desk.wired_source_wanted.emit(source, self._wiring)

    def steer(self) -> None:
        if self._coming and (coming := self._coming[0]).failed:
            self._coming = None
            self.changed.emit()
        elif self._coming and coming.pairing:
            (_, shows), self._coming = self._coming, None
            if self.survey:
                self.survey.stop()
            self._adopt(coming)
            if shows:
                self.show(self.entry or coming.entries[0])
        studio = self._desk.studio
        if not self.entry:
            studio.notices.stale = ()
        elif studio.session and not studio.is_opening:
            self._wiring = studio.session.wiring  # The array that is chosen for one holds for all.
        if self.survey:
            self.survey.ask(self._request())

    def _adopt(self, survey: "SetSurvey | None") -> None:
        entries = survey.pairing.entries if survey and survey.pairing else []
        self.survey, self._by_path = survey, {entry.path: entry for entry in entries}
        self._marks.given = {e.path: e.marks for e in entries if e.marks is not None}
        self._marks.changed.emit()
        self.changed.emit()

    def _request(self) -> "Request":
        from bssgui.runtime.sets.survey import Request

        marks = {key: spans for key, spans in self._marks.value.items() if isinstance(key, Path)}
        return Request(self._tuning.settings, self._wiring, marks, self.mapped)

    def save_report(self) -> None:
        """What `bssgui compare` writes, for the present settings and the pins."""
        from bssgui.runtime.jobs.processes import Processes
        from bssgui.runtime.sets.comparison import Comparison, compare

        if (survey := self.survey) is None or survey.pairing is None:
            raise InputError("A report covers a set: drop a folder of recordings on the window.")
        if not (folder := self._desk.ask.folder("Choose a folder for the report")):
            return
        comparison = Comparison(survey.folders, self._desk.studio.request.users, {}, self._wiring)
        pairing = replace(survey.pairing, entries=survey.entries)

        def job(report: Report) -> list[str]:
            with Processes() as processes:
                _, faults = compare(
                    comparison, pairing, folder, processes,
                    progress=lambda done: report(done / len(pairing.entries)),
                )  # fmt: skip
            return [f"{len(faults)} left out, as the report says."] if faults else []

        self._desk.studio.save(folder / "report.html", job)
