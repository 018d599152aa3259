"""`envmeter.check`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Pairs


def check(
    target: Loadable,
    *,
    strict: bool = False,
    only: Names = None,
    actions: Actions = None,
    policy: Loadable | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    budget: float | None = None,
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
    return run_study(
        "check",
        target=target, strict=strict, only=only, actions=actions, env_arg=env_arg, python=python,
        adapter=adapter, seed=seed, timeout=timeout, output=output, policy=policy,
        episode=episode, budget=budget,
        trajectories=trajectories,
    )  # fmt: skip
