"""Choosing the input and output devices. Listing them opens no microphone."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QSpinBox, QWidget

from bssgui.audio.devices import Device, Kind, list_devices
from bssgui.audio.limits import MAX_CHANNELS
from bssgui.gui.preferences import Preferences
from bssgui.gui.widgets.controls import Choice, button, described, label, side_by_side
from bssgui.gui.widgets.jobs import Jobs
from bssgui.runtime.inputs.device import DeviceChoice

_RATES = (8000, 16000, 22050, 32000, 44100, 48000, 96000)


class DeviceDialog(QDialog):
    """Lists devices of one kind in the background."""

    def __init__(self, parent: QWidget, kind: Kind, preferred: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Choose the {kind} device")
        self._kind, self._preferred = kind, preferred
        self.devices = Choice("Device", f"The {kind} to use.", {}, self.show_device)
        self.devices.setMinimumContentsLength(36)
        self.about = label(muted=True, wrap=True)
        self.about.setMinimumHeight(4 * self.fontMetrics().height())
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.ok = buttons.button(kinds.Ok)
        again = button("Look again", "Find devices that were just plugged in.", self._look)
        self.form = QFormLayout(self)
        self.form.addRow("Device", side_by_side(self.devices, again, stretched=0))
        self.form.addRow(self.about)
        self.form.addRow(buttons)
        self._jobs = Jobs(self)
        self._jobs.message.connect(self.about.setText)
        self._look()

    @property
    def device(self) -> Device:
        return self.devices.value

    def show_device(self, device: Device) -> None:
        self.about.clear()

    def done(self, result: int) -> None:
        self._jobs.stop()
        super().done(result)

    def _look(self) -> None:
        if not self._jobs.running:
            self.about.setText("Looking for devices…")
            self.ok.setEnabled(False)
            self._jobs.run(lambda: list_devices(self._kind), self._offer, lambda: self._offer([]))

    def _offer(self, found: list[Device]) -> None:
        self.devices.set_labels({device: device.name for device in found})
        if not found:
            self.about.setText(f"No {self._kind} device was found: plug one in and look again.")
            return
        self.devices.show_value(max(found, key=self._rank))
        self.show_device(self.device)
        self.ok.setEnabled(True)

    def _rank(self, device: Device) -> tuple[bool, ...]:
        return self._preferred in device.names, device.preset is not None, device.is_default


class InputDialog(DeviceDialog):
    def __init__(self, parent: QWidget, preferences: Preferences) -> None:
        super().__init__(parent, "input", preferences.get("input", ""))
        self._preferences = preferences
        self.ok.setText("Open the microphone")
        self.n_channels = described(
            QSpinBox(), "Channels",
            "How many of the device's channels to open, from the first.",
        )  # fmt: skip
        self.n_channels.setRange(0, MAX_CHANNELS)
        self.n_channels.setSpecialValueText("as the device says")
        self.n_channels.setSuffix(" channels")
        self.rate = Choice("Sample rate", "The device's own rate works best.", {}, lambda _: None)
        self.form.insertRow(1, "Channels", self.n_channels)
        self.form.insertRow(2, "Sample rate", self.rate)

    @property
    def choice(self) -> DeviceChoice:
        return DeviceChoice(self.device.label, self.n_channels.value() or None, self.rate.value)

    def show_device(self, device: Device) -> None:
        last, _ = self._preferences.device(*device.names)
        self.n_channels.setValue(last.n_channels or 0)
        rates = sorted({*_RATES, last.rate or _RATES[0]})
        self.rate.set_labels({None: "as the device says", **{rate: f"{rate} Hz" for rate in rates}})
        self.rate.show_value(last.rate)
        if preset := device.preset:
            text = f"Recognised as {preset.title}: its channels and geometry are set for you."
        elif device.is_vague:
            text = (
                "This is a sound server, which does not say what the microphone has. Set its "
                "channels and rate here; otherwise two channels are taken."
            )
        else:
            channels = f"{device.n_channels} channel{'s' * (device.n_channels > 1)}"
            text = f"It offers {channels} at {device.rate} Hz."
            text += f" The first {MAX_CHANNELS} are opened." * (device.n_channels > MAX_CHANNELS)
        if device.is_exclusive:
            text += " Other programs cannot use it while all its channels are open."
        self.about.setText(f"{text} Listening starts muted.")
