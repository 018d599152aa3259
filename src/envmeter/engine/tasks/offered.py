"""Finds the tasks that an environment lists, and resets it to one."""

from enum import EnumMeta
from itertools import islice
from typing import Any

from envmeter.adapters.base import NO_TASK, Task, wrappers
from envmeter.model import Json
from envmeter.targets import parameters

MOST_TASKS = 10_000
FIRST_BENCHMARKS = 100


def start_of(task: Json, task_arg: str | None, seed: int) -> tuple[int, Task]:
    """Return the seed and arguments of a task's reset. Without `task_arg`, the task is a seed."""
    if task is None:
        return seed, NO_TASK
    return (task, NO_TASK) if task_arg is None else (seed, {task_arg: task})


def is_compiler_gym(env: Any) -> bool:
    """Its `reset` takes a benchmark among any keywords, so its signature does not tell."""
    inner = wrappers.layers(env)[-1]
    own = {*dir(type(inner)), *getattr(inner, "__dict__", ())}
    return bool(own & {"benchmarks", "datasets"}) and bool(own & {"benchmark", "reward_space"})


def benchmarks(env: Any) -> list[Json]:
    """List CompilerGym's first benchmarks, as its script does. There are millions."""
    inner = wrappers.layers(env)[-1]
    found = inner.benchmarks if hasattr(inner, "benchmarks") else inner.datasets.benchmark_uris()
    return [str(each) for each in islice(found, FIRST_BENCHMARKS)]


def listed_tasks(env: Any) -> list[Json]:
    found = next(filter(None, (listing(each, "tasks") for each in wrappers.layers(env))), [])
    return [each if isinstance(each, str | int | float) else str(each) for each in found]


def listing(owner: Any, name: str) -> list[Any]:
    """List an attribute or a method's result; empty if the name holds something else."""
    try:
        found = wrappers.own_attribute(owner, name)
        if isinstance(found, EnumMeta):
            return list(found.__members__)
        found = found() if callable(found) else found
        return [] if hasattr(found, "shape") else list(islice(found, MOST_TASKS + 1))
    except (TypeError, ValueError):
        return []


def task_argument(env: Any) -> str | None:
    """Find the argument or option of `reset` that selects a task, if the environment has one."""
    if is_compiler_gym(env):
        return "benchmark"
    layers = wrappers.layers(env)
    declared = [wrappers.own_attribute(layer, "task_arg") for layer in layers]
    named = parameters(layers[-1].reset) if hasattr(layers[-1], "reset") else []  # Pgx has none.
    usual = [name for name in ("benchmark", "task") if name in named]
    return next(filter(None, declared + usual), None) or ("task" if listed_tasks(env) else None)
