"""Splits the values of Dict and Tuple spaces into their arrays, and puts them together again."""

from collections.abc import Iterator
from typing import Any

from gymnasium import spaces

from envmeter.vector.memory import Layout

_FIXED_SIZE = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
_DICT = type(spaces.Dict().spaces)
"""Before Gymnasium 1.0, that is an OrderedDict."""


def leaves(space: Any, value: Any) -> list[Any]:
    """Flatten a value or a batch of nested Dict and Tuple spaces into a list of its parts."""
    if type(space) in _FIXED_SIZE:  # The usual case, and quicker than the checks below.
        return [value]
    if isinstance(space, spaces.Dict):
        return [leaf for key, part in space.spaces.items() for leaf in leaves(part, value[key])]
    if isinstance(space, spaces.Tuple):
        return [
            leaf for index, part in enumerate(space.spaces) for leaf in leaves(part, value[index])
        ]
    return [value]


def is_one_array(space: Any) -> bool:
    return isinstance(space, _FIXED_SIZE)


def assemble(space: Any, parts: Iterator[Any]) -> Any:
    """Rebuild a value of the space from the flat parts that `leaves` returned."""
    if type(space) in _FIXED_SIZE:
        return next(parts)
    if isinstance(space, spaces.Dict):
        return _DICT((key, assemble(part, parts)) for key, part in space.spaces.items())
    if isinstance(space, spaces.Tuple):
        return tuple(assemble(part, parts) for part in space.spaces)
    return next(parts)


def batch_layout(space: Any, size: int) -> Layout | None:
    """Return the shapes and dtypes of a batch, or None if the space's values have no fixed size."""
    parts = leaves(space, space)
    if not all(isinstance(part, _FIXED_SIZE) for part in parts):
        return None
    return [((size, *part.shape), part.dtype) for part in parts]


def are_equal(first: Any, second: Any) -> bool:
    """Compare two spaces. The order of a Dict's keys does not count, in any Gymnasium."""
    if isinstance(first, spaces.Dict) and isinstance(second, spaces.Dict):
        return {*first} == {*second} and all(are_equal(first[key], second[key]) for key in first)
    if isinstance(first, spaces.Tuple) and isinstance(second, spaces.Tuple):
        return len(first) == len(second) and all(map(are_equal, first, second))
    return bool(first == second)
