"""The sources, mixtures and results as waveforms that play when clicked."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from bssgui.gui.lattice.ink import Align, pen, tint
from bssgui.gui.theme import Theme
from bssgui.runtime.lattice.frames import Frame
from bssgui.runtime.session.monitor import Monitor

_ROWS = "Source s", "Mixture x", "Result y"
_FORMAT = QImage.Format.Format_ARGB32_Premultiplied


class Waveform(QAbstractButton):
    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.theme, self._role, self._span = theme, "muted", ""
        self.envelope: np.ndarray | None = None
        self.progress = 0.0
        self.setText(name)
        self.setCheckable(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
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

    def show_wave(self, envelope: np.ndarray | None, role: str, span: str) -> None:
        if (role, span) != (self._role, self._span):
            self.update()
        elif not np.array_equal(envelope, self.envelope):  # type: ignore[arg-type]
            self.update(self._wave_area())  # The heading costs more to paint than the wave.
        self.envelope, self._role, self._span = envelope, role, span

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, wave = self.theme, self._wave_area()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), tint(theme.plot, 1))
            if self.envelope is not None:
                self._draw_envelope(painter, wave, self.envelope)
            if self.isChecked():
                x = wave.left() + round(self.progress * (wave.width() - 1))
                painter.fillRect(x, wave.top(), 1, wave.height(), tint(theme.text, 1))
            if not wave.contains(event.rect()):
                self._draw_heading(painter)

    def _wave_area(self) -> QRect:
        return self.rect().adjusted(2, self.fontMetrics().height() + 1, -2, -2)

    def _draw_heading(self, painter: QPainter) -> None:
        theme, metrics = self.theme, self.fontMetrics()
        line, ink = metrics.height(), theme.text if self.isEnabled() else theme.muted
        if self.hasFocus() or self.isChecked():
            painter.setPen(pen(theme.blue))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
        words = self.rect().adjusted(line + 2, 1, -3, 0)
        painter.setPen(pen(ink))
        painter.drawText(words, Align.AlignLeft, self.text())
        if metrics.horizontalAdvance(f"{self.text()} {self._span}") < words.width():
            painter.setPen(pen(theme.muted))
            painter.drawText(words, Align.AlignRight, self._span)
        sign = QRectF(0.35 * line, 0.3 * line, 0.5 * line, 0.55 * line)
        if self.isChecked():
            painter.fillRect(sign, tint(ink, 1))
        elif self.isEnabled():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint(ink, 1))
            tip = QPointF(sign.right(), sign.center().y())
            painter.drawPolygon([sign.topLeft(), tip, sign.bottomLeft()])

    def _draw_envelope(self, painter: QPainter, box: QRect, envelope: np.ndarray) -> None:
        """As a picture, which is several times as quick as a line for each column."""
        n_rows = max(box.height(), 2)
        bottom, top = ((1 - envelope) * ((n_rows - 1) / 2) + 0.5).astype(np.int16)
        rows = np.arange(n_rows, dtype=np.int16)[:, None]
        colour = np.uint32(tint(getattr(self.theme, self._role), 1).rgba())
        pixels = ((rows >= top) & (rows <= bottom)) * colour
        painter.drawImage(box, QImage(pixels.data, len(top), n_rows, _FORMAT))


class Waveforms(QWidget):
    def __init__(self, theme: Theme, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self.buttons: dict[tuple[int, int], Waveform] = {}
        self._frame: Frame | None = None
        self._duration = 1.0
        self._timer = QTimer(self, interval=33)
        self._timer.timeout.connect(self._follow)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        for row, name in enumerate(_ROWS):
            for column, index in enumerate("₁₂"):
                button = self.buttons[row, column] = Waveform(theme, name + index)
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
        roles = "purple", "muted", "green" if frame.request.refined else "red"
        for (row, column), button in self.buttons.items():
            pair = frame.envelopes[row]
            button.show_wave(pair[column] if pair else None, roles[row], span if pair else "")
            button.setVisible(row > 0 or frame.mixture.sources is not None)
            button.setEnabled(bool(pair and rate))

    def apply_theme(self, theme: Theme) -> None:
        for button in self.buttons.values():
            button.theme = theme
            button.update()

    def silence(self) -> None:
        if self._timer.isActive():
            self._monitor.stop_clip()
        self._release()

    def hideEvent(self, event: QHideEvent) -> None:
        self.silence()

    def _play(self, row: int, column: int) -> None:
        wanted = self.buttons[row, column].isChecked()
        self._release()
        audio = self._frame.audio(row, column) if self._frame and wanted else None
        if audio is None or not (self._frame and (rate := self._frame.mixture.rate)):
            self._monitor.stop_clip()
            return
        self._duration = len(audio) / rate
        self.buttons[row, column].setChecked(True)
        self._monitor.play_clip(audio, rate)
        self._timer.start()

    def _follow(self) -> None:
        if (position := self._monitor.clip_position) is None:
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
