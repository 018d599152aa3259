"""The hooks for Brax, whose batches reset to cached first states, and its tasks as targets."""

import math
from collections.abc import Collection
from typing import Any

from brax import envs
from brax.envs.wrappers import training

from envmeter.adapters.base import spaces
from envmeter.adapters.jax.driver import JaxEnv
from envmeter.adapters.jax.hooks import CACHED, Hooks, Step, unwrapped
from envmeter.adapters.jax.tasks import JaxTask
from envmeter.errors import Unsupported, UsageError
from envmeter.model import Work
from envmeter.targets import Instance, call_code

EPISODE_LENGTH = 1000
_TRAINING = ("AutoResetWrapper", "BraxAutoResetWrapper", "VmapWrapper", "EpisodeWrapper")


class BraxHooks(Hooks):
    """Takes an environment with or without the library's wrappers for training."""

    resets = CACHED

    def __init__(self, env: Any) -> None:
        self.env, self.wrappers = unwrapped(env, _TRAINING, "env")
        if type(self.env).__name__.endswith("DomainRandomizationVmapWrapper"):
            raise Unsupported("its randomised batch has a fixed size: leave randomization_fn out")
        limiting = (layer for layer in self.wrappers if isinstance(layer, training.EpisodeWrapper))
        episode_wrapper = next(limiting, None)
        self.limits = (
            (episode_wrapper.episode_length, episode_wrapper.action_repeat)
            if episode_wrapper
            else self.usual_limits()
        )
        self._single = training.EpisodeWrapper(self.env, *self.limits)
        self._batch = self.for_training()

    def usual_limits(self) -> tuple[int, int]:
        """Return the episode length and the action repeat."""
        return EPISODE_LENGTH, 1

    def for_training(self) -> Any:
        return training.wrap(self.env, *self.limits)

    def frames(self) -> int:
        return int(getattr(self.env, "_n_frames", 1))

    def physics(self) -> str:
        return str(self.env.backend)

    def reset(self, key: Any) -> tuple[Any, Any]:
        return (state := self._single.reset(key)).obs, state

    def step(self, key: Any, state: Any, action: Any) -> Step:
        return _step_of(self._single.step(state, action))

    def reset_batch(self, keys: Any) -> tuple[Any, Any]:
        return (state := self._batch.reset(keys)).obs, state

    def step_batch(self, keys: Any, state: Any, actions: Any) -> Step:
        return _step_of(self._batch.step(state, actions))

    def action_space(self) -> Any:
        return spaces.box(-1, 1, (self.env.action_size,), "float32")

    def work(self) -> Work:
        (length, repeat), details = self.limits, {"physics": self.physics()}
        limit = math.ceil(length / repeat)
        return Work(frame_skip=self.frames() * repeat, episode_limit=limit, details=details)


def _step_of(state: Any) -> Step:
    truncated = state.info["truncation"] > 0
    terminated = (state.done > 0) & ~truncated
    return Step(state.obs, state, state.reward, terminated, truncated, state.metrics)


class Brax(JaxEnv):
    library = BraxHooks

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, envs.Env)


class Task(JaxTask):
    title, adapter, module = "Brax", "brax", "brax"
    setup = "from brax import envs as brax_envs"

    def known(self) -> Collection[str]:
        return list(envs._envs)

    def make(self, instance: Instance) -> Any:
        if "batch_size" in self.args:
            raise UsageError("Set the batch's size with --envs, not --env-arg.")
        return envs.create(self.name, **self.args)

    def made_by(self) -> str:
        return call_code("brax_envs.create", self.name, **self.args)
