"""`envmeter.load`: the typed Python function for the command of that name."""

from collections.abc import Sequence

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Numbers, Pairs
from envmeter.options.shared import BUDGET_S


def load(
    target: Loadable,
    *,
    sessions: Numbers = None,
    think: float | str | Sequence[float] | None = None,
    group: int = 1,
    p99_ms: float | None = None,
    duration: float = 10.0,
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
    """Measure a server's rate and latency under sessions that think between their steps.

    `think` is a number of seconds, or the median and p99 of a log-normal time. With `p99_ms`,
    search for the most sessions within that bound.
    """
    return run_study("load", **locals())
