"""Coordinates files: a small table with one microphone in each row."""

import re

import numpy as np

from bssgui.audio.cells import find_delimiter, number, open_text, split
from bssgui.audio.limits import MAX_CHANNELS
from bssgui.audio.output_file import PathLike, write_text
from bssgui.core.errors import InputError

VERSION = 1
MAX_BYTES = 65536
MIN_SPACING, MAX_SPACING, MAX_WIDTH = 0.002, 0.5, 3.0  # Metres.
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
HEADING = re.compile(r"(x|y|z|ch(?:annel)?)(?:[ _/(\[]+(\w+)[)\]]?)?")


def check_positions(positions: np.ndarray, source: PathLike) -> None:
    """Refuse `(n, 2)` positions that no array has, such as centimetres given as metres."""
    if len(positions) < 2:
        return
    if not np.isfinite(positions).all():
        raise InputError(f"{source} has a position that is not a number.")
    offsets = (positions[:, None] - positions)[np.triu_indices(len(positions), 1)]
    distances = np.hypot(*offsets.T)
    if distances.min() > MAX_SPACING or distances.max() > MAX_WIDTH:
        raise InputError(
            f"{source} makes the array {distances.max():.3g} m wide, with neighbours "
            f"{distances.min():.3g} m apart (the limits are {MAX_WIDTH:g} m and {MAX_SPACING:g} m)"
            ": give metres, so 0.04 for 4 cm."
        )
    if distances.min() < MIN_SPACING:
        raise InputError(f"{source} puts two microphones in the same place, or under 2 mm apart.")


def save_coordinates(path: PathLike, channels: tuple[int, ...], positions: np.ndarray) -> None:
    """Write `channels` (from 0) and their `(n, 2)` positions in metres."""
    check_positions(np.asarray(positions), "This layout")
    rows = (f"{c + 1},{x:.9g},{y:.9g}\n" for c, (x, y) in zip(channels, positions, strict=True))
    write_text(path, f"# bssgui array, format {VERSION}\nchannel,x (m),y (m)\n" + "".join(rows))


def read_coordinates(path: PathLike) -> tuple[tuple[int, ...] | None, np.ndarray]:
    """The channels (from 0; None if the file names none) and `(n, 2)` positions in metres."""
    rows = _rows(path)
    for start, (_, cells) in enumerate(rows):
        found = [HEADING.fullmatch(cell.lower()) for cell in cells]
        headings = [(column, match[1], match[2]) for column, match in enumerate(found) if match]
        if any(name == "x" for _, name, _ in headings):
            body = rows[start + 1 :]
            break
    else:
        body = rows
        cells = rows[0][1] if rows else []
        if len(cells) > 3:
            raise InputError(f"{path} needs a header row that says which columns are x and y.")
        headings = [(column, name, "") for column, name in enumerate("xyz"[: len(cells)])]
    if body and not UNITS.keys().isdisjoint(body[0][1]):  # A row of units under the header.
        (_, units), *body = body
        headings = [(at, name, unit or "".join(units[at:][:1])) for at, name, unit in headings]
    if not 2 <= len(body) <= MAX_CHANNELS:
        raise InputError(f"{path} must place 2 to {MAX_CHANNELS} microphones, one in each row.")
    for line, row in body:
        if len(row) > len(cells):
            raise InputError(
                f"{path}, line {line}: there are too many values; with decimal commas, "
                "separate the columns by semicolons."
            )

    columns: dict[str, np.ndarray] = {}
    for column, name, unit in headings:
        if name[0] in columns:
            raise InputError(f"{path} has two {name} columns.")
        if name in "xyz" and unit and unit not in UNITS:
            raise InputError(f'{path} gives {name} in "{unit}": use m, cm or mm.')
        cell_unit = unit if name in "xyz" else "m"
        columns[name[0]] = np.array(
            [_number(path, line, name, "".join(row[column:][:1]), cell_unit) for line, row in body]
        )
    if "z" in columns and np.ptp(columns["z"]) > MIN_SPACING:
        raise InputError(
            f"{path} has microphones at different heights (z), but arrays must be flat: give "
            "just x and y, or name the columns in a header row."
        )
    positions = np.column_stack([columns["x"], columns.get("y", np.zeros(len(body)))])
    check_positions(positions, path)
    if "c" not in columns:
        return None, positions
    if len(set(columns["c"]) & set(range(1, MAX_CHANNELS + 1))) < len(body):
        raise InputError(f"{path} must number its channels from 1 to {MAX_CHANNELS}, each once.")
    order = np.argsort(columns["c"])
    return tuple(int(each) - 1 for each in columns["c"][order]), positions[order]


def _rows(path: PathLike) -> list[tuple[int, list[str]]]:
    """The cells of each line that has any, with the line's number."""
    with open_text(path, MAX_BYTES, "64 kB for a coordinates file") as file:
        text = "".join(file)
        lines = {
            at: line
            for at, line in enumerate(text.splitlines(), 1)
            if line.strip(' \t,;"')[:1] not in ("", "#", "`")
        }
        delimiter = find_delimiter(list(lines.values()))
        rows = [(at, split(line, delimiter)) for at, line in lines.items()]
    if (stated := re.search(r"bssgui array\W+format (\d{1,9})", text)) and int(stated[1]) > VERSION:
        raise InputError(f"{path} was saved by a newer bssgui: update to read it.")
    return rows


def _number(path: PathLike, line: int, name: str, text: str, unit: str | None) -> float:
    """A cell in metres. A unit in the cell itself overrides its column's."""
    digits = re.sub(r" *[cm]?m$", "", text)
    try:
        value = number(digits, "," if "," in digits else ".")
    except ValueError:
        raise InputError(f'{path}, line {line}: {name} must be a number, not "{text}".') from None
    return value * UNITS[text[len(digits) :].strip() or unit or "m"]
