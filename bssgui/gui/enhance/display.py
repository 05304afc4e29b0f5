"""The controls for how spectrograms are drawn."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from bssgui.gui.timeline.widget import Timeline
from bssgui.gui.widgets.controls import button, check_box, column, side_by_side
from bssgui.gui.widgets.slider import KnobSlider
from bssgui.runtime.session.display import DISPLAY_KNOBS, NARROWEST_HZ, Display


class DisplayControls(QWidget):
    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self._timeline, self._shown = timeline, object()
        self.sliders = {
            name: KnobSlider(knob, knob.low, slider_high=8000 if knob.unit == "Hz" else None)
            for name, knob in DISPLAY_KNOBS.items()
        }
        for name, slider in self.sliders.items():
            slider.changed.connect(partial(self._slide, name))
        self.is_log = check_box(
            "Log frequency", "Give every octave the same height. Ctrl-wheel on a plot zooms.",
            lambda on: self._edit(is_log=on),
        )  # fmt: skip
        top = self.sliders["top_db"]
        self.automatic = check_box(
            "auto", "Let the brightest level follow the input.",
            lambda on: self._edit(top_db=None if on else round(top.value())),
        )  # fmt: skip
        self.automatic.setAccessibleName("Automatic brightest level")
        top.add_beside_label(self.automatic)
        reset = button(
            "Reset", "Show the whole band, linear, over 60 dB.",
            lambda: timeline.set_display(Display()),
        )  # fmt: skip
        column(self, side_by_side(self.is_log, reset, stretched=0), *self.sliders.values())

    def _edit(self, **fields: Any) -> None:
        self._timeline.set_display(replace(self._timeline.colours.display, **fields))

    def _slide(self, name: str, value: float) -> None:
        """One end of the band pushes the other."""
        display, fields = self._timeline.colours.display, {name: round(value)}
        if name == "low_hz" and display.high_hz:
            fields["high_hz"] = max(display.high_hz, fields[name] + NARROWEST_HZ)
        elif name == "high_hz":
            fields["low_hz"] = min(display.low_hz, fields[name] - NARROWEST_HZ)
        self._edit(**fields)

    def refresh(self) -> None:
        colours = self._timeline.colours
        if (state := (colours.display, colours.top_hz, colours.top_db)) != self._shown:
            self._shown, display = state, colours.display
            self.is_log.setChecked(display.is_log)
            self.automatic.setChecked(display.top_db is None)
            found = {"high_hz": display.high_hz or colours.top_hz, "top_db": colours.top_db}
            for name, slider in self.sliders.items():
                slider.set_value(found.get(name, getattr(display, name)))
