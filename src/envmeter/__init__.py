"""Measure reinforcement-learning environments.

Each command of `envmeter` is a function here, with the same options, and returns a `Report`.
"""

# Workers load this file before any clock starts, so it imports nothing until a name is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from envmeter.adapters.base.player import Player
    from envmeter.adapters.base.protocol import Adapter, Counts, Outcome
    from envmeter.api.report import report
    from envmeter.api.result import Interrupted, Report
    from envmeter.api.typed import (
        audit,
        bisect,
        boost,
        check,
        compare,
        diff,
        grader,
        load,
        profile,
        reward,
        run,
        sensitivity,
        startup,
        throughput,
        watch,
    )
    from envmeter.errors import UsageError
    from envmeter.model.work import Work
    from envmeter.trainers.protocol import Rollout, Trainer
    from envmeter.vector.gymnasium_vector import SharedVectorEnv
    from envmeter.vector.sb3_vector import SharedVecEnv as SharedVecEnv

__version__ = "0.3.0"

__all__ = [
    "Adapter",
    "Counts",
    "Interrupted",
    "Outcome",
    "Player",
    "Report",
    "Rollout",
    "SharedVectorEnv",
    "Trainer",
    "UsageError",
    "Work",
    "audit",
    "bisect",
    "boost",
    "check",
    "compare",
    "diff",
    "grader",
    "load",
    "profile",
    "report",
    "reward",
    "run",
    "sensitivity",
    "startup",
    "throughput",
    "watch",
]

_HOMES = {
    "Adapter": "envmeter.adapters.base.protocol",
    "Counts": "envmeter.adapters.base.protocol",
    "Interrupted": "envmeter.api.result",
    "Outcome": "envmeter.adapters.base.protocol",
    "Player": "envmeter.adapters.base.player",
    "Report": "envmeter.api.result",
    "Rollout": "envmeter.trainers.protocol",
    # Not in `__all__`, since `import *` has to work without Stable-Baselines3.
    "SharedVecEnv": "envmeter.vector.sb3_vector",
    "SharedVectorEnv": "envmeter.vector.gymnasium_vector",
    "Trainer": "envmeter.trainers.protocol",
    "UsageError": "envmeter.errors",
    "Work": "envmeter.model.work",
}
_FUNCTION_HOMES = {"compare": "envmeter.api.compare", "report": "envmeter.api.report"}


def __getattr__(name: str) -> object:
    if name not in __all__ and name not in _HOMES:
        raise AttributeError(f"module 'envmeter' has no attribute {name!r}")
    import sys
    from importlib import import_module

    if sys.platform == "win32" and name not in _HOMES:
        from envmeter.errors import NOT_ON_WINDOWS, UsageError

        raise UsageError(NOT_ON_WINDOWS)
    home = (_HOMES | _FUNCTION_HOMES).get(name, "envmeter.api.functions")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
