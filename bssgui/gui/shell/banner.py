"""Messages above the plots, which never block the window."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout

from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import button, label
from bssgui.runtime.jobs.threads import Notice

_MOST_LINES = 4
_LONGEST_LINE = 500
_READING_MILLISECONDS = 20_000


class Banner(QFrame):
    """Errors stay until they are dismissed. Other messages go by themselves."""

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[Notice] = []
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 3, 6, 3)
        row.addWidget(self.text, 1)
        row.addWidget(button("Dismiss", "Hide these messages.", self.clear))
        self._timer = QTimer(self, singleShot=True, interval=_READING_MILLISECONDS)
        self._timer.timeout.connect(lambda: self._show([n for n in self.notices if n.is_error]))
        self.hide()

    def apply_theme(self, theme: Theme) -> None:
        palette = self.palette()
        palette.setColor(self.backgroundRole(), theme.warning)
        self.setPalette(palette)
        self.setAutoFillBackground(True)

    def add(self, notice: Notice) -> None:
        kept = [each for each in self.notices if each != notice]
        if notice.topic and not notice.is_error:
            kept = [each for each in kept if each.topic != notice.topic]
        self._show([*kept, notice])
        self._timer.start()

    def clear(self) -> None:
        self._show([])

    def _show(self, notices: list[Notice]) -> None:
        self.notices = notices[-_MOST_LINES:]
        lines = ("⚠ " * each.is_error + each.text[:_LONGEST_LINE] for each in self.notices)
        self.text.setText("\n".join(lines))
        self.setVisible(bool(notices))
