"""Takes batches apart and puts them together, so that single actions can drive a vector."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from envmeter.adapters.base import Adapter, Outcome, tensors
from envmeter.adapters.base.vector import Vector
from envmeter.play.episodes import TimeStep


def plays_batches(adapter: Adapter) -> bool:
    """Return whether one action of its player is a whole batch, and so its play never ends."""
    return adapter.vector and not adapter.batches_itself


def row_of(batch: Any, index: int) -> Any:
    """Take one environment's part. In an info, `_key` says which environments have `key`."""
    if isinstance(batch, Mapping):
        present = (key for key in batch if f"_{key}" not in batch or batch[f"_{key}"][index])
        return {key: row_of(batch[key], index) for key in present}
    if _has_a_batch_in_each_place(batch):
        return tuple(row_of(part, index) for part in batch)
    batch = tensors.to_host(batch)
    has_rows = isinstance(batch, list | tuple) or getattr(batch, "ndim", 0) > 0
    return batch[index] if has_rows else batch


def row_of_step(timestep: TimeStep, index: int) -> TimeStep:
    """Take one environment's part of a vector's reset or step, without its info."""
    observation, reward = (row_of(batch, index) for batch in timestep.outcome[:2])
    flags = (bool(batch[index]) for batch in timestep.flags or ())
    return timestep._replace(outcome=Outcome(observation, reward, *flags), flags=None)


def with_first_row(batch: Any, action: Any) -> Any:
    """Return a copy of a batch of actions, in which the first environment takes `action`."""
    import numpy as np

    if isinstance(batch, Mapping):
        return {key: with_first_row(part, action[key]) for key, part in batch.items()}
    if _has_a_batch_in_each_place(batch):
        return tuple(with_first_row(*pair) for pair in zip(batch, action, strict=True))
    if isinstance(batch, list | tuple):
        return (action, *batch[1:])
    changed = np.array(tensors.to_host(batch))
    changed[0] = action
    return tensors.actions_like(batch)(changed)


class Batcher:
    """Makes one vector's batches of actions."""

    def __init__(self, adapter: Adapter) -> None:
        self.size = adapter.size
        self._space = adapter.single_action_space() if isinstance(adapter, Vector) else None
        self._asks_by_row: bool | None = None

    def stack(self, actions: Sequence[Any]) -> Any:
        """Join one action for each environment into a batch of arrays."""
        return _stacked(actions, self._space)

    def split(self, batch: Any) -> list[Any]:
        on_host = tensors.all_to_host(batch)
        return [row_of(on_host, index) for index in range(self.size)]

    def join(self, actions: Sequence[Any], observation: Any) -> Any:
        """Stack the actions, as tensors if the observation is made of those."""
        return tensors.actions_like(observation)(self.stack(actions))

    def ask(self, policy: Callable[[Any], Any], observation: Any) -> Any:
        """Return a policy's actions for a batch of observations.

        The policy gets the whole batch if it answers the first one with a batch. Otherwise it was
        written for a single environment, and is asked once for each.
        """
        if self._asks_by_row is None:
            self._asks_by_row = True
            with suppress(Exception):
                if _is_batch(actions := policy(observation), self.size, self._space):
                    self._asks_by_row = False
                    return actions
        if not self._asks_by_row:
            return policy(observation)
        actions = [policy(row_of(observation, index)) for index in range(self.size)]
        return self.join(actions, observation)


def _has_a_batch_in_each_place(value: Any) -> bool:
    """Return whether it is the batch of a Tuple space. That of a Text space is a tuple too."""
    return isinstance(value, tuple) and not (value and isinstance(value[0], str))


def _stacked(actions: Sequence[Any], space: Any) -> Any:
    import numpy as np

    first, parts = actions[0], getattr(space, "spaces", None)
    if isinstance(first, Mapping):
        return {key: _stacked([a[key] for a in actions], parts and parts[key]) for key in first}
    if parts is not None:
        return tuple(_stacked([a[at] for a in actions], part) for at, part in enumerate(parts))
    if isinstance(first, str):
        return tuple(actions)
    return np.array(list(map(tensors.to_host, actions)), getattr(space, "dtype", None))


def _is_batch(actions: Any, size: int, space: Any) -> bool:
    import numpy as np

    parts = getattr(space, "spaces", None)
    if hasattr(actions, "keys"):
        return all(_is_batch(part, size, parts and parts[key]) for key, part in actions.items())
    if parts is not None:
        return all(_is_batch(part, size, of) for part, of in zip(actions, parts, strict=True))
    shape = tuple(actions.shape) if hasattr(actions, "shape") else np.shape(actions)
    single = getattr(space, "shape", None)
    return shape[:1] == (size,) if single is None else shape == (size, *single)
