"""Columns of numbers in a CSV file, as spreadsheets and instruments save them."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from bssgui.audio.cells import decimal_mark, find_delimiter, is_number, number, open_text, split
from bssgui.audio.output_file import PathLike, atomic_output
from bssgui.core.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_TABLE_BYTES = 200_000_000
_LOOK_AHEAD = 400
_BATCH_CELLS = 10_000
_SPOILT = re.compile(r"[-+]?\d.*|#.*||-?(nan|inf|infinity|n/?a|null|none)", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub)?(total|sum|mean|average)s?:?", re.IGNORECASE)
_UNIT = re.compile(r"|[(\[].*|[mμunk]?(s|V|A|g|Pa|Hz)|-|(?i:volts?|sec(onds?)?)")
_TIME = re.compile(r"(t|time\w*|sec(onds?)?|index|sample|row)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns count from 1, as the file shows them.

    `signals` are the columns of numbers that do not just count rows or time.
    """

    path: PathLike
    names: tuple[str, ...]
    signals: tuple[int, ...]
    _numeric: tuple[int, ...]
    _values: np.ndarray
    _faults: dict[int, str]

    def take(self, numbers: Sequence[int] | None = None) -> np.ndarray:
        """Float64 `(n_rows, len(numbers))`. Only these columns must be unspoilt."""
        if numbers is None and len(numbers := self.signals) < 2:
            raise InputError(
                f"A column of {self.path} only counts rows or time, which leaves one channel."
            )
        for each in numbers:
            if each not in self._numeric:
                listed = ", ".join(f"{n} ({self.names[n - 1]})" for n in self.signals)
                raise InputError(
                    f"{self.path} has no numbers in column {each}: choose from {listed}."
                )
            if each in self._faults:
                raise InputError(f"{self.path}, {self._faults[each]}.")
        places = [self._numeric.index(each) for each in numbers]
        if places == list(range(places[0], places[-1] + 1)):
            return self._values[:, places[0] : places[-1] + 1]
        return self._values[:, places]


def read_table(path: PathLike) -> Table:
    """Titles, an instrument's settings, a header, notes and empty cells may surround the table."""
    with open_text(path, MAX_TABLE_BYTES, f"{MAX_TABLE_BYTES // 10**6} MB") as lines:
        head = list(islice(lines, _LOOK_AHEAD))
        body = _Body(path, head)
        body.read(chain(head[body.start :], lines))
    values = np.frombuffer(body.values).reshape(-1, len(body.columns))
    names = tuple(name or f"column {at}" for at, name in enumerate(body.names, 1))
    numeric = tuple(at + 1 for at in body.columns)
    signals = tuple(
        n for n, column in zip(numeric, values.T, strict=True)
        if not _counts_rows(column, names[n - 1], 3 if len(numeric) > 2 else 21)
    )  # fmt: skip
    return Table(path, names, signals, numeric, values, body.faults)


def write_table(path: PathLike, values: np.ndarray, names: tuple[str, ...]) -> None:
    delimiter = "\t" if Path(path).suffix.lower() == ".tsv" else ","
    with atomic_output(path) as temporary:
        np.savetxt(temporary, values, "%+.9e", delimiter, header=delimiter.join(names), comments="")


