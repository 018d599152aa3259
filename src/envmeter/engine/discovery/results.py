"""What discovery found out about a target: the data of a `discovery` trial."""

from dataclasses import dataclass, field, replace

from envmeter.model import BackendSetup, Failure, Target, Work

PROBE = "discovery"
CONCURRENCY = {
    "process": "in the same process",
    "threads": "in another thread",
    "machine": "in another process",
}
"""The ways in which a second instance can run beside the first."""
MEMORY_SHARE = 0.8
"""Of the free memory, what a run may plan to use."""


@dataclass(frozen=True)
class Identity:
    adapter: str
    work: Work
    vector: bool = False
    fixed_size: int | None = None
    """The size of a vector that cannot be built in any other."""
    usual_envs: int | None = None
    exclusive: bool = False
    takes_index: bool = False
    packages: dict[str, str] | None = None


@dataclass(frozen=True)
class StepCost:
    call_s: float
    reset_s: float


@dataclass(frozen=True)
class BackendSupport:
    """What a backend needs for this target, or why it cannot run it."""

    setup: BackendSetup = field(default_factory=BackendSetup)
    refusal: str | None = None


@dataclass
class Discovery:
    identity: Identity
    step_cost: StepCost | None = None
    building_s: float = 0.0
    sources: dict[str, str] = field(default_factory=dict)
    """Module -> file, for the code that is not installed as a package."""
    installed: list[str] = field(default_factory=list)
    process_mb: float = 0.0
    instance_mb: float = 0.0
    """What a second instance adds to its process."""
    tried_concurrency: bool = False
    """Whether second instances were tried at all."""
    second_instance: Failure | None = None
    """Why a second instance could not live in the same process."""
    second_process: Failure | None = None
    """Why a second instance could not live in another process."""
    interference: dict[str, int] = field(default_factory=dict)
    """One of the `CONCURRENCY` -> the first move that it changes."""
    replayed_beside: list[str] = field(default_factory=list)
    close_s: float = 0.0
    close_failure: Failure | None = None
    support: dict[str, BackendSupport] = field(default_factory=dict)

    @property
    def plainest_backend(self) -> str:
        usable = (name for name in ("loop", "sessions") if self.support[name].refusal is None)
        return next(usable, "native")

    def timeout_s(self, timeout: float) -> float:
        """For building it once more: one that waits for a lock should not cost the time-out."""
        return min(timeout, 3 + 5 * self.building_s)

    def adapted(self, target: Target) -> Target:
        return replace(target, adapter=self.identity.adapter)
