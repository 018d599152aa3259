"""Lists the checks. Each names its file in `checks/`, which is imported only when it is needed."""

from importlib import import_module
from types import ModuleType

WATCHERS = (
    "finite",
    "spaces",
    "rewards",
    "actions",
    "aliasing",
    "wrappers",
    "statistics",
    "agents",
)
"""Each has a file of its name with a `Watcher`. They all observe the first play."""
EXPERIMENTS = {
    ("determinism", "seeding", "reset", "episodes"): "seeds",
    ("globals",): "global_seeds",
    ("instances", "isolation"): "instances",
    ("vectors",): "vectors",
    ("masks",): "masks",
    ("lag",): "lag",
    ("copy",): "copies",
    ("render",): "rendering",
    ("memory", "descriptors", "threads", "speed"): "leaks",
    ("fork",): "fork",
    ("close",): "closing",
    ("gymnasium",): "gymnasium_checker",
}
"""Each file has `run(context)`, which returns a result for each of its names. They run in this
order: the checks of the data come first, since a budget may not reach the last ones."""
NEEDS = {
    "isolation": ("determinism",),
    "masks": ("determinism",),
    "lag": ("determinism",),
    "copy": ("determinism",),
    "render": ("determinism",),
    "vectors": ("rewards", "determinism", "isolation"),
}
"""The checks that have to run before another, even under `--only`."""
CHECK_NAMES = (*WATCHERS, *(name for names in EXPERIMENTS for name in names))
DATA_CHECKS = CHECK_NAMES[: CHECK_NAMES.index("copy")]


def module(file: str) -> ModuleType:
    return import_module(f"envmeter.studies.check.checks.{file}")
