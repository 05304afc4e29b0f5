"""Writing a file without ever spoiling the one that is there."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from bssgui.core.errors import InputError

PathLike = str | os.PathLike[str]

_HEAD_BYTES = 8192
_IN_USE = (32, 33)  # Windows' sharing and lock violations
_PAUSES = (0.05, 0.15, 0.5)  # Seconds for which a virus scanner may hold a new file
# Text for other programs has no room for a mark, so it is known by a form that only we give it.
_OWN_TEXT = re.compile(
    rb'\{\s+"format": "bssgui (report|experiment)"'
    rb"|start,end,score,threshold,voiced,|method,pair,turn,start,end,"
    rb"|\d+\.\d{7}\t\d+\.\d{7}\t|SPEAKER \S+ 1 \d+\.\d{7} \d+\.\d{7} <NA>"
    rb"|source 1([,\t]source \d+)*\r?\n[+-]\d\.\d{9}e"
)


def cannot_write(path: PathLike, reason: str | OSError) -> InputError:
    """The error for an output that could not be written."""
    if isinstance(reason, FileNotFoundError):
        reason = "its folder does not exist"
    elif getattr(reason, "winerror", None) in _IN_USE:
        reason = "it is open in another program, so close it there"
    elif isinstance(reason, OSError):
        reason = (reason.strerror or str(reason)).lower()
    return InputError(f"Cannot write {path}: {reason}.")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise cannot_write(folder, "it is a file, not a folder") from None
    except OSError as error:
        raise cannot_write(folder, error) from None


def mark(size: int = 0) -> str:
    """The tag of an output of `size` bytes. An editor may keep the tag, but hardly the size.

    A writer puts `mark()` near the start of its file, and `atomic_output` fills in the size.
    """
    return f"bssgui output of {size:015} bytes"


def check_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | None] = (),
    overwrite: bool = False,
) -> None:
    """Refuse, before any work, outputs that would replace something of the user's.

    Our own outputs may be replaced, and with `overwrite` any file but an input or a running take.
    """
    taken = {file_identity(path): path for path in inputs if path}
    for output in filter(None, outputs):
        if other := taken.get(file_identity(output)):
            raise InputError(f"The output {output} would overwrite {other}: choose another name.")
        taken[file_identity(output)] = output
        check_replaceable(output)
        if not (overwrite or is_expendable(Path(output))):
            raise InputError(
                f"{output} exists and is not an unchanged output of bssgui: choose another name, "
                "or replace it with --overwrite."
            )


def is_expendable(path: Path) -> bool:
    """Whether `path` is missing, empty, or an output of ours that nobody has changed."""
    try:
        with path.open("rb") as file:
            head, size = file.read(_HEAD_BYTES), file.seek(0, os.SEEK_END)
    except OSError:
        return not path.exists()
    return not size or mark(size).encode() in head or bool(_OWN_TEXT.match(head))


def check_replaceable(path: PathLike) -> None:
    """Refuse a folder, a read-only file, or one that is held by a recording or another program."""
    with reporting(path):
        if not Path(path).exists():
            return
        if not Path(path).is_file():
            raise cannot_write(path, "it is a folder or a device, not a file")
        if not os.access(path, os.W_OK):
            raise cannot_write(path, "it is read-only")
        if sys.platform == "win32":
            Path(path).rename(path)  # Windows refuses this exactly when it would refuse to replace.
        with Path(path).open("rb") as file:
            lock(file, path)


def lock(file: IO[bytes], path: PathLike) -> None:
    """Hold a take against other writers until it is closed. Windows does so for any open file."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise cannot_write(path, "it is being recorded") from None
        except OSError:
            pass  # Some network drives have no locks.


@contextmanager
def reporting(path: PathLike) -> Iterator[None]:
    """Turn the system's errors in writing `path` into a sentence."""
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error) from None


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield an empty temporary file that becomes `path` only if the block ends without error.

    A path that cannot be written is refused on entry, before any work is done.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".bssgui-{secrets.token_hex(6)}{target.suffix}"
    check_replaceable(path)
    with reporting(path):
        temporary.touch(exist_ok=False)
    try:
        yield temporary
        with temporary.open("r+b") as file:
            if (at := file.read(_HEAD_BYTES).find(mark().encode())) >= 0:
                file.seek(at)
                file.write(mark(temporary.stat().st_size).encode())
                file.flush()
            os.fsync(file)  # Network drives report a full disk only now.
        _put_in_place(temporary, path, target)
    except InputError as error:
        error.args = (str(error).replace(str(temporary), str(path)),)
        raise
    except OSError as error:
        if isinstance(error, BrokenPipeError) or str(error.filename or temporary) != str(temporary):
            raise  # It is about some other file that the block used.
        raise cannot_write(path, error) from None
    finally:
        temporary.unlink(missing_ok=True)


def _put_in_place(finished: Path, path: PathLike, target: Path) -> None:
    """If the name was taken during the work, the work is kept under another."""
    for pause in (*_PAUSES * (sys.platform == "win32"), None):
        try:
            check_replaceable(path)
            with reporting(path):
                if target.exists():
                    shutil.copymode(target, finished)
                finished.replace(target)
            return
        except InputError as error:
            if pause is None:
                names = (target.with_stem(f"{target.stem}-{number}") for number in count(2))
                kept = next(name for name in names if not os.path.lexists(name))
                finished.rename(kept)
                raise InputError(f"{error} The result is in {kept}.") from None
            time.sleep(pause)


def write_text(path: PathLike, text: str) -> None:
    with atomic_output(path) as temporary:
        # A file name that is not valid Unicode becomes a JSON escape, and so survives.
        temporary.write_bytes(text.encode("utf-8", "backslashreplace"))  # The same on any system


def file_identity(path: PathLike) -> object:
    """Equal for all the names of one file, whether it exists yet or not."""
    with suppress(OSError):
        status = Path(path).stat()
        if status.st_ino:  # Some network drives give every file the number 0.
            return status.st_dev, status.st_ino
        return os.path.realpath(path).casefold()  # Most of them ignore case, on any system.
    return os.path.normcase(os.path.realpath(path))
