"""The measures of the input, of the pins and of the present settings, side by side."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import label, plain_tip
from bssgui.runtime.enhance.views import PINS
from bssgui.runtime.tuning.measures import MEASURES, OF_EXCERPTS, Figures

INPUT, NOW = "Input", "Now"


class FiguresTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(0, 1)
        self._names = {name: label(MEASURES[name].heading) for name in OF_EXCERPTS}
        self._headings = {title: label(title) for title in (INPUT, *PINS, NOW)}
        self.cells: dict[tuple[str, str], QLabel] = {}
        right = Qt.AlignmentFlag.AlignRight
        for place, (title, heading) in enumerate(self._headings.items(), 1):
            grid.addWidget(heading, 0, place, right)
            for line, name in enumerate(OF_EXCERPTS, 1):
                self.cells[title, name] = label()
                grid.addWidget(self.cells[title, name], line, place, right)
        for line, (name, own) in enumerate(self._names.items(), 1):
            own.setToolTip(plain_tip(f"{MEASURES[name].help} Unit: {MEASURES[name].unit}."))
            grid.addWidget(own, line, 0)

    def apply_theme(self, theme: Theme) -> None:
        for title, heading in self._headings.items():
            heading.setStyleSheet(f"color: {theme.of_pin(title)}; font-weight: bold")

    def show_figures(self, columns: Mapping[str, Figures], names: Sequence[str]) -> None:
        for name, own in self._names.items():
            own.setVisible(name in names)
        for title, heading in self._headings.items():
            heading.setVisible(title in columns)
        for (title, name), cell in self.cells.items():
            cell.setVisible(title in columns and name in names)
            value = columns.get(title, {}).get(name)
            cell.setText("…" if value is None else MEASURES[name].number(value))
            cell.setToolTip("" if value is None or title == INPUT else MEASURES[name].text(value))
