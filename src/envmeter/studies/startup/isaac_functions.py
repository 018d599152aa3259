"""Profiles by the rules of Isaac Lab 3.0, whose labels of functions are keys in its files."""

import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from envmeter.worker.profiled_functions import Function, Key


def import_as_its_command_does() -> None:
    """Import what `isaaclab benchmark startup` has loaded before its clock starts."""
    for name in ("isaaclab.cli", "isaaclab.benchmark.entrypoints", "isaaclab.app.sim_launcher"):
        with suppress(ImportError):  # The first phase will report that.
            import_module(name)


def functions(profile: Any) -> list[Function]:
    """List the functions of Isaac Lab's packages, and those that they call, by own time.

    Unlike in our own list, a function from outside is charged with its calls from anywhere.
    """
    profile.create_stats()
    packages = (module for name, module in sys.modules.items() if _is_isaac_package(name))
    folders = tuple(f"{folder}/" for package in packages for folder in package.__path__)
    listed = [
        Function(_label(key, folders), own_s, cumulative_s, calls)
        for key, (_, calls, own_s, cumulative_s, callers) in profile.stats.items()
        if any(file.startswith(folders) for file, _, _ in (key, *callers))
    ]
    return sorted(listed, key=lambda function: -function.own_s)


def _is_isaac_package(name: str) -> bool:
    return name.partition("_")[0] == "isaaclab" and "." not in name


def _label(key: Key, folders: tuple[str, ...]) -> str:
    """The path starts inside Isaac Lab's package or `site-packages`, or has just three parts."""
    file, _, name = key
    if file.startswith(("~", "<")):
        return name
    parts = Path(file.removesuffix(".py")).parts
    if folder := next((folder for folder in folders if file.startswith(folder)), None):
        first = len(Path(folder).parts)
    else:
        first = parts.index("site-packages") + 1 if "site-packages" in parts else -3
    return f"{'.'.join(parts[first:])}:{name}"
