"""The adapter for single Gymnasium environments, and for any object that follows their API."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from envmeter.adapters.base import masks, tensors, wrappers
from envmeter.adapters.base.actions import MASK_KEY, Chooser, Sampler, presampled, stream
from envmeter.adapters.base.player import Player
from envmeter.adapters.base.protocol import NO_TASK, Adapter, Counts, Outcome, Task
from envmeter.errors import UsageError
from envmeter.model import Work
from envmeter.targets import parameters
from envmeter.targets.signatures import signature_of


class GymnasiumEnv(Adapter):
    reseeds = True
    reports_truncation = True
    """Whether its API tells a time limit from a termination."""
    _length = 0
    _reward: Any = 0.0

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return all(hasattr(env, name) for name in ("reset", "step", "action_space"))

    def confirm(self) -> str | None:
        """Detect the old Gym API from `reset` alone, since a trial step might crash."""
        result = self.env.reset()
        paired = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        return None if paired else "gym"

    def reset(self, seed: int | None = None) -> None:
        self._observation, self._info = self.begin(seed)
        self._length = 0
        self.synchronise()

    def begin(self, seed: int | None, task: Task = NO_TASK) -> tuple[Any, Any]:
        """Reset, passing the task as keywords if `reset` names them all, or else as `options`."""
        named = parameters(wrappers.layers(self.env)[-1].reset) if task else ()
        arguments = task if all(name in named for name in task) else {"options": dict(task)}
        if task and arguments is task and type(self.env).__module__.startswith("gymnasium."):
            raise UsageError(
                f"Gymnasium's wrappers do not pass {', '.join(task)} on to reset. "
                "Name the class as the target, or read the task from options."
            )
        seeded = {"seed": seed} if self._reset_takes_seed else {}
        observation, info = self.env.reset(**seeded, **arguments)
        return observation, info

    def takes_seed(self) -> bool:
        return self._reset_takes_seed

    @cached_property
    def _reset_takes_seed(self) -> bool:
        return reset_takes_seed(self.env)

    def transition(self, action: Any) -> Outcome:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return Outcome(observation, reward, bool(terminated), bool(truncated), info)

    def advance(self, calls: int) -> Counts:
        step, reset = self.env.step, self.env.reset
        observation, reward, info = self._observation, self._reward, self._info
        lengths, began = [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, info), calls), 1):
            observation, reward, terminated, truncated, info = step(action)
            if terminated or truncated:
                observation, info = reset()
                lengths.append(call - began)
                began = call
        self._observation, self._info, self._length = observation, info, calls - began
        self._reward = reward
        self.synchronise()
        return Counts(calls, len(lengths), lengths)

    def vector_obstacle(self) -> str | None:
        """Say why Gymnasium's vectors could not store the last reward of `advance`, if so."""
        if isinstance(self._reward, int | float):
            return None
        import numpy as np

        try:
            np.zeros(1)[0] = self._reward  # The vectors do just this.
        except (TypeError, ValueError):
            return (
                "Gymnasium's vectors hold one number as a reward, and this environment gives "
                f"{self._reward!r:.60}: reduce that to one number in a wrapper"
            )
        return None

    def random_actions(self, seed: int) -> Chooser:
        sampler = Sampler(self.env.action_space, seed)
        convert = tensors.actions_like(self._observation)
        mask = self.mask_reader(self._observation, self._info)
        if mask is None:
            return presampled(lambda: convert(sampler.any()))
        self.masked = True
        return lambda observation, info: convert(sampler.legal(mask(observation, info)))

    def mask_reader(self, observation: Any, info: Any) -> Chooser | None:
        """Return a function that reads the action mask, wherever the environment keeps it."""
        is_explicit = any(isinstance(at, Mapping) and MASK_KEY in at for at in (observation, info))
        by_attribute = None if is_explicit else wrappers.mask_from_attribute(self.env)
        return by_attribute or masks.reader(self, self.env.action_space, observation, info)

    def describe(self) -> Work:
        return wrappers.describe(self.env)

    def player(self) -> Player:
        return SpacePlayer(self)


class SpacePlayer(Player):
    """Plays an environment that has a Gym-style action space."""

    def __init__(self, adapter: GymnasiumEnv) -> None:
        super().__init__(adapter.env)
        self._adapter = adapter
        self._sampler = Sampler.on_copy(adapter.env.action_space)
        self._masked: bool | None = None

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        observation, info = self._adapter.begin(seed, task)
        if self._masked is None:
            self._masked = self._adapter.mask_reader(observation, info) is not None
            self._convert = tensors.actions_like(observation)
        self._last = Outcome(observation, info=info)
        return self._last

    def step(self, action: Any) -> Outcome:
        self._last = self._adapter.transition(self._convert(action))
        return self._last

    def mask(self) -> Any:
        latest = self._last.observation, self._last.info
        read = self._adapter.mask_reader(*latest) if self._masked else None
        return read and read(*latest)

    def action_space(self) -> Any:
        return self.env.action_space

    def observation_space(self) -> Any:
        return getattr(self.env, "observation_space", None)


def is_gymnasium(env: Any) -> bool:
    """Return whether the object is a single `gymnasium.Env`, and not a vector or a look-alike."""
    if not find_spec("gymnasium"):
        return False
    import gymnasium

    return isinstance(env, gymnasium.Env) and not isinstance(env, gymnasium.vector.VectorEnv)


def reset_parameters(env: Any) -> dict[str, inspect.Parameter]:
    """Return the parameters of the outermost `reset` that does more than pass its keywords on."""
    for layer in wrappers.layers(env):
        try:
            by_name = dict(signature_of(layer.reset).parameters)
        except ValueError:  # Native code has no signature; the trial reset will tell.
            return {"seed": inspect.Parameter("seed", inspect.Parameter.KEYWORD_ONLY)}
        if "seed" in by_name or not _takes_any_keyword(by_name):
            break
    return by_name


def reset_takes_seed(env: Any) -> bool:
    by_name = reset_parameters(env)
    return "seed" in by_name or _takes_any_keyword(by_name)


def _takes_any_keyword(by_name: dict[str, inspect.Parameter]) -> bool:
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in by_name.values())
