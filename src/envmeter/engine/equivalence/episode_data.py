"""Collects one episode's moves as named fields of numbers, such as `observation.lidar`."""

import hashlib
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.base.tensors import to_host
from envmeter.engine.equivalence import matrices
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import (
    ACTION,
    OBSERVATION,
    REWARD,
    TERMINATED,
    TRUNCATED,
    Kind,
)
from envmeter.engine.replay import values
from envmeter.engine.replay.play import Move
from envmeter.errors import Unsupported

WIDTH = 512
"""A field with more elements is kept as this many block means. Its digest still covers each bit."""
MOST_FIELDS = 1000
_DEEPEST = 8
_NUMBERS = (int, float, np.number, np.bool_)
_KEY = re.compile(r"\['(.*)'\]|\[(\d+)\]", re.S)


@dataclass
class Column:
    """One field's values in the moves that have it."""

    steps: list[int] = field(default_factory=list)
    rows: list[Any] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    shapes: set[tuple[int, ...]] = field(default_factory=set)
    kind: Kind = "integer"
    peak: float = 0.0
    """The largest magnitude in the rows that became block means."""

    def matrix(self) -> Floats:
        if self.shapes == {()}:
            return np.array(self.rows, np.float64).reshape(-1, 1)
        rows = list(map(np.atleast_1d, self.rows))
        matrix = np.zeros((len(rows), max(map(len, rows))))
        for index, row in enumerate(rows):
            matrix[index, : len(row)] = row
        return matrix


class EpisodeData:
    def __init__(self, info_keys: Sequence[str]) -> None:
        self.columns: dict[str, Column] = {}
        self.actions: list[Any] = []
        self.ended = False
        self.unknown_last_observation = False
        self._info_keys = info_keys
        self._hash = hashlib.blake2b(digest_size=8)

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def digest(self) -> str:
        """It covers every bit of every field but the action."""
        return self._hash.hexdigest()

    @property
    def paid(self) -> int:
        rewards = (each for name, each in self.columns.items() if is_part_of(name, REWARD))
        paid = (np.compress(each.matrix().any(axis=1), each.steps) for each in rewards)
        return len({step for steps in paid for step in steps.tolist()})

    def add(self, move: Move) -> None:
        outcome, step = move.outcome, move.step
        self.ended = bool(move.ends)
        if outcome.observation is UNKNOWN:
            self.unknown_last_observation = True
        else:
            self._add(OBSERVATION, outcome.observation, step)
        if step:
            self.actions.append(move.action)
            self._add(ACTION, move.action, step)
            self._add(REWARD, outcome.reward, step)
            self._add(TERMINATED, outcome.terminated, step)
            self._add(TRUNCATED, outcome.truncated, step)
        for key in self._info_keys:
            self._add(f"info.{key}", _looked_up(outcome.info, key), step)

    def _add(self, root: str, value: Any, step: int) -> None:
        plain = isinstance(value, _NUMBERS) or (type(value) is np.ndarray and _is_numeric(value))
        for name, leaf in ((root, value),) if plain else _leaves(root, value):
            if (column := self.columns.get(name)) is None:
                if len(self.columns) == MOST_FIELDS:
                    raise Unsupported(f"its data has more than {MOST_FIELDS:,} fields")
                column = self.columns[name] = Column()
            bits = _append(column, leaf)
            column.steps.append(step)
            if root != ACTION:
                self._hash.update(name.encode(errors="replace"))
                self._hash.update(bits)


def is_part_of(name: str, root: str) -> bool:
    return name == root or name.startswith(f"{root}.")


def _append(column: Column, leaf: Any) -> bytes:
    """Add a number, an array or a text to its column, and return its bits."""
    shape: tuple[int, ...] = ()
    row: Any
    if isinstance(leaf, bytes):
        column.kind, shape = "text", (2,)
        row, bits = np.array([zlib.crc32(leaf) / 2**32, len(leaf)]), leaf
    elif isinstance(leaf, np.ndarray) and leaf.ndim:
        shape, row = leaf.shape, leaf.astype(np.float64).ravel()
        bits = f"{leaf.dtype.str}{shape}".encode() + leaf.tobytes()
        if row.size > WIDTH:
            column.peak = max(column.peak, finite_peak(row))
            row = matrices.block_means(row, WIDTH)
    else:  # A vector turns the reward 1 into 1.0, so a single number counts by its value alone.
        row = float(leaf)
        bits = (row + 0.0).hex().encode()
    is_real = isinstance(leaf, float) or (hasattr(leaf, "dtype") and leaf.dtype.kind == "f")
    if is_real and column.kind == "integer":
        column.kind = "real"
    column.rows.append(row)
    column.sizes.append(1 if not shape else int(np.prod(shape)) if len(shape) > 1 else shape[0])
    column.shapes.add(shape)
    return bits


def finite_peak(numbers: Floats) -> float:
    return float(np.abs(numbers).max(initial=0.0, where=np.isfinite(numbers)))


def _leaves(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield numbers, numeric arrays and bytes. A list of numbers is an array, as in a port."""
    value = to_host(value)
    if value is None:
        return
    if isinstance(value, str | bytes):
        yield name, value.encode(errors="replace") if isinstance(value, str) else value
    elif isinstance(value, (Real, *_NUMBERS)):
        yield name, value
    elif (array := _as_array(value)) is not None:
        yield name, array
    elif isinstance(value, list | np.ndarray) or depth == _DEEPEST:
        yield name, values.digest(value).encode()
    else:
        for step, part in values.parts(value):
            key = _KEY.fullmatch(step)
            yield from _leaves(name + (f".{key[1] or key[2]}" if key else step), part, depth + 1)


def _as_array(value: Any) -> Any:
    is_numbers = isinstance(value, tuple) and all(isinstance(each, _NUMBERS) for each in value)
    if is_numbers or isinstance(value, list) or hasattr(value, "__array__"):
        with suppress(ValueError):  # Its rows differ in length.
            if _is_numeric(array := np.asarray(value)):
                return array
    return None


def _is_numeric(array: Any) -> bool:
    return array.dtype.kind in "biuf"


def _looked_up(info: Any, key: str) -> Any:
    """Look a key up as it stands, or else as a path such as `episode.r`."""
    if not isinstance(info, Mapping):
        return None
    first, dot, rest = key.partition(".")
    return info.get(key) if key in info or not dot else _looked_up(info.get(first), rest)
