"""Turns an observation into one vector of numbers, for a small policy to read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from envmeter.adapters.base.actions import MASK_KEY, is_discrete
from envmeter.adapters.base.tensors import to_host
from envmeter.errors import Unsupported

MOST_VALUES = 1024
"""A longer array is reduced as an image is."""
IMAGE_SIDE = 8
_CHANGES_FORM = "its observations change their keys or shapes, so a small policy cannot read them"


@dataclass(frozen=True)
class Input:
    """One array or number inside an observation."""

    path: tuple[str | int, ...]
    kind: Literal["values", "one-hot", "image"]
    size: int
    """How many features it gives."""
    start: int = 0

    @property
    def names(self) -> list[str]:
        name = "observation" + "".join(f"[{step!r}]" for step in self.path)
        is_array = self.kind == "values" and self.size > 1
        return [f"{name}[{at}]" if is_array else name for at in range(self.size)]


def inputs_of(observation: Any, space: Any, path: tuple[str | int, ...] = ()) -> Iterator[Input]:
    """List the numbers of an observation. Text, objects and the action mask are left out."""
    import numpy as np

    parts = getattr(space, "spaces", None)
    if isinstance(observation, Mapping):
        for key, part in observation.items():
            if key != MASK_KEY and isinstance(key, str | int):
                yield from inputs_of(part, parts and parts.get(key), (*path, key))
    elif isinstance(observation, tuple):
        for at, part in enumerate(observation):
            yield from inputs_of(part, parts and parts[at], (*path, at))
    elif is_discrete(space) and space.n <= MOST_VALUES:
        yield Input(path, "one-hot", int(space.n), int(getattr(space, "start", 0)))
    elif (array := np.asarray(to_host(observation))).dtype.kind in "biuf" and array.size:
        is_large = array.size > MOST_VALUES
        yield Input(path, *(("image", IMAGE_SIDE**2) if is_large else ("values", array.size)))


class Features:
    def __init__(self, inputs: list[Input]) -> None:
        import numpy

        self._numpy, self._inputs = numpy, inputs
        self._size = sum(part.size for part in inputs)
        self._is_one_array = [(part.path, part.kind) for part in inputs] == [((), "values")]

    def __call__(self, observation: Any) -> Any:
        try:
            numbers = self._numbers(observation)
        except (LookupError, TypeError, ValueError):
            raise Unsupported(_CHANGES_FORM) from None
        if len(numbers) != self._size:
            raise Unsupported(_CHANGES_FORM)
        return numbers

    def _numbers(self, observation: Any) -> Any:
        if self._is_one_array and type(observation) is self._numpy.ndarray:  # The quick way.
            return observation.astype(float).ravel()
        arrays = [self._read(part, observation) for part in self._inputs]
        return arrays[0] if len(arrays) == 1 else self._numpy.concatenate([*arrays, []])

    def _read(self, part: Input, value: Any) -> Any:
        np = self._numpy
        for step in part.path:
            value = value[step]
        if part.kind == "one-hot":
            return (np.arange(part.size) == int(value) - part.start).astype(float)
        array = np.asarray(to_host(value))
        return self._reduced(array) if part.kind == "image" else array.astype(float).ravel()

    def _reduced(self, image: Any) -> Any:
        """Average the image over a grid, laid on its two longest axes."""
        np = self._numpy
        longest = np.argsort(image.shape, kind="stable")[-2:]
        if image.ndim < 2 or image.shape[longest[0]] < IMAGE_SIDE:
            return np.array([part.mean() for part in np.array_split(image.ravel(), IMAGE_SIDE**2)])
        grid = np.moveaxis(image, sorted(longest), (0, 1))
        for axis in (0, 1):
            edges = np.arange(IMAGE_SIDE) * grid.shape[axis] // IMAGE_SIDE
            grid = np.add.reduceat(grid, edges, axis, float)
        return grid.reshape(IMAGE_SIDE**2, -1).sum(1) * (IMAGE_SIDE**2 / image.size)
