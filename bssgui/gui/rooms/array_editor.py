"""Where the input's microphones stand: a shape, a product, or an array of the user's own."""

import re
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFileDialog, QGridLayout, QLabel, QLineEdit, QWidget

from bssgui.audio.arrays import Array, presets, resolve_array, save_coordinates
from bssgui.audio.coordinates import MAX_WIDTH, check_positions
from bssgui.audio.output_file import make_folder, reporting
from bssgui.core.errors import InputError
from bssgui.core.settings import Knob
from bssgui.gui.rooms.forms import Dialog, Form, choice, embolden
from bssgui.gui.rooms.plan import Marker, Plan
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import button, described, side_by_side
from bssgui.gui.widgets.side_panel import Scrolled
from bssgui.gui.widgets.slider import NumberBox

_SHAPES = {"linear": ("Line", "Spacing"), "circular": ("Circle", "Radius")}
_UNKNOWN, _EDITED = "unknown", "edited"
_SIZE = Knob("Spacing", "mm", 1, 1500, 1.0, "Between neighbours on a line; from a circle's middle.")
_HINT = "Seen from above, with 0° straight up. Drag a microphone to make an array of your own."
_UNKNOWN_HINT = (
    "A simulated room or a recognised device brings its own geometry. Any other input is "
    "enhanced without one, but the talker's direction is not shown."
)
# What some system refuses in a file name.
_BAD_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)
_LONGEST_NAME = 60


