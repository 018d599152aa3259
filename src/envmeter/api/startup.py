"""`envmeter.startup`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import File, Files, Loadable, Names, Numbers, Pairs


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
    return run_study(
        "startup",
        target=target, rounds=rounds, envs=envs, top_n=top_n, whitelist=whitelist, package=package,
        config=config, launch=launch, isaac_format=isaac_format, output_path=output_path,
        env_arg=env_arg, python=python, adapter=adapter, seed=seed, timeout=timeout, output=output,
    )  # fmt: skip
