"""What a user does on the tab, as real mouse and key events."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key


def click(widget):
    QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))


def pick(choice, value):
    choice.setCurrentIndex(choice.values.index(value))


def go_to(page, lesson, step=0):
    pick(page.bar.lessons, lesson)
    pick(page.bar.steps, step % page.bar.steps.count())


def pixel(page, place):
    return page.exhibit.scatter.pixel_of(place).toPoint()


def handle(page, layer, index):
    return [each for each in page.sketch.main.handles if each.layer == layer][index]


def drag(widget, start, end):
    QTest.mousePress(widget.viewport(), LEFT, pos=start)
    QTest.mouseMove(widget.viewport(), end)
    QTest.mouseRelease(widget.viewport(), LEFT, pos=end)


def drag_along(page, layer, index, direction):
    """Takes a handle round to `direction`, in a plane that is not whitened."""
    held = handle(page, layer, index)
    vector = np.linalg.norm(held.vector) * np.divide(direction, np.linalg.norm(direction))
    end = held.place - held.vector + vector
    drag(page.exhibit.scatter, pixel(page, held.place), pixel(page, end))


def scroll(widget, place, notches):
    event = QWheelEvent(
        place, widget.mapToGlobal(place), QPoint(), QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase, False,
    )  # fmt: skip
    QApplication.sendEvent(widget, event)


def type_in(box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Key.Key_Return)


def chord(window, keys):
    QTest.keySequence(window, keys)


def menu(page, words):
    """Chooses the entry that starts with `words` from one of the tab's own menus."""
    actions = [action for button in page.menus for action in button.menu().actions()]
    (found,) = (each for each in actions if each.text().replace("&", "").startswith(words))
    found.trigger()
