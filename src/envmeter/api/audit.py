"""`envmeter.audit`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Pairs


def audit(
    target: Loadable,
    *,
    budget: float = 75.0,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    actions: Actions = None,
    env_arg: Pairs = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Run check, startup, throughput, profile and action sensitivity within `budget` seconds.

    The report's own findings are the verdict; its `parts` are the five studies' reports.
    """
    return run_study(
        "audit",
        target=target, budget=budget, episode=episode, actions=actions, env_arg=env_arg,
        trajectories=trajectories,
        python=python, adapter=adapter, seed=seed, timeout=timeout, output=output,
    )  # fmt: skip
