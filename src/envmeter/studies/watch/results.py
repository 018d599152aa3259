"""The data of the trials of `watch`. Moments are seconds on a clock that all processes share."""

from dataclasses import dataclass, field
from typing import Literal

from envmeter.model import Printed

PROBE, STAND_IN = "watched-run", "stand-in"
Ending = Literal["exited", "out of time", "interrupted"]
Bucket = list[float]
"""A bucket of a histogram of gaps: its number, its count and its seconds."""


@dataclass(frozen=True)
class Site:
    """The totals of one place in the code that steps an environment."""

    function: str
    place: str
    layers: list[str]
    """The classes of the object that it steps, from the outermost in."""
    size: int
    is_single: bool
    calls: int
    resets: int
    updates_within: int
    """How often an optimiser ran between two steps in a row that were both made here."""
    bursts: int
    """How often stepping came here from another site."""
    step_s: float
    reset_s: float
    inner_s: float
    """The part of a vector's `step_s` spent in its sub-environments, if in this process."""
    first: float
    last: float
    gaps: list[Bucket]
    after_updates: list[Bucket]
    """The gaps from an optimiser's last step to the environment's next."""


@dataclass(frozen=True)
class Totals:
    """All that one thread has done up to `now`."""

    now: float
    pid: int
    ancestors: list[int]
    is_main: bool
    is_last: bool
    first_step: float
    first_update: float
    mark: float
    """The end of the last step or update."""
    learning_s: float
    updates: int
    sites: list[Site]
    samples: int
    """The number of single-environment steps that `cpu_s` and `waiting_s` were measured on."""
    cpu_s: float
    waiting_s: float
    observed_bytes: int
    process_cpu_s: float
    reference_s: float
    libraries: list[str]
    uses_gpu: bool

    @property
    def calls(self) -> int:
        return sum(site.calls for site in self.sites)


@dataclass(frozen=True)
class Workers:
    """The totals of the trainer's child processes that step environments, added up."""

    count: int = 0
    process_cpu_s: float = 0.0
    calls: int = 0
    env_s: float = 0.0
    reset_s: float = 0.0
    samples: int = 0
    cpu_s: float = 0.0
    waiting_s: float = 0.0
    observed_bytes: int = 0


@dataclass(frozen=True)
class Run:
    """All that was seen of the user's command."""

    start: float
    end: float
    ending: Ending
    status: int
    hook_loaded: bool
    timeline: list[Totals] = field(default_factory=list)
    """The trainer's totals over time, from its first step on. Empty if no environment was seen."""
    workers: Workers = Workers()
    other_steppers: int = 0
    """Threads and processes that step environments, and are not the trainer's workers."""
    learns_elsewhere: bool = False
    libraries: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    """If no environment was seen, the script's classes that look like one."""
    faults: Printed[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class StandInTime:
    """The time of one batch of stand-in environments, with one backend and size."""

    backend: str
    envs: int
    workers: int
    batch_s: float
