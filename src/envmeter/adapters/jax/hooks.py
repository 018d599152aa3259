"""What the driver needs from a JAX library: pure functions that reset and step one environment."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from envmeter.adapters.base import spaces
from envmeter.errors import UsageError
from envmeter.model import Json, Work

EACH_STEP, CACHED = "computed on each step", "from a cache"
"""How a batch resets. Under `vmap`, a condition computes both of its branches."""


class Step(NamedTuple):
    observation: Any
    state: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Any = None


class Hooks(ABC):
    resets = EACH_STEP
    step_resets = False
    """Whether `step` already goes on into the next episode."""
    masked = False

    def __init__(self, env: Any) -> None:
        self.env = env

    @abstractmethod
    def reset(self, key: Any) -> tuple[Any, Any]:
        """Return the observation and the state."""

    @abstractmethod
    def step(self, key: Any, state: Any, action: Any) -> Step: ...

    @abstractmethod
    def action_space(self) -> Any: ...

    def observation_space(self) -> Any:
        return None

    def mask(self, observation: Any) -> Any:
        return None

    def sample(self, key: Any, observation: Any) -> Any:
        """Draw a legal action. The observation is given only if the library is `masked`."""
        if self.masked:
            return pick(key, self.mask(observation))
        space = self.action_space()
        if isinstance(space, spaces.Discrete):
            return jax.random.randint(key, (), 0, space.n)
        if jnp.issubdtype(space.dtype, jnp.integer):
            return jax.random.randint(key, space.shape, space.low, space.high + 1, space.dtype)
        return jax.random.uniform(key, space.shape, space.dtype, space.low, space.high)

    def for_task(self, task: Mapping[str, Json]) -> "Hooks":
        raise UsageError("Its reset takes nothing but a key, so its tasks can only be seeds.")

    def work(self) -> Work:
        return Work()

    def reset_batch(self, keys: Any) -> tuple[Any, Any]:
        observation, state = jax.vmap(self.reset)(keys)
        return observation, state

    def step_batch(self, keys: Any, state: Any, actions: Any) -> Step:
        """Step each environment, and begin a new episode where one ends."""
        step: Step = jax.vmap(self.step if self.step_resets else self._step_and_autoreset)(
            keys, state, actions
        )
        return step

    def _step_and_autoreset(self, key: Any, state: Any, action: Any) -> Step:
        key, reset_key = jax.random.split(key)
        step = self.step(key, state, action)
        ended, old = step.terminated | step.truncated, (step.observation, step.state)
        observation, state = jax.tree.map(
            lambda new, current: jnp.where(ended, new, current), self.reset(reset_key), old
        )
        return step._replace(observation=observation, state=state)


def pick(key: Any, mask: Any) -> Any:
    """Draw an index that is true in the mask's last axis, with one random number for each."""
    counts = jnp.cumsum(mask, axis=-1, dtype=jnp.int32)
    wanted = jax.random.uniform(key, (*mask.shape[:-1], 1)) * counts[..., -1:]
    return jnp.argmax(counts > wanted, axis=-1)


def unwrapped(env: Any, batching: tuple[str, ...], inner: str) -> tuple[Any, list[Any]]:
    """Take off the wrappers that batch and reset, which is the driver's job. Return them too."""
    layers = [env]
    while inner in vars(layers[-1]):
        layers.append(vars(layers[-1])[inner])
    outer = 0
    while type(layers[outer]).__name__ in batching:
        outer += 1
    if buried := [name for layer in layers[outer:] if (name := type(layer).__name__) in batching]:
        raise UsageError(
            f"{type(layers[outer]).__name__} wraps {buried[0]}, and envmeter batches and resets by "
            f"itself. Name a function that returns the environment without {buried[0]}."
        )
    return layers[outer], layers[:outer]
