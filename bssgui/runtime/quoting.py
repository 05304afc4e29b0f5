"""Commands as text for the user's shell."""

import re
import shlex
import sys

_BARE = re.compile(r"--?[a-z][a-z-]*|\w[\w./\\:-]*")
_SINGLE_QUOTES = "'‘’‚‛"  # PowerShell takes them all for one.
_ACTIVE_IN_DOUBLE_QUOTES = set('$`"“”„')


def shell_line(*commands: list[str]) -> str:
    if sys.platform == "win32":
        return windows_lines(*commands)
    return " && ".join(map(shlex.join, commands))


def windows_lines(*commands: list[str]) -> str:
    """For PowerShell 5.1, which has no &&, and wherever the names allow for cmd.exe too."""
    return "\n".join(" ".join(map(_windows_word, words)) for words in commands)


def _windows_word(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    # PowerShell 5.1 hands a word's own quotes to the program unescaped.
    word = re.sub(r'(\\*)"', r'\1\1\\"', word)
    if not _ACTIVE_IN_DOUBLE_QUOTES & set(word):
        return f'"{word}"'
    return "'" + re.sub(f"[{_SINGLE_QUOTES}]", r"\g<0>\g<0>", word) + "'"
