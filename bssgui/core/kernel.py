"""The one way in which this project compiles a function."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Enough freedom to vectorise sums, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, and without the GIL so that audio keeps flowing."""
    compile_ = partial(numba.njit, function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    try:
        return cast(Function, compile_(cache=True))
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return cast(Function, compile_())
