"""`bssgui` with no command."""

import argparse
import gc
from pathlib import Path

from bssgui.cli.common import add_device_arguments, add_wiring_arguments
from bssgui.core import compiling
from bssgui.core.enhance.methods import METHODS
from bssgui.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE",
        help="an audio file, one mono file per microphone, a workspace, a preset or a scene",
    )  # fmt: skip
    add_device_arguments(parser)
    add_wiring_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.files and arguments.device is not None:
        raise InputError("Give either a file or --device.")
    if arguments.device is None and (arguments.device_channels or arguments.device_rate):
        raise InputError("--device-channels and --device-rate go with --device.")
    for path in arguments.files:
        if not path.exists():
            raise InputError(f"There is no file or command {path}; see bssgui --help.")
    gc.disable()  # Until the window is built: what is loaded meanwhile is no garbage.
    try:
        from bssgui.gui.shell.display import make_application
    except ImportError as error:
        raise InputError(
            f"The window needs a system library that is missing ({error}): install it. On Debian "
            "or Ubuntu: sudo apt install libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 "
            "libxkbcommon0"
        ) from None
    application = make_application()
    compiling.begin(next(iter(METHODS)))

    from bssgui.gui.shell.launch import show_window
    from bssgui.runtime.inputs.device import DeviceChoice
    from bssgui.runtime.inputs.microphones import Wiring

    device = None
    if arguments.device is not None:
        device = DeviceChoice(arguments.device, arguments.device_channels, arguments.device_rate)
    wiring = Wiring(arguments.array, arguments.channels)
    return show_window(application, device or arguments.files, wiring)