class _Body:
    """Finds the table among the first lines, and then reads it a batch at a time."""

    def __init__(self, path: PathLike, head: list[str]) -> None:
        self._path, self._delimiter = path, find_delimiter(head)
        rows = [self._cells(line) for line in head]
        shapes = [tuple(at for at, cell in enumerate(row) if is_number(cell)) for row in rows]
        filled = [shape for shape in shapes if len(shape) >= 2]
        if not filled:
            raise InputError(
                f"{path} has no row with two numbers: it needs one column per channel."
            )
        later = Counter(filled[len(filled) // 2 :])
        self.columns = max(later, key=lambda shape: (later[shape], len(shape)))
        data = [at for at, shape in enumerate(shapes) if {*shape} >= {*self.columns}]
        self.start = self._first_row(rows, data)
        self._width = max(len(rows[at]) for at in data if at >= self.start)
        self._above = [row for row in rows[: self.start] if row]
        self.names = self._names(head[: self.start])
        self.values = array("d")
        self.faults: dict[int, str] = {}
        self._decimal: str | None = None
        self._note: tuple[int, list[str]] | None = None

    def _cells(self, line: str) -> list[str]:
        return [] if re.match(r"\s*(#\s|%|//)", line) else split(line, self._delimiter)

    def _in_columns(self, row: list[str]) -> list[str]:
        return [row[at] if at < len(row) else "" for at in self.columns]

    def _is_data(self, row: list[str]) -> bool:
        """Data may have lost a number, but unlike a title such as "Rate,16000" it has no words."""
        cells = self._in_columns(row)
        rest = [cell for cell in cells if not (is_number(cell) or _SPOILT.fullmatch(cell))]
        return any(cells) and len(rest) < len(cells) and all(re.search(r"\d$", c) for c in rest)

    def _first_row(self, rows: list[list[str]], data: list[int]) -> int:
        # Settings such as "Range,5,5" can look like data, but a header follows them.
        bare = [at for at in data if all(map(is_number, rows[at]))]
        headers = [
            at for at, row in enumerate(rows[: min([data[len(data) // 2], *bare[1:2]])])
            if not any(map(_SPOILT.fullmatch, self._in_columns(row))) and row not in rows[:at]
        ]  # fmt: skip
        start = next(at for at in data if at > max(headers, default=-1))
        while start and len(rows[start - 1]) == len(rows[start]) and self._is_data(rows[start - 1]):
            start -= 1
        if rows[start] == ["", *map(str, range(len(rows[start]) - 1))] and start != data[-1]:
            return start + 1  # A data frame without names is saved under ",0,1".
        return start

    def _names(self, lines: list[str]) -> list[str]:
        rows = [row for line in lines if (row := split(line.lstrip("#% "), self._delimiter))]
        if len(rows) > 1 and all(map(_UNIT.fullmatch, rows[-1])) and len(rows[-2]) == self._width:
            rows.pop()
        return rows[-1] if rows and len(rows[-1]) == self._width else [""] * self._width

    def read(self, lines: Iterator[str]) -> None:
        at = self.start + 1
        while batch := list(islice(lines, _BATCH_CELLS // self._width + 1)):
            values = self._plain(batch) if not self._note else None
            self.values.frombytes((self._untidy(batch, at) if values is None else values).tobytes())
            at += len(batch)

    def _plain(self, batch: list[str]) -> np.ndarray | None:
        """Lines of bare numbers, which NumPy reads many times as fast."""
        text, delimiter = "".join(filter(str.strip, batch)), self._delimiter.strip(" ") or None
        if self._decimal is None and ("." in text or "," in text.replace(self._delimiter, "")):
            return None
        if self._decimal == ",":
            text = text.replace(".", "?").replace(",", ".")
        lines = text.splitlines()
        if delimiter:
            n_cells = sum(line.rstrip(delimiter).count(delimiter) + 1 for line in lines)
        else:
            n_cells = len(text.split())
        is_regular = lines and n_cells == self._width * len(lines)
        if is_regular and not _TOTAL.search(lines[-1]):
            with suppress(ValueError):
                values = np.loadtxt(
                    lines, float, None, delimiter, usecols=self.columns, ndmin=2, quotechar='"'
                )
                return values if np.isfinite(values).all() else None
        return None

    def _untidy(self, batch: list[str], first_line: int) -> np.ndarray:
        rows: list[tuple[int, list[str]]] = []
        for line, row in enumerate(map(self._cells, batch), first_line):
            if not row or row in self._above:  # A header may be repeated on every page.
                continue
            cells = self._in_columns(row)
            has_number = self._is_data(row) or is_number(cells[0])
            if not has_number or any(map(_TOTAL.fullmatch, row[:2])):
                self._note = self._note or (line, cells)
                continue
            if any(map(is_number, row[self._width :])):
                raise InputError(
                    f"{self._path}, line {line}, has more numbers than the lines above it."
                )
            if self._note:  # Only what follows the table is a note.
                rows.append(self._note)
                self._note = None
            rows.append((line, cells))
        self._decimal = self._decimal or self._find_decimal(rows)
        values = np.full((len(rows), len(self.columns)), np.nan)
        for at, (line, cells) in enumerate(rows):
            for place, cell in enumerate(cells):
                try:
                    values[at, place] = number(cell, self._decimal or ".")
                except ValueError as error:
                    self.faults.setdefault(self.columns[place] + 1, f"line {line}: {error}")
        return values

    def _find_decimal(self, rows: list[tuple[int, list[str]]]) -> str | None:
        """The first cell that can be read in only one way decides."""
        numbers = [(line, cell) for line, cells in rows for cell in cells if is_number(cell)]
        if mark := next(filter(None, (decimal_mark(cell) for _, cell in numbers)), None):
            return mark
        for line, cell in numbers:
            if "," in cell or ("." in cell and self._delimiter == ";"):
                raise InputError(
                    f'{self._path}, line {line}: "{cell}" may be a decimal or a number of '
                    "thousands. Save the file without digit grouping, or with more decimals."
                )
        return None


def _counts_rows(column: np.ndarray, name: str, least_rows: int) -> bool:
    """Whether a column is a row number or a time: it rises evenly, but for rounding."""
    column = column[:100_000]
    steps = np.diff(column[np.isfinite(column)])
    if len(column) < least_rows or not len(steps) or steps.min() < 0 or not steps.any():
        return False
    rises = steps[steps > 0]
    is_even = rises.max() < (2.5 if len(column) > 20 else 1.5) * rises.min()
    return bool(is_even or _TIME.match(name))
