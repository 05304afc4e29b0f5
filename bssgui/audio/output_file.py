"""Writing a file without ever spoiling the one that is there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bssgui.core.errors import InputError

PathLike = str | os.PathLike[str]


def cannot_write(path: PathLike, reason: str | OSError) -> InputError:
    """The error for an output that could not be written."""
    if isinstance(reason, FileNotFoundError):
        reason = "its folder does not exist"
    elif isinstance(reason, OSError):
        reason = (reason.strerror or str(reason)).lower()
    return InputError(f"Cannot write {path}: {reason}.")


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """Yield an empty temporary file that becomes `path` only if the block ends without error.

    A path that cannot be written is refused on entry, before any work is done.
    """
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".bssgui-{secrets.token_hex(6)}{target.suffix}"
    try:
        if target.exists():
            if not target.is_file():
                raise cannot_write(path, "it is a folder or a device, not a file")
            if not os.access(target, os.W_OK):
                raise cannot_write(path, "it is read-only")
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise cannot_write(path, error) from None
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or str(error.filename or temporary) != str(temporary):
            raise  # It is about some other file that the block used.
        raise cannot_write(path, error) from None
    finally:
        temporary.unlink(missing_ok=True)


def file_identity(path: PathLike) -> object:
    """Equal for all the names of one file, whether it exists yet or not."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def refuse_overwriting(output: PathLike, *inputs: PathLike | None) -> None:
    """Raise InputError if `output` is one of `inputs`, under whatever name."""
    for other in filter(None, inputs):
        if file_identity(output) == file_identity(other):
            raise InputError(f"The output {output} would overwrite {other}: choose another name.")
