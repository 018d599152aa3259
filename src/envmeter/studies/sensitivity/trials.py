"""The design of a sensitivity experiment, and the data of its trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, NamedTuple

from envmeter.adapters.base import Outcome
from envmeter.model import Printed
from envmeter.model.codec import OMIT_DEFAULT
from envmeter.studies.sensitivity.rewards import Reward
from envmeter.studies.sensitivity.state_restore import RestoreMethod


@dataclass(frozen=True)
class Design:
    seed: int = 0
    max_warmup_steps: int = 25
    horizon: int = 0
    task_arg: str | None = None
    chosen: tuple[int, ...] | None = None
    broken: tuple[int, ...] = ()
    """Actions that always fail. Random play avoids them, so they cost only their own trials."""
    restore: RestoreMethod = "replay"
    paired: bool = True
    avoided: tuple[int, ...] = ()
    """Actions that often fail in random play, which therefore avoids them. They are still tried."""


class Result(NamedTuple):
    reward: Reward
    seconds: float
    ended: bool
    observation: str
    """A digest of the observations after the action, up to the horizon."""
    still: bool
    """Whether the observation right after the action is the one before it."""


@dataclass
class Attempt:
    """The results of the actions tried at one state, in columns. A non-finite reward is null."""

    legal: int = 0
    """How many actions were legal; 0 if the warm-up ended the episode."""
    actions: list[int] = field(default_factory=list)
    rewards: list[float | None] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    ended: list[bool] = field(default_factory=list)
    observations: list[str] = field(default_factory=list)
    still: list[bool] = field(default_factory=list)
    errors: Printed[dict[str, str]] = field(default_factory=dict)
    """By the action's index."""
    live: int | None = None
    """The action run in the worker itself, if the rest ran in forks, which page faults slow."""
    mismatch: RestoreMethod | None = None
    """The restore method that passed its proof, yet failed to reproduce this state."""
    objectives: list[list[float | None]] = field(default_factory=list)
    """For a vector of rewards, its numbers for each action. `rewards` then holds their sums."""
    later_error: Printed[str | None] = None
    """Why a random step after an action failed. The state is then left out for all actions."""

    @property
    def columns(self) -> list[list[Any]]:
        return [self.actions, self.rewards, self.seconds, self.ended, self.observations, self.still]

    def add(self, action: int, result: Result | str) -> None:
        if isinstance(result, str):
            self.errors[str(action)] = result
        else:
            values = action, result.reward.total, *result[1:]
            for column, value in zip(self.columns, values, strict=True):
                column.append(value)
            if objectives := result.reward.objectives:
                self.objectives.append(objectives)


@dataclass(frozen=True)
class Walk:
    reward: float | None
    seconds: float
    ended: bool
    flat: float | None = None
    """The reward per step, if it was constant and the walk did not terminate."""
    objectives: tuple["Walk", ...] = ()
    """For a vector of rewards, the same walk for each objective. `reward` is then their sum."""
    actions: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """For the user's own play, a digest of its actions."""
    start: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """For a policy or a model, a digest of the prompt, or else of the first observation."""

    @staticmethod
    def of(rewards: list[Reward], seconds: float, last: Outcome) -> "Walk":
        def walk_of(step_rewards: Sequence[float]) -> Walk:
            flat = len(set(step_rewards)) == 1 and not last.terminated
            return Walk(sum(step_rewards), seconds, last.ended, step_rewards[0] if flat else None)

        objectives = tuple(map(walk_of, zip_longest(*rewards, fillvalue=0.0)))
        whole = walk_of([reward.total for reward in rewards])
        return replace(whole, objectives=objectives) if len(objectives) > 1 else whole
