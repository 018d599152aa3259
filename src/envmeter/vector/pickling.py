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
"""The classes that are pickled by value, and whose attributes are already set in this process."""


def for_worker(value: Any) -> bytes:
    """Pickle a value for a worker. Lambdas and the trainer script's code are pickled by value."""
    ToWorker(file := io.BytesIO()).dump(value)
    return file.getvalue()


def holds_code(pickled: bytes) -> bool:
    """Return whether a pickle holds a class or a function that was pickled by value."""
    return cloudpickle.__name__.encode() in pickled


def for_trainer(value: Any) -> bytes:
    """Pickle a value for the trainer, with cloudpickle only if plain pickle fails."""
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):
        _BackToTrainer(file := io.BytesIO()).dump(value)
        return file.getvalue()


class ToWorker(cloudpickle.Pickler):
    """A pickler whose classes are set up once per worker, and which empties `functools` caches."""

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
    """Set an unpickled class's attributes, unless that was done before in this process.

    Setting them again would lose what the worker's environments have stored or drawn since.
    """
    if kind not in _FILLED:
        _FILLED.add(kind)
        fill(kind, state)


class _BackToTrainer(cloudpickle.Pickler):
    """Pickles the script's classes by name. By value, they would replace the script's own."""

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        if is_code and value.__module__ == "__main__" and "<" not in value.__qualname__:
            return resolve_name, (f"__main__:{value.__qualname__}",)
        return super().reducer_override(value)
