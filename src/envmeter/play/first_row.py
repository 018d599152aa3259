"""Plays the first environment of a vector as if it stood alone."""

from typing import Any

from envmeter.adapters.base import NO_TASK, Adapter, Outcome, Task, masks
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.base.vector import Vector
from envmeter.errors import Unsupported
from envmeter.play.batches import row_of, with_first_row


class FirstRowPlayer(Player):
    """The other environments take random actions of their own, so that cross-talk shows."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter.env)
        self._batch = adapter.player()
        if not isinstance(adapter, Vector):
            raise Unsupported("its vector cannot be replayed one environment at a time")
        self._vector, self._ended, self._seed = adapter, False, 0
        self._has_actions = False

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        """Without a seed, go on into the episode that the vector starts by itself."""
        if task:
            raise Unsupported("a vector's reset takes no arguments for one of its environments")
        if seed is not None or not self._ended:
            self._seed = self._seed + 1 if seed is None else seed
            self._seen = self._batch.reset(self._seed)
        elif not self._vector.resets_within_step:
            self._seen = self._batch.step(self._batch.sample())
        if not self._has_actions:
            self._batch.seed_actions(0)
            self._has_actions = True
        self._ended = False
        return Outcome(row_of(self._seen.observation, 0), info=self._info())

    def seed_actions(self, seed: int) -> None:
        self._batch.seed_actions(seed)
        self._has_actions = True

    def sample(self) -> Any:
        return row_of(self._batch.sample(), 0)

    def step(self, action: Any) -> Outcome:
        self._seen = seen = self._batch.step(with_first_row(self._batch.sample(), action))
        terminated, truncated = (bool(flags[0]) for flags in self._batch.batch_flags() or ())
        self._ended = terminated or truncated
        observation, info = row_of(seen.observation, 0), self._info()
        if self._ended and self._vector.resets_within_step:
            final = self._vector.final_observation(seen.info, 0)
            observation, info = UNKNOWN if final is None else final, info.get("final_info", info)
        return Outcome(observation, row_of(seen.reward, 0), terminated, truncated, info)

    def mask(self) -> Any:
        seen = row_of(self._seen.observation, 0), self._info()
        read = masks.reader(self._vector, self.action_space(), *seen)
        return read(*seen) if read else self._vector.first_mask()

    def action_space(self) -> Any:
        return self._vector.single_action_space()

    def observation_space(self) -> Any:
        return self._vector.single_observation_space()

    def _info(self) -> Any:
        info = self._seen.info or {}
        return info[0] if isinstance(info, list | tuple) else row_of(info, 0)
