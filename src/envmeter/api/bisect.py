"""`envmeter.bisect`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Pairs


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
    budget: float = 60.0,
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
    return run_study(
        "bisect",
        target=target, good=good, bad=bad, by=by, threshold=threshold, build=build, policy=policy,
        episode=episode, actions=actions, budget=budget, env_arg=env_arg, python=python,
        trajectories=trajectories,
        adapter=adapter, seed=seed, timeout=timeout, output=output,
    )  # fmt: skip
