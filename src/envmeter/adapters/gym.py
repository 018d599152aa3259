"""The adapter for Gym before 0.26: `reset` returns only the observation, `step` four values."""

import inspect
import sys
from typing import Any

from envmeter.adapters.base import NO_TASK, Counts, Outcome, Task, stream, wrappers
from envmeter.adapters.gymnasium.env import GymnasiumEnv
from envmeter.errors import UsageError


class OldGymEnv(GymnasiumEnv):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if getattr(env, "is_vector_env", False):
            raise UsageError("The old Gym's vectors are not supported: name a single environment.")

    @classmethod
    def accepts(cls, env: Any) -> bool:
        if not super().accepts(env):
            return False
        parameters = _reset_parameters(env)
        if "return_info" in parameters:
            return True
        takes_seed = "seed" in parameters or _takes_any_keyword(parameters)
        return not takes_seed or _from_old_release(env)

    def confirm(self) -> str | None:
        return None

    def begin(self, seed: int | None, task: Task = NO_TASK) -> tuple[Any, Any]:
        if seed is not None and "seed" in _reset_parameters(self.env):
            return self.env.reset(seed=seed, **task), {}
        if seed is not None and callable(getattr(self.env, "seed", None)):
            self.env.seed(seed)
        return self.env.reset(**task), {}

    def takes_seed(self) -> bool:
        # Gym's base class has a `seed` that does nothing, and its wrappers pass the call on.
        method = getattr(wrappers.layers(self.env)[-1], "seed", None)
        inherited = getattr(method, "__module__", None) in ("gym.core", "gymnasium.core")
        return "seed" in _reset_parameters(self.env) or (callable(method) and not inherited)

    def transition(self, action: Any) -> Outcome:
        observation, reward, done, info = self.env.step(action)
        if done:
            _raise_service_error(info)
        truncated = bool(done and isinstance(info, dict) and info.get("TimeLimit.truncated"))
        return Outcome(observation, reward, bool(done) and not truncated, truncated, info)

    def advance(self, calls: int) -> Counts:
        step, reset = self.env.step, self.env.reset
        observation, info = self._observation, self._info
        lengths, began = [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, info), calls), 1):
            observation, _, done, info = step(action)
            if done:
                _raise_service_error(info)
                observation, info = reset(), {}
                lengths.append(call - began)
                began = call
        self._observation, self._info, self._length = observation, info, calls - began
        self.synchronise()
        return Counts(calls, len(lengths), lengths)


class ServiceFailed(RuntimeError):
    """CompilerGym's compiler crashed. Its step then ends the episode, with a made-up reward."""


def _raise_service_error(info: Any) -> None:
    if isinstance(info, dict) and info.get("error_type"):
        raise ServiceFailed(f"{info['error_type']}: {info.get('error_details', '')}".rstrip(": "))


def _reset_parameters(env: Any) -> dict[str, inspect.Parameter]:
    """The parameters of the outermost `reset` that does more than pass its keywords on."""
    for layer in wrappers.layers(env):
        try:
            parameters = dict(inspect.signature(layer.reset).parameters)
        except ValueError:  # Native code has no signature; the trial reset will tell.
            return {"seed": inspect.Parameter("seed", inspect.Parameter.KEYWORD_ONLY)}
        if "seed" in parameters or not _takes_any_keyword(parameters):
            break
    return parameters


def _takes_any_keyword(parameters: dict[str, inspect.Parameter]) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _from_old_release(env: Any) -> bool:
    gym = sys.modules.get("gym")
    if gym is None or gym.__name__ != "gym" or not isinstance(env, gym.Env):
        return False
    return int(gym.__version__.split(".")[1]) < 26
