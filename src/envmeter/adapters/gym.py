"""The adapter for Gym before 0.26: `reset` returns only the observation, `step` four values."""

import sys
from typing import Any

from envmeter.adapters.base import NO_TASK, Counts, Outcome, Task, stream, wrappers
from envmeter.adapters.gymnasium.env import GymnasiumEnv, reset_parameters, reset_takes_seed
from envmeter.errors import UsageError


class OldGymEnv(GymnasiumEnv):
    reports_truncation = False

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        if getattr(env, "is_vector_env", False):
            raise UsageError("The old Gym's vectors are not supported: name a single environment.")

    @classmethod
    def accepts(cls, env: Any) -> bool:
        if not super().accepts(env):
            return False
        return _is_surely_old(env) or not reset_takes_seed(env)

    def confirm(self) -> str | None:
        """Return "gymnasium" if the environment follows that API, though `reset` takes no seed."""
        space = getattr(self.env, "observation_space", None)
        if _is_surely_old(self.env) or type(space).__name__ == "Tuple":
            return None
        return None if super().confirm() else "gymnasium"

    def begin(self, seed: int | None, task: Task = NO_TASK) -> tuple[Any, Any]:
        if seed is not None and "seed" in reset_parameters(self.env):
            return self.env.reset(seed=seed, **task), {}
        if seed is not None and callable(getattr(self.env, "seed", None)):
            self.env.seed(seed)
        return self.env.reset(**task), {}

    def takes_seed(self) -> bool:
        # Gym's base class has a `seed` that does nothing, and its wrappers pass the call on.
        method = getattr(wrappers.layers(self.env)[-1], "seed", None)
        inherited = getattr(method, "__module__", None) in ("gym.core", "gymnasium.core")
        return "seed" in reset_parameters(self.env) or (callable(method) and not inherited)

    def transition(self, action: Any) -> Outcome:
        observation, reward, done, info = self.env.step(action)
        truncated = bool(done and isinstance(info, dict) and info.get("TimeLimit.truncated"))
        return Outcome(observation, reward, bool(done) and not truncated, truncated, info)

    def advance(self, calls: int) -> Counts:
        step, reset = self.env.step, self.env.reset
        observation, info = self._observation, self._info
        lengths, began = [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, info), calls), 1):
            observation, _, done, info = step(action)
            if done:
                observation, info = reset(), {}
                lengths.append(call - began)
                began = call
        self._observation, self._info, self._length = observation, info, calls - began
        self.synchronise()
        return Counts(calls, len(lengths), lengths)


def _is_surely_old(env: Any) -> bool:
    return_info = reset_parameters(env).get("return_info")
    if return_info and return_info.default is not True:  # A port to Gymnasium may have kept it.
        return True
    gym = sys.modules.get("gym")
    if gym is None or gym.__name__ != "gym" or not isinstance(env, gym.Env):
        return False
    return int(gym.__version__.split(".")[1]) < 26
