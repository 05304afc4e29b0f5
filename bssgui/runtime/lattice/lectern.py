"""The whole tab as one value: what is on show, the open lesson, and the lecturer's own one."""

from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bssgui.core.errors import InputError
from bssgui.core.lattice.options import LatticeOptions
from bssgui.runtime.lattice.layers import REVEALING
from bssgui.runtime.lattice.lessons import (
    MAX_STEPS,
    WALK,
    Lesson,
    LessonStep,
    built_in_lessons,
)
from bssgui.runtime.lattice.media import Library, MediaReader, MediaWriter
from bssgui.runtime.lattice.state import LatticeState, MixtureChoice, carried
from bssgui.runtime.storage.documents import decode, encode

OWN = "own"
_BY_HAND = "Drag your axes w along the arms or edges of the cloud. The results follow at once."
_CHALLENGE = f"The truth is hidden until you press Reveal. {_BY_HAND}"


class Lectern(Struct, frozen=True):
    """`muted` are the layers that the user has switched off, which stay off from step to step."""

    state: LatticeState = LatticeState()
    lesson_name: str = WALK
    index: int = 0
    own: Lesson | None = None
    muted: frozenset[str] = frozenset()

    @property
    def lessons(self) -> dict[str, Lesson]:
        return built_in_lessons() | ({OWN: self.own} if self.own else {})

    @property
    def lesson(self) -> Lesson:
        return self.lessons[self.lesson_name]

    @property
    def step(self) -> LessonStep:
        return self.lesson.steps[self.index]

    @property
    def caption(self) -> str:
        """The step's text, unless the user has taken over from it."""
        state, planned = self.state, self.step.state
        if state.challenge and not planned.challenge:
            return _CHALLENGE
        if (planned.challenge and not state.challenge) or state.method == "hand" != planned.method:
            return _BY_HAND
        return self.step.text

    def changed(self, **changes: Any) -> "Lectern":
        return replace(self, state=replace(self.state, **changes))

    def with_layer(self, name: str, shown: bool) -> "Lectern":
        layers, muted = self.state.layers - {name}, self.muted - {name}
        if shown:
            return replace(self.changed(layers=layers | {name}), muted=muted)
        return replace(self.changed(layers=layers), muted=muted | {name})

    def unmixing_with(self, method: str) -> "Lectern":
        return self.with_layer(method, True).changed(method=method)

    def by_hand(self, wanted: bool) -> "Lectern":
        planned = self.step.state
        if wanted:
            layers = frozenset(["points", "hand", "results", "scores"])
            return self.changed(method="hand", layers=layers, readout="axes")
        if planned.method == "hand":
            return self.with_layer("hand", False).unmixing_with("refined")
        layers = planned.layers - self.muted
        return self.changed(method=planned.method, layers=layers, readout=planned.readout)

    def with_other_data(self, choice: MixtureChoice) -> "Lectern":
        """A built-in lesson's words, and its lattice, would not fit other sources."""
        moved = self.changed(choice=choice, zoom=None, hand=None)
        if self.lesson_name in (WALK, OWN):
            return moved
        last = len(built_in_lessons()[WALK].steps) - 1
        options = self.state.options
        options = LatticeOptions() if options == self.step.state.options else options
        walk = self.opened(WALK).at(last)
        return walk.changed(choice=choice, options=options, challenge=self.state.challenge)

    def challenged(self, hidden: bool) -> "Lectern":
        """A challenge starts on a matrix that nobody has seen, and ends with the truth on show."""
        choice = self.state.choice
        if hidden:
            choice = choice.remixed() if choice.recipe else choice
            return self.by_hand(True).changed(challenge=True, choice=choice, hand=None, zoom=None)
        layers = self.state.layers | {"hand", "results", "scores"}
        method = "hand" if self.state.method in REVEALING else self.state.method
        ended = self.changed(challenge=False, layers=layers, method=method, readout="axes")
        return ended.with_layer("truth", True)

    def opened(self, name: str) -> "Lectern":
        return Lectern(self.lessons[name].steps[0].state, name, own=self.own)

    def at(self, index: int) -> "Lectern":
        """Another step keeps what the user has changed. The same one is set up afresh."""
        index = min(max(index, 0), len(self.lesson.steps) - 1)
        entered = self.lesson.steps[index].state
        if index == self.index:
            return replace(self, state=entered, muted=frozenset())
        state = carried(self.state, self.step.state, entered)
        return replace(self, state=replace(state, layers=state.layers - self.muted), index=index)

    def all_steps(self) -> list[LessonStep]:
        """Each step as it would look if the user went there now."""
        found = [self]
        while found[0].index:
            found.insert(0, found[0].at(found[0].index - 1))
        while len(found) < len(self.lesson.steps):
            found.append(found[-1].at(found[-1].index + 1))
        return [replace(each.step, state=each.state) for each in found]

    def with_own(self, lesson: Lesson) -> "Lectern":
        return replace(self, own=lesson).opened(OWN)

    def copied(self) -> "Lectern":
        """The open lesson, as it now looks, becomes the user's own."""
        return self._edited(self.all_steps(), self.index, self.lesson.title)

    def with_step_added(self, title: str, text: str) -> "Lectern":
        steps = list(self.own.steps) if self.own else []
        if len(steps) == MAX_STEPS:
            raise InputError(f"A lesson holds at most {MAX_STEPS} steps.")
        index = self.index + 1 if self.lesson_name == OWN else len(steps)
        steps.insert(index, LessonStep(title, text, _needed(self.state)))
        return self._edited(steps, index)

    def with_step_replaced(self, title: str, text: str) -> "Lectern":
        steps = list(self.lesson.steps)
        steps[self.index] = LessonStep(title, text, _needed(self.state))
        return self._edited(steps, self.index)

    def with_step_moved(self, stride: int) -> "Lectern":
        steps = list(self.lesson.steps)
        index = min(max(self.index + stride, 0), len(steps) - 1)
        steps.insert(index, steps.pop(self.index))
        return self._edited(steps, index)

    def without_step(self) -> "Lectern":
        steps = [step for index, step in enumerate(self.lesson.steps) if index != self.index]
        if not steps:
            return Lectern()
        index = min(self.index, len(steps) - 1)
        return self._edited(steps, index).at(index)

    def _edited(self, steps: list[LessonStep], index: int, title: str | None = None) -> "Lectern":
        own = Lesson(title or (self.own.title if self.own else "My lesson"), tuple(steps))
        return Lectern(self.state, OWN, index, own)


