"""The base of the adapters for vectors that step like Gymnasium's, and their player."""

from abc import abstractmethod
from typing import Any

from envmeter.adapters.base.protocol import NO_TASK, Adapter, Outcome, Player, Task


class Vector(Adapter):
    vector = True

    @abstractmethod
    def restart(self, seed: int) -> tuple[Any, Any]:
        """Reset from a seed, at any time, and return the observations and the info."""

    def player(self) -> Player:
        return _Player(self)


class _Player(Player):
    """Plays a vector: one action is a whole batch. The vector autoresets, so play never ends."""

    def __init__(self, adapter: Vector) -> None:
        super().__init__(adapter.env)
        self._adapter = adapter

    def reset(self, seed: int, task: Task = NO_TASK) -> Outcome:
        observation, info = self._adapter.restart(seed)
        self.env, self._last = self._adapter.env, Outcome(observation, info=info)
        return self._last

    def seed_actions(self, seed: int) -> None:
        self._choose = self._adapter.random_actions(seed)

    def sample(self) -> Any:
        return self._choose(self._last.observation, self._last.info)

    def step(self, action: Any) -> Outcome:
        observation, reward, *_, info = self.env.step(action)
        self._last = Outcome(observation, reward, info=info)
        return self._last

    def observation_space(self) -> Any:
        from gymnasium.vector.utils import batch_space

        single = getattr(self.env, "single_observation_space", None) or self.env.observation_space
        return batch_space(single, self._adapter.size)
