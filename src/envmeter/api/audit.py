"""`envmeter.audit`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Pairs
from envmeter.options.shared import BUDGET_S


def audit(
    target: Loadable,
    *,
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
    """Run check, startup, throughput, profile and action sensitivity.

    The report's own findings are the verdict; its `parts` are the five studies' reports.
    """
    return run_study("audit", **locals())
