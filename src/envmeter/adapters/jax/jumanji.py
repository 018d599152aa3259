"""The hooks for Jumanji, whose masks come in three shapes, and its tasks as targets."""

from collections.abc import Collection
from typing import Any

import jax.numpy as jnp
import jumanji
import numpy as np

from envmeter.adapters.base import spaces
from envmeter.adapters.jax.driver import JaxEnv
from envmeter.adapters.jax.hooks import Hooks, Step, pick, unwrapped
from envmeter.adapters.jax.tasks import JaxTask
from envmeter.model import Work
from envmeter.targets import Instance, call_code

_BATCHING = ("AutoResetWrapper", "VmapWrapper", "VmapAutoResetWrapper")


class _Hooks(Hooks):
    def __init__(self, env: Any) -> None:
        self.env = unwrapped(env, _BATCHING, "_env")[0]
        self._spec = self.env.action_spec
        self.masked = hasattr(self.env.observation_spec, "action_mask")

    def reset(self, key: Any) -> tuple[Any, Any]:
        state, first = self.env.reset(key)
        return first.observation, state

    def step(self, key: Any, state: Any, action: Any) -> Step:
        state, now = self.env.step(state, action)
        last, goes_on = now.last(), jnp.any(now.discount != 0)
        return Step(now.observation, state, now.reward, last & ~goes_on, last & goes_on, now.extras)

    def mask(self, observation: Any) -> Any:
        return observation.action_mask if self.masked else None

    def action_space(self) -> Any:
        spec = self._spec
        if isinstance(spec, jumanji.specs.DiscreteArray):
            return spaces.Discrete(int(spec.num_values))
        return spaces.box(spec.minimum, spec.maximum, spec.shape, spec.dtype)

    def sample(self, key: Any, observation: Any) -> Any:
        """Draw a legal action. A mask is flat, has a row per agent, or spans all dimensions."""
        if not self.masked:
            return super().sample(key, observation)
        spec, mask = self._spec, observation.action_mask
        sizes = tuple(np.broadcast_to(np.asarray(spec.maximum) + 1, spec.shape).flat)
        if len(sizes) > 1 and mask.shape == sizes:
            indices = jnp.unravel_index(pick(key, mask.ravel()), mask.shape)
            return jnp.stack(indices).astype(spec.dtype)
        return pick(key, mask).astype(spec.dtype)

    def work(self) -> Work:
        return Work(episode_limit=getattr(self.env, "time_limit", None))


class Jumanji(JaxEnv):
    library = _Hooks

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, jumanji.Environment)


class Task(JaxTask):
    title, adapter, module = "Jumanji", "jumanji", "jumanji"
    setup = "import jumanji"

    def known(self) -> Collection[str]:
        return sorted(jumanji.registered_environments())

    def downloads(self) -> bool:
        return self.name.startswith("Sokoban")

    def make(self, instance: Instance) -> Any:
        return jumanji.make(self.name, **self.args)

    def made_by(self) -> str:
        return call_code("jumanji.make", self.name, **self.args)
