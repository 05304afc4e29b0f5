"""What the workbench's pages share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QGraphicsView, QWidget

from bssgui.audio.output_file import check_outputs, write_text
from bssgui.core.errors import InputError
from bssgui.gui.desk import Desk
from bssgui.gui.theme import Theme
from bssgui.gui.tuning.marks import Marks
from bssgui.gui.tuning.model import Tuning
from bssgui.gui.tuning.open_set import OpenSet
from bssgui.gui.widgets.controls import button, check_box
from bssgui.gui.widgets.figure import FIGURE_FILTER, save_figure
from bssgui.runtime.enhance.views import Shown, summary
from bssgui.runtime.storage.tables import csv_text

Data = tuple[Sequence[str], Iterable[Sequence[object]]]


@dataclass(frozen=True)
class Bench:
    """What is being worked on."""

    desk: Desk
    tuning: Tuning
    marks: Marks
    set: OpenSet


class Page(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench, self._studio, self._tuning = bench, bench.desk.studio, bench.tuning

    def apply_theme(self, theme: Theme) -> None:
        """The font may have changed too."""

    def refresh(self, present: Shown | None) -> None:
        """Draw what is known, and ask for the rest. `present` is the block under the cursor."""

    def rest(self) -> None:
        """It is out of sight."""

    def export(self) -> None:
        raise NotImplementedError


class PlotPage(Page):
    """Its plots export as one figure, with their data beside it."""

    file_name: str

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.export_button = button(
            "Export…", "Save the plot as a picture, and its data beside it as CSV.",
            lambda: bench.desk.attempt(self.export),
        )  # fmt: skip

    def plots(self) -> Sequence[QGraphicsView]:
        raise NotImplementedError

    def data(self) -> Data:
        """A header and rows."""
        raise NotImplementedError

    def subject(self) -> str:
        """What the plots show of what, for the caption."""
        raise NotImplementedError

    def export(self) -> None:
        desk = self.bench.desk
        if not (path := desk.target("Export the plot", FIGURE_FILTER, f"{self.file_name}.png")):
            return
        header, rows = self.data()
        if not (rows := list(rows)):
            raise InputError("The plot is still empty.")
        table = path.with_suffix(".csv")
        check_outputs([table], desk.inputs(), overwrite=True)
        if not table.exists() or desk.ask.agrees(f"This also replaces {table.name}. Go on?"):
            save_figure(self.plots(), path, f"{self.subject()}\n{summary(self._tuning.settings)}")
            write_text(table, csv_text(header, rows))
            desk.said.emit(f"Saved {path} and {table.name}.")

    def whole_set_box(self, effect: str) -> QCheckBox:
        """It is there only while a set is open."""
        box, opened = check_box("Cover the whole set", effect, self.bench.set.cover), self.bench.set

        def follow() -> None:
            box.setVisible(opened.survey is not None)
            box.setChecked(opened.is_covered)

        box.setParent(self)
        opened.changed.connect(follow)
        follow()
        return box
