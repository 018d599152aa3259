"""The hooks for Craftax, which makes a whole world for each reset, and its tasks as targets."""

from collections.abc import Collection
from typing import Any

from craftax.craftax_env import make_craftax_env_from_name

from envmeter.adapters.base import spaces
from envmeter.adapters.jax.driver import JaxEnv
from envmeter.adapters.jax.hooks import Hooks, Step
from envmeter.adapters.jax.tasks import JaxTask
from envmeter.errors import UsageError
from envmeter.model import Work
from envmeter.targets import Instance, call_code


class _Hooks(Hooks):
    """Takes an environment, with or without its own reset, or a pair of one and its parameters."""

    def __init__(self, env: Any) -> None:
        self.env, self._params = env if isinstance(env, tuple) else (env, env.default_params)

    def reset(self, key: Any) -> tuple[Any, Any]:
        observation, state = self.env.reset_env(key, self._params)
        return observation, state

    def step(self, key: Any, state: Any, action: Any) -> Step:
        observation, state, reward, done, info = self.env.step_env(key, state, action, self._params)
        out_of_time = state.timestep >= self._params.max_timesteps
        return Step(observation, state, reward, done & ~out_of_time, out_of_time, info)

    def action_space(self) -> Any:
        return spaces.Discrete(int(self.env.action_space(self._params).n))

    def work(self) -> Work:
        return Work(episode_limit=int(self._params.max_timesteps))


class Craftax(JaxEnv):
    library = _Hooks

    @classmethod
    def accepts(cls, env: Any) -> bool:
        inner = env[0] if isinstance(env, tuple) and len(env) == 2 else env
        return any(kind.__module__.startswith("craftax.") for kind in type(inner).__mro__)


class Task(JaxTask):
    """`--env-arg`s are fields of its parameters."""

    title, adapter, module = "Craftax", "craftax", "craftax"
    setup = "from craftax.craftax_env import make_craftax_env_from_name"

    def known(self) -> Collection[str]:
        games, views = ("Craftax", "Craftax-Classic"), ("Symbolic", "Pixels")
        return [f"{game}-{view}-v1" for game in games for view in views]

    def make(self, instance: Instance) -> Any:
        env = make_craftax_env_from_name(self.name, auto_reset=True)
        try:
            return env, env.default_params.replace(**self.args)
        except TypeError:
            fields = ", ".join(vars(env.default_params))
            raise UsageError(f"For {self.name}, --env-arg can set: {fields}.") from None

    def made_by(self) -> str:
        return call_code("make_craftax_env_from_name", self.name, auto_reset=True)
