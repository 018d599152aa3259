"""What one case's processes gave in one round: the data of a `timing` trial."""

from dataclasses import dataclass
from typing import Literal

from envmeter.engine.timing.probe import BuildInfo
from envmeter.model import Failure
from envmeter.model.machine import Usage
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
    """Inside the policy, or choosing under a mask; summed over workers."""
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
