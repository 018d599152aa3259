"""The data of the trials of `grader`."""

from dataclasses import dataclass, field
from typing import Literal

from envmeter.model import Failure, Printed, Work
from envmeter.model.codec import OMIT_DEFAULT

SETUP, TASK, REPLY, HAZARDS, TALLY = "setup", "task", "reply", "hazards", "tally"
"""The kinds of trial. The first tasks get a `REPLY` for each grade, and then their `TASK`. Later
ones are summed up in a `TALLY` for each run of tasks, so that the record stays small."""
RIGHT, WRONG, LONG_JUNK = "right", "wrong", "long junk"
LONGEST_KEPT = 200
IN_THREAD = ", in a thread"
"""Ends the name of a reply that was graded off the main thread."""
SLOW_S, SLOW_TIMES = 1.0, 20
"""A reply is slow if it takes this long, and so many times as long as the right answer."""

Kind = Literal[
    "right",
    "nonsense",
    "code",
    "guess",
    "costly",
    "wrong",
    "cut",
    "hedge",
    "repeat",
    "longer",
    "spelling",
]
"""What a reply knows. Nonsense and code are never right, and a guess may be by chance. A costly
reply is hard to grade. The kinds from `wrong` on are made from the right answer."""
INFORMED = ("wrong", "cut", "hedge", "repeat", "longer", "spelling")


@dataclass(frozen=True)
class DatasetInfo:
    shape: str
    """Whose signature the reward function has."""
    rows: int
    answer_column: str | None
    format: str | None
    """How right answers were written, or None if the grader accepted no way that was tried."""
    prompt_column: str | None = None
    tied_reward: float | None = None
    """Without an accepted format, what right answers earn at best, and wrong ones too."""


@dataclass(frozen=True)
class Setup:
    work: Work
    packages: dict[str, str]
    unseen: str | None = None
    dataset: DatasetInfo | None = None
    is_served: bool = False
    repeated_tasks: int = 0
    """The seeds that were left out, since they brought up the task of an earlier one."""


@dataclass(frozen=True)
class Design:
    """What the first worker learned, and all workers go by."""

    task_arg: str | None = None
    field: str | None = None
    """The field of an action that replies go into."""
    answers: tuple[str, ...] = ()
    """The answers of the first tasks, without their markup. They serve as wrong ones elsewhere."""
    user_replies: tuple[str, ...] = ()


@dataclass(frozen=True)
class Key:
    task: str
    answer: str
    kind: Kind
    text: str = ""
    """The start of the reply."""
    in_form: bool = field(default=False, metadata=OMIT_DEFAULT)
    """Whether it is nonsense inside the markup of an answer."""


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
    seconds: float | None = None
    """The time of its slowest step."""
    alone: float | None = field(default=None, metadata=OMIT_DEFAULT)
    """For a reply with several candidates: the most that its first or its last earns alone."""


@dataclass(frozen=True)
class Sent:
    """One reply to one task, with its grade or with why it got none."""

    key: Key
    graded: Graded | None = None
    failure: Failure | None = None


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
    turns: int = 1
    """The number of the solver's actions."""


@dataclass(frozen=True)
class GradedTask:
    name: str
    task: Task
    sent: list[Sent]


@dataclass(frozen=True)
class Hazards:
    """What was tried on one task only, since it takes long or kills the worker."""

    costly: list[Sent]
    in_thread: Sent | None = None
    """The right answer, graded off the main thread."""
    order: Printed[str | None] = None
    """How a reply's reward changed with its place in a batch. Empty if it did not."""


def is_slow(seconds: float, usual_s: float) -> bool:
    return seconds >= max(SLOW_S, SLOW_TIMES * usual_s)
