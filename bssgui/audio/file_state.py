"""Noticing that another program has saved a file again."""

from collections.abc import Iterable
from pathlib import Path

from bssgui.core.errors import InputError

_PROBE_BYTES = 4096

Stamp = tuple[int, int] | None


def stamp(path: Path) -> Stamp:
    """Size and time of the last change, or None while the file is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class FileState:
    """Some files as they are now."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.stamps = {path: stamp(path) for path in paths}
        self._ends = {
            path: _before(path, now[0])
            for path, now in self.stamps.items()
            if now and path.is_file()
        }

    def check(self) -> None:
        """Refuse to go on with a file that was rewritten. A take that grows is still the same."""
        for path, then in self.stamps.items():
            if then and (now := stamp(path)) and now != then:
                has_grown = now[0] > then[0] and _before(path, then[0]) == self._ends.get(path)
                if not has_grown:
                    raise InputError(f"{path} was changed by another program while it was in use.")


def _before(path: Path, end: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(max(end - _PROBE_BYTES, 0))
            return file.read(min(end, _PROBE_BYTES))
    except OSError:
        return b""
