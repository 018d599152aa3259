"""The data of the trials of `check`: the result of each check, and how much play they saw."""

from dataclasses import dataclass, field

from envmeter.model import Code, Printed
from envmeter.model.codec import OMIT_DEFAULT
from envmeter.model.coverage import Coverage

PROBE, COVERAGE, SKILLED_COVERAGE = "check", "coverage", "skilled-coverage"
"""The kinds of trial."""


@dataclass(frozen=True)
class Note:
    """Advice that has a code of its own."""

    code: Code
    text: str


@dataclass(frozen=True)
class Result:
    """A check found a fault (`condition` and `evidence`), could not run (`skipped`), or passed."""

    condition: Code | None = None
    evidence: str = ""
    skipped: Printed[str | None] = None
    advice: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    remedy: str | None = None
    """In place of the usual one for its condition."""
    harmless: bool = False
    """Whether a fault that usually makes data wrong is only a hazard here."""
    blocked_by: tuple[str, ...] = ()
    """The checks whose fault may be why it could not run."""
    cut_short: bool = False
    """Whether the budget stopped it before it had its evidence."""
    unanswered: bool = False
    """Whether it was skipped because a value could not be read, which forbids a pass."""
    applies: bool = True
    """False if it was skipped because this kind of target cannot have its fault."""
    policy: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """The file of the searched policy, if only its play showed the fault."""


@dataclass
class PlayCoverage(Coverage):
    """How much the first play saw."""

    seconds: float = 0.0
    whole: bool = False
    """Whether each environment ended an episode."""
    is_enough: bool = True
    """Whether that is the least evidence for a pass."""
    possible_crash: Printed[str | None] = None
    """The first error with which a server answered a made-up action."""


Results = dict[str, Result]
"""Keyed by the name of the check."""
SEED_CHECKS = ("determinism", "seeding", "reset")
ON_A_SERVER = Result(skipped="the server's process is out of reach: run check on its class too")
EXCLUSIVE = Result(
    skipped="its library allows only one at a time, or runs it on a server", applies=False
)
NOT_REPEATABLE = Result(
    skipped="it compares two plays, and seeded play was not shown to repeat", blocked_by=SEED_CHECKS
)
NO_WRAPPERS = Result(skipped="it has no wrappers", applies=False)
NO_RESEEDING = Result(
    skipped="its reset takes no seed, so an instance cannot play an episode twice"
)
OUT_OF_TIME = Result(skipped="the budget ran out", cut_short=True)
