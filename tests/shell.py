"""Command lines and file names, as this system takes them."""

import re
import shlex
import sys

_POWERSHELL_WORD = re.compile(r"\"([^\"]*)\"|'((?:[^']|'')*)'|(\S+)")


def commands_in(text):
    """The words of each command."""
    if sys.platform != "win32":
        return [shlex.split(command) for command in text.split(" && ")]
    return [
        [a or b.replace("''", "'") or c for a, b, c in _POWERSHELL_WORD.findall(line)]
        for line in text.splitlines()
    ]


def legal(name):
    """Windows forbids the brackets of markup in a file's name."""
    return name.translate(str.maketrans("<>", "()")) if sys.platform == "win32" else name
