"""A named slider with a number box and a unit."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QLabel, QSlider, QWidget

from bssgui.core.settings import Knob
from bssgui.gui.widgets.controls import described, plain_tip

_TICKS = 1000


class NumberBox(QDoubleSpinBox):
    """`edited` follows the user's edits, never `show_value`."""

    def __init__(
        self, knob: Knob, edited: Callable[[float], object], decimals: int | None = None
    ) -> None:
        super().__init__()
        whole = isinstance(knob.step, int)
        self.setDecimals((0 if whole else 2) if decimals is None else decimals)
        self.setRange(knob.low, knob.high)
        self.setSingleStep(knob.step)
        self.setSuffix(knob.unit if knob.unit in ("", "°") else f" {knob.unit}")
        self.setKeyboardTracking(False)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        described(self, knob.label, knob.help)
        self.valueChanged.connect(lambda value: edited(round(value) if whole else value))

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(value)


class KnobSlider(QWidget):
    """Edits one number. `changed` reports the user's edits, never `set_value`.

    The slider ends at `slider_high`, if given, while the box takes the knob's whole range.
    A `curve` above 1 gives small values more of the slider's travel.
    """

    changed = Signal(float)

    def __init__(
        self, knob: Knob, value: float, *, slider_high: float | None = None, curve: float = 1.0
    ) -> None:
        super().__init__()
        self._knob = knob
        self._range = (knob.high if slider_high is None else slider_high) - knob.low
        self._curve = curve
        self.label = QLabel(knob.label)
        decimals = len(f"{knob.step:f}".rstrip("0").partition(".")[2])
        self.box = NumberBox(knob, self._typed, decimals)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, _TICKS)
        self.slider.setSingleStep(max(_TICKS // 100, round(_TICKS * knob.step / self._range)))
        self.slider.setPageStep(max(_TICKS // 10, self.slider.singleStep()))
        self.setToolTip(plain_tip(knob.help))
        self.slider.setAccessibleName(knob.label)
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(1, 1)
        grid.addWidget(self.label, 0, 0)
        grid.addWidget(self.box, 0, 2)
        grid.addWidget(self.slider, 1, 0, 1, 3)
        self.set_value(value)
        self.slider.valueChanged.connect(self._slid)

    def add_beside_label(self, widget: QWidget) -> None:
        self._grid.addWidget(widget, 0, 1)

    def value(self) -> float:
        return self.box.value()

    def set_value(self, value: float) -> None:
        share = max(0.0, value - self._knob.low) / self._range
        with QSignalBlocker(self.box), QSignalBlocker(self.slider):
            self.box.setValue(value)
            if not self.slider.isSliderDown():
                self.slider.setValue(round(_TICKS * share ** (1 / self._curve)))

    def _typed(self, value: float) -> None:
        self.set_value(value)
        self.changed.emit(value)

    def _slid(self, tick: int) -> None:
        steps = round(self._range * (tick / _TICKS) ** self._curve / self._knob.step)
        before = self.value()
        self.box.show_value(self._knob.low + steps * self._knob.step)
        if self.value() != before:
            self.changed.emit(self.value())
