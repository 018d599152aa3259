"""Plays a Gymnasium vector of two, in which both environments get the same seeds and actions."""

from typing import Any

from gymnasium import Env, spaces
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from envmeter.adapters.base import NO_TASK, Adapter, Outcome, Task
from envmeter.adapters.base.player import Player


class SecondRowPlayer(Player):
    """Gives the outcomes of the second environment, since a vector's first row hides more faults.

    The vector resets by itself: on the call after an episode's end, or before Gymnasium 1.0 in it.
    """

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter.env)
        self._first_of_next: Outcome | None = None
        self._last_action: Any = None

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        first, self._first_of_next = self._first_of_next, None
        if seed is not None:
            return Outcome(self._second(self.env.reset(seed=[seed] * 2)[0]))
        return first or self.step(self._last_action)

    def step(self, action: Any) -> Outcome:
        space, self._last_action = self.env.single_action_space, action
        batch = concatenate(space, [action] * 2, create_empty_array(space, 2))
        observations, rewards, terminated, truncated, info = self.env.step(batch)
        flags, observation = (bool(terminated[1]), bool(truncated[1])), self._second(observations)
        if any(flags) and isinstance(self.env, Env):  # As a vector is before Gymnasium 1.0.
            self._first_of_next = Outcome(observation)
            observation = as_stored(self.env.single_observation_space, info["final_observation"][1])
        return Outcome(observation, rewards[1], *flags)

    def _second(self, batch: Any) -> Any:
        return list(iterate(self.env.observation_space, batch))[1]


def as_stored(space: Any, value: Any) -> Any:
    """Convert an observation as a vector does, unless that would turn it into another kind."""
    import numpy as np

    if isinstance(space, spaces.Dict):
        return {key: as_stored(part, value[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(as_stored, space, value))
    if not isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        return value
    array = np.asarray(value)
    stored = array.astype(space.dtype, copy=False)
    keeps_its_kind = array.dtype.kind == space.dtype.kind == "f" or (stored == array).all()
    return (stored if keeps_its_kind else array)[()]
