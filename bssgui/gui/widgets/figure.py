"""Saving plots as pictures."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView

from bssgui.audio.output_file import atomic_output, mark
from bssgui.audio.pictures import marked_png
from bssgui.core.errors import InputError

FIGURE_FILTER = "PNG picture (*.png);;SVG drawing (*.svg)"
_PNG_SCALE = 2


def save_figure(view: QGraphicsView, path: Path) -> None:
    """Write what `view` shows as PNG or SVG, as the name's ending says."""
    kind, size = path.suffix.lower(), view.viewport().size()
    if kind not in (".png", ".svg"):
        raise InputError(f"A figure's name must end in .png or .svg, unlike {path.name}.")
    # Qt does not notice a full disk, so it draws into memory.
    buffer = QBuffer()
    if kind == ".png":
        image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        _paint(view, QPainter(image), image.size())
        QImageWriter(buffer, b"png").write(image)
    else:
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Tiny 1.2 cannot clip.
        drawing.setOutputDevice(buffer)
        drawing.setDescription(mark())
        drawing.setSize(size)
        drawing.setViewBox(QRectF(0, 0, size.width(), size.height()))
        drawing.setResolution(view.logicalDpiX())
        _paint(view, QPainter(drawing), size)
    data = bytes(buffer.data().data())
    with atomic_output(path) as temporary:
        temporary.write_bytes(marked_png(data) if kind == ".png" else data)


def _paint(view: QGraphicsView, painter: QPainter, size: QSize) -> None:
    target = QRectF(0, 0, size.width(), size.height())
    with painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(target, view.backgroundBrush())
        view.scene().render(painter, target, view.mapToScene(view.viewport().rect()).boundingRect())
