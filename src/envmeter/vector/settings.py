"""The settings of a user's module: its public names and constants that hold plain data."""

import argparse
import ast
import dataclasses
import enum
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from envmeter.vector import own_code, pickling

Settings = dict[str, bytes]
"""The pickled value of each name, such as `LEVEL` or `Maze.size`."""

MOST_PARTS, MOST_BYTES = 100_000, 2**24
"""A value above these limits counts as a data set, and is not copied as a setting."""
_RECORDS = (argparse.Namespace, SimpleNamespace)
_SIMPLE = (type(None), bool, int, float, complex, str, bytes, np.generic, PurePath, enum.Enum)


def read(module: ModuleType) -> Settings:
    """Return the settings of a module and of the classes that it defines, pickled."""
    values = {name: value for name, value in vars(module).items() if _is_setting(name)}
    for name, kind in list(values.items()):
        is_own_class = issubclass(type(kind), type) and kind.__module__ == module.__name__
        if is_own_class and not issubclass(kind, enum.Enum):
            values |= {
                f"{name}.{key}": value for key, value in vars(kind).items() if _is_setting(key)
            }
    settings = {}
    for name, value in values.items():
        with suppress(Exception):
            if _is_plain(value):
                settings[name] = pickling.for_worker(value)
    return settings


def apply(settings: Settings, module: ModuleType, source: str) -> None:
    """In a worker: give a module that has just been imported the trainer's settings."""
    state: set[str] | None = None
    for path, pickled in settings.items():
        kind, _, name = path.rpartition(".")
        with suppress(AttributeError, ImportError):  # Its class is in an import still running.
            owner = getattr(module, kind) if kind else module
            if _differs(owner, name, pickled):
                state = set(_state_names(source)) if state is None else state
                if name not in state:
                    _assign(owner, name, pickle.loads(pickled))


def _is_setting(name: str) -> bool:
    return not name.startswith("_") or name.isupper()


def _differs(owner: Any, name: str, pickled: bytes) -> bool:
    """Return whether this worker's value of a name differs from the trainer's pickled value."""
    current = getattr(owner, name, ...)
    # A module that stores its own pid should keep it.
    if type(current) is int and current == os.getpid():
        return pickled != pickling.for_worker(os.getppid())
    return not _is_plain(current) or pickling.for_worker(current) != pickled


def _state_names(source: str) -> Iterator[str]:
    """Yield the module and class variables that hold per-process state, and so are no settings.

    A name counts as state if a function reads it and then assigns it, but not from an argument, as
    in `COUNT += 1` and in `if not STARTED: start(); STARTED = True`.
    """
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        nodes = list(ast.walk(function))
        parameters = {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self", "cls"}
        global_names = {
            name for node in nodes if isinstance(node, ast.Global) for name in node.names
        }
        for node in nodes:
            if not isinstance(node, ast.Assign | ast.AugAssign):
                continue
            if parameters & set(_names(node.value, ast.Load)):
                continue
            earlier = [inner for inner in nodes if 0 < getattr(inner, "lineno", 0) <= node.lineno]
            read = {_dotted_name(inner, ast.Load) for inner in earlier}
            for name in _names(node, ast.Store):
                owner, _, last = name.rpartition(".")
                is_shared = owner != "self" if owner else name in global_names
                if is_shared and (name in read or isinstance(node, ast.AugAssign)):
                    yield last


def _names(tree: ast.AST, use: type) -> Iterator[str]:
    return filter(None, (_dotted_name(node, use) for node in ast.walk(tree)))


def _dotted_name(node: ast.AST, use: type) -> str | None:
    """Return the source of a name or an attribute whose context is `use`, or else None."""
    is_name = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, use)
    return ast.unparse(node) if is_name else None


def _assign(owner: Any, name: str, value: Any) -> None:
    """Set an attribute. A mutable value is updated in place, since other code may hold it."""
    current: Any = getattr(owner, name, None)
    is_of_same_type = current.__class__ == value.__class__
    if not is_of_same_type or isinstance(current, (*_SIMPLE, tuple, frozenset, np.ndarray)):
        setattr(owner, name, value)
    elif isinstance(current, list):
        current[:] = value
    elif isinstance(current, dict | set):
        current.clear()
        current.update(value)
    else:
        vars(current).update(vars(value))


def _is_plain(value: object) -> bool:
    """Return whether a value holds only numbers, text and arrays, in containers and objects."""
    parts, count = [value], 0
    while parts and (count := count + 1) <= MOST_PARTS:
        kind = type(part := parts.pop())
        if isinstance(part, np.ndarray):
            if part.dtype.hasobject or part.nbytes > MOST_BYTES:
                return False
        elif isinstance(part, dict | list | tuple | set | frozenset):
            if len(part) > MOST_PARTS:
                return False
            parts += [*part, *part.values()] if isinstance(part, dict) else part
        elif issubclass(kind, _SIMPLE) or (count > 1 and isinstance(part, type | np.dtype)):
            continue
        elif kind in _RECORDS or dataclasses.is_dataclass(kind) or own_code.defines(kind):
            if not hasattr(part, "__dict__"):
                return False
            parts += vars(part).values()
        else:
            return False
    return not parts
