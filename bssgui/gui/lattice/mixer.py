"""The controls that make a mixture from two chosen sources."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QFileDialog, QGridLayout, QVBoxLayout, QWidget

from bssgui.core.settings import Knob
from bssgui.gui.lattice.parts import (
    choice,
    row,
)
from bssgui.gui.widgets.controls import button, described, label
from bssgui.gui.widgets.jobs import Jobs
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.files import read_source
from bssgui.scenes.samples import SAMPLE_RATE
from bssgui.scenes.teaching import MAX_SAMPLES, SOURCES, Recipe, Sound

_SAMPLES = Knob(
    "Samples n", "points", 100, MAX_SAMPLES, 1,
    "How many instants are mixed, at 16,000 a second. More gives a surer answer.",
)  # fmt: skip
_NOISE = Knob(
    "Noise", "%", 0, 100, 0.5,
    "Gaussian noise added to each mixture, as a share of a source's level. It blurs the cloud.",
)  # fmt: skip
_DELAY = Knob(
    "Delay", "ms", 0, 2, 0.01,
    "How late each source reaches the other one's microphone. Sound travels 34 cm in 1 ms.",
)  # fmt: skip
_MAX_GAIN = 9.999


class Mixer(QWidget):
    """`changed` is any edit; `swapped` comes first when a source is another one.

    `noise` and `delay` are for the owner to place.
    """

    changed = Signal()
    swapped = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._sources = list(Recipe().sources)
        self._seed = 0
        self._own: list[Sound | None] = [None, None]
        self.lists = [choice(f"Source {k}", f"What source {k} is.") for k in (1, 2)]
        self.entries = [[self._entry(i, j) for j in (1, 2)] for i in (1, 2)]
        self.samples = KnobSlider(_SAMPLES, 0, curve=4)
        self.noise = KnobSlider(_NOISE, 0, curve=2)
        self.delay = KnobSlider(_DELAY, 0, curve=2)
        self.reseed = button(
            "New excerpt", "Take other parts of the voices and new random numbers.", self._next_seed
        )
        self._seed_label = label()
        grid = QGridLayout()
        grid.setSpacing(4)
        grid.addWidget(label("Matrix A"), 2, 0, 2, 1)
        for slot, each in enumerate(self.lists):
            each.addItems([*SOURCES.values(), "Your own file…"])
            each.setMaxVisibleItems(each.count() + 1)
            each.activated.connect(partial(self._choose, slot))
            grid.addWidget(label(f"Source s{'₁₂'[slot]}"), slot, 0)
            grid.addWidget(each, slot, 1, 1, 2)
            grid.setColumnStretch(slot + 1, 1)
        for i, entries in enumerate(self.entries):
            for j, entry in enumerate(entries):
                grid.addWidget(entry, 2 + i, 1 + j)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(grid)
        layout.addWidget(row(self.reseed, self._seed_label, None))
        layout.addWidget(self.samples)
        for slider in (self.samples, self.noise, self.delay):
            slider.changed.connect(self.changed)
        self.set_recipe(Recipe())

    def recipe(self) -> Recipe:
        (a, b), (c, d) = ([entry.value() for entry in entries] for entries in self.entries)
        return Recipe(
            (self._sources[0], self._sources[1]),
            ((a, b), (c, d)),
            int(self.samples.value()),
            self.noise.value() / 100,
            self.delay.value() / 1000,
            self._seed,
        )

    def set_recipe(self, recipe: Recipe) -> None:
        self._sources, self._seed = list(recipe.sources), recipe.seed
        for index in (0, 1):
            self._set_column(index, recipe.mixing[0][index], recipe.mixing[1][index])
        self.samples.set_value(recipe.n_samples)
        self.noise.set_value(100 * recipe.noise)
        self.delay.set_value(1000 * recipe.delay)
        self._show_sources()

    def move_axis(self, index: int, upper: float, lower: float) -> None:
        self._set_column(index, upper, lower)
        self.changed.emit()

    def _entry(self, mixture: int, source: int) -> QDoubleSpinBox:
        entry = QDoubleSpinBox(decimals=3, minimum=-_MAX_GAIN, maximum=_MAX_GAIN, singleStep=0.05)
        entry.setAlignment(Qt.AlignmentFlag.AlignRight)
        entry.setKeyboardTracking(False)
        entry.valueChanged.connect(self.changed)
        name = f"Matrix A, row {mixture}, column {source}"
        return described(entry, name, f"The gain from source {source} to mixture {mixture}.")

    def _set_column(self, index: int, upper: float, lower: float) -> None:
        for entries, value in zip(self.entries, (upper, lower), strict=True):
            with QSignalBlocker(entries[index]):
                entries[index].setValue(value)

    def _show_sources(self) -> None:
        self._seed_label.setText(f"seed {self._seed}")
        for each, source in zip(self.lists, self._sources, strict=True):
            own = isinstance(source, Sound)
            each.setCurrentIndex(len(SOURCES) + 1 if own else [*SOURCES].index(str(source)))

    def _next_seed(self) -> None:
        self._seed += 1
        self._show_sources()
        self.changed.emit()

    def _choose(self, slot: int, index: int) -> None:
        if index != len(SOURCES):
            self._use(slot, [*SOURCES, None, self._own[slot]][index])
            return
        self._show_sources()
        if path := QFileDialog.getOpenFileName(self, f"Open a sound as source {slot + 1}")[0]:
            self._jobs.run(
                lambda: Sound(Path(path).name, read_source(path, MAX_SAMPLES, SAMPLE_RATE)),
                partial(self._use, slot),
            )

    def _use(self, slot: int, source: str | Sound | None) -> None:
        assert source
        if isinstance(source, Sound):
            self._own[slot] = source
            self.lists[slot].removeItem(len(SOURCES) + 1)
            self.lists[slot].addItem(source.name)
        self._sources[slot] = source
        self._show_sources()
        self.swapped.emit()
        self.changed.emit()
