"""Tells the user's own modules from libraries."""

import sys
from types import ModuleType

_LIBRARIES = (f"{sys.prefix}/lib", f"{sys.base_prefix}/lib")
_NOT_IMPORTED = ("envmeter", "__main__", "__mp_main__")


def modules() -> dict[str, ModuleType]:
    """Return the user's modules that are loaded. The script itself is not among them."""
    return {name: module for name, module in list(sys.modules.items()) if _is_user_module(name)}


def defines(kind: type) -> bool:
    """Return whether a class is defined in the trainer's script or in one of the user's modules."""
    return kind.__module__ == "__main__" or _is_user_module(kind.__module__)


def _is_user_module(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    if not isinstance(file, str) or name.partition(".")[0] in _NOT_IMPORTED:
        return False
    is_installed = "/site-packages/" in file or "/dist-packages/" in file
    return file.endswith(".py") and not is_installed and not file.startswith(_LIBRARIES)
