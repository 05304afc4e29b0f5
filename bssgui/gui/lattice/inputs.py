"""The column of controls on the left: where the mixtures come from, and the folds under that."""

from dataclasses import asdict, replace
from functools import partial

from msgspec import structs
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bssgui.core.lattice.options import KNOBS as CELL_KNOBS
from bssgui.core.lattice.options import LatticeOptions
from bssgui.gui.lattice.channels import Channels
from bssgui.gui.lattice.mixer import Mixer
from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.parts import narrow
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import Choice, button, check_box
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.layers import LAYERS, REVEALING, possible_layers
from bssgui.runtime.lattice.sketch import Sketch
from bssgui.runtime.lattice.state import KNOBS
from bssgui.scenes import teaching

_KINDS = {
    "sounds": "Mix sounds",
    "pictures": "Mix pictures",
    "files": "Your mixtures: audio, CSV, pictures",
    "feed": "The window's file or device",
}
# Where each of the lattice's sliders ends, and how much of its travel goes to small values.
_TRAVEL = {
    "rows": (100, 1.5),
    "columns": (100, 1.5),
    "threshold": (5000, 3),
    "radius": (5, 1),
    "max_points": (teaching.MAX_SAMPLES, 4),
}


class Inputs(QWidget):
    def __init__(self, model: LatticeModel) -> None:
        super().__init__()
        self._model, self._shown = model, object()
        self.kind = narrow(Choice("Input", "Where the mixtures come from.", _KINDS, self._swap))
        self.mixer, self.channels = Mixer(model), Channels(model)
        self.edges = check_box(
            "Differences of pixels",
            "Plot and fit the differences between nearby pixels, which draw arms.",
            lambda on: model.edit_choice(edges=on),
        )
        self.sliders = {
            name: KnobSlider(knob, 0, curve=4 if name == "n_samples" else 2)
            for name, knob in teaching.KNOBS.items()
        }
        self.frequency = KnobSlider(KNOBS["frequency"], 400, curve=2)
        self.one_bin = check_box(
            "One frequency bin",
            "Plot one narrow band with the phase between the channels taken out. "
            "That undoes a delay.",
            lambda on: model.edit_choice(frequency=self.frequency.value() if on else None),
        )
        self.cells = CellSliders(model)
        self.layers = {
            name: check_box(layer.label, f"Show {layer.help}.", partial(self._switch, name))
            for name, layer in LAYERS.items()
        }
        self.medium = Fold(
            "Noise and delay", "Spoil the mixture as real microphones do, and undo a delay.",
            *self.sliders.values(), self.one_bin, self.frequency,
        )  # fmt: skip
        self.cell_fold = Fold("Lattice", "Set the cells, the threshold and the circle.", self.cells)
        self.layer_fold = Fold("Layers", "Choose what is shown.", *self.layers.values())
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        folds = self.medium, self.cell_fold, self.layer_fold
        for each in self.kind, self.mixer, self.channels, self.edges, *folds:
            layout.addWidget(each)
        layout.addStretch(1)
        for name, slider in self.sliders.items():
            slider.changed.connect(lambda value, name=name: model.edit_recipe(**{name: value}))
        self.frequency.changed.connect(lambda value: model.edit_choice(frequency=value))
        model.watch(lambda now: now.state.choice, self._show_choice)

    def apply_theme(self, theme: Theme) -> None:
        for name, box in self.layers.items():
            swatch = QPixmap(10, 10)
            swatch.fill(
                QColor(getattr(theme, LAYERS[name].role if LAYERS[name].sign else "window"))
            )
            box.setIcon(QIcon(swatch))

    def show_sketch(self, sketch: Sketch) -> None:
        if self.cells.isVisible():
            self.cells.show_sketch(sketch)
        mixture, count, choice = sketch.mixture, sketch.n_sources, sketch.state.choice
        possible = possible_layers(count) - (REVEALING if sketch.state.challenge else set())
        possible -= {"truth"} if mixture.mixing is None else set()
        has_bins = bool(mixture.rate) and count == 2
        shown = sketch.layers, possible, mixture.pictures is None, has_bins, bool(choice.frequency)
        if (shown, choice.kind) == self._shown:
            return
        self._shown = shown, choice.kind
        for name, box in self.layers.items():
            box.setVisible(name in possible)
            box.setChecked(name in sketch.layers)
        self.edges.setVisible(mixture.pictures is not None)
        self.one_bin.setVisible(has_bins)
        self.frequency.setVisible(has_bins and bool(choice.frequency))
        self.medium.setVisible(has_bins or bool(choice.recipe))

    def _show_choice(self) -> None:
        choice = self._model.choice
        self.kind.show_value(choice.kind)
        self.mixer.setVisible(bool(choice.recipe))
        self.channels.setVisible(not choice.recipe)
        self.edges.setChecked(choice.edges)
        self.one_bin.setChecked(bool(choice.frequency))
        titles = {"sounds": "Length, noise and delay", "pictures": "Noise"}
        self.medium.button.setText(titles.get(choice.kind, "Delay"))
        if choice.frequency:
            self.frequency.set_value(choice.frequency)
        for name, slider in self.sliders.items():
            slider.setVisible(
                choice.kind == "sounds" or (choice.kind, name) == ("pictures", "noise")
            )
            if choice.recipe and (value := getattr(choice.recipe, name)) != slider.value():
                slider.set_value(value)

    def _swap(self, kind: str) -> None:
        choice = structs.replace(self._model.choice, kind=kind, channels=())
        # The other kind's matrix has been on show, so it would be no challenge.
        self._model.swap(
            choice.remixed() if choice.recipe and self._model.state.challenge else choice
        )

    def _switch(self, name: str, shown: bool) -> None:
        self._shown = None
        self._model.adopt(self._model.value.with_layer(name, shown))


class CellSliders(QWidget):
    """Each slider shows the automatic value until the user moves it."""

    def __init__(self, model: LatticeModel) -> None:
        super().__init__()
        self._model = model
        self.sliders = {
            name: KnobSlider(CELL_KNOBS[name], 0, slider_high=high, curve=curve)
            for name, (high, curve) in _TRAVEL.items()
        }
        self.automatic = button(
            "Back to automatic",
            "Let the data set all five again.",
            lambda: model.adopt(model.value.changed(options=LatticeOptions())),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for name, slider in self.sliders.items():
            slider.changed.connect(partial(self._set, name))
            layout.addWidget(slider)
        layout.addWidget(self.automatic)
        model.watch(lambda now: now.state.options, self._show_options)

    def show_sketch(self, sketch: Sketch) -> None:
        if not (fit := sketch.solution.fit):
            return
        for name, value in fit.applied_options.items():
            slider = self.sliders[name]
            # A moving window must not overwrite a number that is being typed.
            typing = slider.box.hasFocus() and slider.box.lineEdit().isModified()
            is_automatic = getattr(self._model.state.options, name) is None
            if is_automatic and value != slider.value() and not typing:
                slider.set_value(value)

    def _show_options(self) -> None:
        for name, value in asdict(self._model.state.options).items():
            slider = self.sliders[name]
            slider.label.setText(CELL_KNOBS[name].label + (" (auto)" if value is None else ""))
            if value is not None and value != slider.value():
                slider.set_value(value)

    def _set(self, name: str, value: float) -> None:
        self._model.edit(options=replace(self._model.state.options, **{name: value}))  # type: ignore[arg-type]
