"""The versions of the packages that an environment really uses."""

import platform
import sys


def imported_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name, module in sorted(sys.modules.items()):
        if "." in name or name[0] == "_" or name in sys.stdlib_module_names or name == "envmeter":
            continue
        # Through `vars`, because some modules import more, or warn, on any attribute look-up.
        version = getattr(module, "__dict__", {}).get("__version__") or _installed(name)
        if isinstance(version, str):
            versions[name] = version
    return versions


def _installed(name: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return None
