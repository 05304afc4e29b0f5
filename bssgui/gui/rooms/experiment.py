"""The paper's experiment on one click."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QGridLayout,
    QHeaderView,
    QProgressBar,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from bssgui.core.enhance.methods import METHODS
from bssgui.core.enhance.settings import Settings
from bssgui.gui.rooms.figures import FIGURES, Figure, save_figures
from bssgui.gui.rooms.forms import Dialog, Form, choice, embolden
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import button, check_box, column, described, label, side_by_side
from bssgui.gui.widgets.fold import Fold
from bssgui.gui.widgets.slider import NumberBox
from bssgui.runtime.enhance.views import summary
from bssgui.runtime.rooms.experiment import run_experiment
from bssgui.runtime.rooms.experiment_results import FIGURE_FILES, RESULT_FILES, Results
from bssgui.scenes.paper import CONDITION_KNOBS, Conditions

_ABOUT = (
    "Section 5 of Fujihara et al.: 210 s of noise from 36 loudspeakers, in which two people speak "
    "for 15 s each, at 6 dB SNR. Every method hears 12 pairs of talkers, with the paper's settings."
)
_STEPS = 1000


class ExperimentDialog(Dialog):
    """Starts when it is shown, in background processes that end when it closes."""

    def __init__(
        self, theme: Theme, parent: QWidget | None = None, own: Mapping[str, Settings] | None = None
    ) -> None:
        super().__init__("The paper's experiment", theme, parent)
        self.results: Results | None = None
        self._own = dict(own or {})
        listed = "; ".join(f"{name}: {summary(each)}" for name, each in self._own.items())
        self.with_own = check_box(
            "Also run my settings",
            f"Those of the Enhance tab, and its pins. {listed}.",
            lambda _: None,
        )
        self.with_own.setEnabled(bool(own))
        self.with_own.setChecked(any(each != Settings() for each in self._own.values()))
        self.figures = [Figure(name) for name in FIGURES]
        self.speech = self._sounds(
            "Speech", "Sample voices", "Own: a folder with a file or subfolder for each talker."
        )
        self.noise = self._sounds(
            "Noise", "Sample station", "Own: a folder of recordings, which the pairs take in turn."
        )
        self.numbers = {}
        for name, knob in CONDITION_KNOBS.items():
            decimals = 3 if name == "spacing" else None
            self.numbers[name] = NumberBox(knob, lambda _: None, decimals)
            self.numbers[name].show_value(getattr(Conditions, name))
        self.run_button = button("&Run again", "Starts afresh with these choices.", self._run)
        embolden(self.run_button)
        self.cancel_button = button("&Cancel", "Stops the run at once.", self._cancel)
        self.save_button = button(
            "&Save results…", "Writes both figures and every number into a folder.", self._save
        )
        self.progress = described(
            QProgressBar(), "Progress", "The share of the pairs that is done."
        )
        self.progress.setRange(0, _STEPS)
        self.table = described(
            QTableWidget(), "Means in dB",
            "NRR by time from a turn's start, then means over whole turns.\n"
            "Higher is better, except for speech distortion.",
        )  # fmt: skip
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.hide()
        self._lay_out()
        self.apply_theme(theme)
        self.show_task()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous() and self.results is None:
            self._run()

    def _lay_out(self) -> None:
        side, conditions = QWidget(), Form(*self.numbers.values())
        column(
            side,
            label(_ABOUT, wrap=True),
            Form(self.speech, self.noise),
            self.with_own,
            side_by_side(self.run_button, self.cancel_button),
            self.progress,
            Fold("Conditions", "See when the paper's result holds and when it fails.", conditions),
            None,
            margins=(0, 0, 6, 0),
        )
        side.setFixedWidth(conditions.sizeHint().width() + 30)
        close = button("Close", "Also stops a run.", self.close)
        grid = QGridLayout(self)
        grid.addWidget(side, 0, 0, 2, 1)
        for line, figure in enumerate(self.figures):
            grid.addWidget(figure, line, 1, 1, 2)
            grid.setRowStretch(line, 1)
        grid.addWidget(self.table, 2, 0, 1, 3)
        grid.addWidget(self.message, 3, 0, 1, 2)
        grid.addWidget(side_by_side(self.save_button, close), 3, 2)
        grid.setColumnStretch(1, 1)
        self.resize(1100, 680)
        self.run_button.setFocus()

    def _sounds(self, name: str, samples: str, help_text: str) -> QComboBox:
        sounds = choice(name, help_text, lambda: self._pick_folder(sounds))
        sounds.addItem(samples, "")
        sounds.addItem("Own folder…", None)
        return sounds

    def _pick_folder(self, sounds: QComboBox) -> None:
        if sounds.currentData() is None:
            title = f"Choose a folder of {sounds.accessibleName().lower()}"
            if folder := QFileDialog.getExistingDirectory(self, title):
                sounds.insertItem(1, Path(folder).name or folder, folder)
            sounds.setCurrentIndex(1 if folder else 0)

    def apply_theme(self, theme: Theme) -> None:
        super().apply_theme(theme)
        for figure in self.figures:
            figure.draw(self.results, theme)

    def _run(self) -> None:
        values: dict[str, Any] = {
            name: box.value() if box.decimals() else round(box.value())
            for name, box in self.numbers.items()
        }
        speech, noise = (
            Path(sounds.currentData()) if sounds.currentData() else None
            for sounds in (self.speech, self.noise)
        )
        own = self._own if self.with_own.isChecked() else {}
        job = partial(run_experiment, Conditions(**values), speech, noise, tuple(METHODS), own=own)
        self.say(
            "Running on every core…" + " The figures still show the last run." * bool(self.results)
        )
        self.start_task(job, self._show_results)

    def _cancel(self) -> None:
        self.stop_task()
        self.say("Cancelled.")

    def show_task(self) -> None:
        self.cancel_button.setEnabled(self.task is not None)
        self.save_button.setEnabled(self.results is not None)
        self.progress.setVisible(self.task is not None)
        self.progress.setValue(round(_STEPS * self.task.progress) if self.task else 0)

    def _show_results(self, results: Results) -> None:
        self.results = results
        headings, *rows = results.table()
        table = self.table
        table.setRowCount(len(rows))
        table.setColumnCount(len(headings))
        table.setHorizontalHeaderLabels(
            [headings[0], *(heading.replace(" ", "\n", 1) + " (dB)" for heading in headings[1:])]
        )
        for line, cells in enumerate(rows):
            table.setRowHeight(line, self.fontMetrics().height() + 6)
            for place, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
                table.setItem(line, place, item)
        header = table.horizontalHeader().sizeHint().height()
        table.setFixedHeight(header + table.verticalHeader().length() + 2 * table.frameWidth())
        table.show()
        self.say(" ".join([f"{results.caption}.", results.verdict(), *results.notes]))
        self.apply_theme(self.theme)
        self.show_task()

    def _save(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Choose a folder for the results")
        if not name or not self.results:
            return
        folder, names = Path(name), [*FIGURE_FILES, *RESULT_FILES]
        there = [name for name in names if (folder / name).exists()]
        if there and not self.confirm(f"Replace {', '.join(there)} in {folder}?"):
            return
        with self.reporting():
            self.results.save(folder)
            save_figures(self.results, folder)
            self.say(f"Wrote {', '.join(names)} into {folder}.")
