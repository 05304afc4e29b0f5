"""The present block in large type."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from bssgui.core.enhance.records import Block
from bssgui.gui.theme import Theme
from bssgui.gui.widgets.controls import described


class Readout(QWidget):
    """Whether somebody talks, the NRR, and the speech distortion that it costs."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        described(
            self, "Talker and noise reduction",
            "NRR, the noise reduction rate, is the output's SNR minus the input's. "
            "It exists only while somebody talks.",
        )  # fmt: skip
        self.texts = ("", "", "")
        self._voiced = self._stale = False
        self.apply_theme(theme)

    def apply_theme(self, theme: Theme) -> None:
        self._theme = theme
        self.setFixedHeight(round(5.6 * self.fontMetrics().height()))
        self.update()

    def show_block(self, block: Block | None, voiced: bool, estimated: bool, stale: bool) -> None:
        nrr = block and (block.nrr_estimate if estimated else block.nrr)
        detail = "noise reduction (NRR)" + ", estimate" * estimated
        if block and block.speech_distortion is not None:
            detail = f"NRR, at {block.speech_distortion:.0f} dB speech distortion".replace("-", "−")
        texts = (
            "Talker present" if voiced else "No talker" if block else "Waiting",
            "–" if nrr is None else f"{'≈ ' * estimated}{nrr:+.1f} dB".replace("-", "−"),
            detail,
        )
        if (texts, voiced, stale) != (self.texts, self._voiced, self._stale):
            self.texts, self._voiced, self._stale = texts, voiced, stale
            self.setAccessibleDescription(", ".join(texts))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self._theme, self.fontMetrics().height()
        state, figure, detail = self.texts
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.panel))
            painter.drawRoundedRect(self.rect(), 6, 6)
            painter.setBrush(QColor(theme.green if self._voiced else theme.grid))
            painter.drawRoundedRect(QRectF(0, 0, self.width(), 1.8 * line), 6, 6)
            for text, top, height, scale, colour in (
                (state, 0, 1.8, 1.3, theme.plot if self._voiced else theme.text),
                (figure, 1.8, 2.5, 2.3, theme.muted if self._stale else theme.text),
                (detail, 4.1, 1.3, 1, theme.muted),
            ):
                font = QFont(self.font())
                font.setPointSizeF(font.pointSizeF() * scale)
                font.setBold(scale > 1)
                painter.setFont(font)
                painter.setPen(QColor(colour))
                box = QRectF(0, top * line, self.width(), height * line)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
