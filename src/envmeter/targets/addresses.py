"""Imports what an address such as `pkg.module:name` or `path/file.py:name` points to."""

import glob
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from envmeter.errors import UsageError, suggest
from envmeter.model import expanded

PICKLE_SUFFIX = ".pickle"

# Import name -> what to install, where the two differ.
_PACKAGES = {
    "ale_py": "ale-py",
    "Box2D": "Box2D pygame-ce",
    "cv2": "opencv-python-headless",
    "dm_control": "dm-control",
    "dm_env": "dm-env",
    "gem": "gem-llm",
    "reasoning_gym": "reasoning-gym",
    "mujoco_playground": "playground",
    **{name: name for name in ("textarena", "verifiers", "brax", "jumanji", "pgx", "craftax")},
    "torchrl": "torchrl",
    "tree": "dm-tree",
    "mujoco": '"gymnasium[mujoco]"',
    "pygame": "pygame-ce",
    "ray": '"ray==2.61.*"',
    "stable_baselines3": "stable-baselines3",
    **{name: name for name in ("envpool", "gym", "gymnasium", "gymnax", "jax", "llvmlite")},
    **{name: name for name in ("minigrid", "openenv", "pettingzoo", "torch", "websockets")},
}


def missing(error: ModuleNotFoundError) -> UsageError:
    """Return the usage error for a missing module, which says how to install it."""
    name = (error.name or "").partition(".")[0]
    if name in _PACKAGES and name not in sys.modules:
        fix = f"Install it with: {sys.executable} -m pip install {_PACKAGES[name]}"
    else:
        fix = f"Check the name, or install it for {sys.executable}."
    return UsageError(f"There is no module named {error.name!r}. {fix}")


def is_path(place: str) -> bool:
    return place.lower().endswith(".py") or "/" in place


def has_own_name(module: ModuleType) -> bool:
    """Return whether `import` can find the module. A file such as `my-env.py` has no valid name."""
    return module.__name__ != _made_up_name(Path(getattr(module, "__file__", None) or ""))


def import_place(place: str) -> ModuleType:
    """Import a module by its name or by the path of its file."""
    try:
        if is_path(place):
            return _import_file(expanded(place))
        if not all(part.isidentifier() for part in place.split(".")):
            raise UsageError(f"{place!r} is neither a module's name nor the path of a .py file.")
        return importlib.import_module(place)
    except ModuleNotFoundError as error:
        raise missing(error) from None


def attribute(module: ModuleType, name: str) -> Any:
    """Return the module's attribute with this dotted name, or None."""
    value: Any = module
    for part in name.split("."):
        value = getattr(value, part, None)
    return value


def load(address: str, what: str, *, or_data: bool = False) -> Any:
    """Load the function or class at an address; `what` names it in errors."""
    if address.endswith(PICKLE_SUFFIX):
        import pickle

        if not os.path.isfile(address):  # noqa: PTH113
            raise UsageError(f"There is no file {address}.")
        return pickle.loads(Path(address).read_bytes())
    place, _, name = address.rpartition(":")
    if not place or not name:
        raise UsageError(f"Write {what} as module:name or file.py:name, not as {address!r}.")
    module = import_place(place)
    value = attribute(module, name)
    if value is None or not (or_data or callable(value)):
        near = suggest(name, callables(module))
        raise UsageError(f"{place} has no function or class {name!r} to use as {what}.{near}")
    return value


def subclass(address: str, base: type, what: str) -> Any:
    """Load the class at an address, which must implement one of our public protocols."""
    kind = load(address, what)
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise UsageError(f"{address} is not a subclass of envmeter.{base.__name__}.")
    if undefined := sorted(getattr(kind, "__abstractmethods__", ())):
        raise UsageError(f"{address} has to define {' and '.join(undefined)}.")
    return kind


def callables(module: ModuleType) -> list[str]:
    return [name for name, value in vars(module).items() if callable(value) and name[0] != "_"]


def import_root(module: ModuleType) -> Path:
    """Return the folder that has to be on `sys.path` for this module to be imported by its name."""
    file = Path(module.__file__ or "")
    return file.parents[module.__name__.count(".") + (file.stem == "__init__")]


def _import_file(file: Path) -> ModuleType:
    if not os.path.isfile(file):  # noqa: PTH113 - Path's raises for a name that is too long.
        siblings = glob.glob(f"{glob.escape(str(file.parent))}/*.py")  # noqa: PTH207
        siblings = [os.path.normpath(sibling) for sibling in siblings]
        raise UsageError(f"There is no file {file}.{suggest(str(file), siblings)}")
    file = file.resolve()
    # Imported by its real name where possible, so that relative imports and pickling work.
    root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    name = ".".join(parts)
    if parts[0] not in sys.modules and str(root) not in sys.path:
        sys.path.insert(0, str(root))
    if all(part.isidentifier() for part in parts) and _resolves_to(name, file):
        return importlib.import_module(name)

    name = _made_up_name(file)
    if name not in sys.modules:
        from importlib.machinery import SourceFileLoader

        loader = SourceFileLoader(name, str(file))
        spec = importlib.util.spec_from_file_location(name, file, loader=loader)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
    return sys.modules[name]


def _made_up_name(file: Path) -> str:
    return "user_" + "".join(character if character.isalnum() else "_" for character in str(file))


def _resolves_to(name: str, file: Path) -> bool:
    try:
        spec = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):
        return False
    return spec is not None and spec.origin is not None and Path(spec.origin).resolve() == file


def in_adapters(address: str) -> Any:
    """Import one of envmeter's adapters, or its source, by an address such as `ale:Atari`."""
    module, _, name = address.partition(":")
    return getattr(importlib.import_module(f"envmeter.adapters.{module}"), name)
