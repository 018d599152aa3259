"""What discovery found out about a target: the data of a `discovery` trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from envmeter.model import BackendSetup, Case, Failure, Printed, Target, Work
from envmeter.model.codec import OMIT_DEFAULT
from envmeter.worker.forking import Preload

PROBE = "discovery"
CONCURRENCY = {
    "process": "in the same process",
    "threads": "in another thread",
    "machine": "in another process",
}
"""Where a second instance can run, relative to the first."""
QUIET_RENDER_MODES = ("rgb_array", "ansi")
"""Those that open no window."""
VECTOR_ROWS, SIMULATOR_ROWS = 4, 32
MEMORY_SHARE = 0.8
"""The share of the free memory that a run may plan to use."""


@dataclass(frozen=True)
class Identity:
    adapter: str
    work: Work
    vector: bool = False
    fixed_size: int | None = None
    """The size of a vector environment that cannot be resized."""
    usual_envs: int | None = None
    exclusive: bool = False
    takes_index: bool = False
    packages: dict[str, str] | None = None
    serial: bool = False
    """Whether it is a vector that steps its environments one after the other."""
    takes_seed: bool = True
    """Whether `reset` can seed it."""
    seed_parameter: str | None = None
    """The constructor's argument that seeds it, if it has one."""
    is_async: bool = False
    compiled: bool = False
    """Whether a whole batch is one compiled program."""
    unseen: str | None = None
    """What the environment does in training, and does not do here."""
    notes: tuple[str, ...] = ()
    """What studies of its data set up, that the user did not."""
    seeds_globals: bool = False
    is_simulator: bool = False
    """Whether it is a batch that starts slowly, and whose step costs little more for many rows."""
    render_mode: str | None = field(default=None, metadata=OMIT_DEFAULT)
    """The first of `QUIET_RENDER_MODES` that its constructor can be given."""

    @property
    def is_server(self) -> bool:
        """Whether the environment runs in a server, so that a worker holds only our client."""
        return self.adapter == "openenv-session"


@dataclass(frozen=True)
class StepCost:
    call_s: float
    reset_s: float


@dataclass(frozen=True)
class FirstEpisode:
    """Random play from a reset, until an episode ended or the time was up."""

    calls: int
    seconds: float
    ended: bool
    cpu_s: float


@dataclass(frozen=True)
class BackendSupport:
    """What a backend needs for this target, or why it cannot run it."""

    setup: BackendSetup = field(default_factory=BackendSetup)
    refusal: Printed[str | None] = None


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
    """Why a second instance failed in the same process."""
    second_process: Failure | None = None
    """Why a second instance failed in another process."""
    interference: dict[str, int] = field(default_factory=dict)
    """A key of `CONCURRENCY` -> the first step that an instance running there changes."""
    replayed_beside: list[str] = field(default_factory=list)
    close_s: float = 0.0
    close_failure: Failure | None = None
    support: dict[str, BackendSupport] = field(default_factory=dict)
    first_episode: FirstEpisode | None = None
    paced: bool = False
    """Whether it keeps its own clock."""
    creation_s: float | None = None
    """The time to build one more instance, once the imports are done."""
    gpu_mb: float = 0.0
    """The GPU memory of a process with one instance."""
    programs: list[str] = field(default_factory=list)
    """The compiled libraries and programs that it ran, and that are not installed."""
    keeps_process: bool = False
    """Whether one process builds all its instances, one after the other."""
    preload: Preload | None = field(default=None, metadata=OMIT_DEFAULT)
    """What a warm parent would import. It is long, so records leave it out."""

    @property
    def default_backend(self) -> str:
        usable = (name for name in ("loop", "sessions") if self.support[name].refusal is None)
        return next(usable, "native")

    @property
    def start_s(self) -> float:
        """The time until another worker has an instance."""
        return self.creation_s if self.keeps_process and self.creation_s else self.building_s

    @property
    def rows(self) -> int:
        """The size at which to build a vector for a study of its data."""
        identity = self.identity
        if not identity.vector or identity.compiled or identity.fixed_size:
            return identity.fixed_size or 1
        return SIMULATOR_ROWS if identity.is_simulator else VECTOR_ROWS

    @property
    def needs_own_process(self) -> bool:
        return self.second_instance is not None or "process" in self.interference

    def most_at_once(self, cores: int, available_mb: float) -> int:
        """Return how many processes may each play an instance, side by side."""
        must_be_alone = self.identity.exclusive or self.second_process or self.gpu_mb
        if must_be_alone or "machine" in self.interference:
            return 1
        return max(min(cores, int(MEMORY_SHARE * available_mb / max(self.process_mb, 1.0))), 1)

    def timeout_s(self, timeout: float) -> float:
        """Return a short time-out for another build, which might wait for a lock for ever."""
        return min(timeout, 3 + 5 * self.building_s)

    def episode_s(self, call_s: float) -> float:
        """Estimate how long the first episode would take with calls of this length, or return 0."""
        first, cost = self.first_episode, self.step_cost
        return first.seconds * call_s / cost.call_s if first and cost else 0.0

    def adapted(self, target: Target) -> Target:
        return replace(target, adapter=self.identity.adapter)

    def rendering(self, case: Case) -> Case:
        """Return the case whose environment is built to render, if its constructor has a mode."""
        target = self.adapted(case.target)
        mode = self.identity.render_mode
        arguments = target.args | ({"render_mode": mode} if mode else {})
        return replace(case, target=replace(target, args=arguments))


Discoveries = Mapping[str | None, Discovery]
"""The discovery of each side. Outside a comparison, the only key is None."""
