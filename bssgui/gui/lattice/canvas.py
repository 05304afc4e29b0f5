"""Widgets that paint a frame."""

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from bssgui.gui.lattice.ink import draw_axes, plot_area, tint
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame
from bssgui.runtime.lattice.raster import View


class Canvas(QWidget):
    """Fills its background and calls `draw` once there is a frame."""

    resized = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self.theme = theme
        self.setAccessibleName(name)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_frame(self, frame: Frame) -> None:
        self.frame = frame
        self.update()

    def apply_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def draw(self, painter: QPainter, frame: Frame) -> None:
        raise NotImplementedError

    def draw_background(self, painter: QPainter) -> None:
        painter.fillRect(self.rect(), tint(self.theme.plot, 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw_background(painter)
            if self.frame:
                self.draw(painter, self.frame)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self.updateGeometry()
            self.resized.emit()


class Plot(Canvas):
    """A canvas inside labelled axes, which are painted again only when they change."""

    digits = 5  # the room for the numbers of the upright axis

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(theme, name)
        self._background = QPixmap()
        self._painted: object = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def area(self) -> QRect:
        return plot_area(self.rect(), self.fontMetrics(), self.digits)

    def axes(self, frame: Frame) -> tuple[View | None, tuple[str, str]]:
        raise NotImplementedError

    def draw_background(self, painter: QPainter) -> None:
        view, names = self.axes(self.frame) if self.frame else (None, ("", ""))
        area, ratio = self.area, self.devicePixelRatio()
        if (wanted := (view, names, self.theme, area, ratio)) != self._painted:
            self._painted, self._background = wanted, QPixmap(self.size() * ratio)
            self._background.setDevicePixelRatio(ratio)
            self._background.fill(tint(self.theme.plot, 1))
            if view:
                with QPainter(self._background) as behind:
                    behind.setFont(self.font())
                    behind.translate(area.topLeft())
                    draw_axes(behind, view, self.theme, names)
        painter.drawPixmap(0, 0, self._background)
        painter.translate(area.topLeft())
