"""The types of the options that name tasks, and how their values resolve to tasks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from envmeter.engine.tasks import task_list
from envmeter.engine.tasks.offered import MOST_TASKS
from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.options import Syntax, items
from envmeter.options.json_values import json_or_text, json_safe

ALL = "all"
TASKS = "Values, @FILE with one a line, or all that the environment lists."
TASK_ARG = "The argument or option of reset for a task."


def _task(name: str, value: object) -> Json:
    return json_safe(name, json_or_text(name, value) if isinstance(value, str) else value)


def _tasks(name: str, value: object) -> tuple[Json, ...]:
    """Parse a list, or read the file of `@path`, or of a name with a list's suffix."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(value, os.PathLike) or (isinstance(text, str) and _names_a_file(text)):
        values = task_list.read(Path(str(text).removeprefix("@")))
    else:
        values = items(name, value, MOST_TASKS)
    return tuple({repr(task): task for task in (_task(name, item) for item in values)}.values())


def _names_a_file(text: str) -> bool:
    return text.startswith("@") or ("," not in text and text.lower().endswith(task_list.SUFFIXES))


OneTask = Annotated[Json, Syntax("VALUE", _task, python_type="Any")]
Tasks = Annotated[tuple[Json, ...], Syntax("LIST", _tasks, python_type="File | Iterable[Any]")]


def chosen_tasks(
    given: Sequence[Json], task_arg: str | None, offered: list[Json], own_arg: str | None
) -> tuple[str | None, list[Json]]:
    """Return the argument that selects a task, and the tasks. With no argument, they are seeds.

    `offered` and `own_arg` are the environment's own list and argument.
    """
    if list(given) == [ALL]:
        if not 0 < len(offered) <= MOST_TASKS:
            problem = f"The environment does not list 1 to {MOST_TASKS:,} tasks"
            raise UsageError(f"{problem}: give --tasks.")
        return task_arg or own_arg, offered
    named = [task for task in given if task is not None]
    if not task_arg and all(type(task) is int and 0 <= task < 2**31 for task in named):
        return None, list(given)
    if not (task_arg or own_arg):
        raise UsageError("A task other than a seed needs --task-arg: reset's argument or option.")
    if offered and not task_arg:  # With --task-arg, any value may be meant.
        for task in (task for task in named if task not in offered):
            near = suggest(str(task), map(str, offered))
            raise UsageError(f"The environment has no task {task!r}.{near}")
    return task_arg or own_arg, list(given)
