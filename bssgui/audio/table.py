"""Columns of numbers in a CSV file, as spreadsheets save them."""

import codecs
import csv
import re
import unicodedata
from pathlib import Path

import numpy as np

from bssgui.audio.output_file import PathLike, atomic_output
from bssgui.core.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_TABLE_BYTES = 200_000_000
_LOOK_AHEAD = 200
# Typeset minus signs, and the spaces and apostrophes that group digits or mark a cell as text.
_PLAIN = str.maketrans("−–", "--", " '’")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?")
_SPOILT = re.compile(r"\d|^#|^-?(|nan|inf|infinity|n/?a|null|none)$", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}


def read_table(path: PathLike) -> np.ndarray:
    """Float64 `(n_rows, n_columns)`. Titles, a header, notes and empty cells may surround it."""
    lines = _read_lines(path)
    delimiter = max("\t;|, ", key=lambda each: _fit(lines[:_LOOK_AHEAD], each))
    values = _plain_values(lines, delimiter)
    if values is None:
        values = _untidy_values(path, lines, delimiter)
    if values.shape[1] == 2 and len(values) > 20 and _counts_rows(values[:, 0]):
        raise InputError(
            f"The first column of {path} only counts rows or time, which leaves one channel."
        )
    return values[:, 1:] if values.shape[1] == 3 and _counts_rows(values[:, 0]) else values


def write_table(path: PathLike, values: np.ndarray, names: tuple[str, ...]) -> None:
    delimiter = "\t" if Path(path).suffix.lower() == ".tsv" else ","
    with atomic_output(path) as temporary:
        np.savetxt(temporary, values, "%.9g", delimiter, header=delimiter.join(names), comments="")


class _CellError(Exception):
    """Holds the cell's index and what is wrong with it."""


def _plain_values(lines: list[str], delimiter: str) -> np.ndarray | None:
    """Bare numbers under at most a header, which NumPy reads many times as fast."""
    has_header = not _fit(lines[:1], delimiter, n_numbers=1)
    # Between semicolons, 1.234 may be a number of thousands.
    if delimiter == ";" or not _fit(lines[has_header : has_header + 1], delimiter):
        return None
    try:
        values = np.loadtxt(
            lines[has_header:], delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2
        )
    except ValueError:
        return None
    return values if values.shape[1] > 1 and np.isfinite(values).all() else None


def _untidy_values(path: PathLike, lines: list[str], delimiter: str) -> np.ndarray:
    try:
        rows = _split(lines, delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    start = next((at for at, row in enumerate(rows) if _starts_data(row)), None)
    if start is None:
        raise InputError(f"{path} has no row with two numbers: it needs one column per channel.")
    columns = sorted({at for row in rows[start:][:_LOOK_AHEAD] for at in _numeric(row)})
    while start and _is_spoilt_data(rows[start - 1], columns):
        start -= 1
    stop = next(at for at in range(len(rows), 0, -1) if _numeric(rows[at - 1]))
    numbers = [at for at in range(start, stop) if _holds_data(rows[at])]
    width = columns[-1] + 1
    for at in numbers:
        row = rows[at]
        if len(row) < width:
            row += [""] * (width - len(row))
        elif len(row) > width and _numeric(row[width:]):
            raise InputError(f"{path}, line {at + 1}, has more numbers than the lines above it.")
    cells = [rows[at][column] for at in numbers for column in columns]
    try:
        return _parse(cells, delimiter).reshape(-1, len(columns))
    except _CellError as error:
        index, reason = error.args
        raise InputError(f"{path}, line {numbers[index // len(columns)] + 1}: {reason}") from None


def _read_lines(path: PathLike) -> list[str]:
    try:
        if Path(path).stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB, the CSV limit.")
        raw = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {(error.strerror or '').lower()}.") from None
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if wide else "utf-8-sig", "replace")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it as CSV UTF-8.")
    return unicodedata.normalize("NFKC", text).splitlines()


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        return [line.split() for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _fit(lines: list[str], delimiter: str, n_numbers: int = 2) -> int:
    """How many lines `delimiter` splits into at least `n_numbers` numbers."""
    try:
        return sum(len(_numeric(row)) >= n_numbers for row in _split(lines, delimiter))
    except csv.Error:
        return 0


def _numeric(row: list[str]) -> list[int]:
    if row and row[0].lstrip().startswith("#") and " " in row[0]:
        return []
    return [at for at, cell in enumerate(row) if _NUMBER.fullmatch(cell.strip().translate(_PLAIN))]


def _starts_data(row: list[str]) -> bool:
    # A data frame without column names is saved under the header ",0,1".
    return len(_numeric(row)) >= 2 and row != ["", "0", "1"]


def _is_spoilt_data(row: list[str], columns: list[int]) -> bool:
    """Whether a row with one number has lost the other, unlike a title such as "Rate,16000"."""
    found = _numeric(row)
    if len(found) != 1 or found[0] not in columns or len(row) <= columns[-1]:
        return False
    return all(_SPOILT.search(row[at].strip()) for at in columns)


def _holds_data(row: list[str]) -> bool:
    return bool("".join(row).strip()) and not row[0].startswith("# ")


def _counts_rows(column: np.ndarray) -> bool:
    """Whether a column is a row number or a time: it rises in equal steps."""
    steps = np.diff(column)
    return len(steps) > 1 and steps.min() > 0 and steps.max() < 1.5 * steps.min()


def _parse(cells: list[str], delimiter: str) -> np.ndarray:
    plain = "\n".join(cells).translate(_PLAIN).split("\n")
    if len(plain) == len(cells):
        decimal = _decimal_mark(plain, delimiter)
        group = "." if decimal == "," else ","
        for index, cell in enumerate(plain):
            if group in cell and not _GROUPED[group].fullmatch(cell.partition(decimal)[0]):
                raise _CellError(
                    index,
                    f'"{cells[index]}" does not fit the decimal mark "{decimal}" of the rest.',
                )
        plain = "\n".join(plain).replace(group, "").replace(decimal, ".").split("\n")
    values = np.empty(len(cells))
    for index, cell in enumerate(plain):
        try:
            values[index] = float(cell)
        except ValueError:
            values[index] = np.nan
    if not (finite := np.isfinite(values)).all():
        index = int(finite.argmin())
        text = cells[index].strip()[:40]
        raise _CellError(index, f'"{text}" is not a number.' if text else "a number is missing.")
    return values


def _decimal_mark(cells: list[str], delimiter: str) -> str:
    """The first cell that can be read in only one way decides."""
    unsure = {}
    for index, cell in enumerate(cells):
        mark = cell[max(cell.rfind("."), cell.rfind(",")) :][:1]
        if mark not in _GROUPED or not _NUMBER.fullmatch(cell):
            continue
        if not _GROUPED[mark].fullmatch(cell):
            return mark
        if cell.count(mark) > 1:
            return "." if mark == "," else ","
        unsure[mark] = index
    if "," in unsure or ("." in unsure and delimiter == ";"):
        index = max(unsure.values())
        raise _CellError(
            index,
            f'"{cells[index]}" may be a decimal or a number of thousands. '
            "Save the file without digit grouping, or with more decimals.",
        )
    return "."
