"""Text as spreadsheets, instruments and people save it: lines, cells and numbers."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bssgui.audio.output_file import PathLike
from bssgui.core.errors import InputError

_DELIMITERS = "\t;|, "
# Typeset minus signs, and the spaces and apostrophes that group digits or mark a cell as text.
_PLAIN = str.maketrans("−–", "--", " '’")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")
# Between spaces, a unit belongs to the word before it: "x (cm)", "2 cm".
_BEFORE_UNIT = re.compile(r" +(?=[(\[])|(?<=\d) +(?=[cm]?m\b)")
_DATE = re.compile(r"\d+\.\d\d?\.\d+")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


@contextmanager
def open_text(path: PathLike, most_bytes: int, limit: str) -> Iterator[Iterator[str]]:
    """Yield the lines of UTF-8 or UTF-16 text. `limit` names `most_bytes` for the user."""
    try:
        with Path(path).open("rb") as file:
            if Path(path).stat().st_size > most_bytes:
                raise InputError(f"{path} is larger than the limit of {limit}.")
            start = file.peek()
            is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            if b"\0" in start and not is_wide:
                raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8.")
            yield io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig", "replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {str(error.strerror).lower()}.") from None
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None


def split(line: str, delimiter: str) -> list[str]:
    """A line's cells, without quotes, surrounding spaces, or empty cells at the end."""
    line = unicodedata.normalize("NFKC", line)
    if delimiter == " ":
        line = _BEFORE_UNIT.sub("", " ".join(line.split()))
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.translate(_PLAIN))) and not _DATE.fullmatch(cell)


def find_delimiter(lines: Sequence[str]) -> str:
    """The one that parts the most lines into two or more numbers, which may carry a length unit."""

    def fit(delimiter: str) -> int:
        # In "0,04 0,02" commas would make a number of "04 0", with a space to group its digits.
        if delimiter == "," and any(
            re.search(r"\d,\d+ +[-−]?\d+(,|$)", line) for line in lines[-3:]
        ):
            return 0
        rows = (split(line, delimiter) for line in lines)
        return sum(sum(is_number(cell.rstrip("cm")) for cell in row) >= 2 for row in rows)

    fits = [fit(delimiter) for delimiter in _DELIMITERS]
    if any(fits):
        return _DELIMITERS[fits.index(max(fits))]
    return next((each for each in _DELIMITERS if lines and each in lines[-1].strip()), " ")


def decimal_mark(cell: str) -> str | None:
    """The decimal mark, if this cell can be read in only one way and shows it."""
    cell = cell.translate(_PLAIN)
    mark = cell[max(cell.rfind("."), cell.rfind(",")) :][:1]
    if mark not in _GROUPED or not _NUMBER.fullmatch(cell):
        return None
    if not _GROUPED[mark].fullmatch(cell):
        return mark
    return ("." if mark == "," else ",") if cell.count(mark) > 1 else None


def number(cell: str, decimal: str) -> float:
    """Raises ValueError with a clause that says what is wrong."""
    plain, group = cell.translate(_PLAIN), "." if decimal == "," else ","
    if not cell:
        raise ValueError("a number is missing")
    if _NUMBER.fullmatch(plain):
        if group in plain and not _GROUPED[group].fullmatch(plain.partition(decimal)[0]):
            raise ValueError(f'"{cell}" does not fit the decimal mark "{decimal}" of the rest')
        plain = plain.replace(group, "").replace(decimal, ".")
        if plain.count(".") < 2 and abs(value := float(plain)) < float("inf"):
            return value
    raise ValueError(f'"{cell[:40]}" is not a number')
