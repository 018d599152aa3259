"""`envmeter.profile`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import File, Files, Loadable, Pairs


def profile(
    target: Loadable,
    *,
    native: bool = False,
    backend: str | None = None,
    envs: int | None = None,
    rounds: int = 3,
    duration: float = 1.0,
    top_n: int | None = None,
    episode: Loadable | None = None,
    trajectories: File | None = None,
    env_arg: Pairs = None,
    python: File | None = None,
    adapter: Loadable | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Split a step's time by layer, name the hot functions, and write a flame graph.

    The flame graph is saved beside the record, and to any output named `*.speedscope.json`.
    `native` adds C frames, through py-spy.
    """
    return run_study(
        "profile",
        target=target, native=native, backend=backend, envs=envs, rounds=rounds, duration=duration,
        top_n=top_n, episode=episode, env_arg=env_arg, python=python, adapter=adapter, seed=seed,
        trajectories=trajectories,
        timeout=timeout, output=output,
    )  # fmt: skip
