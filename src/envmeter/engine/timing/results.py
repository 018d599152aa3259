"""The data of the trials of timing: above all, the measurements of one case in one round."""

from dataclasses import dataclass
from typing import Literal

from envmeter.engine.timing.probe import MANY_EPISODES, BuildInfo
from envmeter.model import Failure, Printed, Usage
from envmeter.worker.step_loop import WarmUp

PROBE, SCHEDULE, DISTURBANCE = "timing", "schedule", "disturbance"
"""The kinds of trial."""

Pacing = Literal["interleaved", "continuous", "sequential"]


@dataclass(frozen=True)
class Timing:
    built: BuildInfo
    warm_up: WarmUp
    pacing: Pacing
    slices: int
    seconds: float
    calls: int
    steps: int
    episodes: int
    agent_steps: int
    choosing_s: float
    """The time spent in the policy, or in choosing masked actions, summed over workers."""
    usage: Usage
    memory_mb: float
    step_p50_s: float | None = None
    step_p99_s: float | None = None
    reset_s: float | None = None
    episode_p50_s: float | None = None
    pinned: bool = False
    why_alone: str | None = None
    close_failure: Failure | None = None
    whole: bool | None = None
    """Whether the window covered whole episodes. Older records do not say."""
    running_s: float | None = None
    """The time over which `usage` and `gc_s` were measured, untimed lead-ins included."""
    gc_s: float = 0.0
    forked: bool = False
    step_times: tuple[float, ...] = ()
    """For a single environment, the distribution of its steps' times, as equally likely values."""
    error_replies: int = 0
    """The replies that carried an error. Their time counts, but they are not among the steps."""
    first_error: Printed[str | None] = None
    episode_length: float | None = None
    """The mean steps of the episodes that ended, untimed lead-ins included."""

    @property
    def rate(self) -> float:
        return self.steps / self.seconds

    @property
    def cores_busy(self) -> float:
        return self.usage.cpu_s / (self.running_s or self.seconds)

    def episode_rate(self, envs: int) -> float:
        """Episodes a second. A count of a few is off, since a window cuts the last ones and leaves
        out lead-ins; so then the steps are divided by an episode's length."""
        if self.episode_length and self.episodes < MANY_EPISODES * envs:
            return (self.steps + self.error_replies) / self.episode_length / self.seconds
        return self.episodes / self.seconds


@dataclass(frozen=True)
class Schedule:
    """The budget and the settings that a run fixed before its first round."""

    budget_s: float
    adaptive: bool
    """Whether a stopping rule chose the number of rounds."""
    model_s: float = 0.0
    """The cost of a model's call that the advice for training assumes."""
    batch: int | None = None
    """The size at which all vectors were compared, unless the user chose the sizes."""


@dataclass(frozen=True)
class Disturbance:
    """A case failed because of how envmeter ran it."""

    by: Literal["pause", "fork"]
    failure: Failure
