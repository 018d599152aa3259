"""`envmeter.profile`: the typed Python function for the command of that name."""

from envmeter.api.study import Report, run_study
from envmeter.api.types import Actions, File, Files, Loadable, Pairs
from envmeter.options.shared import BUDGET_S


def profile(
    target: Loadable,
    *,
    native: bool = False,
    backend: str | None = None,
    envs: int | None = None,
    rounds: int = 3,
    duration: float = 1.0,
    top_n: int | None = None,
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
    """Split a step's time by layer, name the hot functions, and write a flame graph.

    The flame graph is saved beside the record, and to any output named `*.speedscope.json`.
    `native` adds C frames, through py-spy.
    """
    return run_study("profile", **locals())
