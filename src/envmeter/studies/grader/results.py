"""The data of the trials of `grader`."""

from dataclasses import dataclass
from typing import Literal

from envmeter.model import Printed, Work

SETUP, TASK, REPLY = "setup", "task", "reply"
RIGHT = "right"
LONGEST_KEPT = 200

Kind = Literal["right", "nonsense", "guess", "cut", "hedge", "repeat"]
"""What a reply knows. Nonsense is never right, and a guess may be by chance. The last three are
made from the right answer."""
INFORMED = ("cut", "hedge", "repeat")


@dataclass(frozen=True)
class Setup:
    work: Work
    packages: dict[str, str]
    unseen: str | None = None


@dataclass(frozen=True)
class Key:
    task: str
    answer: str
    kind: Kind
    text: str = ""
    """The start of the reply."""


@dataclass(frozen=True)
class Graded:
    """The grade of one episode."""

    reward: float
    last_reward: float
    seen: str
    """A digest of all that led to the reward: the observations and the actions."""
    ended: bool
    refused: bool = False
    """Whether the reply is outside the declared actions, and was turned down for that."""
    error: Printed[str | None] = None
    """The first error that a step's reply carried."""


@dataclass(frozen=True)
class Task:
    prompt: str
    example: str | None
    """The text of some action, which shows the form of an answer."""
    right: str | None = None
    """The text of the solver's last action."""
    logged_reward: float | None = None
    repeats: bool = True
    """Whether a reset with the same seed brings up the same task."""
    field: str | None = None
    """Where an action has several fields of text, the one that replies go into."""
