"""Making any console, pipe or lack of one behave as the commands expect."""

import codecs
import glob
import io
import os
import sys
import unicodedata

_PLAIN = {"−": "-", "–": "-", "→": "->", "≤": "<=", "≥": ">=", "…": "...", "×": "x", "°": " deg"}


def _spell(error: UnicodeError) -> tuple[str | bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    name = unicodedata.name(character, "")
    if "\udc80" <= character <= "\udcff":  # A byte of a file name that is not valid text
        spelt: str | bytes = bytes([ord(character) - 0xDC00])
    elif name.startswith("GREEK SMALL LETTER"):
        spelt = name.split()[-1].lower()
    else:
        spelt = _PLAIN.get(character) or character.encode("ascii", "backslashreplace").decode()
    return spelt, error.start + 1


def prepare_output() -> None:
    """Spell out what the output's encoding lacks. On Windows, a pipe or a file has no "−"."""
    codecs.register_error("bssgui.spell", _spell)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # Started from an icon
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="bssgui.spell")


def expand_wildcards(words: list[str]) -> list[str]:
    """Windows' shells leave this to the program. No file's name there has * or ? in it."""

    def expand(word: str) -> list[str]:
        pattern = word.replace("[", "[[]")
        return sorted(glob.glob(pattern)) if {"*", "?"} & set(word) else []  # noqa: PTH207

    return [each for word in words for each in expand(word) or [word]]
