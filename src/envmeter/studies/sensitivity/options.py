"""The options of `sensitivity`: their flags, help, defaults and validation."""

import hashlib
from dataclasses import MISSING
from typing import Annotated, ClassVar

from annotated_types import Interval

from envmeter.engine.tasks.options import TASK_ARG, TASKS, OneTask, Tasks
from envmeter.errors import UsageError
from envmeter.model import expanded, trajectories
from envmeter.model.paths import read_bytes
from envmeter.options import (
    PLAYERS,
    JobOptions,
    PlayOptions,
    Syntax,
    items,
    option,
)
from envmeter.options.types import FilePath, one_of
from envmeter.studies.sensitivity.action_choices import MOST_CHOICES

GROUP = 8


def _digest(name: str, value: object) -> str:
    data = read_bytes(expanded(str(value)), "trajectory file", trajectories.LARGEST_MB)
    return hashlib.sha256(data).hexdigest()[:16]


def _action_names(name: str, value: object) -> tuple[str, ...]:
    return tuple(map(str, items(name, value, MOST_CHOICES)))


Steps = Annotated[int, Interval(ge=0, le=10**7)]
Trials = Annotated[int, Interval(ge=1, le=10**6)]


class Options(JobOptions, PlayOptions):
    """Each of its two modes has a help of its own."""

    modes: ClassVar = {
        "actions": """What reward does each action get, from the same states?

        \b
        Example:
          envmeter sensitivity actions LunarLander-v3 --horizon 5
        """,
        "tasks": """What does each task return, and do the rollouts of a group differ?

        \b
        Example:
          envmeter sensitivity tasks envmeter.demos.compiler:Compiler --tasks all
        """,
    }

    tries_single_actions = True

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
    log_digest: Annotated[str, Syntax("FILE", _digest)] | None = option(source="trajectories")
    group: Annotated[int, Interval(ge=2, le=10**6)] | None = option(
        f"The rollouts of one task that training compares.  [default: {GROUP}]", mode="tasks"
    )
    task: OneTask = option("A seed, or a named task.", aliases=["--benchmark"], mode="actions")
    tasks: Tasks | None = option(
        f"{TASKS}  [default: seeds 0-9]",
        aliases=["--benchmark"],
        mode="tasks",
        defining=False,
    )
    task_arg: str | None = option(TASK_ARG)
    reward: str | None = option("An entry of info, or one of its reward spaces.")
    replay: bool = option(
        "Restore states only by replay, not copy or fork.", False, mode="actions", defining=False
    )
    output_dir: FilePath | None = option(
        "The folder for CompilerGym's CSVs.", aliases=["--output_dir"], export="folder"
    )

    @property
    def has_player(self) -> bool:
        """Whether the user's own play takes the place of random walks."""
        return self.mode == "tasks" and (self.play.scripted or self.play.chooses)

    def check(self) -> None:
        super().check()
        if self.mode == "tasks":
            self.at_most_one(*PLAYERS, "actions")
        self.at_most_one("trajectories", "tasks")
        if self.group and not self.has_player:
            raise UsageError("--group needs rollouts: give --model, --policy or the like.")
        if self.group and self.group > self.trials:
            raise UsageError(f"--trials ({self.trials}) is below --group ({self.group}): raise it.")
        if self.min_steps > self.max_steps:
            problem = f"--min-steps ({self.min_steps}) is above --max-steps ({self.max_steps})"
            raise UsageError(f"{problem}: lower the one or raise the other.")
