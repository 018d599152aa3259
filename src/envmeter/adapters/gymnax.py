"""The adapter for gymnax, whose whole inner loop is one jitted, batched JAX program."""

from typing import Any

import gymnax
import jax
import jax.numpy as jnp

from envmeter.adapters.base import Adapter, Chooser, Counts, Outcome, Player, protocol, wrappers
from envmeter.errors import UsageError, suggest
from envmeter.model import Json, Work
from envmeter.targets import Instance, Source, call_code

RING = 251  # Presampled batches of actions. Prime, so that episodes do not align.


class Gymnax(Adapter):
    """Takes an environment, or the pair `(env, params)` that `gymnax.make` returns."""

    vector = True
    batches_itself = reseeds = True

    def __init__(self, env: Any) -> None:
        env, self._params = env if isinstance(env, tuple) else (env, env.default_params)
        super().__init__(env)
        self._key = jax.random.key(0)
        self._position = 0
        self._zeros = jnp.float32(0), jnp.int32(0)
        self._reset = jax.jit(self._reset_all)
        self._step = jax.jit(self._step_all)
        self._roll = jax.jit(self._roll_all)

    @classmethod
    def accepts(cls, env: Any) -> bool:
        inner = env[0] if isinstance(env, tuple) and len(env) == 2 else env
        return all(hasattr(inner, name) for name in ("default_params", "reset", "step"))

    def reset(self, seed: int | None = None) -> None:
        key = self._key if seed is None else jax.random.key(seed)
        self._key, self._observation, self._state = jax.block_until_ready(self._reset(key))

    def advance(self, calls: int) -> Counts:
        carry = (self._key, self._observation, self._state, *self._zeros)
        if self.choose == self._from_ring:
            carry = self._roll(carry, self._ring, self._position, calls)
            self._position = (self._position + calls) % RING
        else:  # A policy is Python code, so it has to be called between steps.
            for _ in range(calls):
                carry = self._step(carry, self.choose(carry[1], None))
        # JAX returns before it has computed, and drops whatever is not returned.
        self._key, self._observation, self._state, _, episodes = jax.block_until_ready(carry)
        return Counts(calls * self.size, int(episodes))

    def random_actions(self, seed: int) -> Chooser:
        keys = jax.random.split(jax.random.key(seed), (RING, self.size))
        self._ring = jax.vmap(jax.vmap(self.env.action_space(self._params).sample))(keys)
        return self._from_ring

    def describe(self) -> Work:
        observation = wrappers.space_text(self.env.observation_space(self._params))
        action = wrappers.space_text(self.env.action_space(self._params))
        limit = int(self._params.max_steps_in_episode)
        return Work(observation=observation, action=action, episode_limit=limit)

    def player(self) -> Player:
        return _Player(self.env, self._params)

    def _from_ring(self, observation: Any, info: Any) -> Any:
        self._position = (self._position + 1) % RING
        return self._ring[self._position]

    def _reset_all(self, key: Any) -> Any:
        key, each = jax.random.split(key)
        reset = jax.vmap(self.env.reset, in_axes=(0, None))
        return key, *reset(jax.random.split(each, self.size), self._params)

    def _step_all(self, carry: Any, actions: Any) -> Any:
        key, observation, state, total, episodes = carry
        key, each = jax.random.split(key)
        step = jax.vmap(self.env.step, in_axes=(0, 0, 0, None))
        keys = jax.random.split(each, self.size)
        observation, state, reward, *flags, _ = step(keys, state, actions, self._params)
        ended = jnp.sum(flags[0] | flags[-1], dtype=jnp.int32)  # Before 1.0, there is one flag.
        return key, observation, state, total + jnp.sum(reward, dtype=jnp.float32), episodes + ended

    def _roll_all(self, carry: Any, ring: Any, position: Any, calls: Any) -> Any:
        """Step `calls` times. The count is traced, not static, so a new one never recompiles."""
        return jax.lax.fori_loop(
            position, position + calls, lambda at, now: self._step_all(now, ring[at % RING]), carry
        )


class _Player(Player):
    def __init__(self, env: Any, params: Any) -> None:
        super().__init__(env)
        self._params, self._key = params, jax.random.key(0)

    def reset(self, seed: int | None, task: protocol.Task = protocol.NO_TASK) -> Outcome:
        """Reset, with the task's values replacing fields of the parameters."""
        self._params = self._params.replace(**task)
        self._key, first = jax.random.split(self._key if seed is None else jax.random.key(seed))
        observation, self._state = self.env.reset(first, self._params)
        return Outcome(jax.device_get(observation))

    def seed_actions(self, seed: int) -> None:
        self._action_key = jax.random.fold_in(jax.random.key(seed), 1)

    def action_space(self) -> Any:
        return self.env.action_space(self._params)

    def observation_space(self) -> Any:
        return self.env.observation_space(self._params)

    def sample(self) -> Any:
        self._action_key, key = jax.random.split(self._action_key)
        return jax.device_get(self.env.action_space(self._params).sample(key))

    def step(self, action: Any) -> Outcome:
        self._key, key = jax.random.split(self._key)
        observation, self._state, *rest = self.env.step(key, self._state, action, self._params)
        reward, *flags, info = jax.device_get(rest)
        return Outcome(jax.device_get(observation), reward, bool(flags[0]), any(flags[1:]), info)

    def last_step_of(self, outcome: Outcome) -> Outcome:
        last = outcome.info.get("final_observation", protocol.UNKNOWN)  # It is there from 1.0 on.
        return outcome._replace(observation=last) if outcome.ended else outcome


class Task(Source):
    adapter = "gymnax"
    backends = ("loop", "native")
    setup = "import gymnax"
    module = "gymnax"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        super().__init__(address.partition(":")[2], args)
        if self.name not in (known := gymnax.registered_envs):
            raise UsageError(f"gymnax has no task {self.name!r}.{suggest(self.name, known)}")

    def make(self, instance: Instance) -> Any:
        return gymnax.make(self.name, **self.args)

    def code(self, envs: int, index: str = "0") -> str:
        made = call_code("gymnax.make", self.name, **self.args)
        return f"{made}  # (env, params): jax.vmap over {envs}, inside one jitted loop"
