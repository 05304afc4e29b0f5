"""A lesson is a file: states of the tab, each with a title and a text. It holds no code."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from bssgui.runtime.lattice.media import Library, MediaReader, MediaWriter
from bssgui.runtime.lattice.state import LatticeState
from bssgui.runtime.storage.documents import decode, encode, load_document, save_document

MOVE_SECONDS = 1.6  # from one step's whitening and turn to the next one's
MAX_STEPS, MAX_TITLE, MAX_TEXT = 100, 80, 600
WALK = "steps"  # the built-in lesson that suits any mixture
_BUILT_IN = (
    WALK, "why", "hand", "pictures", "many", "experiment", "parallelogram", "gaussians", "cells",
    "microphones",
)  # fmt: skip
Title = Annotated[str, Meta(max_length=MAX_TITLE)]


class LessonStep(Struct, frozen=True):
    title: Title
    text: Annotated[str, Meta(max_length=MAX_TEXT)] = ""
    state: LatticeState = LatticeState()

    @property
    def seconds(self) -> float:
        """How long an animation stays on it: the time to read its text."""
        return max(4.0, len(self.text) / 25)


class Lesson(Struct, frozen=True):
    title: Title
    steps: Annotated[tuple[LessonStep, ...], Meta(min_length=1, max_length=MAX_STEPS)]

    def with_states(self, change: Callable[[LatticeState], LatticeState]) -> "Lesson":
        steps = tuple(replace(step, state=change(step.state)) for step in self.steps)
        return replace(self, steps=steps)


@cache
def built_in_lessons() -> dict[str, Lesson]:
    folder = Path(str(files("bssgui.resources"))) / "lessons"
    return {name: load_lesson(folder / f"{name}.json")[0] for name in _BUILT_IN}


def save_lesson(path: Path, lesson: Lesson, library: Library) -> None:
    """Its sounds and pictures go into a folder beside it, before the file that names them."""
    writer = MediaWriter(path, library)
    contents = encode(lesson.with_states(writer), path)
    save_document(path, "lesson", contents | {"media": encode(writer.names, path)})


def load_lesson(path: Path) -> tuple[Lesson, Library]:
    document = load_document(path, "lesson")
    del document["format"], document["version"]
    reader = MediaReader(path, document.pop("media", {}))
    return decode(document, Lesson, path).with_states(reader), reader.library
