"""The sources, mixtures and results as waveforms that play when clicked."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QHideEvent, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from bssgui.audio.clip import ClipPlayer
from bssgui.gui.lattice.ink import Align, pen
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice import Frame

_ROWS = ("Source s", "purple"), ("Mixture x", "muted"), ("Result y", "green")


class Waveform(QAbstractButton):
    def __init__(self, theme: Theme, name: str, role: str) -> None:
        super().__init__()
        self.theme, self.role = theme, role
        self.envelope: np.ndarray | None = None
        self.span = ""
        self.progress = 0.0
        self.setText(name)
        self.setCheckable(True)
        self.setAccessibleName(f"Play {name}")
        self.setToolTip(f"Play or stop {name[0].lower()}{name[1:]}.")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def sizeHint(self) -> QSize:
        return QSize(6, 3) * self.fontMetrics().height()

    def minimumSizeHint(self) -> QSize:
        return QSize(6, 2) * self.fontMetrics().height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self.theme, self.fontMetrics().height()
        wave = QRectF(self.rect()).adjusted(2, line, -2, -2)
        with QPainter(self) as painter:
            painter.setPen(pen(theme.blue if self.hasFocus() or self.isChecked() else theme.plot))
            painter.setBrush(QColor(theme.plot))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            if self.envelope is not None:
                self._draw_envelope(painter, wave, self.envelope)
            ink = theme.text if self.isEnabled() else theme.muted
            painter.setPen(pen(ink))
            painter.drawText(self.rect().adjusted(line + 2, 1, 0, 0), Align.AlignLeft, self.text())
            painter.setPen(pen(theme.muted))
            corner = self.rect().adjusted(0, 1, -3, 0)
            if (
                self.fontMetrics().horizontalAdvance(self.text() + self.span) + 2 * line
                < self.width()
            ):
                painter.drawText(corner, Align.AlignRight, self.span)
            painter.setPen(pen(ink))
            sign = QRectF(0.35 * line, 0.3 * line, 0.5 * line, 0.55 * line)
            if self.isChecked():
                x = wave.left() + self.progress * wave.width()
                painter.drawLine(QPointF(x, wave.top()), QPointF(x, wave.bottom()))
                painter.fillRect(sign, QColor(ink))
            elif self.isEnabled():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(ink))
                tip = QPointF(sign.right(), sign.center().y())
                painter.drawPolygon([sign.topLeft(), tip, sign.bottomLeft()])

    def _draw_envelope(self, painter: QPainter, box: QRectF, envelope: np.ndarray) -> None:
        """As a picture, which is several times as quick as a line for each column."""
        heights = np.linspace(1, -1, max(int(box.height()), 2))[:, None]
        slack = 1 / len(heights)
        inside = (heights >= envelope[0] - slack) & (heights <= envelope[1] + slack)
        pixels = inside * np.uint32(QColor(getattr(self.theme, self.role)).rgba())
        rows, columns = pixels.shape
        painter.drawImage(
            box, QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32_Premultiplied)
        )


class Waveforms(QWidget):
    message = Signal(str)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.player = ClipPlayer(self.message.emit)
        self.buttons: dict[tuple[int, int], Waveform] = {}
        self._frame: Frame | None = None
        self._duration = 1.0
        self._timer = QTimer(self, interval=33)
        self._timer.timeout.connect(self._follow)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        for row, (name, role) in enumerate(_ROWS):
            for column, index in enumerate("₁₂"):
                button = self.buttons[row, column] = Waveform(theme, name + index, role)
                button.clicked.connect(partial(self._play, row, column))
                grid.addWidget(button, row, column)

    def show_frame(self, frame: Frame) -> None:
        self._frame, rate, n = frame, frame.mixture.rate, frame.n_drawn
        span = (
            f"{n:,} rows"
            if not rate
            else f"{n / rate:.1f} s"
            if n >= rate
            else f"{1000 * n / rate:.0f} ms"
        )
        for (row, column), button in self.buttons.items():
            pair = frame.envelopes[row]
            button.envelope = pair[column] if pair else None
            button.span = span if pair else ""
            button.setVisible(row > 0 or frame.mixture.sources is not None)
            button.setEnabled(bool(pair and frame.mixture.rate))
            if row == 2:
                button.role = "green" if frame.request.refined else "red"
            button.update()

    def apply_theme(self, theme: Theme) -> None:
        for button in self.buttons.values():
            button.theme = theme
            button.update()

    def set_output_device(self, name: str | None) -> None:
        self.player.device_name = name

    def silence(self) -> None:
        """Stops the sound and gives the device back."""
        self._release()
        self.player.close()

    def hideEvent(self, event: QHideEvent) -> None:
        self.silence()

    def _play(self, row: int, column: int) -> None:
        wanted = self.buttons[row, column].isChecked()
        self._release()
        audio = self._frame.audio(row, column) if self._frame and wanted else None
        if audio is None or not (self._frame and (rate := self._frame.mixture.rate)):
            self.player.stop()
            return
        self._duration = len(audio) / rate
        self.buttons[row, column].setChecked(True)
        self.player.play(audio, rate)
        self._timer.start()

    def _follow(self) -> None:
        if (position := self.player.position) is None:
            self._release()
            return
        for button in self.buttons.values():
            if button.isChecked():
                button.progress = position / self._duration
                button.update()

    def _release(self) -> None:
        self._timer.stop()
        for button in self.buttons.values():
            button.progress = 0.0
            button.setChecked(False)
