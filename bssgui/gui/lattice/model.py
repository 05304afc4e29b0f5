"""The tab's one value, with its history and the user's files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtGui import QUndoStack

from bssgui.gui.desk import Desk
from bssgui.gui.widgets.jobs import Jobs
from bssgui.gui.widgets.undo import Undoable
from bssgui.runtime.lattice.lectern import Lectern, load_lectern, store_lectern
from bssgui.runtime.lattice.lessons import Lesson
from bssgui.runtime.lattice.media import Library
from bssgui.runtime.lattice.state import LatticeState, MixtureChoice


class LatticeModel(Undoable[Lectern]):
    """Panels edit it, and show whatever it then holds. `library` only grows, for undo's sake."""

    def __init__(self, desk: Desk, history: QUndoStack, jobs: Jobs) -> None:
        super().__init__(Lectern(), history)
        self.desk, self.jobs = desk, jobs
        self.library: Library = {}
        self.saved_lesson: Lesson | None = None

    @property
    def state(self) -> LatticeState:
        return self.value.state

    @property
    def choice(self) -> MixtureChoice:
        return self.state.choice

    def edit(self, **changes: Any) -> None:
        """A quick run of changes to the same things is undone as one."""
        self.adopt(self.value.changed(**changes), " ".join(changes))

    def edit_choice(self, **changes: Any) -> None:
        self.adopt(self.value.changed(choice=replace(self.choice, **changes)), " ".join(changes))

    def edit_recipe(self, **changes: Any) -> None:
        self.adopt(self.value.changed(choice=self.choice.with_recipe(**changes)), " ".join(changes))

    def swap(self, choice: MixtureChoice) -> None:
        """To other data altogether."""
        if choice != self.choice:
            self.adopt(self.value.with_other_data(choice))

    def stored(self, workspace: Path) -> tuple[dict[str, Any], dict[str, Any]]:
        """The value and the names of its media, which are written beside `workspace`."""
        return store_lectern(self.value, self.library, workspace)

    def restore(
        self, stored: dict[str, Any], media: dict[str, Any], workspace: Path | None
    ) -> None:
        """It can be undone, and spares the user's own lesson unless it brings another."""
        lectern, library = load_lectern(stored, media, workspace) if workspace else (Lectern(), {})
        self.library |= library
        self.saved_lesson = lectern.own or self.saved_lesson
        self.adopt(replace(lectern, own=lectern.own or self.value.own))

    def watch(self, part: Callable[[Lectern], object], show: Callable[[], object]) -> None:
        """Calls `show` now, and whenever `part` of the value has changed."""
        seen = [part(self.value)]

        def compare() -> None:
            if (now := part(self.value)) != seen[0]:
                seen[0] = now
                show()

        self.changed.connect(compare)
        show()