class ArrayEditor(Dialog):
    """`chosen` carries an `--array` text, or None. Own arrays are files in `folder`."""

    chosen = Signal(object)

    def __init__(
        self,
        theme: Theme,
        n_channels: int,
        current: str | None,
        folder: Path,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__("Microphone array", theme, parent)
        self._folder, self._n_channels = folder, n_channels
        self._millimetres = np.zeros((n_channels, 2))
        self._used = np.zeros(n_channels, bool)
        self._selected = -1
        self._loaded: Path | None = None
        self._current = current and Path(current)

        self.plan = Plan(theme, "mm", 0.5)
        self.plan.empty_text = "No geometry is given."
        described(
            self.plan, "The array from above",
            "Drag a microphone. Space selects the next; the arrow keys move it, finely with Shift.",
        )  # fmt: skip
        self.plan.picked.connect(self._pick)
        self.plan.moved.connect(self._move)
        self.plan.released.connect(self._show)
        self.kinds = choice("Array", "A shape, a product or one of your own.", self._load_choice)
        self.spacing = NumberBox(_SIZE, lambda _: self._load_choice(), decimals=2)
        self.spacing.show_value(40)
        self.name = described(QLineEdit(), "Save as", "Your array is remembered under this name.")
        self.name.setMaxLength(_LONGEST_NAME)
        self._form = Form(self.kinds, self.spacing, self.name)
        self.import_button = button("&Import…", "Reads a coordinates file.", self._import)
        self.delete_button = button("&Delete", "Forgets this array of your own.", self._delete)
        self.use_button = button("&Use this array", "Applies it to the input.", self._use)
        embolden(self.use_button)
        cancel = button("Cancel", "Keeps the present geometry.", self.reject)

        self._table = self._make_table()
        grid = QGridLayout(self)
        grid.addWidget(self.plan, 0, 0, 2, 1)
        grid.addWidget(self._form, 0, 1)
        grid.addWidget(self._table, 1, 1)
        grid.addWidget(self.message, 2, 0, 1, 2)
        grid.addWidget(
            side_by_side(self.import_button, self.delete_button, None, self.use_button, cancel),
            3,
            0,
            1,
            2,
        )
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 1)
        self.resize(780, 500)
        self._list_kinds()
        self._start_from(current)

    def _make_table(self) -> QWidget:
        table = QWidget()
        grid = QGridLayout(table)
        grid.setContentsMargins(0, 6, 0, 0)
        grid.setVerticalSpacing(2)
        self.ticks: list[QCheckBox] = []
        self.boxes: list[list[NumberBox]] = []
        for column, heading in enumerate(("Microphone", "x", "y")):
            grid.addWidget(QLabel(heading), 0, column, Qt.AlignmentFlag.AlignCenter)
        reach = 1000 * MAX_WIDTH
        for channel in range(self._n_channels):
            name = f"Channel {channel + 1}"
            tick = described(QCheckBox(name), name, "Untick a channel that is not a microphone.")
            tick.clicked.connect(partial(self._tick, channel))
            knobs = (
                Knob(f"{name} {axis}", "mm", -reach, reach, 1.0, f"Its {axis} position.")
                for axis in "xy"
            )
            boxes = [NumberBox(k, partial(self._type, channel, n), 1) for n, k in enumerate(knobs)]
            for column, control in enumerate((tick, *boxes)):
                grid.addWidget(control, channel + 1, column)
            self.ticks.append(tick)
            self.boxes.append(boxes)
        grid.setRowStretch(self._n_channels + 1, 1)
        area = Scrolled(table)
        area.setFixedWidth(table.sizeHint().width() + area.verticalScrollBar().sizeHint().width())
        return area

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        self.plan.apply_theme(theme)

    def _list_kinds(self) -> None:
        """The products that fit the input, and all the user's own, which say why if they do not."""
        self.kinds.clear()
        self.kinds.addItem("Unknown geometry", _UNKNOWN)
        if self._n_channels < 2:
            return
        for shape, (title, _) in _SHAPES.items():
            self.kinds.addItem(title, shape)
        for name, preset in presets().items():
            if self._n_channels in (preset.n_channels, len(preset.channels)):
                self.kinds.addItem(preset.title, name)
        for path in sorted(self._folder.glob("[!.]*.csv"), key=lambda path: path.stem.casefold()):
            self.kinds.addItem(f"{path.stem} (own)", str(path))

    def _start_from(self, spec: str | None) -> None:
        """One that does not fit the input leaves the geometry unknown, and says why."""
        self._load_choice()
        if spec is None or self._n_channels < 2:
            return
        with self.reporting():
            first, second = resolve_array(spec, self._n_channels).positions[:2]
            kind = spec.strip().lower().partition(":")[0]
            if kind in _SHAPES:
                size = np.linalg.norm(second - first if kind == "linear" else first)
                self.spacing.show_value(1000 * float(size))
            elif kind not in presets():
                kind = str(Path(spec))
                if self.kinds.findData(kind) < 0:
                    self.kinds.addItem(Path(spec).name, kind)
            self.kinds.setCurrentIndex(self.kinds.findData(kind))
            self._load_choice()

    def _spec(self) -> str | None:
        kind = self.kinds.currentData()
        if kind in _SHAPES:
            return f"{kind}:{self.spacing.value() / 1000:g}"
        return None if kind == _UNKNOWN else kind

    def _load_choice(self) -> None:
        kind = self.kinds.currentData()
        if kind == _EDITED:
            return
        self.kinds.removeItem(self.kinds.findData(_EDITED))
        self._used[:], self._selected = False, -1
        self._loaded = Path(kind) if Path(kind).parent == self._folder else None
        self.name.setText(self._loaded.stem if self._loaded else self._free_name("My array"))
        note = presets()[kind].note if kind in presets() else ""
        self.say(note or (_UNKNOWN_HINT if kind == _UNKNOWN else _HINT))
        if self._n_channels < 2:
            self.say("The input has one channel, so there is no array to describe.")
        with self.reporting():
            if spec := self._spec():
                self._take(resolve_array(spec, self._n_channels))
        self._show()

    def _take(self, array: Array) -> None:
        self._millimetres[:], self._used[:] = 0, False
        self._millimetres[list(array.channels)] = 1000 * array.positions
        self._used[list(array.channels)] = True

    def _free_name(self, stem: str) -> str:
        taken = {path.stem.casefold() for path in self._folder.glob("*.csv")}
        names = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 3)))
        return next(name for name in names if name.casefold() not in taken)

    def _show(self) -> None:
        kind, channels = self.kinds.currentData(), np.flatnonzero(self._used).tolist()
        self._form.rows.setRowVisible(self.spacing, kind in _SHAPES)
        self._form.rows.setRowVisible(self.name, kind == _EDITED)
        if kind in _SHAPES:
            self._form.rename(self.spacing, _SHAPES[kind][1])
        self._table.setEnabled(kind != _UNKNOWN)
        self.import_button.setEnabled(self._n_channels > 1)
        self.delete_button.setEnabled(self._loaded is not None and kind != _EDITED)
        for channel, (tick, boxes) in enumerate(zip(self.ticks, self.boxes, strict=True)):
            tick.setChecked(channel in channels)
            for box, value in zip(boxes, self._millimetres[channel], strict=True):
                box.setEnabled(channel in channels)
                box.show_value(value if channel in channels else 0)
        points = self._millimetres[channels] if channels else np.zeros((1, 2))
        half = max(0.75 * np.ptp(points, axis=0).max(), 30)
        x, y = (points.min(axis=0) + points.max(axis=0)) / 2
        self.plan.show_markers(
            [Marker(x, y, str(n + 1), "blue") for n, (x, y) in zip(channels, points, strict=False)],
            channels.index(self._selected) if self._selected in channels else -1,
            QRectF(x - half, y - half, 2 * half, 2 * half),
        )

    def _pick(self, index: int) -> None:
        self._selected = int(np.flatnonzero(self._used)[index])
        self._show()

    def _move(self, index: int, x: float, y: float) -> None:
        self._millimetres[np.flatnonzero(self._used)[index]] = x, y
        self._edited()

    def _type(self, channel: int, axis: int, value: float) -> None:
        self._millimetres[channel, axis], self._selected = value, channel
        self._edited()

    def _tick(self, channel: int) -> None:
        self._used[channel], self._selected = self.ticks[channel].isChecked(), channel
        self._edited()

    def _edited(self) -> None:
        if self.kinds.findData(_EDITED) < 0:
            self.kinds.addItem("Edited", _EDITED)
        self.kinds.setCurrentIndex(self.kinds.findData(_EDITED))
        self.say("Use this array saves it under the name given, for this and later runs.")
        with self.reporting():
            self._array()
        self._show()

    def _array(self) -> Array:
        array = Array(
            tuple(np.flatnonzero(self._used).tolist()), self._millimetres[self._used] / 1000
        )
        if len(array.channels) < 2:
            raise InputError("An array needs two microphones or more: tick their channels.")
        check_positions(array.positions, "This layout")
        return array

    def _import(self) -> None:
        kinds = "Coordinates (*.csv *.tsv *.txt);;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Import coordinates", "", kinds)[0]:
            with self.reporting():
                self._take(resolve_array(name, self._n_channels))
                self._loaded = None
                self.name.setText(self._free_name(Path(name).stem[: _LONGEST_NAME - 4]))
                self._edited()

    def _delete(self) -> None:
        if (path := self._loaded) and self.confirm(f"Delete the array “{path.stem}”?"):
            with self.reporting(), reporting(path):
                path.unlink(missing_ok=True)
                self._list_kinds()
                self._load_choice()
                if path == self._current:  # Or the input would go on naming a file that is gone.
                    self.chosen.emit(None)

    def _save(self) -> Path | None:
        array, name = self._array(), self.name.text().strip()
        if not name or _BAD_NAME.search(name):
            raise InputError(
                'Give the array a name that a file can have, without / \\ : * ? " < > |.'
            )
        path = self._folder / f"{name}.csv"
        if path != self._loaded and path.exists() and not self.confirm(f"Replace “{name}”?"):
            return None
        make_folder(self._folder)
        save_coordinates(path, *array)
        return path

    def _use(self) -> None:
        with self.reporting():
            if self.kinds.currentData() == _EDITED:
                if not (path := self._save()):
                    return
                self._list_kinds()
                self._start_from(str(path))
            if spec := self._spec():
                resolve_array(spec, self._n_channels)
            self.chosen.emit(spec)
            self.accept()
