"""What the hook adds in a trial of `--try`: it marks a stretch of steps, and swaps the vector."""

from __future__ import annotations

import os
import time
from importlib import import_module
from typing import Any

from . import output, pools

VARIABLE, MARKS, SWAPPED, OWN_THREADS = "ENVMETER_WATCH_TRIAL", "marks", "swapped", "own-threads"
_SHARED_ARGUMENTS = ("copy", "observation_mode", "autoreset_mode", "wait_num", "timeout")


def _read_settings() -> dict[str, Any]:
    if VARIABLE not in os.environ:
        return {}
    import json

    return dict(json.loads(os.environ[VARIABLE]))


SETTINGS = _read_settings()
"""`site` and `calls` say which steps are timed. `old`, `new` and `envs` describe a swap."""
OLD_MODULE, _, _OLD_CLASS = SETTINGS.get("old", "").rpartition(".")


def first_mark(site: list[str]) -> int:
    """Return the call of this site at which the timed stretch begins, or 0 for another site."""
    return int(SETTINGS["calls"][0]) if site == SETTINGS.get("site") else 0


def mark() -> int:
    """Note the moment, and return the calls until the next mark: the length of a stretch."""
    output.append(MARKS, f"{os.getpid()} {time.perf_counter()}")
    first, end = SETTINGS["calls"]
    return int(end - first)


def note_own_threads() -> None:
    """Leave a sign if the script has overridden the trial's limit of one thread."""
    if SETTINGS and os.environ.get("OMP_NUM_THREADS") == "1" and pools.pool_threads() > 1:
        output.append(OWN_THREADS, "")


def swap_vector(module: Any) -> None:
    """Make the old vector's class build the new vector, if it is given as many environments."""
    old = getattr(module, _OLD_CLASS)

    def build(cls: Any, env_fns: Any = (), *_: Any, **arguments: Any) -> Any:
        size = len(env_fns) if hasattr(env_fns, "__len__") else 0
        if cls is not old or size != SETTINGS["envs"]:
            return object.__new__(cls)
        package, _dot, name = SETTINGS["new"].rpartition(".")
        kept = {key: value for key, value in arguments.items() if key in _SHARED_ARGUMENTS}
        output.append(SWAPPED, "")
        return getattr(import_module(package), name)(env_fns, **kept)

    old.__new__ = staticmethod(build)
