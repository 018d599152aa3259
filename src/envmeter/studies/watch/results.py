"""The data of the trials of `watch`. Moments are seconds on a clock that all processes share."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from envmeter.model import Printed

PROBE, STAND_IN, TRIAL = "watched-run", "stand-in", "tried-change"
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
    last: float
    gaps: list[Bucket]
    after_updates: list[Bucket]
    """The gaps from an optimiser's last step to the environment's next."""
    idle_rows: int = 0
    """The rows that calls left out, added up."""
    first_updated_call: int = 0
    last_updated_call: int = 0
    """The numbers of the first and the last call that came after an optimiser step."""
    rounds: int = 0
    """The number of such calls."""

    @property
    def steps(self) -> int:
        return self.calls * self.size - self.idle_rows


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
    thread_cpu_s: float = 0.0
    pool_threads: int = 1
    """The size of PyTorch's or NumPy's pool of threads."""
    pool_cpu_s: float | None = None
    """The CPU time of the threads that may be the pool's, where they can be told from others."""

    @property
    def busy_pool_threads(self) -> int:
        """The size of the pool if its threads were seen at work, and else 0."""
        of_others_s = self.process_cpu_s - self.thread_cpu_s
        pool_s = of_others_s if self.pool_cpu_s is None else self.pool_cpu_s
        is_at_work = pool_s > 0.2 * self.thread_cpu_s + 0.1
        return self.pool_threads if self.pool_threads > 1 and is_at_work else 0

    @property
    def calls(self) -> int:
        return sum(site.calls for site in self.sites)


@dataclass(frozen=True)
class Workers:
    """The totals of the trainer's child processes that step environments, added up."""

    count: int = 0
    process_cpu_s: float = 0.0
    calls: int = 0
    reset_s: float = 0.0
    samples: int = 0
    cpu_s: float = 0.0
    waiting_s: float = 0.0
    observed_bytes: int = 0
    pool_threads: int = 0
    """The threads of those pools that were seen at work."""


class Span(NamedTuple):
    """One call of concurrent rollouts."""

    kind: str
    """`step`, `reset`, `grader`, `model` or `update`."""
    start: float
    end: float
    lane: int
    """The task or the thread that made it."""
    env: int = 0
    how: str = ""
    """For an environment: `async`, `client`, or nothing for a plain call."""


@dataclass(frozen=True)
class Rollouts:
    """The summary of concurrent rollouts, from their first call to their last."""

    start: float
    seconds: dict[str, float]
    """The phases along the critical path."""
    calls: dict[str, int]
    replayed_s: dict[str, float]
    """A change -> the time that the rollouts would take with it."""
    at_once: int
    straggler_s: float
    queued_share: float
    overlapping_updates: int
    processes: int
    is_cut: bool
    """Whether the log was full before the run ended."""

    @property
    def total_s(self) -> float:
        return sum(self.seconds.values())

    @property
    def end(self) -> float:
        return self.start + self.total_s


@dataclass(frozen=True)
class HotLine:
    phase: str
    file: str
    line: int
    function: str
    share: float
    """Its share of the phase's samples."""


@dataclass(frozen=True)
class Reading:
    """The idle time of the usable cores so far, and the memory of all the command's processes."""

    now: float
    idle_s: float
    resident_mb: float
    reserved_mb: float
    available_mb: float | None = None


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
    other_runs: int = 0
    """The processes that trained before or after it. `start` is then the end of the last before."""
    learns_elsewhere: bool = False
    libraries: list[str] = field(default_factory=list)
    candidates: list[str] = field(default_factory=list)
    """If no environment was seen, the script's classes that look like one."""
    faults: Printed[list[str]] = field(default_factory=list)
    rollouts: Rollouts | None = None
    lines: list[HotLine] = field(default_factory=list)
    long_gaps_are_saving: bool = False
    readings: list[Reading] = field(default_factory=list)


@dataclass(frozen=True)
class StandInTime:
    """The time of one batch of stand-in environments, with one backend and size."""

    backend: str
    envs: int
    workers: int
    batch_s: float


@dataclass(frozen=True)
class TrialTime:
    """One brief run under a change. All such runs time the same stretch of steps."""

    change: str
    lead_s: float
    """The time until the stretch began."""
    stretch_s: float
