"""Collects one episode's time steps as named fields of numbers, such as `observation.lidar`."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.engine.equivalence import matrices
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import (
    ACTION,
    AGENT_REWARDS,
    OBSERVATION,
    REWARD,
    TERMINATED,
    TRUNCATED,
    Kind,
)
from envmeter.errors import Unsupported
from envmeter.play import values
from envmeter.play.episodes import TimeStep

WIDTH = 512
"""A field with more elements is kept as this many block means. Its digest still covers each bit."""
MOST_FIELDS = 1000


@dataclass
class Column:
    """One field's values in the time steps that have it."""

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
    """Hashes every time step of an episode, and keeps the values while there is room for them."""

    def __init__(self, info_keys: Sequence[str], room: int, *, plain_only: bool = False) -> None:
        self.columns: dict[str, Column] = {}
        self.actions: list[Any] = []
        self.ended = self.unknown_last_observation = False
        self.kept_timesteps = self.kept_values = 0
        self.unreadable: dict[str, None] = {}
        self._info_keys, self._room, self._plain_only = info_keys, room, plain_only
        self._hasher = values.Hasher()

    @property
    def steps(self) -> int:
        return len(self.actions)

    @property
    def digest(self) -> str:
        """The hash of every bit of every field but the action."""
        return self._hasher.hexdigest()

    @property
    def is_full(self) -> bool:
        return self.kept_values >= self._room

    def add(self, timestep: TimeStep) -> None:
        outcome, step, keep = timestep.outcome, timestep.step, not self.is_full
        self.ended = bool(timestep.ends)
        self.kept_timesteps += keep
        if outcome.observation is UNKNOWN:
            self.unknown_last_observation = keep
        else:
            self._add(OBSERVATION, outcome.observation, step, keep, timestep.ignored)
        if step:
            self.actions.append(timestep.action)
            self._add(ACTION, timestep.action, step, keep)
            self._add(REWARD, outcome.reward, step, keep)
            if not self._plain_only:  # Their sum would hide a change of who is rewarded.
                self._add(AGENT_REWARDS, timestep.agent_rewards, step, keep)
            self._add(TERMINATED, outcome.terminated, step, keep)
            self._add(TRUNCATED, outcome.truncated, step, keep)
        for key in self._info_keys:
            self._add(f"info.{key}", _looked_up(outcome.info, key), step, keep)

    def _add(
        self, root: str, value: Any, step: int, keep: bool, ignored: Sequence[str] = ()
    ) -> None:
        for name, leaf in values.fields(root, value, plain_only=self._plain_only):
            if values.is_among(name, ignored):
                continue
            if root != ACTION:
                self._hasher.add(name, leaf)
            if isinstance(leaf, values.Unreadable):
                self.unreadable |= {} if root == ACTION else {values.described(name, leaf): None}
            elif keep:
                if (column := self.columns.get(name)) is None:
                    if len(self.columns) == MOST_FIELDS:
                        raise Unsupported(f"its data has more than {MOST_FIELDS:,} fields")
                    column = self.columns[name] = Column()
                _append(column, leaf, step)
                self.kept_values += min(column.sizes[-1], WIDTH)


def is_part_of(name: str, root: str) -> bool:
    return name == root or name.startswith(f"{root}.")


def _append(column: Column, leaf: Any, step: int) -> None:
    """Add a number, an array or a text to its column."""
    shape: tuple[int, ...] = ()
    row: Any
    if isinstance(leaf, bytes):
        column.kind, shape = "text", (2,)
        row = np.array([zlib.crc32(leaf) / 2**32, len(leaf)])
    elif isinstance(leaf, np.ndarray) and leaf.ndim:
        shape, row = leaf.shape, leaf.astype(np.float64).ravel()
        if row.size > WIDTH:
            column.peak = max(column.peak, finite_peak(row))
            row = matrices.block_means(row, WIDTH)
    else:
        row = float(leaf)
    is_real = isinstance(leaf, float) or (hasattr(leaf, "dtype") and leaf.dtype.kind == "f")
    if is_real and column.kind == "integer":
        column.kind = "real"
    column.rows.append(row)
    column.sizes.append(1 if not shape else int(np.prod(shape)) if len(shape) > 1 else shape[0])
    column.shapes.add(shape)
    column.steps.append(step)


def finite_peak(numbers: Floats) -> float:
    return float(np.abs(numbers).max(initial=0.0, where=np.isfinite(numbers)))


def _looked_up(info: Any, key: str) -> Any:
    """Look a key up as it stands, or else as a path such as `episode.r`."""
    if not isinstance(info, Mapping):
        return None
    first, dot, rest = key.partition(".")
    return info.get(key) if key in info or not dot else _looked_up(info.get(first), rest)
