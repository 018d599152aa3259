"""`envmeter.throughput`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Names, Numbers, Pairs
from envmeter.options.shared import BUDGET_S


def throughput(
    target: Loadable,
    *,
    backend: Names = None,
    workers: Numbers = None,
    envs: Numbers = None,
    batch_size: int | None = None,
    pool_threads: int | None = None,
    pool_affinity: int | None = None,
    rounds: int | None = None,
    duration: float | None = None,
    no_interleave: bool = False,
    episodes: int | None = None,
    steps: int | None = None,
    policy_ms: float | None = None,
    ray_address: str | None = None,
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
    """Measure steps and episodes a second on each backend, and recommend one.

    `target` is an id such as "CartPole-v1", an address such as "my_env.py:MyEnv", or a class or
    factory. What is left out is sized by the usable cores and by a first look at the environment.
    Bad input raises `UsageError`; a case that fails becomes a row of the report.
    """
    return run_study("throughput", **locals())
