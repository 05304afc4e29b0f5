"""The controls that make mixtures from chosen sounds or pictures."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QVBoxLayout, QWidget

from bssgui.core.lattice.options import MAX_SOURCES
from bssgui.gui.asking import AUDIO_FILTER
from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.parts import PICTURE_FILTER, narrow
from bssgui.gui.widgets.controls import Choice, button, described, label, side_by_side
from bssgui.runtime.lattice.files import open_source
from bssgui.runtime.lattice.layers import subscript
from bssgui.runtime.lattice.media import shelve
from bssgui.scenes.gallery import PICTURES
from bssgui.scenes.teaching import MAX_GAIN, SOUNDS, Media

_MOST_TYPED = 3  # the side of the largest matrix that gets a box for each entry


class Mixer(QWidget):
    def __init__(self, model: LatticeModel) -> None:
        super().__init__()
        self._model = model
        self.count = narrow(Choice("Sources", "How many sources are mixed.", {}, self._recount))
        self.lists = [
            narrow(
                Choice(f"Source {k + 1}", f"What source {k + 1} is.", {}, partial(self._choose, k))
            )
            for k in range(MAX_SOURCES)
        ]
        self._names = [label(f"Source s{subscript(k)}") for k in range(MAX_SOURCES)]
        self.entries = {
            (i, j): self._entry(i, j) for i in range(_MOST_TYPED) for j in range(_MOST_TYPED)
        }
        self.remix = button("New matrix", "Mix with another matrix, chosen at random.", self._remix)
        self.reseed = button(
            "New excerpt", "Take other parts of the voices and new random numbers.", self._next_seed
        )
        sources = QGridLayout()
        sources.setSpacing(4)
        pairs = zip([label("Sources"), *self._names], [self.count, *self.lists], strict=True)
        for line, (name, choice) in enumerate(pairs):
            sources.addWidget(name, line, 0)
            sources.addWidget(choice, line, 1)
        self.matrix = QWidget()
        grid = QGridLayout(self.matrix)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        grid.addWidget(label("Matrix A"), 0, 0, 1, _MOST_TYPED)
        for (i, j), entry in self.entries.items():
            grid.addWidget(entry, i + 1, j)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(sources)
        layout.addWidget(self.matrix)
        layout.addWidget(side_by_side(self.remix, self.reseed))
        model.watch(
            lambda now: (each := now.state.choice.recipe) and each.sources, self._show_sources
        )
        model.watch(lambda now: (now.state.choice.recipe, now.state.challenge), self._show_matrix)

    def _entry(self, mixture: int, source: int) -> QDoubleSpinBox:
        entry = QDoubleSpinBox(decimals=3, minimum=-MAX_GAIN, maximum=MAX_GAIN, singleStep=0.05)
        entry.setAlignment(Qt.AlignmentFlag.AlignRight)
        entry.setKeyboardTracking(False)
        entry.valueChanged.connect(partial(self._type, mixture, source))
        name = f"Matrix A, row {mixture + 1}, column {source + 1}"
        return described(
            entry, name, f"The gain from source {source + 1} to mixture {mixture + 1}."
        )

    def _show_sources(self) -> None:
        choice, library = self._model.choice, self._model.library
        if not (recipe := choice.recipe):
            return
        of_pictures = choice.kind == "pictures"
        most = len(PICTURES) if of_pictures else MAX_SOURCES
        self.count.set_labels({count: str(count) for count in range(2, most + 1)})
        self.count.show_value(len(recipe.sources))
        self.reseed.setVisible(not of_pictures)
        own = {key: library[key].name for key in recipe.sources if key in library}
        for slot, (name, each) in enumerate(zip(self._names, self.lists, strict=True)):
            for widget in name, each:
                widget.setVisible(slot < len(recipe.sources))
            if slot < len(recipe.sources):
                each.set_labels(
                    {**(PICTURES if of_pictures else SOUNDS), **own, None: "Your own file…"}
                )
                each.setMaxVisibleItems(each.count())
                each.show_value(recipe.sources[slot])

    def _show_matrix(self) -> None:
        recipe = self._model.choice.recipe
        size = len(recipe.sources) if recipe and not self._model.state.challenge else 0
        self.matrix.setVisible(0 < size <= _MOST_TYPED)
        for (i, j), entry in self.entries.items():
            entry.setVisible(max(i, j) < size)
            value = recipe.mixing[i][j] if recipe and max(i, j) < size else 0
            if value != entry.value():
                with QSignalBlocker(entry):
                    entry.setValue(value)

    def _type(self, mixture: int, source: int, value: float) -> None:
        recipe = self._model.choice.recipe
        assert recipe
        rows = [list(each) for each in recipe.mixing]
        rows[mixture][source] = value
        self._model.edit_recipe(mixing=tuple(map(tuple, rows)))

    def _recount(self, count: int) -> None:
        seed = None if self._model.state.challenge else 0
        self._model.swap(self._model.choice.remixed(count, seed))

    def _remix(self) -> None:
        self._model.adopt(self._model.value.changed(choice=self._model.choice.remixed()))

    def _next_seed(self) -> None:
        self._model.edit_recipe(seed=self._model.choice.sounds.seed + 1)

    def _choose(self, slot: int, source: str | None) -> None:
        kind = self._model.choice.kind
        if source:
            self._use(kind, slot, source)
            return
        self._show_sources()
        filters = PICTURE_FILTER if kind == "pictures" else AUDIO_FILTER
        for path in self._model.desk.ask.files(f"Open source {slot + 1}", filters):
            job = partial(open_source, path, kind == "pictures")
            self._model.jobs.run(job, partial(self._use, kind, slot))

    def _use(self, kind: str, slot: int, source: str | Media) -> None:
        """A file arrives late, when the user may have gone on to something else."""
        choice = self._model.choice
        if (
            choice.kind == kind
            and choice.recipe
            and slot < len(sources := [*choice.recipe.sources])
        ):
            sources[slot] = (
                source if isinstance(source, str) else shelve(self._model.library, source)
            )
            self._model.swap(choice.with_recipe(sources=tuple(sources)))
