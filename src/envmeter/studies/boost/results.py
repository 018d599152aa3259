"""The kinds of trial in a `boost` record, and their data."""

from dataclasses import dataclass, field

from envmeter.studies.boost.probe import Restored, Returns, RoundCost

TRAINER, CHECKPOINTS, SIGNALS, GAIN = "trainer", "checkpoints", "signals", "gain"
BEFORE = -1
"""In place of a candidate's number: the checkpoint itself, with no round trained."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """The path as the user wrote it, or the baseline's round."""
    path: str
    restored: Restored


@dataclass
class Baseline:
    rounds: int = 0
    samples: int = 0
    seconds: float = 0.0
    cost: float = 0.0
    rewards: list[float] = field(default_factory=list)
    """After each round, if a reason to stop depends on them."""
    stopped: str | None = None


@dataclass(frozen=True)
class Checkpoints:
    found: list[Checkpoint]
    baseline: Baseline | None = None


@dataclass(frozen=True)
class Job:
    checkpoint: int
    candidate: int
    control: bool = False
    """The base's samples, with this candidate's number of updates."""


@dataclass(frozen=True)
class Gain:
    returns: Returns
    spent: RoundCost | None = None
