"""The base of the adapters for vectors that step like Gymnasium's, and their player."""

from abc import abstractmethod
from typing import Any

from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import NO_TASK, Adapter, Outcome, Task
from envmeter.adapters.base.tensors import to_host


class Vector(Adapter):
    vector = True
    resets_within_step = False
    """Whether the step that ends an episode returns the next one's first observation."""
    without_final_observations: str | None = None
    """Why it gives no last observations, if that is by design."""

    @abstractmethod
    def restart(self, seed: int) -> tuple[Any, Any]:
        """Reset from a seed, at any time, and return the observations and the info."""

    def step(self, actions: Any) -> tuple[Any, ...]:
        """Take one untimed step, and return what the vector does."""
        results: tuple[Any, ...] = self.env.step(actions)
        return results

    def split_flags(self, flags: list[Any], info: Any) -> tuple[Any, Any]:
        """Turn what `step` returned between the rewards and the info into Gymnasium's two flags."""
        return flags[0], flags[1]

    def final_observation(self, info: Any, index: int) -> Any:
        """Return the last observation of an episode, from the info of the step that ended it."""
        return None

    def first_mask(self) -> Any:
        """Return the first environment's action mask, if it is kept outside the data."""
        return None

    def single_action_space(self) -> Any:
        return getattr(self.env, "single_action_space", None) or self.env.action_space

    def single_observation_space(self) -> Any:
        return getattr(self.env, "single_observation_space", None) or self.env.observation_space

    def player(self) -> Player:
        return _Player(self)


class _Player(Player):
    """Plays a vector: one action is a whole batch. The vector autoresets, so play never ends."""

    def __init__(self, adapter: Vector) -> None:
        super().__init__(adapter.env)
        self._adapter = adapter

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        # A vector's play never ends, so only the first episode begins here.
        assert seed is not None
        observation, info = self._adapter.restart(seed)
        self._flags: tuple[Any, Any] | None = None
        self.env, self._last = self._adapter.env, Outcome(observation, info=info)
        return self._last

    def seed_actions(self, seed: int) -> None:
        self._choose = self._adapter.random_actions(seed)

    def sample(self) -> Any:
        return self._choose(self._last.observation, self._last.info)

    def step(self, action: Any) -> Outcome:
        observation, reward, *flags, info = self._adapter.step(action)
        self._last = Outcome(observation, reward, info=info)
        self._flags = self._adapter.split_flags(list(map(to_host, flags)), info)
        return self._last

    def batch_flags(self) -> tuple[Any, Any] | None:
        return self._flags

    def observation_space(self) -> Any:
        from gymnasium.vector.utils import batch_space

        single = self._adapter.single_observation_space()
        return None if single is None else batch_space(single, self._adapter.size)
