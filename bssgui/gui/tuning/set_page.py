"""A set's files with their scores, as a list that sorts."""

import time
from math import inf, isnan, nan
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from bssgui.audio.output_file import write_text
from bssgui.core.enhance.settings import Settings
from bssgui.core.errors import InputError
from bssgui.gui.theme import Theme
from bssgui.gui.tuning.page import Bench, Page
from bssgui.gui.widgets.controls import button, column, described, label, plain_tip, side_by_side
from bssgui.runtime.enhance.views import Shown
from bssgui.runtime.sets.pairing import Entry
from bssgui.runtime.sets.rows import OUTPUT, ScoreTable
from bssgui.runtime.sets.survey import Scored, SetSurvey
from bssgui.runtime.tuning.measures import MEASURES, OF_FILES, Known, allowance, figures_text

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_RELOAD_SECONDS = 0.4


class _Column(NamedTuple):
    measure: str
    is_gain: bool = False

    def value(self, scored: Scored | None) -> float:
        if not (scored and scored.before and scored.after):
            return nan
        value = scored.after.figures.get(self.measure, nan)
        return value - scored.before.figures[self.measure] if self.is_gain else value


_OF_CLEAN = [_Column(name, is_gain) for name in ("si_sdr", "stoi") for is_gain in (False, True)]
_DEPTH = [_Column("pause_depth"), _Column("pause_depth", True)]
_COLUMNS = {
    Known.CLEAN: _OF_CLEAN,
    Known.MARKS: [*_DEPTH, _Column("misses"), _Column("false_alarms")],
    Known.NOTHING: [*_DEPTH, _Column("nrr_estimate")],
}


