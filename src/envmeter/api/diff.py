"""`envmeter.diff`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Pairs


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
    budget: float = 60.0,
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
    return run_study(
        "diff",
        target=base, new=new, against=against, build=build, base_arg=base_arg, new_arg=new_arg,
        base_backend=base_backend, new_backend=new_backend, base_python=base_python,
        new_python=new_python, episodes=episodes, rtol=rtol, atol=atol, margin=margin, info=info,
        envs=envs, policy=policy, episode=episode, actions=actions, budget=budget, env_arg=env_arg,
        trajectories=trajectories,
        python=python, adapter=adapter, seed=seed, timeout=timeout, output=output,
    )  # fmt: skip
