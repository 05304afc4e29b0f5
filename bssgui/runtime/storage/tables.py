"""CSV for scripts and spreadsheets."""

import csv
import io
from collections.abc import Iterable
from math import isfinite


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """An undefined number is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in (header, *rows))
    # With its usual line ending, the writer quotes a name that holds either half of that.
    return text.getvalue().replace("\r\n", "\n")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:z.8g}" if isfinite(value) else None
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # A spreadsheet would run it as a formula.
    return value
