"""Pickles what passes between the trainer and a worker, which has another `__main__`."""

import io
import pickle
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pkgutil import resolve_name
from types import FunctionType
from typing import Any
from weakref import WeakSet

import cloudpickle

_CACHED_FUNCTION: Any = type(lru_cache(int))
_FILLED: WeakSet[type] = WeakSet()
"""The classes that travel by value, and that have their attributes in this process."""


def for_worker(value: Any) -> bytes:
    """What the trainer's script defines, and any lambda, travels by value."""
    ToWorker(file := io.BytesIO()).dump(value)
    return file.getvalue()


def holds_code(pickled: bytes) -> bool:
    """Return whether a class or a function in it travels by value."""
    return cloudpickle.__name__.encode() in pickled


def for_trainer(value: Any) -> bytes:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):
        _BackToTrainer(file := io.BytesIO()).dump(value)
        return file.getvalue()


class ToWorker(cloudpickle.Pickler):
    """Sends a class only once in effect, and can send the caches of `functools`, empty."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is cached_property:
            return cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is _CACHED_FUNCTION and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        reduced = super().reducer_override(value)
        if issubclass(type(value), type) and type(reduced) is tuple and len(reduced) == 6:
            _FILLED.add(value)  # A fork has this class already.
            return *reduced[:5], partial(_fill_once, reduced[5])
        return reduced


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _fill_once(fill: Callable[[type, Any], None], kind: type, state: Any) -> None:
    """Filled again, a class would lose what the worker's environments have set and drawn."""
    if kind not in _FILLED:
        _FILLED.add(kind)
        fill(kind, state)


class _BackToTrainer(cloudpickle.Pickler):
    """Refers to the script's classes by name. By value, they would replace the script's own."""

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        if is_code and value.__module__ == "__main__" and "<" not in value.__qualname__:
            return resolve_name, (f"__main__:{value.__qualname__}",)
        return super().reducer_override(value)
