"""The enhancer's settings, and the A/B pins."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import KNOBS
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.widgets.controls import Choice, button, check_box, column, label, side_by_side
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.enhance.views import PINS, summary

_RATES = (8000, 16000, 24000, 32000, 48000)


class MainControls(QWidget):
    """The method, K_th, α and β."""

    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning = tuning
        self.method = Choice(
            "Method", " ".join(f"{name}: {row.help}" for name, row in METHODS.items()),
            {name: name for name in METHODS}, tuning.choose_method,
        )  # fmt: skip
        self._about = label(muted=True, wrap=True)
        self.sliders = {
            "kurtosis_threshold": KnobSlider(
                KNOBS["kurtosis_threshold"], 0, slider_high=200, curve=2
            ),
            "oversubtraction": KnobSlider(KNOBS["oversubtraction"], 0, curve=1.5),
            "floor": KnobSlider(KNOBS["floor"], 0, curve=2),
        }
        for name, slider in self.sliders.items():
            slider.changed.connect(partial(tuning.slide, name))
        threshold = self.sliders["kurtosis_threshold"]
        self.automatic = check_box(
            "auto", "Let K_th follow the scores of the blocks without speech.",
            lambda on: tuning.edit(kurtosis_threshold=None if on else threshold.value()),
        )  # fmt: skip
        self.automatic.setAccessibleName("Automatic K_th")
        threshold.add_beside_label(self.automatic)
        heading = side_by_side(label("Method"), self.method, stretched=1)
        column(self, heading, self._about, *self.sliders.values())
        tuning.changed.connect(self._show_settings)
        self._show_settings()

    def simplify(self, presenting: bool, plain: bool) -> None:
        """An audience gets α and β, and with the expert strips K_th."""
        self._about.setVisible(not presenting)
        self.sliders["kurtosis_threshold"].setVisible(not plain)

    def show_automatic_threshold(self, threshold: float) -> None:
        slider = self.sliders["kurtosis_threshold"]
        if abs(slider.value() - threshold) > 0.05 and not slider.box.hasFocus():
            slider.set_value(threshold)

    def _show_settings(self) -> None:
        settings = self._tuning.settings
        self.method.show_value(settings.method)
        self._about.setText(settings.row.help)
        self.automatic.setChecked(settings.kurtosis_threshold is None)
        for name, slider in self.sliders.items():
            if (value := getattr(settings, name)) is not None:
                slider.set_value(value)


class MoreControls(QWidget):
    """The settings that are seldom touched."""

    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning = tuning
        self.low_delay = check_box(
            "Low delay", "Cut the tracking method's delay to 16 ms, at some cost in quality.",
            lambda on: tuning.edit(low_delay=on),
        )  # fmt: skip
        knob = KNOBS["processing_rate"]
        self._rate = Choice(
            knob.label, knob.help, {}, lambda rate: tuning.edit(processing_rate=rate)
        )
        self._sliders = {
            "hangover": KnobSlider(KNOBS["hangover"], 0),
            "iterations": KnobSlider(KNOBS["iterations"], 1, curve=2),
        }
        for name, slider in self._sliders.items():
            slider.changed.connect(lambda value, name=name: tuning.slide(name, int(value)))
        reset = button("Reset all settings", "Go back to the defaults.", tuning.reset)
        rate = side_by_side(label(knob.label), self._rate, stretched=1)
        column(self, self.low_delay, rate, *self._sliders.values(), reset)
        tuning.changed.connect(self._show_settings)
        self._show_settings()

    def _show_settings(self) -> None:
        settings = self._tuning.settings
        rates = sorted({*_RATES, settings.processing_rate or _RATES[0]})
        if self._rate.values[1:] != rates:
            self._rate.set_labels({None: "the method's own", **{r: f"{r} Hz" for r in rates}})
        self._rate.show_value(settings.processing_rate)
        self.low_delay.setChecked(settings.low_delay)
        self.low_delay.setEnabled("low_delay" in settings.row.settings)
        for name, slider in self._sliders.items():
            slider.setEnabled(name in settings.row.settings)
            slider.set_value(getattr(settings, name))


class PinControls(QWidget):
    def __init__(self, tuning: Tuning, compared: Callable[[bool], object]) -> None:
        super().__init__()
        self._tuning = tuning
        self.pins = {
            name: button(
                f"Pin {name}", f"Keep the present settings as {name}, and draw their NRR.",
                partial(tuning.pin, name),
            )
            for name in PINS
        }  # fmt: skip
        self._summaries = label(muted=True, wrap=True)
        self.switch = button(
            "Switch (X)", "Change between A and B, at the same loudness.", tuning.switch
        )
        self._clear = button("Clear", "Forget both pins.", lambda: tuning.set_pins({}))
        self.side_by_side = check_box(
            "Side by side", "Draw both outputs and their difference, and list their measures.",
            compared,
        )  # fmt: skip
        column(
            self,
            side_by_side(*self.pins.values()),
            self._summaries,
            side_by_side(self.switch, self._clear),
            self.side_by_side,
        )
        tuning.changed.connect(self._show_pins)
        self._show_pins()

    def _show_pins(self) -> None:
        tuning = self._tuning
        lines = [
            f"{'▸' if pin == tuning.settings else ' '} {name}: {summary(pin)}"
            for name, pin in tuning.pins.items()
        ]
        self._summaries.setText("\n".join(lines) or "Pin A, change something, then pin B.")
        self.switch.setEnabled(any(pin != tuning.settings for pin in tuning.pins.values()))
        self.side_by_side.setEnabled(len(tuning.pins) == len(PINS))
        self._clear.setEnabled(bool(tuning.pins))
