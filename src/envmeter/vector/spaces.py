"""Splits the values of Dict and Tuple spaces into their arrays, and puts them together again."""

from collections.abc import Iterator
from typing import Any

from gymnasium import spaces

from envmeter.vector.memory import Layout

_FIXED_SIZE = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def leaves(space: Any, value: Any) -> list[Any]:
    """List the parts of a value, or of a batch, that belong to no Dict or Tuple space."""
    if type(space) in _FIXED_SIZE:  # The usual case, and quicker than the checks below.
        return [value]
    if isinstance(space, spaces.Dict):
        return [leaf for key, part in space.spaces.items() for leaf in leaves(part, value[key])]
    if isinstance(space, spaces.Tuple):
        return [leaf for at, part in enumerate(space.spaces) for leaf in leaves(part, value[at])]
    return [value]


def assemble(space: Any, parts: Iterator[Any]) -> Any:
    """Undo `leaves`."""
    if type(space) in _FIXED_SIZE:
        return next(parts)
    if isinstance(space, spaces.Dict):
        return {key: assemble(part, parts) for key, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(assemble(part, parts) for part in space.spaces)
    return next(parts)


def batch_layout(space: Any, size: int) -> Layout | None:
    """Return the arrays that hold a batch, or None if the space's values have no fixed size."""
    parts = leaves(space, space)
    if not all(isinstance(part, _FIXED_SIZE) for part in parts):
        return None
    return [((size, *part.shape), part.dtype) for part in parts]