class _Files(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.columns: list[_Column] = []
        self.scores: dict[str, Scored] = {}
        self.settings = Settings()
        self.theme: Theme
        self._order = 0, Qt.SortOrder.AscendingOrder

    def load(self, entries: list[Entry], columns: list[_Column]) -> None:
        self.beginResetModel()
        self.entries, self.columns, self.scores = list(entries), columns, {}
        self.endResetModel()

    def show(self, scores: dict[str, Scored], settings: Settings) -> None:
        self.scores, self.settings = scores, settings
        self.sort(*self._order)

    def sort(self, place: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Files without a score come last, either way."""
        self._order, is_down = (place, order), order == Qt.SortOrder.DescendingOrder

        def key(entry: Entry) -> float:
            value = self.columns[place - 1].value(self.scores.get(entry.name))
            return inf if isnan(value) else -value if is_down else value

        self.layoutAboutToBeChanged.emit()
        self.entries.sort(key=lambda entry: entry.name.casefold(), reverse=is_down and not place)
        if 0 < place <= len(self.columns):
            self.entries.sort(key=key)
        self.layoutChanged.emit()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.entries)

    def columnCount(self, parent: Index | None = None) -> int:
        return 1 + len(self.columns)

    def headerData(self, place: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if way != Qt.Orientation.Horizontal or place > len(self.columns):
            return None
        if not place:
            return "File" if role == Role.DisplayRole else None
        name, is_gain = self.columns[place - 1]
        if role == Role.ToolTipRole:
            what = f"{MEASURES[name].label} of the output" + " minus the input's" * is_gain
            return plain_tip(f"{what}. {MEASURES[name].help} Unit: {MEASURES[name].unit}.")
        heading = "Gain" if is_gain else MEASURES[name].label.replace(" ", "\n")
        return heading if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        entry, place = self.entries[index.row()], index.column()
        scored = self.scores.get(entry.name)
        if role == Role.DisplayRole and place:
            own = self.columns[place - 1]
            return MEASURES[own.measure].number(own.value(scored), own.is_gain) if scored else "…"
        if role == Role.DisplayRole:
            return entry.name
        if role == Role.TextAlignmentRole and place:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole and scored and scored.fault:
            return QColor(self.theme.red)
        if role == Role.ForegroundRole and place and scored and scored.settings != self.settings:
            return QColor(self.theme.muted)
        if role == Role.ToolTipRole and scored:
            figures = scored.after.figures if scored.after else {}
            return plain_tip(scored.fault or f"{entry.name}: {figures_text(figures, figures)}")
        return None


class SetPage(Page):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        opened, attempt = bench.set, bench.desk.attempt
        self._loaded: object = None
        self._loaded_at = -inf
        self._survey: SetSurvey | None = None
        self._current: Entry | None = None
        self.files = _Files()
        self.view = view = described(
            QTableView(), "The set's recordings",
            "Click a file to open it, and a heading to sort. Faint scores are of older settings.",
        )  # fmt: skip
        view.setModel(self.files)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setTextElideMode(Qt.TextElideMode.ElideLeft)
        view.setWordWrap(False)
        view.setShowGrid(False)
        view.setTabKeyNavigation(False)
        view.verticalHeader().hide()
        view.horizontalHeader().setHighlightSections(False)
        view.setSortingEnabled(True)
        view.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        view.clicked.connect(self._open)
        view.activated.connect(self._open)
        self.files.layoutChanged.connect(self._select)
        self.about, self.means = label(muted=True, wrap=True), label(wrap=True)
        self.buttons = {
            text: button(text, effect, lambda run=run: attempt(run))  # type: ignore[misc]
            for text, effect, run in (
                ("Clean speech…", "Choose a folder of it, with files of the same names.",
                 lambda: opened.choose_reference("clean", "Choose the folder of clean speech")),
                ("Labels…", "Choose a folder of Audacity labels or RTTM, by the same names.",
                 lambda: opened.choose_reference("labels", "Choose the folder of labels")),
                ("Close the set", "The file that is open stays.", opened.close),
                ("Export…", "Save every score in the list as CSV.", self.export),
                ("Save a report…", "Compare these settings and the pins on the set, with plots.",
                 opened.save_report),
            )
        }  # fmt: skip
        buttons = list(self.buttons.values())
        top, bottom = side_by_side(*buttons[:3]), side_by_side(*buttons[3:])
        column(self, self.about, top, view, self.means, bottom, margins=None)

    def apply_theme(self, theme: Theme) -> None:
        self.files.theme = theme
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)

    def refresh(self, present: Shown | None) -> None:
        survey, settings = self.bench.set.survey, self._tuning.settings
        if survey is not self._survey:
            self._survey, self._loaded_at = survey, -inf
            self._list(survey)
        if (entry := self.bench.set.entry) is not self._current:
            self._current = entry
            self._select()
        state = survey and (survey, survey.revision, settings)
        if (
            survey
            and state != self._loaded
            and time.monotonic() > self._loaded_at + _RELOAD_SECONDS
        ):
            self._loaded, self._loaded_at = state, time.monotonic()
            self.files.show(survey.latest.copy(), settings)
            self.means.setText(self._summary(survey))

    def _list(self, survey: SetSurvey | None) -> None:
        if survey is None or survey.pairing is None:
            self.files.load([], [])
            return
        folders, faults = survey.folders, survey.pairing.faults
        self.files.load(survey.pairing.entries, _COLUMNS[folders.known])
        header = self.view.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for place, own in enumerate(self.files.columns, 1):
            words = "−0.000", *MEASURES[own.measure].label.split() * (not own.is_gain)
            header.resizeSection(place, max(map(self.fontMetrics().horizontalAdvance, words)) + 14)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        names = [each.name for each in (folders.noisy, folders.clean, folders.labels) if each]
        text = " with ".join(names) + "."
        if faults:
            text += f" {faults[0]}" + f" {len(faults) - 1} more lack a file." * (len(faults) > 1)
        self.about.setText(text)
        self.about.setToolTip(
            plain_tip(" ".join([allowance(folders.known, OF_FILES), *faults[:20]]))
        )

    def _fresh(self, survey: SetSurvey) -> tuple[ScoreTable, list[Scored]]:
        fresh = [
            each for each in self.files.scores.values() if each.settings == self.files.settings
        ]
        rows = (row for each in fresh for row in (each.before, each.after) if row)
        return ScoreTable(rows, [OUTPUT], survey.measures), fresh

    def _summary(self, survey: SetSurvey) -> str:
        (table, fresh), count = self._fresh(survey), len(self.files.entries)
        is_done = len(fresh) == count
        lines = [f"{count} files." if is_done else f"Scoring: {len(fresh)} of {count} files…"]
        if n_bad := sum(bool(each.fault) for each in fresh):
            lines[0] += f" {n_bad} in red cannot be scored."
        for name in (each.measure for each in self.files.columns if each.is_gain and table.files):
            lines.append(
                f"Mean gain in {MEASURES[name].heading}: {table.gain(OUTPUT, name).text(name)}"
            )
        return "\n".join(lines)

    def _open(self, index: QModelIndex) -> None:
        self.bench.desk.attempt(lambda: self.bench.set.show(self.files.entries[index.row()]))

    def _select(self) -> None:
        """The file that is open, without scrolling a list that is being read."""
        self.view.setAutoScroll(False)
        if self._current in self.files.entries:
            self.view.selectRow(self.files.entries.index(self._current))
        else:
            self.view.clearSelection()
        self.view.setAutoScroll(True)

    def export(self) -> None:
        from bssgui.runtime.sets.comparison import files_csv

        desk = self.bench.desk
        if self._survey is None or len((found := self._fresh(self._survey))[1]) < len(
            self.files.entries
        ):
            raise InputError("The set is still being scored.")
        if path := desk.target("Export the scores", "Table (*.csv)", "scores.csv"):
            write_text(path, files_csv(found[0]))
            desk.said.emit(f"Saved {path}.")
