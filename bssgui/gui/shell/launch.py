"""The window as a program: its log, its signals and its end."""

import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths, Qt, QTimer
from PySide6.QtWidgets import QApplication

from bssgui.gui.preferences import Preferences
from bssgui.gui.shell.window import Window
from bssgui.runtime.inputs.device import DeviceChoice
from bssgui.runtime.inputs.microphones import Wiring
from bssgui.runtime.jobs.threads import Notices, stop_all

_EXIT_SECONDS = 2.0
# Each of Qt's calls into Python waits this long for a busy thread. The default is 5 ms.
# Windows counts in whole milliseconds, and with less than one a waiting thread would spin.
_SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0005


class _Log(RotatingFileHandler):
    """Makes its folder only when there is something to say."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
        except OSError:
            self.handleError(record)
        else:
            super().emit(record)


def report_errors(notices: Notices, log: Path) -> None:
    """Log and show whatever nothing else has caught."""
    handlers: list[logging.Handler] = [logging.StreamHandler()]
    handlers.append(_Log(log, maxBytes=1 << 20, backupCount=1, encoding="utf-8", delay=True))
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=handlers)
    sys.excepthook = lambda kind, error, trace: notices.fail(error)
    threading.excepthook = lambda raised: notices.fail(raised.exc_value or "A thread failed.")


def make_window(folder: Path | None = None) -> Window:
    """`folder` holds the preferences and the log, in place of the user's."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppConfigLocation)
    store = QSettings(str(Path(folder or usual, "preferences.ini")), QSettings.Format.IniFormat)
    window = Window(Preferences(store))
    report_errors(window.studio.notices, window.preferences.log)
    # A full collection stalls everything, for longer the more modules are loaded.
    gc.freeze()
    gc.enable()
    window.settled.connect(gc.freeze, Qt.ConnectionType.SingleShotConnection)
    return window


def show_window(
    application: QApplication, source: DeviceChoice | Sequence[Path], wiring: Wiring
) -> int:
    window = make_window()
    window.show()
    QTimer.singleShot(0, lambda: window.documents.begin(source, wiring))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: application.exit())
    status = application.exec()
    window.shut_down()
    if not stop_all(_EXIT_SECONDS):
        os._exit(status)  # The compiler cannot be interrupted, and holds nothing of the user's.
    return status
