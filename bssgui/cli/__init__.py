"""Arguments to library calls. Each command loads what it needs only when it runs."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from bssgui.cli.common import on_interrupt, tell
from bssgui.cli.console import expand_wildcards, prepare_output
from bssgui.core.errors import InputError

COMMANDS = {
    "enhance": "reduce the noise around a talker, from a file or a device",
    "compare": "score settings and other tools on a folder of recordings, and write a report",
    "tune": "find the settings that suit a folder of recordings",
    "separate": "give each of several talkers a track of their own",
    "lattice": "unmix two instantaneous mixtures with LatticeICA",
    "simulate": "write a simulated room's mixture and its parts",
    "reproduce": "run the paper's experiment and draw its figures",
    "devices": "list the audio devices",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command: a module here with `add_arguments(parser)` and `run(arguments)`."""
    prepare_output()
    words = list(sys.argv[1:] if argv is None else argv)
    if sys.platform == "win32":
        words = expand_wildcards(words)
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        summary = COMMANDS[name]
        parser = argparse.ArgumentParser(
            f"bssgui {name}", description=f"{summary[0].upper()}{summary[1:]}."
        )
    else:
        name = "window"
        listing = "".join(f"  {command:10} {summary}\n" for command, summary in COMMANDS.items())
        parser = argparse.ArgumentParser(
            "bssgui",
            description="See and hear blind source separation. Opens the window.",
            epilog=f"commands (each takes --help):\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    command = import_module(f"bssgui.cli.{name}")
    command.add_arguments(parser)
    atexit.register(gc.freeze)  # Collecting Numba's objects would add a quarter second to the exit.
    try:
        with on_interrupt():
            return command.run(parser.parse_args(words)) or 0
    except InputError as error:
        tell([str(error)])
        return 1
    except KeyboardInterrupt:
        tell(["interrupted."])
        return 130
