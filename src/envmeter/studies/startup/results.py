"""The kinds of trial in a `startup` record, its phases, and the data of one start."""

from dataclasses import dataclass, field

from envmeter.studies.startup.probe import StartupDetails
from envmeter.worker.profiled_functions import Function

TIMED, PROFILED = "start", "start-functions"
PHASES = (
    "python_imports",
    "task_config",
    "app_launch",
    "env_creation",
    "first_reset",
    "first_step",
    "close",
)


@dataclass
class Start:
    """The measurements of one process. After a failure, it holds the phases that came before."""

    seconds: dict[str, float] = field(default_factory=dict)
    memory_mb: dict[str, float] = field(default_factory=dict)
    hidden_s: float = 0.0
    """The time in imports during `env_creation`, which is counted as `python_imports`."""
    resources: dict[str, float] = field(default_factory=dict)
    details: StartupDetails | None = None
    functions: dict[str, list[Function]] = field(default_factory=dict)
