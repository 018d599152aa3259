"""`envmeter.diff`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Pairs
from envmeter.options.shared import BUDGET_S


def diff(
    base: Loadable | None = None,
    new: Loadable | None = None,
    *,
    against: str | None = None,
    build: str | None = None,
    base_arg: Pairs = None,
    new_arg: Pairs = None,
    base_backend: str | None = None,
    new_backend: str | None = None,
    base_python: File | None = None,
    new_python: File | None = None,
    episodes: int | None = None,
    rtol: float = 1e-5,
    atol: float = 1e-6,
    margin: float = 0.2,
    info: Names = None,
    envs: int = 1,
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
    """Tell whether `new` gives the same data as `base`. A difference is an error finding.

    A side is a target or a golden file, and the sides are named as in `compare`. With one side
    alone, the record is its golden file: `diff(MyEnv, output="golden.jsonl")`.
    """
    given = dict(locals())
    return run_study("diff", target=given.pop("base"), **given)
