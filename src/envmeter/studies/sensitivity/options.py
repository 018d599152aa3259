"""The options of `sensitivity`: their flags, help, defaults and validation."""

import os
from dataclasses import MISSING
from pathlib import Path
from typing import Annotated, ClassVar

from annotated_types import Interval

from envmeter.errors import UsageError
from envmeter.model import Json
from envmeter.options import ACTIONS, RAY_ADDRESS, RESUME, Syntax, TargetOptions, items, option
from envmeter.options.json_values import json_or_text, json_safe
from envmeter.options.types import Address, FilePath, RayAddress, Workers, one_of
from envmeter.studies.sensitivity import task_list
from envmeter.studies.sensitivity.action_choices import MOST_CHOICES
from envmeter.studies.sensitivity.rewards import MOST_TASKS

ALL = "all"


def _task(name: str, value: object) -> Json:
    return json_safe(name, json_or_text(name, value) if isinstance(value, str) else value)


def _tasks(name: str, value: object) -> tuple[Json, ...]:
    """Parse a list, or read the file of `@path`, or of a name with a list's suffix."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(value, os.PathLike) or (isinstance(text, str) and _names_a_file(text)):
        found = task_list.read(Path(str(text).removeprefix("@")))
    else:
        found = items(name, value, MOST_TASKS)
    return tuple({repr(task): task for task in (_task(name, each) for each in found)}.values())


def _names_a_file(text: str) -> bool:
    return text.startswith("@") or ("," not in text and text.lower().endswith(task_list.SUFFIXES))


def _action_names(name: str, value: object) -> tuple[str, ...]:
    return tuple(map(str, items(name, value, MOST_CHOICES)))


Steps = Annotated[int, Interval(ge=0, le=10**7)]
Trials = Annotated[int, Interval(ge=1, le=10**6)]


class Options(TargetOptions):
    """Which actions and which tasks move the reward?"""

    modes: ClassVar = {
        "actions": """What does each action pay, from the same states?

        \b
        Example:
          envmeter sensitivity actions LunarLander-v3 --horizon 5
        """,
        "tasks": """What do random walks return on each task?

        \b
        Example:
          envmeter sensitivity tasks envmeter.demos.compiler:Compiler --tasks all
        """,
    }

    # The aliases are CompilerGym's spellings.
    mode: Annotated[str, one_of(modes)] = option(default=MISSING, position=0)
    trials: Trials = option(
        "Trials of each action or task.", 100, aliases=["--num_trials"], defining=False
    )
    max_warmup_steps: Steps = option(
        "The most random steps before a trial.", 25, aliases=["--max_warmup_steps"], mode="actions"
    )
    horizon: Steps = option("Add the rewards of N shared random steps.", 0, mode="actions")
    max_attempts_multiplier: Annotated[int, Interval(ge=1, le=1000)] = option(
        "The most attempts for each trial.",
        5,
        aliases=["--max_attempts_multiplier"],
        defining=False,
    )
    min_steps: Steps = option("The shortest walk.", 10, aliases=["--min_steps"], mode="tasks")
    max_steps: Steps = option("The longest walk.", 100, aliases=["--max_steps"], mode="tasks")
    action: Annotated[tuple[str, ...], Syntax("LIST", _action_names)] | None = option(
        "Only these, by name, as in --action=-adce,-sroa.", mode="actions", defining=False
    )
    actions: Address | None = option(ACTIONS)
    task: Annotated[Json, Syntax("VALUE", _task)] = option(
        "A seed, or a named task.", aliases=["--benchmark"], mode="actions"
    )
    tasks: Annotated[tuple[Json, ...], Syntax("LIST", _tasks)] | None = option(
        "Values, @FILE with one a line, or all that the environment lists.  [default: seeds 0-9]",
        aliases=["--benchmark"],
        mode="tasks",
        defining=False,
    )
    task_arg: str | None = option("The argument or option of reset for a task.")
    reward: str | None = option("An entry of info, or one of its reward spaces.")
    replay: bool = option(
        "Restore states only by replay, not copy or fork.", False, mode="actions", defining=False
    )
    workers: Workers | None = option(
        "Parallel processes.  [default: the usable cores]", aliases=["--nproc"], free_on_resume=True
    )
    ray_address: RayAddress | None = option(RAY_ADDRESS, free_on_resume=True)
    resume: bool = option(RESUME, False, saved=False)
    output_dir: FilePath | None = option(
        "The folder for CompilerGym's CSVs.", aliases=["--output_dir"], export="folder"
    )

    def check(self) -> None:
        if self.min_steps > self.max_steps:
            problem = f"--min-steps ({self.min_steps}) is above --max-steps ({self.max_steps})"
            raise UsageError(f"{problem}: lower the one or raise the other.")
