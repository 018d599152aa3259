"""The adapter for GEM, which has Gymnasium's shape with strings, and its tasks as targets."""

import random
import sys
from typing import Any

from envmeter.adapters.base import NO_TASK, Chooser, Counts, Outcome, Task
from envmeter.adapters.text.base import TextEnv, junk, refuse_if_it_goes_online
from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.targets import Instance, Source, call_code


class Gem(TextEnv):
    """An observation is the whole prompt, which ends with the `suffix` of the info."""

    moves_are = "it played the library's own random moves, or its right answers, or else junk"

    @classmethod
    def accepts(cls, env: Any) -> bool:
        core = sys.modules.get("gem.core")
        return core is not None and isinstance(env, core.Env)

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        text, info = self.env.reset(seed=seed, **task)
        return Outcome(_prompt(text, info), info=info)

    def transition(self, action: Any) -> Outcome:
        text, reward, terminated, truncated, info = self.env.step(action)
        return Outcome(_prompt(text, info), reward, bool(terminated), bool(truncated), info)

    def advance(self, calls: int) -> Counts:
        step, choose, observation = self.env.step, self.choose, self._observation
        lengths, began = [], -self._length
        for call in range(1, calls + 1):
            text, _, terminated, truncated, info = step(choose(observation, None))
            if terminated or truncated:
                text, info = self.env.reset()
                lengths.append(call - began)
                began = call
            observation = _prompt(text, info)
        self._observation, self._length = observation, calls - began
        return Counts(calls, len(lengths), lengths)

    def random_actions(self, seed: int) -> Chooser:
        isolated = super().random_actions(seed)
        if not self._has_sampler:
            return isolated
        sample = self.env.unwrapped.sample_random_action
        return lambda observation, info: sample()

    def random_action(self, rng: random.Random) -> Any:
        """Draw an action, and restore Python's global generator, which GEM's sampler uses."""
        if not self._has_sampler:
            return self.right_action() or f"\\boxed{{{junk(rng)}}}"
        state = random.getstate()
        random.seed(rng.random())
        action = self.env.unwrapped.sample_random_action()
        random.setstate(state)
        return action

    def right_action(self) -> Any:
        # A task from reasoning-gym has this attribute.
        entry = getattr(self.env.unwrapped, "data", None)
        answer = entry.get("answer") if isinstance(entry, dict) else None
        return None if answer is None else f"\\boxed{{{answer}}}"

    @property
    def _has_sampler(self) -> bool:
        sampler = type(self.env.unwrapped).sample_random_action
        return sampler is not sys.modules["gem.core"].Env.sample_random_action


def _prompt(text: Any, info: Any) -> Any:
    return f"{text}\n{info['suffix']}" if "suffix" in info else text


class Registered(Source):
    adapter = "gem"
    setup = "import gem"
    module = "gem"

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        from gem.envs.registration import ENV_REGISTRY

        super().__init__(address.partition(":")[2], args)
        if self.name not in ENV_REGISTRY:
            raise UsageError(f"GEM has no task {self.name!r}.{suggest(self.name, ENV_REGISTRY)}")
        refuse_if_it_goes_online(self.name, ENV_REGISTRY[self.name].entry_point)

    def make(self, instance: Instance) -> Any:
        return sys.modules["gem"].make(self.name, **self.args)

    def code(self, envs: int, index: str = "0") -> str:
        return call_code("gem.make", self.name, **self.args)
