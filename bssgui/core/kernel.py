"""The one way in which this project compiles a function."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Enough freedom to vectorise sums, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("[a-z]*.py"))))


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, and without the GIL so that audio keeps flowing."""
    # Numba checks a cached kernel against its own file alone, though it holds copies of those that
    # it calls. Kernels call only their neighbours, and the cache goes by this name.
    function.__qualname__ += f"_{_checksum(Path(inspect.getfile(function)).parent):08x}"
    compile_ = partial(numba.njit, function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    try:
        return cast(Function, compile_(cache=True))
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return cast(Function, compile_())
