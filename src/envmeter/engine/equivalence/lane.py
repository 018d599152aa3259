"""Plays the first environment of a vector as if it stood alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from envmeter.adapters.base import NO_TASK, Adapter, Outcome, Player, Task, tensors
from envmeter.adapters.base.actions import MASK_KEY
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.base.vector import Vector
from envmeter.errors import Unsupported


class Lane(Player):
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
        if seed is not None or not self._ended:
            self._seed = self._seed + 1 if seed is None else seed
            self._seen = self._batch.reset(self._seed)
        elif not self._vector.resets_within_step:
            self._seen = self._batch.step(self._batch.sample())
        if not self._has_actions:
            self._batch.seed_actions(0)
            self._has_actions = True
        self._ended = False
        return Outcome(_first(self._seen.observation), info=self._info())

    def seed_actions(self, seed: int) -> None:
        """Nothing to do: the lane's own actions come from outside."""

    def sample(self) -> Any:
        return _first(self._batch.sample())

    def step(self, action: Any) -> Outcome:
        self._seen = seen = self._batch.step(_with_first(self._batch.sample(), action))
        terminated, truncated = (bool(each[0]) for each in self._batch.batch_flags() or ())
        self._ended = terminated or truncated
        observation, info = _first(seen.observation), self._info()
        if self._ended and self._vector.resets_within_step:
            final = self._vector.final_observation(seen.info, 0)
            observation, info = UNKNOWN if final is None else final, info.get("final_info", info)
        return Outcome(observation, _first(seen.reward), terminated, truncated, info)

    def mask(self) -> Any:
        for holder in (_first(self._seen.observation), self._info()):
            if isinstance(holder, Mapping) and MASK_KEY in holder:
                return holder[MASK_KEY]
        return self._vector.first_mask()

    def action_space(self) -> Any:
        return self._vector.single_action_space()

    def _info(self) -> Any:
        info = self._seen.info or {}
        return info[0] if isinstance(info, list | tuple) else _first(info)


def _first(batch: Any) -> Any:
    """Take the first environment's part. In an info, `_key` says which environments have `key`."""
    if isinstance(batch, Mapping):
        return {key: _first(part) for key, part in batch.items() if _has_first(batch, key)}
    if isinstance(batch, tuple) and not (batch and isinstance(batch[0], str)):
        return tuple(map(_first, batch))
    batch = tensors.to_host(batch)
    return batch[0] if isinstance(batch, list | tuple) or np.ndim(batch) else batch


def _has_first(batch: Mapping[Any, Any], key: Any) -> bool:
    return f"_{key}" not in batch or bool(batch[f"_{key}"][0])


def _with_first(batch: Any, action: Any) -> Any:
    if isinstance(batch, Mapping):
        return {key: _with_first(part, action[key]) for key, part in batch.items()}
    if isinstance(batch, tuple) and not (batch and isinstance(batch[0], str)):
        return tuple(_with_first(*pair) for pair in zip(batch, action, strict=True))
    if isinstance(batch, list | tuple):
        return (action, *batch[1:])
    changed = np.array(tensors.to_host(batch))
    changed[0] = action
    return tensors.actions_like(batch)(changed)
