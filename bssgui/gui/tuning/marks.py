"""The spans that the user has marked as speech."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QUndoStack

from bssgui.audio.labels import Label, joined, read_labels, speech_spans, write_labels
from bssgui.core.errors import InputError
from bssgui.core.tuning.activity import Span
from bssgui.gui.desk import Desk
from bssgui.gui.widgets.undo import Undoable
from bssgui.runtime.inputs.sources import FileSource

LABELS_FILTER = "Audacity labels (*.txt);;RTTM (*.rttm)"
_SHORTEST_SECONDS = 0.05

Spans = tuple[Span, ...]


class Marks(Undoable[dict[object, Spans]]):
    """For every recording that has been open, so that moving about a set loses none."""

    def __init__(self, desk: Desk, history: QUndoStack) -> None:
        super().__init__({}, history, patience=60)
        self._desk, self._studio = desk, desk.studio
        self.given: dict[object, Spans] = {}
        """A set's labels, by the recording's path."""
        self.saved: dict[object, Spans] = {}
        """As they last went into a workspace or a file, or came from one."""
        self.is_marking = False
        """Whether a plain drag marks, and does not pan."""
        self._others: Spans = ()
        self._anchor = 0.0
        self._n_drags = 0

    @property
    def key(self) -> object:
        """Of the recording that is open. It stays the same when references are added."""
        source = self._studio.source
        return source.paths[0] if isinstance(source, FileSource) else source

    @property
    def own(self) -> Spans | None:
        return self.value.get(self.key)

    @property
    def spans(self) -> Sequence[Span] | None:
        """When somebody talks: by the user's marks, the set's labels, or the clean speech."""
        session = self._studio.session
        spoken = session.spoken if session else None
        return self.value.get(self.key, self.given.get(self.key, spoken))

    @property
    def is_unsaved(self) -> bool:
        return any(spans != self.saved.get(key) for key, spans in self.value.items())

    def replace(self, spans: Sequence[Span] | None, gesture: str | None = None) -> None:
        """None gives up the user's own."""
        others = {key: each for key, each in self.value.items() if key != self.key}
        self.adopt(others if spans is None else others | {self.key: joined(spans)}, gesture)

    def restore(self, own: Spans | None, others: Sequence[tuple[Path, Spans]]) -> None:
        """From a workspace."""
        stored: dict[object, Spans] = {path: joined(spans) for path, spans in others}
        stored |= {} if own is None else {self.key: joined(own)}
        self.saved |= stored
        self.adopt({key: each for key, each in self.value.items() if key != self.key} | stored)

    def switch_marking(self, is_marking: bool) -> None:
        self.is_marking = is_marking
        self.changed.emit()

    def begin_drag(self, time: float, grip: float) -> None:
        """Within `grip` seconds of a mark's edge, the drag moves that edge."""
        self._others, self._anchor = tuple(self.spans or ()), time
        self._n_drags += 1
        for span in self._others:
            for edge, other in (span, span[::-1]):
                if abs(edge - time) <= grip:
                    self._anchor = other
                    self._others = tuple(each for each in self._others if each != span)
                    return

    def drag_to(self, time: float) -> None:
        duration = self._desk.opened()[1].duration
        start, end = sorted(round(min(max(at, 0), duration), 3) for at in (self._anchor, time))
        new = [(start, end)] * (end - start >= _SHORTEST_SECONDS)
        if new or self.spans:
            self.replace([*self._others, *new], gesture=f"mark {self._n_drags}")

    def remove_at(self, time: float) -> None:
        if any(start <= time <= end for start, end in self.spans or ()):
            self.replace([span for span in self.spans or () if not span[0] <= time <= span[1]])

    def choose_file(self) -> None:
        self._recorded()
        for path in self._desk.ask.files("Import labels", "Labels (*.txt *.rttm)"):
            self.read(path)

    def read(self, path: Path) -> None:
        name, duration = self._recorded()
        spans = speech_spans(read_labels(path, name))
        if not spans or spans[0][0] >= duration:
            raise InputError(f"{path} marks no speech within the recording's {duration:.1f} s.")
        self.replace(spans)
        self.saved[self.key] = spans
        self._desk.said.emit(f"{len(spans)} stretches of speech are marked from {path.name}.")

    def export(self) -> None:
        name, _ = self._recorded()
        if (spans := self.spans) is None:
            raise InputError("No speech is marked: Ctrl-drag over it first.")
        if path := self._desk.target("Export the marks", LABELS_FILTER, "marks.txt"):
            write_labels(path, [Label(*span) for span in spans], name, raw=True)
            self.saved[self.key] = tuple(spans)
            self._desk.said.emit(f"Saved {path}.")

    def _recorded(self) -> tuple[str, float]:
        source, session = self._desk.opened()
        if session.live:
            raise InputError("Marks belong to a recording: freeze the live history first.")
        return Path(source.name).stem, session.duration
