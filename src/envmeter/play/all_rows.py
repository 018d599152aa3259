"""Plays the rows of a simulator as if each stood alone, for the price of stepping them once."""

import copy
from typing import Any, NamedTuple

from envmeter.adapters.base import NO_TASK, Outcome, Task, masks, tensors
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.base.vector import Vector
from envmeter.errors import Unsupported
from envmeter.model import MEGABYTE
from envmeter.play import values
from envmeter.play.batches import Batcher, row_of

MOST_KEPT_MB = 512


class _Call(NamedTuple):
    """What the whole batch was given in one step or reset, and what it returned."""

    actions: list[Any]
    outcome: Outcome
    flags: tuple[Any, Any] | None = None
    final_observations: dict[int, Any] | None = None


class AllRowsPlayer(Player):
    """A seed picks a reset of the batch, and a row of it. The vector has to reset within the step.

    All rows take random actions, and the steps are kept, so another row's episode is only read
    back. For any other action, the batch is played again.
    """

    def __init__(self, adapter: Vector) -> None:
        super().__init__(adapter.env)
        self._vector, self._batch, self._batcher = adapter, adapter.player(), Batcher(adapter)
        self._calls: dict[int, _Call] = {}
        self._unread: set[int] = set()
        self._seed = self._batch_seed = -1
        self._has_ended = False

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        """Without a seed, go on into the episode that the row starts by itself."""
        if task:
            raise Unsupported("a vector's reset takes no arguments for one of its environments")
        if seed is not None or not self._has_ended:
            self._seed = self._seed + 1 if seed is None else seed
            batch_seed, self._row = divmod(self._seed, self._vector.size)
            if batch_seed != self._batch_seed or self._row not in self._unread:
                self._restart(batch_seed)
            self._unread.discard(self._row)
            self._at = 0
        self._has_ended = False
        return Outcome(row_of(self._calls[self._at].outcome.observation, self._row), info={})

    def seed_actions(self, seed: int) -> None:
        """Nothing to do: the seed of the batch gives the actions too."""

    def sample(self) -> Any:
        ahead = self._calls.get(self._at + 1)
        return (ahead.actions if ahead else self._next_actions)[self._row]

    def step(self, action: Any) -> Outcome:
        if values.digest(action) != values.digest(self.sample()):
            self._rewind()
            self._next_actions[self._row] = action
            self._unread.clear()
        self._at += 1
        if self._at not in self._calls:
            self._step_all()
        _, seen, flags, finals = self._calls[self._at]
        terminated, truncated = (bool(batch[self._row]) for batch in flags or ())
        self._has_ended = terminated or truncated
        observation = (finals or {}).get(self._row, row_of(seen.observation, self._row))
        reward, info = row_of(seen.reward, self._row), row_of(seen.info, self._row)
        return Outcome(observation, reward, terminated, truncated, info)

    def mask(self) -> Any:
        seen = self._calls[self._at].outcome
        latest = row_of(seen.observation, self._row), row_of(seen.info or {}, self._row)
        read = masks.reader(self._vector, self.action_space(), *latest)
        return read and read(*latest)

    def action_space(self) -> Any:
        return self._vector.single_action_space()

    def observation_space(self) -> Any:
        return self._vector.single_observation_space()

    def _restart(self, batch_seed: int) -> None:
        first = self._batch.reset(batch_seed)
        self._batch.seed_actions(batch_seed)
        self._batch_seed, self._unread = batch_seed, set(range(self._vector.size))
        self._observation, self._taken, self._kept_bytes = first.observation, 0, 0
        self._calls = {0: _Call([], Outcome(_kept(first.observation), info=_kept(first.info)))}
        self._next_actions = self._batcher.split(self._batch.sample())

    def _rewind(self) -> None:
        """Bring the batch back to where this row's reader is."""
        if self._taken > self._at:
            self._restart(self._batch_seed)
            while self._taken < self._at:
                self._step_all()

    def _step_all(self) -> None:
        actions = self._next_actions
        seen = self._batch.step(self._batcher.join(actions, self._observation))
        flags = self._batch.batch_flags()
        assert flags is not None
        finals = {}
        for row in (flags[0] | flags[1]).nonzero()[0].tolist():
            final = self._vector.final_observation(seen.info, row)
            finals[row] = UNKNOWN if final is None else _kept(final)
        outcome = Outcome(_kept(seen.observation), _kept(seen.reward), info=_kept(seen.info))
        arrays = values.leaves([outcome.observation, outcome.info])
        self._kept_bytes += sum(getattr(leaf, "nbytes", 0) for _, leaf in arrays)
        if self._kept_bytes > MOST_KEPT_MB * MEGABYTE:
            self._calls, self._unread = {}, set()
        self._taken += 1
        self._calls[self._taken] = _Call(actions, outcome, flags, finals)
        self._observation = seen.observation
        self._next_actions = self._batcher.split(self._batch.sample())


def _kept(value: Any) -> Any:
    return copy.deepcopy(tensors.all_to_host(value))
