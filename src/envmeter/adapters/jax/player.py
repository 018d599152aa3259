"""Plays one environment of a JAX library, a jitted step at a time."""

import copy
from functools import cache
from typing import Any, NamedTuple

import jax

from envmeter.adapters.base import NO_TASK, Outcome, Task
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import UNKNOWN
from envmeter.adapters.jax.hooks import Hooks


class JaxPlayer(Player):
    def __init__(self, hooks: Hooks) -> None:
        super().__init__(hooks.env)
        self._plain = self._hooks = hooks
        self._for_task: dict[str, Hooks] = {}
        self._key: Any = None
        self.reset(0)  # Compile now, so that it takes nothing from the time for play.
        self.seed_actions(0)
        self.step(self.sample())

    def __deepcopy__(self, memo: Any) -> "JaxPlayer":
        return copy.copy(self)  # States are immutable.

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        if task and repr(task) not in self._for_task:
            self._for_task[repr(task)] = self._plain.for_task(task)
        self._hooks = self._for_task.get(repr(task), self._plain)
        key = self._key if seed is None else jax.random.PRNGKey(seed)
        self._key, observation, self._state = _compiled(self._hooks).reset(key)
        self._observation = jax.device_get(observation)
        return Outcome(self._observation)

    def seed_actions(self, seed: int) -> None:
        self._action_key = jax.random.fold_in(jax.random.PRNGKey(seed), 1)

    def sample(self) -> Any:
        observation = self._observation if self._hooks.masked else None
        self._action_key, action = _compiled(self._hooks).sample(self._action_key, observation)
        return jax.device_get(action)

    def step(self, action: Any) -> Outcome:
        self._key, step = _compiled(self._hooks).step(self._key, self._state, action)
        self._state = step.state
        self._observation, _, reward, *flags, info = jax.device_get(step._replace(state=None))
        self.agent_rewards = reward if reward.ndim else None
        return Outcome(self._observation, reward.sum(), bool(flags[0]), bool(flags[1]), info)

    def last_step_of(self, outcome: Outcome) -> Outcome:
        if not (outcome.ended and self._hooks.step_resets):
            return outcome
        return outcome._replace(observation=outcome.info.get("final_observation", UNKNOWN))

    def action_from(self, logged: Any) -> Any:
        return jax.numpy.asarray(logged)

    def mask(self) -> Any:
        """Return the action mask, or None if no action is legal: any then ends the episode."""
        mask = self._hooks.mask(self._observation) if self.action_space() else None
        return mask if mask is not None and mask.any() else None

    def action_space(self) -> Any:
        """Return the space, or None if a mask spans several dimensions: only `sample` obeys it."""
        space = self._hooks.action_space()
        return None if self._hooks.masked and not hasattr(space, "n") else space

    def observation_space(self) -> Any:
        return self._hooks.observation_space()


class _Compiled(NamedTuple):
    """The jitted hooks. Each takes a PRNG key first, and returns the next key first."""

    reset: Any
    step: Any
    sample: Any


@cache
def _compiled(hooks: Hooks) -> _Compiled:
    def reset(key: Any) -> Any:
        key, subkey = jax.random.split(key)
        return key, *hooks.reset(subkey)

    def step(key: Any, state: Any, action: Any) -> Any:
        key, subkey = jax.random.split(key)
        return key, hooks.step(subkey, state, action)

    def sample(key: Any, observation: Any) -> Any:
        key, subkey = jax.random.split(key)
        return key, hooks.sample(subkey, observation)

    return _Compiled(*map(jax.jit, (reset, step, sample)))
