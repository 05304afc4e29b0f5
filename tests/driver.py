"""Working the window as a user does, for the tests and the benchmarks."""

import time

from PySide6.QtCore import QEventLoop, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier


def run_for(seconds):
    """Unlike QTest.qWait, this lets other Python threads run."""
    loop = QEventLoop()
    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(round(1000 * seconds))
    loop.exec()


def run_until(condition, timeout=120, step=0.01):
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The condition never came true")
        run_for(step)


def settle(window):
    """Wait until everything that was asked for is computed and drawn."""
    studio = window.studio

    def is_settled():
        enhancement = studio.enhancement
        assert not (enhancement and enhancement.failed), window.banner.notices
        return enhancement and enhancement.settled and not studio.activity

    for _ in range(2):
        window.wake()
        run_for(0.04)
        run_until(is_settled)
    window.wake()
    run_for(0.04)


def point_in(row, seconds, level=None):
    """Where a moment, and a level on the row's axis, are on screen."""
    y = row.height() / 2 if level is None else row.to_pixels().map(QPointF(0, level)).y()
    return row.getViewWidget().mapFromScene(row.mapToScene(QPointF(row.canvas.x_of(seconds), y)))


def click(view, point):
    QTest.mouseClick(view.viewport(), LEFT, NO_KEYS, point)


def drag(view, start, end, keys=NO_KEYS, steps=4):
    port = view.viewport()
    for nudge in (1, 0):
        QTest.mouseMove(port, start + QPoint(nudge, 0))
        run_for(0.015)  # pyqtgraph drops moves that come less than 10 ms apart.
    QTest.mousePress(port, LEFT, keys, start)
    for step in range(1, steps + 1):
        where = start + (end - start) * (step / steps)
        QApplication.sendEvent(port, _move(port, where, keys))
        run_for(0.015)
    QTest.mouseRelease(port, LEFT, keys, end)


def _move(port, where, keys):
    kind, none = QMouseEvent.Type.MouseMove, Qt.MouseButton.NoButton
    return QMouseEvent(kind, QPointF(where), QPointF(port.mapToGlobal(where)), none, LEFT, keys)


def wheel(view, point, notches, keys=NO_KEYS):
    port = view.viewport()
    event = QWheelEvent(
        QPointF(point), QPointF(port.mapToGlobal(point)), QPoint(), QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase, False,
    )  # fmt: skip
    QApplication.sendEvent(port, event)
