"""The data of a `timing` trial: the measurements of one case in one round."""

from dataclasses import dataclass
from typing import Literal

from envmeter.engine.timing.probe import BuildInfo
from envmeter.model import Failure, Usage
from envmeter.worker.step_loop import WarmUp

PROBE = "timing"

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

    @property
    def rate(self) -> float:
        return self.steps / self.seconds

    @property
    def cores_busy(self) -> float:
        return self.usage.cpu_s / self.seconds
