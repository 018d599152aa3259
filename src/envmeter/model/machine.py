"""The machine that a run took place on, and what a case used of it."""

from dataclasses import astuple, dataclass, field

MEGABYTE = 2**20
LOCAL_RAY = "local"
"""In place of a cluster's address: start Ray on this machine."""
QUOTA = "cgroup quota"
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


@dataclass(frozen=True)
class Machine:
    """The hardware and software of a run."""

    system: str = ""
    cpu: str = ""
    logical_cores: int = 1
    physical_cores: int | None = None
    usable_cores: float = 1.0
    core_limit: str | None = None
    """What holds `usable_cores` below `logical_cores`: `affinity` or `cgroup quota`."""
    memory_mb: float = 0.0
    available_mb: float = 0.0
    gpus: tuple[str, ...] = ()
    gpu_free_mb: float | None = None
    load: float = 0.0
    thread_variables: dict[str, str] = field(default_factory=dict)
    writes_bytecode: bool = True
    python: str = ""
    envmeter: str = ""
    git_commit: str | None = None
    git_dirty: bool | None = None


@dataclass(frozen=True)
class Usage:
    cpu_s: float
    lead_cpu_s: float
    """The CPU time of the workers themselves, without their child processes."""
    busy_threads: int
    busy_processes: int = 0
    """How many processes those threads are in. Older records have 0."""

    @staticmethod
    def total(parts: "list[Usage]") -> "Usage":
        return Usage(*map(sum, zip(*map(astuple, parts), strict=True)))
