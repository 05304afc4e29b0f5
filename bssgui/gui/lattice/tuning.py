"""The controls of the paper's lattice."""

from dataclasses import asdict, replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bssgui.core.lattice.options import KNOBS, LatticeOptions
from bssgui.gui.widgets.controls import button
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.lattice.frames import Frame
from bssgui.scenes.teaching import MAX_SAMPLES

# Where each slider ends, and how much of its travel goes to small values.
_TRAVEL = {
    "rows": (100, 1.5),
    "columns": (100, 1.5),
    "threshold": (5000, 3),
    "radius": (5, 1),
    "max_points": (MAX_SAMPLES, 4),
}


class Tuning(QWidget):
    """Each slider shows the automatic value until the user moves it."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sliders = {
            name: KnobSlider(KNOBS[name], 0, slider_high=high, curve=curve)
            for name, (high, curve) in _TRAVEL.items()
        }
        self.automatic = button(
            "Back to automatic", "Let the data set all five again.", self._release
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for name, slider in self.sliders.items():
            slider.changed.connect(partial(self._set, name))
            layout.addWidget(slider)
        layout.addWidget(self.automatic)
        self.set_options(LatticeOptions())

    def set_options(self, options: LatticeOptions) -> None:
        self.options = options
        for name, value in asdict(options).items():
            slider = self.sliders[name]
            slider.label.setText(KNOBS[name].label + (" (auto)" if value is None else ""))
            if value is not None and value != slider.value():
                slider.set_value(value)

    def show_frame(self, frame: Frame) -> None:
        if not frame.analysis:
            return
        for name, value in frame.analysis.applied_options.items():
            slider = self.sliders[name]
            # A moving window must not overwrite a number that is being typed.
            typing = slider.box.hasFocus() and slider.box.lineEdit().isModified()
            if getattr(self.options, name) is None and value != slider.value() and not typing:
                slider.set_value(value)

    def _set(self, name: str, value: float) -> None:
        self.set_options(replace(self.options, **{name: type(KNOBS[name].step)(value)}))  # type: ignore[arg-type]
        self.changed.emit()

    def _release(self) -> None:
        self.set_options(LatticeOptions())
        self.changed.emit()
