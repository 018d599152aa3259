"""`envmeter.check`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Pairs
from envmeter.options.shared import BUDGET_S


def check(
    target: Loadable,
    *,
    strict: bool = False,
    only: Names = None,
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
    """Look for wrong data, which is an error, and for hazards, which are warnings unless `strict`.

    In a test suite: `envmeter.check(MyEnv).assert_ok()`.
    """
    return run_study("check", **locals())
