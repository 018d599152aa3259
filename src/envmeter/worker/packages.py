"""Lists the packages and source files that a worker has imported."""

import os
import platform
import sys
from pathlib import Path

from envmeter.adapters.base import tensors
from envmeter.model.paths import is_in_package, is_installed

_FIRST_VARIABLES = dict(os.environ)


def imported_versions() -> dict[str, str]:
    """Return the versions of Python, of the imported packages, and of CUDA if it is in use."""
    versions = {"python": platform.python_version()}
    for name, module in sorted(sys.modules.items()):
        if "." in name or name[0] == "_" or name in sys.stdlib_module_names or name == "envmeter":
            continue
        # Through `__dict__`, because some modules import more, or warn, on any attribute look-up.
        version = getattr(module, "__dict__", {}).get("__version__") or _installed_version(name)
        if isinstance(version, str):
            versions[name] = version
    if cuda := tensors.cuda_version():
        versions["cuda"] = cuda
    return versions


def imported_sources() -> dict[str, str]:
    """Map module to file, for all imported from outside Python and its installed packages."""
    files = ((name, _file_of(module)) for name, module in sorted(sys.modules.items()))
    return {name: str(Path(file).resolve()) for name, file in files if _is_source(name, file)}


class NewImports:
    """Tracks which modules have been imported since the last call of `take`."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def take(self) -> tuple[list[str], list[str]]:
        """Return the newly imported source files, and the top-level files of new packages."""
        if len(sys.modules) == len(self._reported):
            return [], []
        modules = dict(sys.modules)
        files = {name: _file_of(modules[name]) for name in modules.keys() - self._reported}
        self._reported = set(modules)
        sources = sorted(file for name, file in files.items() if _is_source(name, file))
        packages = sorted(f for name, f in files.items() if "." not in name and is_in_package(f))
        return sources, packages


def _is_source(module: str, file: str) -> bool:
    ours = module.partition(".")[0] in ("envmeter", "__main__", "__mp_main__")
    return file.startswith("/") and not (ours or is_installed(file))


def installed_modules() -> list[str]:
    """List the top-level modules that were imported from installed packages."""
    modules = sorted(sys.modules.items())
    return [name for name, module in modules if "." not in name and is_in_package(_file_of(module))]


def library_modules() -> list[str]:
    """List the modules of Python, of installed packages and of our worker, in import order."""
    user_modules = {*imported_sources(), "__main__", "__mp_main__"}
    files = {name: _file_of(module) for name, module in list(sys.modules.items())}
    return [
        n
        for n, file in files.items()
        if file and n not in user_modules and "envmeter.demos" not in n
    ]


def changed_variables() -> list[str]:
    """List the environment variables that were set or removed since this process started."""
    names = {*os.environ, *_FIRST_VARIABLES}
    return sorted(name for name in names if os.environ.get(name) != _FIRST_VARIABLES.get(name))


def _file_of(module: object) -> str:
    file = getattr(module, "__dict__", {}).get("__file__")
    return file if isinstance(file, str) else ""


def _installed_version(name: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None
