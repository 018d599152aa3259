"""The adapter for environments whose `step` returns one object with `reward` and `done`."""

import inspect
import random
from typing import Any

from envmeter.adapters.base import NO_TASK, Adapter, Counts, Outcome, Player, Task, stream
from envmeter.errors import Unsupported


class GenericEnv(Adapter):
    """Any object with `reset` and `step`. Its actions have to come from the user."""

    reseeds = True

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return hasattr(env, "reset") and hasattr(env, "step")

    def reset(self, seed: int | None = None) -> None:
        self._observation, self._length = self.begin(seed), 0

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Any:
        seeded = seed is not None and self.takes_seed()
        return self.env.reset(**({"seed": seed} if seeded else {}), **task)

    def takes_seed(self) -> bool:
        parameters = inspect.signature(self.env.reset).parameters.values()
        return any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)

    def advance(self, calls: int) -> Counts:
        step, observation = self.env.step, self._observation
        lengths, began = [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, None), calls), 1):
            observation = step(action)
            if observation.done:
                observation = self.env.reset()
                lengths.append(call - began)
                began = call
        self._observation, self._length = observation, calls - began
        return Counts(calls, len(lengths), lengths)

    def random_action(self, rng: random.Random) -> Any:
        raise Unsupported("its actions are unknown: list them with --actions")

    def player(self) -> Player:
        return _Player(self)


class _Player(Player):
    def __init__(self, adapter: GenericEnv) -> None:
        super().__init__(adapter.env)
        self._adapter = adapter

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        return Outcome(self._adapter.begin(seed, task))

    def seed_actions(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sample(self) -> Any:
        return self._adapter.random_action(self._rng)

    def step(self, action: Any) -> Outcome:
        result = self.env.step(action)
        if isinstance(result, tuple) and not hasattr(result, "done"):  # As in Gym or Gymnasium.
            return Outcome(result[0], result[1], any(result[2:-1]), info=result[-1])
        info = getattr(result, "metadata", None)
        reward, done = getattr(result, "reward", None), getattr(result, "done", False)
        return Outcome(result, 0.0 if reward is None else reward, bool(done), info=info)
