"""The kinds of trial in a `sensitivity` record, and the setup that they all share."""

from dataclasses import dataclass, field

from envmeter.model import Failure, Json, Printed
from envmeter.studies.sensitivity.probe import TargetInfo
from envmeter.studies.sensitivity.trials import Design

SETUP, ATTEMPT, WALK = "setup", "attempt", "walk"
UNSTARTED = -1
"""The round number that records that no worker could start."""
HOPELESS = 3
"""A task is given up if this many of its first walks all fail."""


@dataclass
class Setup:
    target: TargetInfo
    design: Design
    tasks: list[Json]
    """For `actions`, the one task, which may be None."""
    names: list[str] = field(default_factory=list)
    broken: dict[str, Failure] = field(default_factory=dict)
    """The actions that always fail, by index."""
    rejected: list[str] = field(default_factory=list)
    """The restore methods that did not match a replay."""
    avoided: Printed[dict[str, str]] = field(default_factory=dict)
    """The actions that fail in random play, by index, each with its error."""
    logged: list[int] = field(default_factory=list)
    """With --trajectories, how many episodes each task has."""

    def trial_counts(self, most: int) -> list[int]:
        return [min(count, most) for count in self.logged] or [most] * len(self.tasks)
