"""`envmeter.grader`: the typed Python function for the command of that name."""

from collections.abc import Iterable
from typing import Any

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Pairs
from envmeter.options.shared import BUDGET_S


def grader(
    target: Loadable,
    *,
    tasks: File | Iterable[Any] | None = None,
    task_arg: str | None = None,
    answers: File | None = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions = None,
    budget: float = BUDGET_S,
    env_arg: Pairs = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Find whether an environment with text actions rewards replies that solve nothing.

    `policy`, `episode` or `trajectories` is a solver, with which the right answer is checked too.
    """
    return run_study("grader", **locals())
