"""The hooks for Pgx's board games, in which a step is one turn, and those games as targets."""

from collections.abc import Collection
from typing import Any

import jax
import pgx

from envmeter.adapters.base import spaces
from envmeter.adapters.base.actions import MASK_KEY
from envmeter.adapters.jax.driver import JaxEnv
from envmeter.adapters.jax.hooks import Hooks, Step
from envmeter.adapters.jax.tasks import JaxTask
from envmeter.errors import UsageError
from envmeter.model import Work
from envmeter.targets import Instance, call_code


class _Hooks(Hooks):
    """An observation holds the mask, as in PettingZoo, and a reward is the acting player's."""

    masked = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        first = jax.eval_shape(env.init, jax.random.PRNGKey(0))
        self._space = spaces.Discrete(first.legal_action_mask.shape[0])

    def reset(self, key: Any) -> tuple[Any, Any]:
        return _observation_of(state := self.env.init(key)), state

    def step(self, key: Any, state: Any, action: Any) -> Step:
        after = self.env.step(state, action, key)
        reward = after.rewards[state.current_player]
        return Step(_observation_of(after), after, reward, after.terminated, after.truncated)

    def mask(self, observation: Any) -> Any:
        return observation[MASK_KEY]

    def action_space(self) -> Any:
        return self._space

    def work(self) -> Work:
        return Work(details={"agents": self.env.num_players})


def _observation_of(state: Any) -> dict[str, Any]:
    return {"observation": state.observation, MASK_KEY: state.legal_action_mask}


class Pgx(JaxEnv):
    library = _Hooks

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, pgx.Env)


class Task(JaxTask):
    title, adapter, module = "Pgx", "pgx", "pgx"
    setup = "import pgx"

    def known(self) -> Collection[str]:
        return [*pgx.available_envs(), "bridge_bidding"]

    def downloads(self) -> bool:
        return self.name == "bridge_bidding"

    def make(self, instance: Instance) -> Any:
        if self.args:
            raise UsageError("pgx.make takes no settings. Name the game's class as the target.")
        return pgx.make(self.name)

    def made_by(self) -> str:
        return call_code("pgx.make", self.name)
