"""What a comparison has done so far, so that it can go on after any kind of stop."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

import bssgui
from bssgui.audio.output_file import check_outputs, lock, reporting, write_text
from bssgui.runtime.sets.rows import ScoredFile

NAME = "progress.jsonl"
_KIND, _VERSION = "bssgui progress", 1
_HEADER = json.dumps({"format": _KIND, "version": _VERSION}).encode()


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@cache
def code_digest() -> str:
    """Rows from another enhancer or other measures must not be mixed with new ones."""
    package, total = Path(bssgui.__file__).parent, hashlib.sha256()
    for floor in ("core", "audio", "runtime"):
        for path in sorted((package / floor).rglob("*")):
            if path.suffix in (".py", ".onnx"):
                total.update(path.read_bytes())
    return total.hexdigest()


class Journal:
    """A line of JSON for each row, under a key that changes with all that the row depends on.

    It also remembers the outputs that were written, which tells them from the user's own.
    """

    def __init__(self, folder: Path, keys: Collection[str], overwrite: bool) -> None:
        self._path = path = folder / NAME
        self.rows: dict[str, ScoredFile] = {}
        """Those of `keys` that were there."""
        self._written: set[str] = set()
        with reporting(path):
            path.touch()
            with path.open("rb") as file:
                is_ours = file.readline(len(_HEADER) + 2).rstrip() == _HEADER
                for line in file if is_ours else ():
                    self._take(line, keys)
            check_outputs([path], overwrite=overwrite or is_ours)
            self._file = path.open("ab" if is_ours else "wb", buffering=0)
            lock(self._file, path)
            self._file.write(b"" if is_ours else _HEADER)

    def _take(self, line: bytes, keys: Collection[str]) -> None:
        with suppress(ValueError, TypeError):  # A crash may have cut it off.
            key, row = json.loads(line)
            if row is None:
                self._written.add(key)
            elif key in keys:
                self.rows[key] = ScoredFile(**row)

    def add(self, key: str, row: ScoredFile | None) -> None:
        with reporting(self._path):
            self._file.write(b"\n" + json.dumps([key, row and asdict(row)]).encode())

    def check_output(self, path: Path, overwrite: bool) -> None:
        """Refuse a file that is not as an earlier run left it."""
        with reporting(path):
            text = path.read_text("utf-8", "replace") if path.is_file() else None
        check_outputs([path], overwrite=overwrite or digest(text) in self._written)

    def write_output(self, path: Path, text: str) -> None:
        as_read = text.encode("utf-8", "backslashreplace").decode().replace("\r", "\n")
        self.add(digest(as_read), None)
        write_text(path, text)

    def close(self) -> None:
        self._file.close()
