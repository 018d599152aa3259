"""The studies of speed."""

from envmeter.api.perform import perform
from envmeter.api.types import Address, Arguments, File, Files, Names, Numbers
from envmeter.model.report import Report


def throughput(
    target: Address,
    *,
    backend: Names = None,
    workers: Numbers = None,
    envs: Numbers = None,
    batch_size: int | None = None,
    pool_threads: int | None = None,
    pool_affinity: int | None = None,
    rounds: int | None = None,
    duration: float | None = None,
    episode: Address | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    policy: Address | None = None,
    policy_ms: float | None = None,
    env_arg: Arguments = None,
    python: File | None = None,
    adapter: Address | None = None,
    seed: int = 0,
    timeout: float = 60.0,
    output: Files = None,
) -> Report:
    """Measure steps and episodes a second on each backend, and recommend one.

    `target` is an id such as "CartPole-v1", an address such as "my_env.py:MyEnv", or a class or
    factory. What is left out is sized by the usable cores and by a first look at the environment.
    Bad input raises `UsageError`; a case that fails becomes a row of the report.
    """
    return perform("throughput", locals())
