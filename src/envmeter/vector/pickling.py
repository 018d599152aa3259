"""Pickles what passes between the trainer and a worker, which has another `__main__`."""

import io
import pickle
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

import cloudpickle


def for_worker(value: Any) -> bytes:
    """What the trainer's script defines, and any lambda, travels by value."""
    return bytes(cloudpickle.dumps(value))


def for_trainer(value: Any) -> bytes:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):
        _BackToTrainer(file := io.BytesIO()).dump(value)
        return file.getvalue()


class _BackToTrainer(cloudpickle.Pickler):
    """Refers to the script's classes by name. By value, they would replace the script's own."""

    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        if is_code and value.__module__ == "__main__" and "<" not in value.__qualname__:
            return resolve_name, (f"__main__:{value.__qualname__}",)
        return super().reducer_override(value)
