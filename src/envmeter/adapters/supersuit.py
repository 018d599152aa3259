"""The adapter for SuperSuit's vectors, in which each agent of a PettingZoo game is a row."""

from typing import Any

from envmeter.adapters.gymnasium.vector import GymnasiumVector, row_of


class AgentVector(GymnasiumVector):
    """It has Gymnasium's base class, but resets within the step, and its info is a list."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.autoreset, self.resets_within_step = "SameStep", True
        self._of_games_going_on: Any = None

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return super().accepts(env) and type(env).__module__.startswith("supersuit.")

    def step(self, actions: Any) -> tuple[Any, ...]:
        observations, rewards, *flags, infos = self.env.step(actions)
        terminated, truncated = (batch.astype(bool) for batch in flags)
        self._of_games_going_on = None if (terminated | truncated).all() else observations
        return observations, rewards, terminated, truncated, infos

    def final_observation(self, info: Any, index: int) -> Any:
        """A game is not reset when one agent dies, so that agent's row is its last observation."""
        if "terminal_observation" in info[index] or self._of_games_going_on is None:
            return info[index].get("terminal_observation")
        return row_of(self._of_games_going_on, index)
