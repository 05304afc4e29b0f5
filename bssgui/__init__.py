"""See and hear blind source separation at work.

The public names load on first use, so that `import bssgui` and `bssgui --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bssgui.core.enhance.records import Block as Block
    from bssgui.core.enhance.settings import Settings as Settings
    from bssgui.core.errors import InputError as InputError
    from bssgui.core.lattice.estimator import LatticeICA as LatticeICA
    from bssgui.runtime.enhance.api import Enhancer as Enhancer
    from bssgui.runtime.enhance.api import enhance as enhance
    from bssgui.runtime.separate.api import Separator as Separator
    from bssgui.runtime.separate.api import separate as separate
    from bssgui.runtime.storage.documents import load_preset as load_preset

_HOMES = {
    "Block": "core.enhance.records",
    "Enhancer": "runtime.enhance.api",
    "InputError": "core.errors",
    "LatticeICA": "core.lattice.estimator",
    "Separator": "runtime.separate.api",
    "Settings": "core.enhance.settings",
    "enhance": "runtime.enhance.api",
    "load_preset": "runtime.storage.documents",
    "separate": "runtime.separate.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bssgui' has no attribute {name!r}")
    return getattr(import_module(f"bssgui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
