"""Asks where to write the tab's slides and signals, and writes them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressDialog

from bssgui.audio.output_file import check_outputs
from bssgui.gui.lattice.model import LatticeModel
from bssgui.gui.lattice.slides import Progress, Slide, save_animation, save_figure, save_slides
from bssgui.gui.widgets.figure import FIGURE_FILTER
from bssgui.runtime.lattice.handouts import command_words, save_signals, suffixes
from bssgui.runtime.lattice.lessons import LessonStep
from bssgui.runtime.lattice.sketch import MIXTURES, RESULTS, Sketch, SketchRequest, make_sketch
from bssgui.runtime.quoting import shell_line

_FILTERS = {".wav": "WAV (*.wav)", ".csv": "CSV (*.csv)", ".png": "A PNG for each (*.png)"}


class _Cancelled(Exception):
    pass


class Exporter:
    """Each export is of the state when it was asked for, though a live input goes on."""

    def __init__(self, model: LatticeModel, request: Callable[[], SketchRequest]) -> None:
        self._model, self._desk, self._request = model, model.desk, request

    def signals(self, results: bool) -> None:
        sketch = self._sketch()
        row, noun = (RESULTS, "results") if results else (MIXTURES, "mixtures")
        endings = suffixes(sketch)
        filters = ";;".join(_FILTERS[each] for each in endings)
        if path := self._desk.ask.new_file(f"Save the {noun}", filters, noun + endings[0]):
            job = partial(save_signals, path, sketch, row)
            self._model.jobs.run(job, lambda said: self._desk.said.emit(" ".join(said)))

    def command_line(self) -> str:
        words, note = command_words(self._sketch())
        if note:
            self._desk.studio.notices.tell(note)
        return shell_line(["bssgui", *words])

    def figure(self) -> None:
        now, request = self._model.value, self._still()
        if path := self._target("Export this step", FIGURE_FILTER, "lattice.png"):
            with Slide(self._desk.theme, request) as slide:
                save_figure(path, slide, LessonStep(now.step.title, now.caption, now.state))
            self._desk.said.emit(f"Saved {path}.")

    def slides(self) -> None:
        filters = f"One PDF (*.pdf);;{_FILTERS['.png']}"
        self._all_steps(save_slides, "Export all steps as slides", filters, "slides.pdf")

    def animation(self) -> None:
        filters = "MP4 video (*.mp4);;GIF (*.gif)"
        self._all_steps(save_animation, "Export the animation", filters, "animation.mp4")

    def _all_steps(
        self,
        save: Callable[[Path, Slide, Sequence[LessonStep], Progress], str],
        title: str,
        filters: str,
        name: str,
    ) -> None:
        """Widgets can be painted only on the window's thread, so a dialog keeps it answering."""
        steps, request = self._model.value.all_steps(), self._still()
        if not (path := self._target(title, filters, name)):
            return
        dialog = QProgressDialog("Drawing the steps…", "Cancel", 0, 1000, self._desk.window)
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        dialog.setMinimumDuration(0)

        def progress(share: float) -> None:
            dialog.setValue(int(999 * share))
            if dialog.wasCanceled():
                raise _Cancelled

        try:
            with suppress(_Cancelled), Slide(self._desk.theme, request) as slide:
                self._desk.said.emit(f"Saved {save(path, slide, steps, progress)}.")
        finally:
            dialog.reset()
            dialog.deleteLater()

    def _target(self, title: str, filters: str, name: str) -> Path | None:
        path = self._desk.ask.new_file(title, filters, name)
        check_outputs([path], [each.path for each in self._model.library.values()], overwrite=True)
        return path

    def _still(self) -> SketchRequest:
        request = self._request()
        if not request.feed or request.state.choice.kind != "feed":
            return request
        recent = request.feed(request.state.choice.seconds)
        return replace(request, feed=lambda _: recent)

    def _sketch(self) -> Sketch:
        return make_sketch(self._still())
