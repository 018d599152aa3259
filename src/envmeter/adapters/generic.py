"""The adapter for any object with `reset` and `step`, and the base of those that have no spaces."""

import random
from functools import cached_property
from typing import Any

from envmeter.adapters.base import (
    NO_TASK,
    Adapter,
    Chooser,
    Counts,
    Outcome,
    Task,
    masks,
    replies,
    stream,
)
from envmeter.adapters.base.player import Player
from envmeter.errors import Unsupported
from envmeter.model import Json
from envmeter.targets import reset_arguments
from envmeter.targets.signatures import signature_of

SEED_STRIDE = 1_000_003
"""Between the seeds of an instance's episodes, so that they do not meet its neighbours' seeds."""


class GenericEnv(Adapter):
    """Its `step` returns a Gym-style tuple, or one object with `reward` and `done`.

    Unless a subclass knows them, or its observations list them, its actions have to come from the
    user.
    """

    reseeds = True
    takes_transcript = False
    _seed = 0

    @classmethod
    def accepts(cls, env: Any) -> bool:
        return hasattr(env, "reset") and hasattr(env, "step")

    def reset(self, seed: int | None = None) -> None:
        first = self.begin(seed)
        self._observation, self._info, self._length = first.observation, first.info, 0

    def begin(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        return replies.reset_outcome(self.env.reset(**{**self.seed_argument(seed), **task}))

    def seed_argument(self, seed: int | None = None) -> dict[str, int]:
        """Return the `seed` for a reset. If its API expects one each time, None takes the next."""
        if seed is None and self._needs_seed_each_time and not self.has_fixed_seed:
            seed = (self._seed + SEED_STRIDE) % 2**31
        if seed is None or not self._reset_takes_seed:
            return {}
        self._seed = seed
        return {"seed": seed}

    def transition(self, action: Any) -> Outcome:
        outcome = replies.step_outcome(self.env.step(action))
        if self.as_older_golden_file and outcome.truncated:
            return outcome._replace(terminated=True, truncated=False)
        return outcome

    def takes_seed(self) -> bool:
        return self._reset_takes_seed

    @cached_property
    def _needs_seed_each_time(self) -> bool:
        return self.seeds_each_episode or "seed" in reset_arguments.required_by(self.env)

    @cached_property
    def _reset_takes_seed(self) -> bool:
        parameters = signature_of(self.env.reset).parameters.values()
        return any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)

    def advance(self, calls: int) -> Counts:
        observation, info = self._observation, self._info
        lengths, errors, began = [], [], -self._length
        for call, action in enumerate(stream(self.choose, lambda: (observation, info), calls), 1):
            outcome = replies.understood(self.transition(action))
            if error := replies.error_in(outcome):
                errors.append(error)
            if outcome.ended:
                outcome = self.begin(None)
                lengths.append(call - began)
                began = call
            observation, info = outcome.observation, outcome.info
        self._observation, self._info, self._length = observation, info, calls - began
        return replies.counted(calls, len(lengths), lengths, errors)

    def random_actions(self, seed: int) -> Chooser:
        if masks.listed(self, self._observation, self._info) is None:
            return super().random_actions(seed)
        self.masked, rng = True, random.Random(seed)
        return lambda observation, info: self.legal_action(rng, observation, info)

    def legal_action(self, rng: random.Random, observation: Any, info: Any) -> Any:
        """Return one of the actions that the observation lists as legal, or else any action."""
        listed = masks.listed(self, observation, info)
        if listed is not None and (legal := sorted(listed, key=repr)):
            return self.action_naming(rng.choice(legal), rng)
        return self.random_action(rng)

    def action_naming(self, move: Any, rng: random.Random) -> Any:
        """Return the action that makes an item of a list of legal actions."""
        return move

    def random_action(self, rng: random.Random) -> Any:
        raise Unsupported(
            "its actions are unknown: give --policy, --actions, --episode or --trajectories"
        )

    def action_from(self, logged: Json) -> Any:
        return logged

    def right_action(self) -> Any:
        return None

    def typed(self, action: Any) -> Any:
        return self.action_from(action) if type(action) is str else action

    def player(self) -> Player:
        return _Player(self)


class _Player(Player):
    def __init__(self, adapter: GenericEnv) -> None:
        super().__init__(adapter.env)
        self._adapter, self.takes_transcript = adapter, adapter.takes_transcript

    def reset(self, seed: int | None, task: Task = NO_TASK) -> Outcome:
        self._last = self._adapter.begin(seed, task)
        return self._last

    def seed_actions(self, seed: int) -> None:
        self._rng = random.Random(seed)

    def sample(self) -> Any:
        return self._adapter.legal_action(self._rng, self._last.observation, self._last.info)

    def step(self, action: Any) -> Outcome:
        outcome = self._adapter.transition(self._adapter.typed(action))
        if replies.refusal_in(outcome):  # The episode stands where it stood.
            return outcome._replace(observation=self._last.observation)
        self._last = outcome
        return outcome

    def action_from(self, logged: Json) -> Any:
        return self._adapter.action_from(logged)

    def right_action(self) -> Any:
        return self._adapter.right_action()
