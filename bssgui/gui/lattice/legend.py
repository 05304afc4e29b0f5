"""The legend, whose entries switch the layers."""

from functools import partial

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from bssgui.gui.lattice.layers import LAYERS, draw_sign
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described


class Legend(QWidget):
    """A step chooses the layers, but one that the user has switched off stays off."""

    changed = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.boxes: dict[str, QCheckBox] = {}
        self.switched_off: set[str] = set()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for name, layer in LAYERS.items():
            box = described(QCheckBox(layer.label), f"Show {layer.label}", f"Show {layer.help}.")
            box.clicked.connect(partial(self._switch, name))
            layout.addWidget(box)
            self.boxes[name] = box
        self.apply_theme(theme)

    @property
    def layers(self) -> frozenset[str]:
        return frozenset(name for name, box in self.boxes.items() if box.isChecked())

    def choose(self, layers: frozenset[str]) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in layers and name not in self.switched_off)
        self.changed.emit()

    def apply_theme(self, theme: Theme) -> None:
        self._theme, side = theme, self.fontMetrics().height()
        for name, box in self.boxes.items():
            picture = QPixmap(4 * side, 4 * side)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_sign(painter, QRectF(picture.rect()), LAYERS[name], theme)
            box.setIcon(QIcon(picture))
            box.setIconSize(QSize(side, side))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self.apply_theme(self._theme)

    def _switch(self, name: str) -> None:
        if self.boxes[name].isChecked():
            self.switched_off.discard(name)
        else:
            self.switched_off.add(name)
        self.changed.emit()
