"""`envmeter.bisect`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Pairs
from envmeter.options.shared import BUDGET_S


def bisect(
    target: Loadable,
    *,
    good: str | None = None,
    bad: str = "HEAD",
    by: str = "speed",
    threshold: float | None = None,
    build: str | None = None,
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
    """Find the commits after `good` that changed the "speed", the "behaviour" or the "startup".

    Each is a `culprit` finding, whose `case["commit"]` is its full id.
    """
    return run_study("bisect", **locals())
