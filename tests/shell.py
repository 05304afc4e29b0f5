"""Reading a copied command line as this system's shell would."""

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
