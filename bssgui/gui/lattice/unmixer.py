"""The controls above the scores: the method, and the sliders that the layers on show call for."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.parts import narrow
from bssgui.gui.widgets.controls import Choice, label, side_by_side
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.layers import REVEALING, UNMIXERS, possible_layers
from bssgui.runtime.lattice.sketch import Sketch
from bssgui.runtime.lattice.state import KNOBS


class UnmixerControls(QWidget):
    def __init__(self, model: LatticeModel) -> None:
        super().__init__()
        self.method = narrow(
            Choice(
                "Unmix with", "Whose axes give the results.", {},
                lambda method: model.adopt(model.value.unmixing_with(method)),
            )
        )  # fmt: skip
        self._method_row = side_by_side(label("Unmix with"), self.method, stretched=1)
        self.sliders = {
            name: KnobSlider(KNOBS[name], 0, slider_high=10 if name == "iteration" else None)
            for name in ("whitening", "turn", "iteration", "yaw")
        }
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for each in self._method_row, *self.sliders.values():
            layout.addWidget(each)
            each.hide()
        for name, slider in self.sliders.items():
            kind = type(KNOBS[name].step)
            slider.changed.connect(lambda x, name=name, kind=kind: model.edit(**{name: kind(x)}))

    def show_sketch(self, sketch: Sketch) -> None:
        """These follow the sketch and not the model, so that they never disagree with the plot."""
        state, layers = sketch.state, sketch.layers
        possible = possible_layers(sketch.n_sources) - (REVEALING if state.challenge else set())
        methods = {
            name: title for name, title in UNMIXERS.items() if name in possible | {sketch.method}
        }
        if self.method.values != list(methods):
            self.method.set_labels(methods)
        self.method.show_value(sketch.method)
        self._method_row.setVisible(bool(layers & {"results", "scores"}))
        wanted = {
            "whitening": "pca" in layers
            or (state.whitening > 0 and not layers & {"turn", "fastica"}),
            "turn": "turn" in layers,
            "iteration": "fastica" in layers,
            "yaw": sketch.n_sources == 3 and "scores" not in layers,
        }
        for name, slider in self.sliders.items():
            slider.setVisible(wanted[name])
            value = getattr(state, name)
            if wanted[name] and not slider.slider.isSliderDown():
                slider.set_value(sketch.solution.n_iterations if value is None else value)
