"""Measure reinforcement-learning environments.

Each command of `envmeter` is a function here, with the same options, and returns a `Report`.
"""

# Workers load this file before any clock starts, so it imports nothing until a name is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from envmeter.adapters.base.protocol import Adapter, Counts
    from envmeter.errors import UsageError
    from envmeter.model.report import Report
    from envmeter.model.work import Work
    from envmeter.trainers.protocol import Rollout, Trainer

__version__ = "0.1.0"

__all__ = [
    "Adapter",
    "Counts",
    "Interrupted",
    "Report",
    "Rollout",
    "Trainer",
    "UsageError",
    "Work",
    "audit",
    "boost",
    "check",
    "compare",
    "profile",
    "report",
    "run",
    "sensitivity",
    "startup",
    "throughput",
]

_HOMES = {
    "Adapter": "envmeter.adapters.base.protocol",
    "Counts": "envmeter.adapters.base.protocol",
    "Report": "envmeter.model.report",
    "Rollout": "envmeter.trainers.protocol",
    "Trainer": "envmeter.trainers.protocol",
    "UsageError": "envmeter.errors",
    "Work": "envmeter.model.work",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'envmeter' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES.get(name, "envmeter.api")), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
