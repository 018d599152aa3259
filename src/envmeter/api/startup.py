"""`envmeter.startup`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Numbers, Pairs
from envmeter.options.shared import BUDGET_S


def startup(
    target: Loadable,
    *,
    rounds: int = 5,
    envs: Numbers = None,
    top_n: int | None = None,
    whitelist: File | None = None,
    package: Names = None,
    config: Loadable | None = None,
    launch: Loadable | None = None,
    isaac_format: str | None = None,
    output_path: File | None = None,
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
    """Time each phase before the first step, and name its slowest functions and imports.

    There is a first run, then `rounds` more, then one under a profiler. `isaac_format` also writes
    the files of Isaac Lab's start-up benchmark, into the folder `output_path`.
    """
    return run_study("startup", **locals())
