"""Where the two mixtures come from."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from bssgui.core.settings import Knob
from bssgui.gui.lattice.channels import FeedChannels, FileChannels
from bssgui.gui.lattice.mixer import Mixer
from bssgui.gui.lattice.parts import (
    choice,
)
from bssgui.gui.widgets.controls import described
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.jobs import Jobs
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.frames import Tap
from bssgui.scenes.teaching import Mixture, Recipe

MIXER, FILE, FEED = range(3)
_FREQUENCY = Knob(
    "Frequency", "Hz", 100, 3900, 10, "The middle of the bin. Voices are strongest below 1000 Hz."
)


class Inputs(QWidget):
    """`changed` is any edit; `swapped` comes first when the data is of another kind."""

    changed = Signal()
    swapped = Signal()
    feed_wanted = Signal(bool)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._feed_wanted = False
        self.kind = choice("Input", "Where the two mixtures come from.")
        self.kind.addItems(
            ["Mix two sources", "Two channels of a file or CSV", "The window's file or device"]
        )
        self.mixer, self.file, self.feed = Mixer(jobs), FileChannels(jobs), FeedChannels()
        self.one_bin = described(
            QCheckBox("One frequency bin"),
            "One frequency bin",
            "Plot one narrow band with the phase between the channels taken out. "
            "That undoes a delay.",
        )
        self.bin_frequency = KnobSlider(_FREQUENCY, 400, curve=2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        self.medium = Fold(
            "Noise and delay", "Spoil the mixture as real microphones do, and undo a delay.",
            self.mixer.noise, self.mixer.delay, self.one_bin, self.bin_frequency,
        )  # fmt: skip
        for each in self.kind, self.mixer, self.file, self.feed, self.medium:
            layout.addWidget(each)
        self._arrange()
        self.kind.activated.connect(self._swap)
        self.file.changed.connect(self._swap_if_chosen)
        self.feed.changed.connect(self._swap_if_chosen)
        self.mixer.swapped.connect(self.swapped)
        self.one_bin.clicked.connect(self._arrange)
        for edit in self.mixer.changed, self.one_bin.clicked, self.bin_frequency.changed:
            edit.connect(self.changed)

    def signal(self) -> Recipe | Mixture | Tap:
        if self.kind.currentIndex() == MIXER:
            return self.mixer.recipe()
        return self.file.mixture if self.kind.currentIndex() == FILE else self.feed.signal()

    def frequency(self) -> float | None:
        wanted = self.one_bin.isChecked() and self.one_bin.isEnabled()
        return self.bin_frequency.value() if wanted else None

    def set_recipe(self, recipe: Recipe, frequency: float | None) -> None:
        self.kind.setCurrentIndex(MIXER)
        self.mixer.set_recipe(recipe)
        self.one_bin.setChecked(frequency is not None)
        if frequency:
            self.bin_frequency.set_value(frequency)
        self._arrange()

    def _swap_if_chosen(self) -> None:
        if self.sender() is (self.mixer, self.file, self.feed)[self.kind.currentIndex()]:
            self._swap()

    def _swap(self) -> None:
        self._arrange()
        self.swapped.emit()
        self.changed.emit()

    def _arrange(self) -> None:
        kind = self.kind.currentIndex()
        for index, panel in enumerate((self.mixer, self.file, self.feed)):
            panel.setVisible(index == kind)
        self.medium.button.setText("Noise and delay" if kind == MIXER else "Delay")
        self.mixer.noise.setVisible(kind == MIXER)
        self.mixer.delay.setVisible(kind == MIXER)
        self.one_bin.setEnabled(kind != FILE or self.file.mixture.rate is not None)
        self.bin_frequency.setVisible(self.frequency() is not None)
        if self._feed_wanted != (kind == FEED):
            self._feed_wanted = kind == FEED
            self.feed_wanted.emit(self._feed_wanted)
