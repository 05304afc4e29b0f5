"""Messages that float over the plots, so that they block nothing and move nothing."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QWidget

from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import button, label, row
from bssgui.runtime.jobs.threads import Notice, Tone

_MOST_LINES = 4
_LONGEST_LINE = 500
_READING_MILLISECONDS, _GLANCE_MILLISECONDS = 20_000, 6_000


class Banner(QFrame):
    """Errors stay until they are dismissed. Other messages go by themselves."""

    def __init__(self, window: QWidget, pages: QWidget) -> None:
        super().__init__(window)
        self._pages = pages
        pages.installEventFilter(self)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setAutoFillBackground(True)
        self.notices: list[Notice] = []
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)
        dismiss = button("Dismiss", "Hide these messages.", self.clear)
        row(self, self.text, dismiss, margins=(10, 3, 6, 3)).setStretchFactor(self.text, 1)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._show([n for n in self.notices if n.is_error]))
        self.hide()

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._show(self.notices)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move) and self.notices:
            self._place()
        return False

    @property
    def _is_good(self) -> bool:
        return all(notice.tone is Tone.GOOD for notice in self.notices)

    def add(self, notice: Notice) -> None:
        kept = [each for each in self.notices if each != notice]
        if notice.topic and not notice.is_error:
            kept = [each for each in kept if each.topic != notice.topic]
        self._show([*kept, notice])
        self._timer.start(_GLANCE_MILLISECONDS if self._is_good else _READING_MILLISECONDS)

    def clear(self) -> None:
        self._show([])

    def _show(self, notices: list[Notice]) -> None:
        self.notices = notices[-_MOST_LINES:]
        lines = ("⚠ " * each.is_error + each.text[:_LONGEST_LINE] for each in self.notices)
        self.text.setText("\n".join(lines))
        palette = self.window().palette()
        colour = self._theme.good if self._is_good else self._theme.warning
        palette.setColor(self.backgroundRole(), QColor(colour))
        self.setPalette(palette)
        self._place()
        self.setVisible(bool(notices))

    def _place(self) -> None:
        metrics = self.fontMetrics()
        needed = metrics.size(0, self.text.text()).width() + 9 * metrics.height()
        width = min(needed, self._pages.width() // 2)
        corner = self._pages.mapTo(self.window(), QPoint(self._pages.width() // 5, 4))
        self.setGeometry(corner.x(), corner.y(), width, self.heightForWidth(width))
        self.raise_()
