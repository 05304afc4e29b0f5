"""Saving plots as pictures."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QImageWriter, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView

from bssgui.audio.output_file import atomic_output, mark
from bssgui.audio.pictures import marked_png
from bssgui.core.errors import InputError

FIGURE_FILTER = "PNG picture (*.png);;SVG drawing (*.svg)"
_PNG_SCALE = 2
_MARGIN = 6
_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignTop


def save_figure(
    views: QGraphicsView | Sequence[QGraphicsView], path: Path, caption: str = ""
) -> None:
    """Write what the views show, one below the other, as PNG or SVG, as the name's ending says."""
    views = [views] if isinstance(views, QGraphicsView) else views
    kind, width = path.suffix.lower(), max(view.viewport().width() for view in views)
    height = sum(view.viewport().height() for view in views)
    words = QRect(_MARGIN, height + _MARGIN, width - 2 * _MARGIN, 0)
    words.setHeight(views[0].fontMetrics().boundingRect(words, _WRAPPED, caption).height())
    size = QSize(width, words.bottom() + _MARGIN if caption else height)

    def paint(painter: QPainter) -> None:
        with painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(QRect(QPoint(), size), views[0].backgroundBrush())
            painter.setFont(views[0].font())
            painter.setPen(views[0].palette().windowText().color())
            painter.drawText(words, _WRAPPED | Qt.TextFlag.TextDontClip, caption)
            top = 0
            for view in views:
                port = view.viewport().rect()
                shown = view.mapToScene(port).boundingRect()
                view.scene().render(painter, QRectF(port.translated(0, top)), shown)
                top += port.height()

    if kind not in (".png", ".svg"):
        raise InputError(f"A figure's name must end in .png or .svg, unlike {path.name}.")
    # Qt does not notice a full disk, so it draws into memory.
    buffer = QBuffer()
    if kind == ".png":
        image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)  # A scaled painter would leave legends small.
        paint(QPainter(image))
        QImageWriter(buffer, b"png").write(image)
    else:
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Tiny 1.2 cannot clip.
        drawing.setOutputDevice(buffer)
        drawing.setDescription(mark())
        drawing.setSize(size)
        drawing.setViewBox(QRectF(0, 0, size.width(), size.height()))
        drawing.setResolution(views[0].logicalDpiX())
        paint(QPainter(drawing))
    data = bytes(buffer.data().data())
    with atomic_output(path) as temporary:
        temporary.write_bytes(marked_png(data) if kind == ".png" else data)
