"""The options of `sensitivity`."""

import os
from dataclasses import dataclass
from pathlib import Path

from envmeter.engine import nodes
from envmeter.errors import UsageError
from envmeter.model.codec import Json
from envmeter.model.text_file import read_text
from envmeter.studies import options
from envmeter.studies.options import MOST_WORKERS
from envmeter.studies.sensitivity.action_choices import MOST_CHOICES
from envmeter.studies.sensitivity.rewards import MOST_TASKS

MODES = ("actions", "tasks")
ALL = "all"
LIST_SUFFIXES = (".txt", ".csv", ".lst", ".list")
MOST_STEPS = 10**7

ONLY_FOR = {
    "actions": ("action", "task", "max_warmup_steps", "horizon", "replay"),
    "tasks": ("tasks", "min_steps", "max_steps"),
}


@dataclass(frozen=True, kw_only=True)
class Settings(options.Common):
    mode: str
    trials: int = 100
    max_warmup_steps: int = 25
    horizon: int = 0
    max_attempts_multiplier: int = 5
    min_steps: int = 10
    max_steps: int = 100
    action: tuple[str, ...] | None = None
    actions: str | None = None
    task: Json = None
    tasks: tuple[Json, ...] | None = None
    task_arg: str | None = None
    reward: str | None = None
    replay: bool = False
    workers: int | None = None
    ray_address: str | None = None

    def __post_init__(self) -> None:
        if self.min_steps > self.max_steps:
            raise UsageError(
                f"--min-steps ({self.min_steps}) is above --max-steps ({self.max_steps}): "
                "lower the one or raise the other."
            )
        for mode, names in ONLY_FOR.items():
            given = [name for name in names if getattr(self, name) != getattr(Settings, name)]
            if mode != self.mode and given:
                raise UsageError(f"{options.flag(given[0])} is an option of sensitivity {mode}.")


def _task(name: str, value: object) -> Json:
    return options.json_safe(
        name, options.json_or_text(name, value) if isinstance(value, str) else value
    )


def _tasks(name: str, value: object) -> tuple[Json, ...]:
    """A list, or a file with one task a line: `@path`, or a name with a list's extension."""
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if isinstance(value, os.PathLike) or (isinstance(text, str) and _names_a_file(text)):
        path = Path(str(text).removeprefix("@"))
        lines = [line.strip() for line in read_text(path, "task list", 16).split("\n")]
        found = [line for line in lines if line.strip(",; ") and not line.startswith("#")]
        if not 0 < len(found) <= MOST_TASKS:
            raise UsageError(
                f"The task list {path} must have 1 to {MOST_TASKS:,} tasks, one a line."
            )
    else:
        found = options.items(name, value, MOST_TASKS)
    return tuple({repr(task): task for task in (_task(name, each) for each in found)}.values())


def _names_a_file(text: str) -> bool:
    return text.startswith("@") or ("," not in text and text.lower().endswith(LIST_SUFFIXES))


CHECKS: dict[str, options.Check] = {
    "mode": lambda name, value: options.choice(name, value, MODES),
    "trials": options.up_to(10**6),
    **dict.fromkeys(
        ("max_warmup_steps", "horizon", "min_steps", "max_steps"),
        options.up_to(MOST_STEPS, least=0),
    ),
    "max_attempts_multiplier": options.up_to(1000),
    "action": lambda name, value: tuple(map(str, options.items(name, value, MOST_CHOICES))),
    "task": _task,
    "tasks": _tasks,
    **dict.fromkeys(("task_arg", "reward"), options.text),
    "replay": options.switch,
    "workers": options.up_to(MOST_WORKERS),
    "ray_address": nodes.address,
}
