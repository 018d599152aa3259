"""The settings of a user's module: its public names, and its classes', that hold plain data."""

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

from envmeter.vector import pickling

Settings = dict[str, bytes]
"""The pickled value of each name, such as `LEVEL` or `Maze.size`."""

MOST_PARTS, MOST_BYTES = 100_000, 2**24
"""A larger value is a data set, and no setting."""
_SIMPLE = (type(None), bool, int, float, complex, str, bytes, np.generic, PurePath, enum.Enum)


def read(module: ModuleType) -> Settings:
    values = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    for name, kind in list(values.items()):
        is_own_class = issubclass(type(kind), type) and kind.__module__ == module.__name__
        if is_own_class and not issubclass(kind, enum.Enum):
            values |= {f"{name}.{k}": v for k, v in vars(kind).items() if not k.startswith("_")}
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


def _differs(owner: Any, name: str, pickled: bytes) -> bool:
    own = getattr(owner, name, ...)
    if type(own) is int and own == os.getpid():  # A module that notes its process is right to.
        return pickled != pickling.for_worker(os.getppid())
    return not _is_plain(own) or pickling.for_worker(own) != pickled


def _state_names(source: str) -> Iterator[str]:
    """Yield the names of a module, and of its classes, that one function both reads and assigns.

    Such a name, as in `if not STARTED: start(); STARTED = True`, says what this process has done.
    """
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        nodes = list(ast.walk(function))
        shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
        loaded, stored = set(), set()
        for node in nodes:
            if isinstance(node, ast.Name) and node.id in shared:
                name = node.id
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self":
                name = node.attr
            else:
                continue
            if isinstance(node.ctx, ast.Store):
                stored.add(name)
            if isinstance(node.ctx, ast.Load) or node in updated:
                loaded.add(name)
        yield from loaded & stored


def _assign(owner: Any, name: str, value: Any) -> None:
    """A container changes in place, since others may hold it."""
    own: Any = getattr(owner, name, None)
    is_of_same_type = own.__class__ == value.__class__
    if not is_of_same_type or isinstance(own, (*_SIMPLE, tuple, frozenset, np.ndarray)):
        setattr(owner, name, value)
    elif isinstance(own, list):
        own[:] = value
    elif isinstance(own, dict | set):
        own.clear()
        own.update(value)
    else:
        vars(own).update(vars(value))


def _is_plain(value: object) -> bool:
    """Return whether a value is made only of numbers, text, arrays and containers of those."""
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
        elif kind in (argparse.Namespace, SimpleNamespace) or dataclasses.is_dataclass(kind):
            if not hasattr(part, "__dict__"):
                return False
            parts += vars(part).values()
        elif not issubclass(kind, _SIMPLE):
            return False
    return not parts
