"""The one way in which this project compiles a function."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Enough freedom to vectorise sums, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
_OPTIONS = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}

runs_kernels = True
"""False in a process that only fills the cache, where nothing needs a way in from Python."""


@cache
def _checksum(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("[a-z]*.py"))))


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, and without the GIL so that audio keeps flowing."""
    # Numba checks a cached kernel against its own file alone, though it holds copies of those that
    # it calls. Kernels call only their neighbours, and the cache goes by this name.
    function.__qualname__ += f"_{_checksum(Path(inspect.getfile(function)).parent):08x}"
    if runs_kernels:
        return cast(Function, cached(function))
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def cached(function: Callable[..., object]) -> Any:
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return numba.njit(function, **_OPTIONS)
