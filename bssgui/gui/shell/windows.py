"""The calls to Windows' shell that Qt lacks."""

import ctypes
import sys
import uuid
from pathlib import Path

_SHELL_LINK = "00021401-0000-0000-c000-000000000046"
_I_SHELL_LINK = "000214f9-0000-0000-c000-000000000046"
_I_PERSIST_FILE = "0000010b-0000-0000-c000-000000000046"
_IN_PROCESS = 1
_C_TYPES: dict[type, type] = {str: ctypes.c_wchar_p, int: ctypes.c_int, bool: ctypes.c_int}
# Each method's place in its interface's table
_QUERY_INTERFACE, _RELEASE, _SAVE = 0, 2, 6
_SET_DESCRIPTION, _SET_FOLDER, _SET_ARGUMENTS, _SET_ICON, _SET_PATH = 7, 9, 11, 17, 20


def claim_taskbar_button() -> None:
    """Or the window would be grouped with Python's, under Python's icon."""
    if sys.platform == "win32":
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("bssgui")


def save_link(path: Path, program: Path, arguments: str, icon: Path, description: str) -> None:
    """`QFile.link` can set neither arguments nor an icon. Raises OSError."""
    if sys.platform != "win32":
        raise OSError("only Windows has such links")

    def guid(text: str) -> bytes:
        return uuid.UUID(text).bytes_le

    def call(this: ctypes.c_void_p, place: int, *values: object) -> None:
        table = ctypes.cast(this, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
        kinds = (_C_TYPES.get(type(value), ctypes.c_void_p) for value in (this, *values))
        ctypes.WINFUNCTYPE(ctypes.HRESULT, *kinds)(table[place])(this, *values)

    link, file = ctypes.c_void_p(), ctypes.c_void_p()
    ctypes.windll.ole32.CoInitialize(None)
    try:
        ctypes.oledll.ole32.CoCreateInstance(
            guid(_SHELL_LINK), None, _IN_PROCESS, guid(_I_SHELL_LINK), ctypes.byref(link)
        )
        call(link, _SET_PATH, str(program))
        call(link, _SET_ARGUMENTS, arguments)
        call(link, _SET_FOLDER, str(Path.home()))
        call(link, _SET_DESCRIPTION, description)
        call(link, _SET_ICON, str(icon), 0)
        call(link, _QUERY_INTERFACE, guid(_I_PERSIST_FILE), ctypes.byref(file))
        call(file, _SAVE, str(path), True)
    finally:
        for interface in filter(None, (file, link)):
            call(interface, _RELEASE)
