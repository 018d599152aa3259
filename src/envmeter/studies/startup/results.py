"""What one start of the target gave: the data of a `start` trial."""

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
    """What one process gave. A failure leaves the phases before it."""

    seconds: dict[str, float] = field(default_factory=dict)
    memory_mb: dict[str, float] = field(default_factory=dict)
    hidden_s: float = 0.0
    """The imports inside `env_creation`, which count as `python_imports`."""
    resources: dict[str, float] = field(default_factory=dict)
    details: StartupDetails | None = None
    functions: dict[str, list[Function]] = field(default_factory=dict)
