"""The data of the trials of `bisect`."""

from dataclasses import dataclass, field
from typing import Literal

from envmeter.engine.equivalence.results import Comparison

PAIR, RANGE, SKIPPED, CHANGE = "commit-pair", "commit-range", "skipped-commit", "change"
"""The kinds of trial."""
Answer = Literal["same", "different", "unknown"]


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str = ""

    @property
    def short(self) -> str:
        return self.id[:8]

    def __str__(self) -> str:
        return f"{self.short} ({self.subject})" if self.subject else self.short


@dataclass(frozen=True)
class Pair:
    """One comparison of two commits."""

    base: Commit
    new: Commit
    answer: Answer
    ratio: float | None = None
    """The new commit's speed over the base's."""
    low: float | None = None
    high: float | None = None
    partial: bool = False
    """Whether it saw no whole episode."""
    data: Comparison | None = None
    phases: dict[str, list[float]] = field(default_factory=dict)
    """For a start: the seconds of each phase, on each side."""
    replayed: bool = False
    """Whether only the episodes that told the ends apart were compared."""


@dataclass(frozen=True)
class Range:
    """Where the search has narrowed a change down to: after `good`, and at or before `bad`."""

    good: Commit
    bad: Commit
    commits: int


@dataclass(frozen=True)
class Change:
    """What became of one change that the search followed."""

    outcome: Literal["culprit", "among skipped", "spread", "unknown"]
    range: Range
    pair: Pair | None = None
    """For a culprit, the new comparison with its parent that confirmed it."""
    is_merge: bool = False
    files: list[str] = field(default_factory=list)
    """The files that the culprit changed, of those that the environment runs."""
    imports: list[str] = field(default_factory=list)
    """The packages that only the slower side imports."""
