"""The adapter for dm_env environments, and the tasks of the dm_control suite as targets."""

import os
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np

from envmeter.adapters.base import wrappers
from envmeter.adapters.base.actions import Chooser, presampled
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import NO_TASK, Adapter, Counts, Outcome, Task
from envmeter.errors import UsageError, suggest
from envmeter.model import Json, Work
from envmeter.targets import Instance, Source, call_code


class DmEnv(Adapter):
    reseeds = True

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return isinstance(env, sys.modules["dm_env"].Environment)

    def reset(self, seed: int | None = None) -> None:
        _reseed(self.env, seed)
        self._observation, self._length = self.env.reset().observation, 0

    def advance(self, calls: int) -> Counts:
        """Reset explicitly, and count no step for it: a step after the last would only reset."""
        step, choose, observation = self.env.step, self.choose, self._observation
        last = sys.modules["dm_env"].StepType.LAST
        lengths, began = [], -self._length
        for call in range(1, calls + 1):
            kind, _, _, observation = step(choose(observation, None))
            if kind == last:
                observation = self.env.reset().observation
                lengths.append(call - began)
                began = call
        self._observation, self._length = observation, calls - began
        return Counts(calls, len(lengths), lengths)

    def random_actions(self, seed: int) -> Chooser:
        spec, random = self.env.action_spec(), np.random.default_rng(seed)
        return presampled(lambda: _sample(spec, random))

    def describe(self) -> Work:
        limit = getattr(self.env, "_step_limit", np.inf)
        return Work(
            observation=_spec_text(self.env.observation_spec()),
            action=_spec_text(self.env.action_spec()),
            frame_skip=getattr(self.env, "_n_sub_steps", None) or wrappers.frame_skip([self.env]),
            episode_limit=round(limit) if np.isfinite(limit) else None,
        )

    def takes_seed(self) -> bool:
        return _generator(self.env) is not None

    def player(self) -> Player:
        return _Player(self.env)


class _Player(Player):
    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        _reseed(self.env, seed)
        return Outcome(self.env.reset(**task).observation)

    def seed_actions(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def action_space(self) -> Any:
        return _as_space(self.env.action_spec())

    def observation_space(self) -> Any:
        return _as_space(self.env.observation_spec())

    def sample(self) -> Any:
        return _sample(self.env.action_spec(), self._random)

    def step(self, action: Any) -> Outcome:
        now = self.env.step(action)
        terminated = bool(now.last() and not np.any(now.discount))
        return Outcome(now.observation, now.reward, terminated, now.last() and not terminated)


class SuiteTask(Source):
    adapter = "dm_env"
    setup = "from dm_control import suite"
    module = "dm_control.suite"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        if not address.endswith("quadruped/escape"):  # The one task whose reset needs OpenGL.
            os.environ.setdefault("MUJOCO_GL", "disable")
        from dm_control import suite

        super().__init__(address.partition(":")[2], args)
        if self.name not in (known := ["/".join(task) for task in suite.ALL_TASKS]):
            raise UsageError(f"dm_control has no task {self.name!r}.{suggest(self.name, known)}")

    def make(self, instance: Instance) -> Any:
        from dm_control import suite

        return suite.load(*self.name.split("/"), task_kwargs={"random": instance.seed, **self.args})

    def code(self, envs: int, index: str = "0") -> str:
        keywords = {"task_kwargs": self.args} if self.args else {}
        return call_code("suite.load", *self.name.split("/"), **keywords)


def _reseed(env: Any, seed: int | None) -> None:
    if seed is not None and (random := _generator(env)):
        random.seed(seed)


def _generator(env: Any) -> np.random.RandomState | None:
    """Return the random generator of a dm_control suite task. dm_env itself has no seeding.

    A composer task's generator is left alone: its constructor has drawn from it already.
    """
    random = getattr(getattr(env, "task", None), "random", None)
    return random if isinstance(random, np.random.RandomState) else None


def _sample(spec: Any, random: np.random.Generator) -> Any:
    if isinstance(spec, Mapping):
        return {key: _sample(part, random) for key, part in spec.items()}
    if isinstance(spec, tuple | list):
        return [_sample(part, random) for part in spec]
    low, high = getattr(spec, "minimum", -1), getattr(spec, "maximum", 1)
    if np.issubdtype(spec.dtype, np.integer):
        return random.integers(low, high, spec.shape, endpoint=True).astype(spec.dtype)[()]
    low, high = np.nan_to_num(low, neginf=-1), np.nan_to_num(high, posinf=1)
    return random.uniform(low, high, spec.shape).astype(spec.dtype)


def _as_space(spec: Any) -> Any:
    """Convert a spec to the equivalent Gymnasium space, or to None without Gymnasium."""
    if not find_spec("gymnasium"):
        return None
    from gymnasium import spaces

    if isinstance(spec, Mapping):
        return spaces.Dict({key: _as_space(part) for key, part in spec.items()})
    if isinstance(spec, tuple | list):
        return spaces.Tuple(map(_as_space, spec))
    if hasattr(spec, "num_values"):
        return spaces.Discrete(spec.num_values)
    limits = np.iinfo(spec.dtype) if np.issubdtype(spec.dtype, np.integer) else None
    low, high = (limits.min, limits.max) if limits else (-np.inf, np.inf)
    bounds = getattr(spec, "minimum", low), getattr(spec, "maximum", high)
    return spaces.Box(*(np.broadcast_to(bound, spec.shape) for bound in bounds), dtype=spec.dtype)


def _spec_text(spec: Any) -> str | None:
    if isinstance(spec, Mapping):
        return "{" + ", ".join(f"{key}: {_spec_text(spec[key])}" for key in sorted(spec)) + "}"
    return wrappers.space_text(spec)
