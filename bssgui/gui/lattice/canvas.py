"""Widgets that paint a frame."""

from PySide6.QtCore import QEvent, QRect, QSize, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bssgui.gui.lattice.ink import plot_area
from bssgui.gui.lattice.painting import paint_unmixed
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice import Frame


class Canvas(QWidget):
    """Fills its background and calls `draw` once there is a frame."""

    resized = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self.theme = theme
        self.setAccessibleName(name)

    def show_frame(self, frame: Frame) -> None:
        self.frame = frame
        self.update()

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def draw(self, painter: QPainter, frame: Frame) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.theme.plot))
            if self.frame:
                self.draw(painter, self.frame)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self.updateGeometry()
            self.resized.emit()


class UnmixedPlot(Canvas):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "Scatter plot of the results")
        self.setToolTip("The two results against each other. Well unmixed, the cloud is upright.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def area(self) -> QRect:
        return plot_area(self.rect(), self.fontMetrics(), 3)

    def minimumSizeHint(self) -> QSize:
        return QSize(9, 7) * self.fontMetrics().height()

    def draw(self, painter: QPainter, frame: Frame) -> None:
        painter.translate(self.area.topLeft())
        paint_unmixed(painter, frame, self.theme)
