"""Write `core/kernels.tsv`: the kernels that each feature calls, and with which types.

Run it after adding a kernel or changing one's arguments. With `--check` it only compares.
"""

import sys
from functools import partial

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.registry import CPUDispatcher

import bssgui
from bssgui.core.compiling import LATTICE, LIST, SEPARATION
from bssgui.core.enhance.methods import METHODS
from bssgui.runtime.enhance.stage import warm_up as warm_up_enhancement
from bssgui.runtime.lattice.lessons import built_in_lessons
from bssgui.runtime.lattice.sketch import SketchRequest, make_sketch
from bssgui.runtime.separate.api import warm_up as warm_up_separation


def warm_up_lattice() -> None:
    bssgui.LatticeICA().fit(np.random.default_rng(0).laplace(size=(3000, 2)))
    make_sketch(SketchRequest())
    make_sketch(SketchRequest(built_in_lessons()["microphones"].steps[1].state, hurried=True))


WARM_UPS = {name: partial(warm_up_enhancement, name) for name in METHODS}
WARM_UPS |= {SEPARATION: warm_up_separation, LATTICE: warm_up_lattice}


def size(function, seen: set) -> int:
    """Of its code and of that of the kernels that it calls, which its compile time follows."""
    seen.add(function)
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    called = [each.py_func for each in named if isinstance(each, Dispatcher)]
    return len(function.__code__.co_code) + sum(size(f, seen) for f in called if f not in seen)


def calls_of(work) -> set[tuple]:
    """The kernels and types that `work` calls from Python. They are forgotten afterwards."""
    calls, compile_for = set(), CPUDispatcher._compile_for_args

    def note(self, *values):
        calls.add((self, tuple(map(self.typeof_pyval, values))))
        return compile_for(self, *values)

    CPUDispatcher._compile_for_args = note
    try:
        work()
    finally:
        del CPUDispatcher._compile_for_args
    for dispatcher, _ in calls:
        dispatcher._reset_overloads()
    return {(dispatcher.py_func, types) for dispatcher, types in calls}


def rows(group: str, calls: set[tuple]) -> list[str]:
    """The largest first, so that the last core to finish is not left with a long one."""
    sized = (
        (-size(function, set()), f"{group}\t{function.__module__}\t{function.__name__}\t{types!r}")
        for function, types in calls
    )
    return [row for _, row in sorted(sized)]


def main() -> None:
    found = [row for group, work in WARM_UPS.items() for row in rows(group, calls_of(work))]
    if "--check" not in sys.argv:
        LIST.write_text("".join(f"{row}\n" for row in found), "utf-8")
    elif changed := set(found) ^ set(LIST.read_text("utf-8").splitlines()):
        sys.exit("\n".join(["Run python -m benchmarks.kernels. These differ:", *sorted(changed)]))


if __name__ == "__main__":
    main()
