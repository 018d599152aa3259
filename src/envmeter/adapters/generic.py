"""The adapter for any object with `reset` and `step`, and the base of those that have no spaces."""

import inspect
import random
from collections.abc import Callable
from typing import Any

from envmeter.adapters.base import (
    NO_TASK,
    Adapter,
    Chooser,
    Counts,
    Outcome,
    Player,
    Task,
    replies,
    stream,
)
from envmeter.errors import Unsupported
from envmeter.model import Json


class GenericEnv(Adapter):
    """Its `step` returns a Gym-style tuple, or one object with `reward` and `done`.

    Unless a subclass knows them, its actions have to come from the user.
    """

    reseeds = True
    takes_transcript = False

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return hasattr(env, "reset") and hasattr(env, "step")

    def reset(self, seed: int | None = None) -> None:
        self._observation, self._length = self.begin(seed).observation, 0

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        seeded = seed is not None and self.takes_seed()
        return replies.reset_outcome(self.env.reset(**({"seed": seed} if seeded else {}), **task))

    def transition(self, action: Any) -> Outcome:
        return replies.step_outcome(self.env.step(action))

    def takes_seed(self) -> bool:
        parameters = inspect.signature(self.env.reset).parameters.values()
        return any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)

    def advance(self, calls: int) -> Counts:
        observation, lengths, errors, began = self._observation, [], [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, None), calls), 1):
            outcome = replies.understood(self.transition(action))
            if error := replies.error_in(outcome):
                errors.append(error)
            if outcome.ended:
                outcome = self.begin(None)
                lengths.append(call - began)
                began = call
            observation = outcome.observation
        self._observation, self._length = observation, calls - began
        return replies.counted(calls, len(lengths), lengths, errors)

    def random_action(self, rng: random.Random) -> Any:
        raise Unsupported(
            "its actions are unknown: give --episode, or --policy or --actions where offered"
        )

    def action_from(self, logged: Json) -> Any:
        return logged

    def right_action(self) -> Any:
        return None

    def following(self, policy: Callable[[Any], Any]) -> Chooser:
        """A policy may answer in plain text where an action is an object with one."""

        def choose(observation: Any, info: Any) -> Any:
            action = policy(observation)
            return self.action_from(action) if type(action) is str else action

        return choose

    def player(self) -> Player:
        return _Player(self)


class _Player(Player):
    def __init__(self, adapter: GenericEnv) -> None:
        super().__init__(adapter.env)
        self._adapter, self.takes_transcript = adapter, adapter.takes_transcript

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        return self._adapter.begin(seed, task)

    def seed_actions(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sample(self) -> Any:
        return self._adapter.random_action(self._rng)

    def step(self, action: Any) -> Outcome:
        return self._adapter.transition(self.action_from(action) if type(action) is str else action)

    def action_from(self, logged: Json) -> Any:
        return self._adapter.action_from(logged)

    def right_action(self) -> Any:
        return self._adapter.right_action()