def _needed(state: LatticeState) -> LatticeState:
    """Without the other kinds of input: a lesson must not hand out files that it does not show."""
    choice, blank = state.choice, MixtureChoice()
    fields = {"sounds": "sounds", "pictures": "pictures", "files": "files", "feed": "frozen"}
    unused = {name: getattr(blank, name) for kind, name in fields.items() if kind != choice.kind}
    return replace(state, choice=replace(choice, **unused))


def store_lectern(
    lectern: Lectern, library: Library, workspace: Path
) -> tuple[dict[str, Any], dict[str, Any]]:
    """As plain values, with the names of its media. Those go into a folder beside `workspace`."""
    writer = MediaWriter(workspace, library)
    own = lectern.own and lectern.own.with_states(writer)
    stored = replace(lectern, state=writer(lectern.state), own=own)
    return encode(stored, workspace), encode(writer.names, workspace)


def load_lectern(stored: object, media: object, workspace: Path) -> tuple[Lectern, Library]:
    lectern, reader = decode(stored, Lectern, workspace), MediaReader(workspace, media)
    own = lectern.own and lectern.own.with_states(reader)
    lectern = replace(lectern, state=reader(lectern.state), own=own)
    # A later release may have fewer built-in lessons or steps. What was on show still opens.
    name = lectern.lesson_name if lectern.lesson_name in lectern.lessons else WALK
    index = min(max(lectern.index, 0), len(lectern.lessons[name].steps) - 1)
    return replace(lectern, lesson_name=name, index=index), reader.library
