"""The transport's symbols, in any colour."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap


def symbol(name: str, colour: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        if name == "play":
            painter.drawPolygon([QPointF(14, 8), QPointF(56, 32), QPointF(14, 56)])
        elif name == "pause":
            painter.drawRects([QRectF(13, 10, 14, 44), QRectF(37, 10, 14, 44)])
        elif name == "stop":
            painter.drawRect(QRectF(12, 12, 40, 40))
        else:
            painter.drawEllipse(QRectF(10, 10, 44, 44))
    return QIcon(pixmap)
