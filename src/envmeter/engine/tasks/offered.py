"""Finds the tasks that an environment lists, and resets it to one."""

import json
from enum import EnumMeta
from itertools import islice
from typing import Any

from envmeter.adapters.base import NO_TASK, Adapter, Task, wrappers
from envmeter.model import Json
from envmeter.targets import parameters

MOST_TASKS = 10_000
SPLIT_AND_INDEX = "split/index"
"""Stands for the two arguments of `reset` in OpenEnv's task API. A task is `train/12`."""


def start_of(task: Json, task_arg: str | None, seed: int) -> tuple[int, Task]:
    """Return the seed and arguments of a task's reset. Without `task_arg`, the task is a seed."""
    if task is None:
        return seed, NO_TASK
    if task_arg == SPLIT_AND_INDEX:
        split, _, index = str(task).rpartition("/")
        return seed, {"split": split, "index": int(index)}
    return (task, NO_TASK) if task_arg is None else (seed, {task_arg: task})


def task_name(task: Json) -> str:
    return task if isinstance(task, str) else json.dumps(task)


def tasks_of(adapter: Adapter, only_split: Json = None) -> tuple[list[Json], str | None]:
    """Return the tasks that an environment offers, and the argument of `reset` that selects one."""
    sizes = adapter.split_sizes()
    splits = [split for split in sizes if only_split in (None, split)]
    in_splits = (f"{split}/{index}" for split in splits for index in range(sizes[split]))
    if tasks := list(islice(in_splits, MOST_TASKS + 1)):
        return tasks, SPLIT_AND_INDEX
    if adapter.task_count:
        return list(range(min(adapter.task_count, MOST_TASKS + 1))), None
    return listed_tasks(adapter.env), adapter.task_arg or task_argument(adapter.env)


def listed_tasks(env: Any) -> list[Json]:
    """Return the `tasks` of the outermost layer of the environment that lists any."""
    tasks = next(filter(None, (listing(layer, "tasks") for layer in wrappers.layers(env))), [])
    return [task if isinstance(task, str | int | float) else str(task) for task in tasks]


def listing(owner: Any, name: str) -> list[Any]:
    """Return an attribute, or a method's result, as a list. Return [] if it is not a collection."""
    try:
        value = wrappers.own_attribute(owner, name)
        if isinstance(value, EnumMeta):
            return list(value.__members__)
        value = value() if callable(value) else value
        return [] if hasattr(value, "shape") else list(islice(value, MOST_TASKS + 1))
    except (TypeError, ValueError):
        return []


def task_argument(env: Any) -> str | None:
    """Find the argument or option of `reset` that selects a task, if the environment has one."""
    layers = wrappers.layers(env)
    declared = [wrappers.own_attribute(layer, "task_arg") for layer in layers]
    named = parameters(layers[-1].reset) if hasattr(layers[-1], "reset") else []  # Pgx has none.
    usual = [name for name in ("benchmark", "task") if name in named]
    return next(filter(None, declared + usual), None) or ("task" if listed_tasks(env) else None)
