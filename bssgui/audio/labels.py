"""Who speaks when, as Audacity labels or RTTM."""

import re
from collections.abc import Iterable
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from bssgui.audio.cells import open_text
from bssgui.audio.output_file import PathLike, write_text
from bssgui.core.errors import InputError
from bssgui.core.tuning.activity import Span

LABEL_SUFFIXES = (".txt", ".rttm")
_MAX_BYTES = 50_000_000
_RTTM_TYPES = re.compile(
    r"SPEAKER|SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU"
    r"|CB|A/P"
)
# As a spreadsheet saves it. Quotes within a text are the text's own.
_QUOTED_CELL = re.compile(r'(?<![^\t])"((?:[^"]|"")*)"(?![^\t\r\n])')
_NOT_SPEECH = re.compile(r"sil(ence|ent)?|pause|noise|music|no[nt]?[-_ ]?speech", re.IGNORECASE)


class Label(NamedTuple):
    """From `start` to `end`, in seconds. `text` is a talker's name, or what is heard."""

    start: float
    end: float
    text: str = "speech"


def write_labels(
    path: PathLike, labels: Iterable[Label], recording: str = "", raw: bool = False
) -> None:
    """RTTM if the name ends in .rttm, and otherwise Audacity labels.

    RTTM names the `recording` on every line, by default as the file is named. `raw` labels
    are the user's own work, and so are not known as an output that may be replaced.
    """
    # Other tools save at most six decimals, so the seventh tells our labels from the user's own.
    form = ".6f" if raw else ".7f"
    if Path(path).suffix.lower() == ".rttm":
        name = _one_word(recording or Path(path).stem)
        lines = (
            f"SPEAKER {name} 1 {start:{form}} {end - start:{form}} <NA> <NA> {_one_word(text)} "
            "<NA> <NA>"
            for start, end, text in sorted(labels)
        )
    else:
        lines = (
            f"{s:{form}}\t{e:{form}}\t{' '.join(text.split())}" for s, e, text in sorted(labels)
        )
    write_text(path, "".join(f"{line}\n" for line in lines))


def _one_word(text: str) -> str:
    return "_".join(text.split()) or "<NA>"


def read_label_sets(path: PathLike) -> dict[str, list[Label]]:
    """The labels of each recording that a file names. Audacity's name none, so their key is ""."""
    sets: dict[str, list[Label]] = {}
    with open_text(path, _MAX_BYTES, f"{_MAX_BYTES // 10**6} MB") as lines:
        for number, line in enumerate(lines, 1):
            words = _QUOTED_CELL.sub(_unquoted, line).split()
            # After a backslash, Audacity gives the frequencies of the label above.
            if not words or words[0].startswith(("\\", ";;")) or words[0] == "#":
                continue
            try:
                if not _RTTM_TYPES.fullmatch(words[0]):
                    start, end = map(_seconds, words[:2])
                    name, label = "", Label(start, end, " ".join(words[2:]))
                elif words[0] == "SPEAKER":
                    start, length = map(_seconds, words[3:5])
                    name, label = words[1], Label(start, start + length, " ".join(words[7:8]))
                else:
                    continue
            except ValueError:
                raise InputError(
                    f"{path}, line {number}: {line.strip()[:60]!r} is neither an Audacity label "
                    "(start and end in seconds, then a text) nor a line of RTTM."
                ) from None
            if label.end < label.start:
                raise InputError(f"{path}, line {number}: the label ends before it starts.")
            sets.setdefault(name, []).append(label)
    return sets


def _unquoted(cell: re.Match[str]) -> str:
    return cell[1].replace('""', '"')


def _seconds(word: str) -> float:
    seconds = float(word.replace(",", "."))  # Audacity long wrote the system's decimal mark.
    if not isfinite(seconds):
        raise ValueError(word)
    return seconds


def _labels_of(sets: dict[str, list[Label]], recording: str) -> list[Label] | None:
    """Those of a recording, which RTTM names in one word and with or without an extension."""
    wanted = _one_word(recording)
    names = (name for name in sets if wanted in (name, name.rpartition(".")[0]))
    return sets.get(wanted if wanted in sets else next(names, wanted))


def read_labels(path: PathLike, recording: str = "") -> list[Label]:
    """The labels in a file. If it covers several recordings, those of the one named."""
    sets = read_label_sets(path)
    labels = next(iter(sets.values()), []) if len(sets) < 2 else _labels_of(sets, recording)
    if labels is None:
        raise InputError(f"{path} has labels for {len(sets)} recordings, but not for {recording}.")
    return labels


def speech_spans(labels: Iterable[Label]) -> tuple[Span, ...]:
    """When anybody talks. Points do not count, nor do labels such as "noise" and "silence"."""
    return joined(label[:2] for label in labels if not _NOT_SPEECH.fullmatch(label.text))


def joined(spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order from 0 s on, without empty ones, and with those that touch made one."""
    result: list[Span] = []
    for start, end in sorted((max(start, 0.0), end) for start, end in spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif end > start:
            result.append((start, end))
    return tuple(result)
