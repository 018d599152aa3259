"""The data of the trials of `load`."""

from dataclasses import dataclass

from envmeter.model import Printed, Work

LEVEL, ALONE, SUBJECT = "level", "alone", "subject"
"""The kinds of trial. `LEVEL` is one load, `ALONE` is one session without thinking time, as the
baseline of latency, and `SUBJECT` describes the target."""


@dataclass(frozen=True)
class Load:
    sessions: int
    seconds: float
    think: tuple[float, ...] = ()
    group: int = 1
    bound_s: float | None = None
    timeout_s: float = 60.0
    seed: int = 0


@dataclass(frozen=True)
class Times:
    """A distribution of seconds."""

    count: int = 0
    mean: float | None = None
    p50: float | None = None
    p99: float | None = None
    p99_low: float | None = None
    p99_high: float | None = None


@dataclass(frozen=True)
class Level:
    """The measurements of one load, in its steady window."""

    seconds: float
    step_rates: tuple[float, ...]
    """The successful steps a second, in each of a few overlapping parts of the window."""
    episode_rates: tuple[float, ...]
    steps: Times
    """The latency of steps, from when each was due to its reply. Failed steps are left out."""
    resets: Times
    episodes: int
    errors: int
    first_error: Printed[str | None]
    lost: int
    """The number of sessions whose connection ended."""
    over_bound: int
    group_wait_share: float | None
    client_lag: Times
    """How late our own threads wake up."""
    client_cores: float
    health: Times
    """The server's latency for a request that runs no environment code."""
    settled: bool
    """Whether the sessions had warmed up before the window began."""
    machine_busy: float = 0.0
    """The share of this machine's cores that any process kept busy."""
    memory_mb: float = 0.0
    policy_share: float | None = None
    """The share of a session's time in the policy or the model, beside its calls."""

    @property
    def error_share(self) -> float:
        return self.errors / max(self.errors + self.steps.count + self.resets.count, 1)


@dataclass(frozen=True)
class Subject:
    served: bool
    work: Work
    packages: dict[str, str]
    note: str | None
