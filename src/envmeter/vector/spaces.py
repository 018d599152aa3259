"""Splits the values of Dict and Tuple spaces into their arrays, and puts them together again."""

from collections.abc import Iterator
from typing import Any

from gymnasium import spaces

from envmeter.vector.memory import Layout

_FIXED_SIZE = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
_DICT = type(spaces.Dict().spaces)
"""Before Gymnasium 1.0, that is an OrderedDict."""


def leaves(space: Any, value: Any) -> list[Any]:
    """List the parts of a value, or of a batch, that belong to no Dict or Tuple space."""
    if type(space) in _FIXED_SIZE:  # The usual case, and quicker than the checks below.
        return [value]
    if isinstance(space, spaces.Dict):
        return [leaf for key, part in space.spaces.items() for leaf in leaves(part, value[key])]
    if isinstance(space, spaces.Tuple):
        return [leaf for at, part in enumerate(space.spaces) for leaf in leaves(part, value[at])]
    return [value]


def is_one_array(space: Any) -> bool:
    return isinstance(space, _FIXED_SIZE)


def assemble(space: Any, parts: Iterator[Any]) -> Any:
    """Undo `leaves`."""
    if type(space) in _FIXED_SIZE:
        return next(parts)
    if isinstance(space, spaces.Dict):
        return _DICT((key, assemble(part, parts)) for key, part in space.spaces.items())
    if isinstance(space, spaces.Tuple):
        return tuple(assemble(part, parts) for part in space.spaces)
    return next(parts)


def batch_layout(space: Any, size: int) -> Layout | None:
    """Return the arrays that hold a batch, or None if the space's values have no fixed size."""
    parts = leaves(space, space)
    if not all(isinstance(part, _FIXED_SIZE) for part in parts):
        return None
    return [((size, *part.shape), part.dtype) for part in parts]


def are_equal(one: Any, other: Any) -> bool:
    """Compare two spaces. The order of a Dict's keys does not count, in any Gymnasium."""
    if isinstance(one, spaces.Dict) and isinstance(other, spaces.Dict):
        return {*one} == {*other} and all(are_equal(one[key], other[key]) for key in one)
    if isinstance(one, spaces.Tuple) and isinstance(other, spaces.Tuple):
        return len(one) == len(other) and all(map(are_equal, one, other))
    return bool(one == other)
