"""States of the tab as titled, captioned slides: a PDF, pictures, or an animation."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from msgspec import structs
from PySide6.QtCore import QBuffer, QEvent, QMarginsF, QPoint, QSize, QSizeF, Qt
from PySide6.QtGui import QFont, QImage, QPageSize, QPainter, QPalette, QPdfWriter
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from bssgui.audio.movie import MOVIE_RATE, write_movie
from bssgui.audio.output_file import atomic_output, check_outputs
from bssgui.audio.pictures import write_picture
from bssgui.core.errors import InputError
from bssgui.core.lattice.options import LatticeOptions
from bssgui.gui.lattice.exhibit import Exhibit
from bssgui.gui.lattice.parts import Numbers, paragraph
from bssgui.gui.lattice.svg import as_svg
from bssgui.gui.theme import LIGHT, Theme
from bssgui.runtime.lattice.lessons import MOVE_SECONDS, LessonStep
from bssgui.runtime.lattice.readouts import readout
from bssgui.runtime.lattice.sketch import Sketch, SketchRequest, make_sketch
from bssgui.runtime.lattice.state import LatticeState, between
from bssgui.scenes.teaching import Mixture

_SIZE = QSize(1280, 720)
_FIGURE_LAYERS = (
    "points circle cells kept prototypes border line corners paper refined results scores"
)

Progress = Callable[[float], None]
"""Hears the share that is done. It may raise, to stop."""


class Slide(QWidget):
    """Never on screen. `request` gives the user's files; each step brings its own state."""

    def __init__(self, theme: Theme, request: SketchRequest) -> None:
        super().__init__()
        self.sketch: Sketch | None = None
        self._request = replace(request, hurried=False)
        self.title, self.text, self.numbers = paragraph(), paragraph(), Numbers()
        self.exhibit = Exhibit(theme, on_paper=True)
        colours = QPalette(theme.plot, theme.plot)
        colours.setColor(QPalette.ColorRole.WindowText, theme.text)
        self.setPalette(colours)
        for widget, pixels in (self, 16), (self.title, 28), (self.text, 19), (self.numbers, 17):
            font = QFont(QApplication.font())
            font.setPixelSize(pixels)
            font.setBold(widget is self.title)
            widget.setFont(font)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(24, 14, 24, 14)
        for part in self.title, self.exhibit, self.text, self.numbers:
            layout.addWidget(part, int(part is self.exhibit))
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.setFixedSize(_SIZE)
        self.show()

    def __enter__(self) -> "Slide":
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()
        self.deleteLater()

    def set_up(self, step: LessonStep) -> None:
        for words, text in (self.title, step.title), (self.text, step.text):
            words.setText(text)
            words.setVisible(bool(text))
        self.exhibit.scatter.zoom = step.state.zoom
        # A sketch decides which panels there are, and they decide the room for the next sketch.
        for _ in range(4):
            room = self.exhibit.room()
            request = replace(self._request, state=step.state, room=room)
            self.sketch = make_sketch(request, self.sketch)
            self.exhibit.show_sketch(self.sketch)
            self.numbers.say(readout(self.sketch))
            for _ in range(3):
                QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            if replace(self.exhibit.room(), view=room.view) == room:
                break

    def pixels(self, scale: int) -> np.ndarray:
        image = QImage(_SIZE * scale, QImage.Format.Format_RGBX8888)
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            self.render(painter, QPoint())
        return pg.functions.ndarray_from_qimage(image)[..., :3].copy()


def save_figure(path: Path, slide: Slide, step: LessonStep) -> None:
    """One slide as PNG or SVG, as the name's ending says."""
    if (kind := path.suffix.lower()) not in (".png", ".svg"):
        raise InputError(f"A figure's name must end in .png or .svg, unlike {path.name}.")
    slide.set_up(step)
    if kind == ".png":
        write_picture(path, slide.pixels(2))
    else:
        _write(path, as_svg(slide))


def save_slides(path: Path, slide: Slide, steps: Sequence[LessonStep], progress: Progress) -> str:
    """One PDF, or a PNG for each step with its number after the name. Gives what was written."""
    if path.suffix.lower() == ".png":
        paths = [path.with_stem(f"{path.stem}-{k:02}") for k in range(1, len(steps) + 1)]
        check_outputs(paths)
        for index, (each, step) in enumerate(zip(paths, steps, strict=True)):
            progress(index / len(steps))
            save_figure(each, slide, step)
        return f"{paths[0]} to {paths[-1].name}"
    if path.suffix.lower() != ".pdf":
        raise InputError(f"The slides' name must end in .pdf or .png, unlike {path.name}.")
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setResolution(slide.logicalDpiX())
    pdf.setPageSize(QPageSize(QSizeF(_SIZE) / slide.logicalDpiX(), QPageSize.Unit.Inch))
    pdf.setPageMargins(QMarginsF())
    with QPainter(pdf) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for index, step in enumerate(steps):
            progress(index / len(steps))
            if index:
                pdf.newPage()
            slide.set_up(step)
            slide.render(painter, QPoint())
    _write(path, buffer.data().data())
    return str(path)


def save_animation(
    path: Path, slide: Slide, steps: Sequence[LessonStep], progress: Progress
) -> str:
    """As Animate shows the steps, with whitening and turns in motion."""

    def shots() -> Iterator[tuple[np.ndarray, int]]:
        n_moving = round(MOVE_SECONDS * MOVIE_RATE)
        for index, step in enumerate(steps):
            before = steps[max(index - 1, 0)].state
            for tick in range(1, n_moving + 1):
                progress((index + (tick - 1) / n_moving) / len(steps))
                state = between(before, step.state, tick / n_moving)
                slide.set_up(structs.replace(step, state=state))
                has_arrived = state == step.state
                yield slide.pixels(1), round(step.seconds * MOVIE_RATE) if has_arrived else 1
                if has_arrived:
                    break

    write_movie(path, shots())
    return str(path)


def save_plot(path: Path, mixture: Mixture, options: LatticeOptions, refined: bool) -> None:
    """The command's figure. It needs no window and no display."""
    if not QApplication.instance():
        # Windows' offscreen plug-in finds no fonts, and its own needs no display.
        QApplication(["bssgui"] if os.name == "nt" else ["bssgui", "-platform", "offscreen"])
    layers, method = frozenset(_FIGURE_LAYERS.split()), "refined" if refined else "paper"
    state = LatticeState(options=options, layers=layers, method=method, readout="axes")
    with Slide(LIGHT, SketchRequest(mixture=mixture)) as slide:
        save_figure(path, slide, LessonStep("", "", state))


def _write(path: Path, data: bytes | bytearray | memoryview) -> None:
    """Qt does not notice a full disk, so it draws into memory."""
    with atomic_output(path) as temporary:
        temporary.write_bytes(data)
