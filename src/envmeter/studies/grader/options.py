"""The options of `grader`: their flags, help, defaults and validation."""

from typing import Annotated

from annotated_types import Interval

from envmeter.engine.tasks.options import TASK_ARG, TASKS, Tasks
from envmeter.model import expanded
from envmeter.options import JobOptions, PlayOptions, Syntax, option
from envmeter.options.types import FilePath
from envmeter.studies.grader import answer_file

SEEDS, ROWS = 20, 50
"""The tasks of an environment, and of a dataset, that are taken by default."""
Replies = Annotated[
    tuple[str, ...], Syntax("PATH", lambda _, value: answer_file.read(expanded(str(value))))
]
Sample = Annotated[int, Interval(ge=1, le=10**9)]


class Options(JobOptions, PlayOptions):
    """TARGET is an environment with text actions, or a reward function with its --dataset. It is
    sent junk, empty tags, lists of candidates, programs that cheat, replies that are costly to
    grade, and right answers in other spellings. Right answers come from the dataset, or from a
    solver: a --policy, an --episode script, or each task's best episode in --trajectories.

    \b
    Examples:
      envmeter grader rewards.py:compute_score --dataset tasks.parquet
      envmeter grader reasoning_gym:chain_sum
      envmeter grader ws://127.0.0.1:8000 --policy envmeter.demos.quiz:solve
    """

    tasks: Tasks | None = option(TASKS, defining=False)
    sample: Sample | None = option(
        f"How many tasks to take.  [default: {SEEDS} seeds, or {ROWS} rows]", defining=False
    )
    task_arg: str | None = option(TASK_ARG)
    reward: Annotated[str, Syntax("KEY")] | None = option(
        "The key of the reward, in the dict that a function returns or in info."
    )
    field: str | None = option("The field of an action for replies.  [default: the one that works]")
    answers: FilePath | None = option("Your own replies to try, one a line.", defining=False)
    replies: Replies = option(default=(), source="answers", defining=False)

    def check(self) -> None:
        super().check()
        self.at_most_one("trajectories", "tasks", "sample")
