"""Starting Qt, with a sentence in place of its abort when there is no screen."""

import os
import sys

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from bssgui.gui.shell.windows import claim_taskbar_button

_NO_DISPLAY = (
    "The window needs a display, and none can be reached: start it from a desktop or over "
    "`ssh -X`, or use a command such as `bssgui enhance`, which needs none."
)
_NO_PLUGIN = (
    "Qt cannot draw on this display, most likely for lack of a system library. On Debian or "
    "Ubuntu: sudo apt install libxcb-cursor0 libxkbcommon-x11-0 libxcb-icccm4 libxcb-keysyms1 "
    "libxcb-shape0"
)


def make_application() -> QApplication:
    said: list[str] = []

    def listen(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
        said.append(text)
        if kind == QtMsgType.QtFatalMsg:
            has_display = {"DISPLAY", "WAYLAND_DISPLAY"} & {k for k, v in os.environ.items() if v}
            is_refused = any("could not connect to display" in each for each in said)
            sentence = _NO_PLUGIN if has_display and not is_refused else _NO_DISPLAY
            print(f"bssgui: {sentence}", file=sys.stderr, flush=True)
            os._exit(1)  # Qt aborts when this returns.

    qInstallMessageHandler(listen)
    application = QApplication.instance() or QApplication(["bssgui"])
    qInstallMessageHandler(None)
    assert isinstance(application, QApplication)
    application.setApplicationName("bssgui")
    claim_taskbar_button()
    return application
