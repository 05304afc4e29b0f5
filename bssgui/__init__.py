"""See and hear blind source separation at work.

The public names load on first use, so that `import bssgui` and `bssgui --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bssgui.core.errors import InputError as InputError
    from bssgui.core.lattice.estimator import LatticeICA as LatticeICA
    from bssgui.core.records import Block as Block
    from bssgui.core.settings import Settings as Settings
    from bssgui.runtime.documents import load_preset as load_preset
    from bssgui.runtime.enhancer import Enhancer as Enhancer
    from bssgui.runtime.enhancer import enhance as enhance
    from bssgui.runtime.separator import Separator as Separator
    from bssgui.runtime.separator import separate as separate

_HOMES = {
    "Block": "core.records",
    "Enhancer": "runtime.enhancer",
    "InputError": "core.errors",
    "LatticeICA": "core.lattice.estimator",
    "Separator": "runtime.separator",
    "Settings": "core.settings",
    "enhance": "runtime.enhancer",
    "load_preset": "runtime.documents",
    "separate": "runtime.separator",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bssgui' has no attribute {name!r}")
    return getattr(import_module(f"bssgui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
