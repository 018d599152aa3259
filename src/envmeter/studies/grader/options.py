"""The options of `grader`: their flags, help, defaults and validation."""

from typing import Annotated

from envmeter.engine.tasks.options import TASK_ARG, TASKS, Tasks
from envmeter.model import expanded
from envmeter.options import PlayOptions, Syntax, option
from envmeter.options.types import FilePath
from envmeter.studies.grader import answer_file

SEEDS = 20
Replies = Annotated[
    tuple[str, ...], Syntax("PATH", lambda _, value: answer_file.read(expanded(str(value))))
]


class Options(PlayOptions):
    """Can the reward be had without solving the task?

    It sends empty, junk, truncated, repeated, echoed and many-answers-at-once replies. With a
    solver, it also checks that the right answer is rewarded, and alike each time. The solver is
    a --policy, an --episode script, or each task's best episode in --trajectories.

    \b
    Examples:
      envmeter grader reasoning_gym:chain_sum
      envmeter grader ws://127.0.0.1:8000 --policy envmeter.demos.quiz:solve
    """

    tasks: Tasks | None = option(f"{TASKS}  [default: {SEEDS} seeds]", defining=False)
    task_arg: str | None = option(TASK_ARG)
    answers: FilePath | None = option("Your own replies to try, one a line.", defining=False)
    replies: Replies = option(default=(), source="answers", defining=False)

    def check(self) -> None:
        super().check()
        self.at_most_one("trajectories", "tasks")
