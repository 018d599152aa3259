"""The hooks for gymnax, whose step resets by itself, and its tasks as targets."""

from collections.abc import Collection, Mapping
from typing import Any

import gymnax
import jax.numpy as jnp

from envmeter.adapters.base import wrappers
from envmeter.adapters.jax.driver import JaxEnv
from envmeter.adapters.jax.hooks import Hooks, Step
from envmeter.adapters.jax.tasks import JaxTask
from envmeter.model import Json, Work
from envmeter.targets import Instance, call_code


class _Hooks(Hooks):
    """Takes an environment, or the pair `(env, params)` that `gymnax.make` returns."""

    step_resets = True

    def __init__(self, env: Any) -> None:
        self.env, self._params = env if isinstance(env, tuple) else (env, env.default_params)

    def reset(self, key: Any) -> tuple[Any, Any]:
        observation, state = self.env.reset(key, self._params)
        return observation, state

    def step(self, key: Any, state: Any, action: Any) -> Step:
        observation, state, reward, *flags, info = self.env.step(key, state, action, self._params)
        # Before 1.0, gymnax returns a single `done` flag.
        truncated = flags[1] if len(flags) > 1 else jnp.bool_(False)
        return Step(observation, state, reward, flags[0], truncated, info)

    def action_space(self) -> Any:
        return self.env.action_space(self._params)

    def observation_space(self) -> Any:
        return self.env.observation_space(self._params)

    def sample(self, key: Any, observation: Any) -> Any:
        return self.action_space().sample(key)

    def for_task(self, task: Mapping[str, Json]) -> Hooks:
        return _Hooks((self.env, self._params.replace(**task)))

    def work(self) -> Work:
        return Work(episode_limit=int(self._params.max_steps_in_episode))


class Gymnax(JaxEnv):
    library = _Hooks

    @classmethod
    def accepts(cls, env: Any) -> bool:
        inner = env[0] if isinstance(env, tuple) and len(env) == 2 else env
        if type(wrappers.layers(inner)[-1]).__module__.startswith("craftax."):
            return False  # A wrapper makes it look alike, and it may never reset.
        return all(hasattr(inner, name) for name in ("default_params", "reset", "step"))


class Task(JaxTask):
    title = adapter = module = "gymnax"
    setup = "import gymnax"

    def known(self) -> Collection[str]:
        return list(gymnax.registered_envs)

    def downloads(self) -> bool:
        return self.name.startswith("MNIST")

    def make(self, instance: Instance) -> Any:
        return gymnax.make(self.name, **self.args)

    def made_by(self) -> str:
        return call_code("gymnax.make", self.name, **self.args)
