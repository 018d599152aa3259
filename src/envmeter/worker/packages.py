"""The code that an environment really uses."""

import platform
import sys
from pathlib import Path

from envmeter.adapters.base import tensors


def imported_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name, module in sorted(sys.modules.items()):
        if "." in name or name[0] == "_" or name in sys.stdlib_module_names or name == "envmeter":
            continue
        # Through `vars`, because some modules import more, or warn, on any attribute look-up.
        version = getattr(module, "__dict__", {}).get("__version__") or _installed(name)
        if isinstance(version, str):
            versions[name] = version
    if cuda := tensors.cuda_version():
        versions["cuda"] = cuda
    return versions


def imported_sources() -> dict[str, str]:
    """Module -> file, for all that was imported from outside Python and its installed packages."""
    elsewhere = (sys.prefix, sys.base_prefix)
    files = {
        name: getattr(module, "__dict__", {}).get("__file__")
        for name, module in sorted(sys.modules.items())
        if name.partition(".")[0] not in ("envmeter", "__main__", "__mp_main__")
    }
    return {
        name: str(Path(file).resolve())
        for name, file in files.items()
        if isinstance(file, str)
        and Path(file).is_absolute()
        and "-packages/" not in file
        and not any(file.startswith(f"{prefix}/lib") for prefix in elsewhere)
    }


def installed_modules() -> list[str]:
    """The top-level modules that were imported from installed packages."""
    tops = ((name, module) for name, module in sorted(sys.modules.items()) if "." not in name)
    return [
        name
        for name, module in tops
        if "-packages/" in str(getattr(module, "__dict__", {}).get("__file__"))
    ]


def _installed(name: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None
