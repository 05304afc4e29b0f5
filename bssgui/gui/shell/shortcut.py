"""An icon that starts the window, with no console."""

import io
import platform
import re
import shlex
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QBuffer, QSize, QStandardPaths
from PySide6.QtGui import QIcon

from bssgui.audio.output_file import atomic_output, make_folder, reporting, write_text
from bssgui.gui.desk import Desk
from bssgui.gui.shell.windows import save_link

ICON = str(files("bssgui.resources") / "icon.svg")
_SUMMARY = "See and hear blind source separation"
_ARGUMENTS = ("-P", "-m", "bssgui")  # -P, so that no folder of that name stands in for the package


def create_shortcut(desk: Desk) -> None:
    def usual(name: str) -> Path:
        return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation[name]))

    if sys.platform == "win32":
        write, where = write_windows_link, "in the Start menu and on the desktop"
        paths = [usual(name) / "bssgui.lnk" for name in ("ApplicationsLocation", "DesktopLocation")]
    elif sys.platform == "darwin":
        write, where = write_macos_app, "in the Applications folder of your home folder"
        paths = [Path.home() / "Applications" / "bssgui.app"]
    else:
        write, where = write_desktop_entry, "among your applications"
        paths = [usual("ApplicationsLocation") / "bssgui.desktop"]
    taken = " and ".join(str(path) for path in paths if path.exists())
    if taken and not desk.ask.agrees(f"Replace {taken}?"):
        return
    for path in paths:
        make_folder(path.parent)
        write(path, Path(sys.executable), desk.preferences.folder)
    desk.studio.notices.done(f"bssgui is now {where}.")


def write_desktop_entry(path: Path, python: Path, icon_folder: Path) -> None:
    def escaped(value: str) -> str:
        return value.replace("\\", "\\\\").replace("\n", "\\n")

    program = re.sub(r'["`$\\]', r"\\\g<0>", str(python)).replace("%", "%%")
    fields = {
        "Type": "Application",
        "Name": "bssgui",
        "Comment": _SUMMARY,
        "Exec": f'"{program}" {" ".join(_ARGUMENTS)} %F',
        "Icon": str(_save_icon(icon_folder / "bssgui.png", 256)),
        "Terminal": "false",
        "Categories": "AudioVideo;Audio;",
        "StartupWMClass": "bssgui",
    }
    lines = (f"{key}={escaped(value)}\n" for key, value in fields.items())
    write_text(path, f"[Desktop Entry]\n{''.join(lines)}")


def write_macos_app(path: Path, python: Path, icon_folder: Path) -> None:
    """A bundle holds its own icon."""
    import plistlib  # These two are slow to load.
    from importlib.metadata import version

    contents = path / "Contents"
    _save_icon(contents / "Resources" / "bssgui.icns", 1024)
    make_folder((script := contents / "MacOS" / "bssgui").parent)
    write_text(script, f"#!/bin/sh\nexec {shlex.join([str(python), *_ARGUMENTS])}\n")
    with reporting(script):
        script.chmod(0o755)
    facts = {
        "CFBundleName": "bssgui",
        "CFBundleIdentifier": "local.bssgui",
        "CFBundleExecutable": script.name,
        "CFBundleIconFile": "bssgui.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": version("bssgui"),
        "LSArchitecturePriority": [platform.machine()],  # Or a script is taken for Intel's.
        "NSHighResolutionCapable": True,
        # Without this, macOS refuses the microphone and does not even ask.
        "NSMicrophoneUsageDescription": "bssgui listens to the microphone that you choose.",
    }
    write_text(contents / "Info.plist", plistlib.dumps(facts).decode())


def write_windows_link(path: Path, python: Path, icon_folder: Path) -> None:
    icon = _save_icon(icon_folder / "bssgui.ico", 256)
    program, arguments = python.with_name("pythonw.exe"), subprocess.list2cmdline(_ARGUMENTS)
    with atomic_output(path) as temporary:
        save_link(temporary, program, arguments, icon, _SUMMARY)


def _save_icon(path: Path, size: int) -> Path:
    from PIL import Image

    drawn = QBuffer()
    QIcon(ICON).pixmap(QSize(size, size), 1.0).save(drawn, "PNG")
    make_folder(path.parent)
    with atomic_output(path) as temporary:
        Image.open(io.BytesIO(drawn.data().data())).save(temporary)
    return path
