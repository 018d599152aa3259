"""The adapter for all JAX libraries, whose whole inner loop is one jitted, batched program."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from envmeter.adapters.base import Adapter, Chooser, Counts, wrappers
from envmeter.adapters.base.episode_counter import TRACKED_ENVS
from envmeter.adapters.base.player import Player
from envmeter.adapters.jax.hooks import CACHED, Hooks
from envmeter.adapters.jax.player import JaxPlayer
from envmeter.model import Work

RING = 251
"""Presampled batches of actions. Prime, so that episodes do not align."""
CHUNK = 32
"""On a GPU, XLA waits for the device in each turn of a loop whose count is traced, but not in a
`scan` of fixed length. So there, one turn scans this many steps."""


class _Carry(NamedTuple):
    """The loop's state. It holds the observation and reward, or JAX would not compute them."""

    key: Any
    observation: Any
    state: Any
    ages: Any
    """The steps so far of the first few environments' episodes."""
    lengths: Any
    """The length of the last finished episode of each of the first few environments, or 0."""
    reward: Any
    episodes: Any


class JaxEnv(Adapter):
    vector = batches_itself = reseeds = True
    library: ClassVar[type[Hooks]]

    def __init__(self, env: Any) -> None:
        self._hooks = hooks = self.library(env)
        super().__init__(hooks.env)
        self._key, self._position = jax.random.PRNGKey(0), 0
        self._reset, self._step = jax.jit(self._reset_all), jax.jit(self._step_all)
        self._roll, self._sample = jax.jit(self._roll_all), jax.jit(self._sample_all)
        cost = ", so it costs nothing, and each environment repeats its first start"
        self.note = (
            f"The library's reset is {hooks.resets}{cost if hooks.resets == CACHED else ''}."
        )
        if hooks.masked:
            self.note += " Only legal actions were played, and choosing them is inside the clock."

    def share_compilation(self, folder: Path) -> None:
        from jax.experimental.compilation_cache import compilation_cache

        if not jax.config.jax_compilation_cache_dir:
            compilation_cache.set_cache_dir(str(folder))
            compilation_cache.reset_cache()

    def reset(self, seed: int | None = None) -> None:
        key = self._key if seed is None else jax.random.PRNGKey(seed)
        self._carry = jax.block_until_ready(self._reset(key))
        self._key, self._zeros = self._carry.key, self._carry[-3:]

    def advance(self, calls: int) -> Counts:
        carry = _Carry(*self._carry[:-3], *self._zeros)
        if self.choose == self._at_random:
            carry = self._roll(carry, self._ring, self._position, calls)
            self._position = (self._position + calls) % RING
        else:  # A policy is Python code, so it has to be called between steps.
            for _ in range(calls):
                carry = self._step(carry, self.choose(carry.observation, None))
        self._carry = jax.block_until_ready(carry)  # JAX returns before it has computed.
        self._key, lengths = carry.key, list(filter(None, carry.lengths.tolist()))
        return Counts(calls * self.size, int(carry.episodes), lengths)

    def random_actions(self, seed: int) -> Chooser:
        """Presample batches of actions or, with masks, the keys from which actions are drawn."""
        keys = jax.random.split(jax.random.PRNGKey(seed), RING)
        self._ring = keys if self._hooks.masked else jax.vmap(self._sample, (0, None))(keys, None)
        return self._at_random

    def describe(self) -> Work:
        hooks, work = self._hooks, self._hooks.work()
        abstract_observation = jax.eval_shape(hooks.reset, jax.random.PRNGKey(0))[0]
        return replace(
            work,
            observation=wrappers.space_text(hooks.observation_space())
            or _shapes(abstract_observation),
            action=wrappers.space_text(hooks.action_space()),
            details={"reset": hooks.resets, **work.details},
        )

    def player(self) -> Player:
        return JaxPlayer(self._hooks)

    def close(self) -> None:
        """Do nothing, since a pure function holds no resources."""

    def _at_random(self, observation: Any, info: Any) -> Any:
        self._position = (self._position + 1) % RING
        drawn = self._ring[self._position]
        return self._sample(drawn, observation) if self._hooks.masked else drawn

    def _sample_all(self, key: Any, observation: Any) -> Any:
        return jax.vmap(self._hooks.sample)(jax.random.split(key, self.size), observation)

    def _reset_all(self, key: Any) -> _Carry:
        key, reset_key = jax.random.split(key)
        ages = jnp.zeros(min(self.size, TRACKED_ENVS), jnp.int32)
        first = self._hooks.reset_batch(jax.random.split(reset_key, self.size))
        return _Carry(key, *first, ages, ages, jnp.zeros(()), jnp.zeros((), jnp.int32))

    def _step_all(self, carry: _Carry, actions: Any) -> _Carry:
        key, step_key = jax.random.split(carry.key)
        step = self._hooks.step_batch(jax.random.split(step_key, self.size), carry.state, actions)
        ended, ages = step.terminated | step.truncated, carry.ages + 1
        tracked = ended[:TRACKED_ENVS]
        return _Carry(
            key,
            step.observation,
            step.state,
            jnp.where(tracked, 0, ages),
            jnp.where(tracked, ages, carry.lengths),
            carry.reward + jnp.sum(step.reward, dtype=carry.reward.dtype),
            carry.episodes + jnp.sum(ended, dtype=jnp.int32),
        )

    def _roll_all(self, carry: _Carry, ring: Any, position: Any, calls: Any) -> Any:
        """Step `calls` times. The count is traced, not static, so a new one never recompiles."""

        def step(at: Any, now: _Carry) -> _Carry:
            if not self._hooks.masked:
                return self._step_all(now, ring[at % RING])
            key, action_key = jax.random.split(now.key)
            return self._step_all(
                now._replace(key=key), self._sample_all(action_key, now.observation)
            )

        def chunk(number: Any, now: _Carry) -> Any:
            ats = position + number * CHUNK + jnp.arange(CHUNK)
            return jax.lax.scan(lambda before, at: (step(at, before), None), now, ats)[0]

        chunks = 0
        if jax.default_backend() != "cpu":
            chunks = calls // CHUNK
            carry = jax.lax.fori_loop(0, chunks, chunk, carry)
        return jax.lax.fori_loop(position + chunks * CHUNK, position + calls, step, carry)


def _shapes(observation: Any) -> str | None:
    arrays = jax.tree.leaves(observation)
    if len(arrays) == 1:
        return wrappers.space_text(arrays[0])
    return f"{sum(math.prod(array.shape) for array in arrays):,} values in {len(arrays)} arrays"
