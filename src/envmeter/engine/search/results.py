"""What a search asks of its workers, and what it finds."""

from dataclasses import dataclass, field
from typing import Literal

from envmeter.model import Failure
from envmeter.play.search.policy import Weights

NO_SKILL = "no-skill"
"""The kind of trial that holds a `NoSkill`."""
SEARCHED = "searched"
"""The name of the policy with the highest return."""
Goal = Literal["return", "success", "haste", "quitting"]
"""What a search maximises. `haste` is to succeed soon, and `quitting` to fail soon."""


@dataclass(frozen=True)
class Rollout:
    """One episode."""

    seed: int
    total: float
    """The return. A reward that is not finite counts as 0."""
    length: int
    terminated: bool
    success: bool | None = None
    """None if its `info` never held the key of success."""
    is_cut: bool = False
    """Whether envmeter gave it up before its end."""
    non_finite_at: int | None = None
    at_success: list[float] = field(default_factory=list)
    """The features of its first successful step."""
    distance: float = 0.0
    """In a search for success, how far it stayed from any, and then how little it saw."""
    rewards: list[float] = field(default_factory=list)
    """Only if they were asked for, as are the terms."""
    terms: dict[str, float] = field(default_factory=dict)
    """The sum of each entry of `info` that is named like a part of the reward."""


@dataclass(frozen=True)
class Generation:
    steps: int
    """Those of the search so far."""
    total: float
    """The mean return of its best candidates."""


@dataclass(frozen=True)
class Search:
    weights: Weights
    steps: int
    curve: list[Generation]
    was_cut_short: bool = False
    """Whether the budget ended it before it had taken its steps."""


@dataclass(frozen=True)
class NoSkill:
    """Why the short search that `check` and `diff` make by themselves gave no policy."""

    is_too_slow: bool = False
    failure: Failure | None = None
