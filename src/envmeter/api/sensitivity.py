"""`envmeter.sensitivity`: the typed Python function for the command of that name."""

from collections.abc import Iterable
from typing import Any, Literal

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Pairs
from envmeter.options.shared import BUDGET_S


def sensitivity(
    mode: Literal["actions", "tasks"],
    target: Loadable,
    *,
    trials: int = 100,
    max_warmup_steps: int = 25,
    horizon: int = 0,
    max_attempts_multiplier: int = 5,
    min_steps: int = 10,
    max_steps: int = 100,
    action: Names = None,
    group: int | None = None,
    task: Any = None,
    tasks: File | Iterable[Any] | None = None,
    task_arg: str | None = None,
    reward: str | None = None,
    replay: bool = False,
    workers: int | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    output_dir: File | None = None,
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
    """Measure each action's reward from the same states, or each task's return.

    `action` picks among the environment's actions by name; `actions` is a list or dict of typed
    actions to use in their place. `output_dir` also gets CompilerGym's CSV files.
    """
    return run_study("sensitivity", **locals())
